#include "onnx/model/summary.h"

#include "base/progress.h"

constexpr int MAX_VALUES_SHOWN = 6;

static const char *format_values(Value **values)
{
	const char *text = arrlen(values) ? "" : "nothing";

	for (int i = 0; i < min_int(arrlen(values), MAX_VALUES_SHOWN); i++)
		text = format("%s%s%s %s", text, i ? ", " : "", values[i]->name, format_type(&values[i]->type));
	return arrlen(values) > MAX_VALUES_SHOWN ? format("%s and %td more", text, arrlen(values) - MAX_VALUES_SHOWN)
	                                         : text;
}

void print_summary(const char *path, const Model *model, const Layout *layout)
{
	const char *size = format_size(layout->model_size);

	if (layout->data_size)
		size = format("%s and %s of external data", size, format_size(layout->data_size));
	fprintf(stderr, "%s\n",
	        escape_string(format("%s: %s -> %s; opset %d; %s",
	                             path && !is_same_string(path, "-") ? path : "standard output",
	                             format_values(model->graph->inputs), format_values(model->graph->outputs),
	                             model->opset, size)));
}
