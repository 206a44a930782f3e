#include "onnx/model/dump.h"

#include "onnx/model/describe.h"
#include "onnx/model/parse_without_data.h"
#include "onnx/serialize/unpack.h"

constexpr int MAX_REPEATED_LENGTH = 48;

typedef struct {
	Stream input;
	const NodeProto *header; /* if the input is a node stream */
	FILE *out;
	Arena scratch[MAX_BODY_DEPTH + 2]; /* one for each level of bodies */
	int depth;
	struct {
		const char *key, *value;
	} *constants; /* the elements of the small ones, which are repeated where they are read */
	const char *failure, *failure_shown_on;
} Dumper;

static void print_indent(const Dumper *dumper, int outdent)
{
	fprintf(dumper->out, "%*s", 4 * dumper->depth - outdent, "");
}

/* Starts a line such as "input x ". */
static void begin_line(const Dumper *dumper, const char *keyword, const char *name)
{
	print_indent(dumper, 0);
	fprintf(dumper->out, "%s %s ", keyword, escape_string(get_string_or_empty(name)));
}

static void dump_typed_value(const Dumper *dumper, const char *keyword, const char *name, const TypeProto *type)
{
	begin_line(dumper, keyword, name);
	print_type(dumper->out, type);
	fputc('\n', dumper->out);
}

static void dump_metadata(const Dumper *dumper, const char *key, Bytes value)
{
	begin_line(dumper, "metadata", key);
	print_text(dumper->out, value);
	fputc('\n', dumper->out);
}

/* Two bodies can give one name to different values, so every definition is recorded. */
static void record_constant(Dumper *dumper, const char *name, const TensorProto *tensor)
{
	const char *elements = tensor ? format_elements(tensor) : nullptr;

	if (elements && strlen(elements) > MAX_REPEATED_LENGTH)
		elements = nullptr;
	if (elements || shgeti(dumper->constants, name) >= 0) {
		const char *key = copy_string(name, strlen(name));

		shput(dumper->constants, key, elements);
	}
}

static void dump_initializer(Dumper *dumper, const char *name, const TensorProto *tensor)
{
	begin_line(dumper, "initializer", name);
	print_tensor(dumper->out, tensor);
	for (size_t i = 0; i < tensor->n_external_data; i++)
		fprintf(dumper->out, "%s %s=%s", i ? "" : "  #",
		        escape_string(get_string_or_empty(tensor->external_data[i]->key)),
		        escape_string(get_string_or_empty(tensor->external_data[i]->value)));
	fputc('\n', dumper->out);
	record_constant(dumper, get_string_or_empty(name), tensor);
}

static void print_names(Dumper *dumper, char **names, size_t count, bool with_elements)
{
	for (size_t i = 0; i < count; i++) {
		const char *elements = with_elements ? shget(dumper->constants, names[i]) : nullptr;

		fputs(i ? ", " : "", dumper->out);
		print_name(dumper->out, *names[i] ? names[i] : "_");
		if (elements)
			fprintf(dumper->out, "=%s", elements);
	}
}

static void print_operator(const Dumper *dumper, const char *domain, const char *op)
{
	if (*get_string_or_empty(domain))
		fprintf(dumper->out, "%s:", escape_string(domain));
	print_name(dumper->out, op);
}

static void print_attributes(const Dumper *dumper, AttributeProto **attributes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (attributes[i]->g)
			continue;
		fprintf(dumper->out, " %s=", escape_string(get_string_or_empty(attributes[i]->name)));
		print_attribute(dumper->out, attributes[i]);
	}
}

static void dump_graph(Dumper *dumper, const GraphProto *graph);

static void dump_body(Dumper *dumper, const AttributeProto *attribute)
{
	if (dumper->depth == MAX_BODY_DEPTH + 1)
		raise_error("loops and branches are nested more than %d deep", MAX_BODY_DEPTH);
	dumper->depth++;
	print_indent(dumper, 2);
	fprintf(dumper->out, "%s:\n", escape_string(get_string_or_empty(attribute->name)));
	dump_graph(dumper, attribute->g);
	dumper->depth--;
}

static void dump_node(Dumper *dumper, const NodeProto *node)
{
	const AttributeProto *value = is_same_string(get_string_or_empty(node->op_type), "Constant")
	                                      ? find_attribute_proto(node, "value")
	                                      : nullptr;

	print_indent(dumper, 0);
	print_names(dumper, node->output, node->n_output, false);
	fputs(node->n_output ? " = " : "", dumper->out);
	print_operator(dumper, node->domain, node->op_type);
	fputc('(', dumper->out);
	print_names(dumper, node->input, node->n_input, true);
	fputc(')', dumper->out);
	print_attributes(dumper, node->attribute, node->n_attribute);
	if (*get_string_or_empty(node->name) && !(node->n_output && is_same_string(node->name, node->output[0])))
		fprintf(dumper->out, "  # %s", escape_string(node->name));
	fputc('\n', dumper->out);
	for (size_t i = 0; i < node->n_attribute; i++)
		if (node->attribute[i]->g)
			dump_body(dumper, node->attribute[i]);
	for (size_t i = 0; i < node->n_output; i++)
		record_constant(dumper, node->output[i], value ? value->t : nullptr);
}

static void dump_nodes(Dumper *dumper, const Bytes *nodes, size_t count)
{
	Arena *scratch = &dumper->scratch[dumper->depth];

	for (size_t i = 0; i < count; i++) {
		dump_node(dumper, UNPACK_FOR_DISPLAY(scratch, node_proto, nodes[i]));
		arena_reset(scratch);
	}
}

static void dump_graph(Dumper *dumper, const GraphProto *graph)
{
	for (size_t i = 0; i < graph->n_input; i++) {
		dump_typed_value(dumper, "input", graph->input[i]->name, graph->input[i]->type);
		record_constant(dumper, get_string_or_empty(graph->input[i]->name), nullptr);
	}
	for (size_t i = 0; i < graph->n_initializer; i++)
		dump_initializer(dumper, graph->initializer[i]->name, graph->initializer[i]);
	dump_nodes(dumper, graph->node, graph->n_node);
	for (size_t i = 0; i < graph->n_value_info; i++)
		dump_typed_value(dumper, "type", graph->value_info[i]->name, graph->value_info[i]->type);
	for (size_t i = 0; i < graph->n_output; i++)
		dump_typed_value(dumper, "output", graph->output[i]->name, graph->output[i]->type);
}

static void dump_function(Dumper *dumper, const FunctionProto *function)
{
	dumper->constants = nullptr;
	fputs("function ", dumper->out);
	print_operator(dumper, function->domain, function->name);
	fputc('(', dumper->out);
	print_names(dumper, function->input, function->n_input, false);
	fputs(") -> ", dumper->out);
	print_names(dumper, function->output, function->n_output, false);
	fputc('\n', dumper->out);
	dumper->depth++;
	dump_nodes(dumper, function->node, function->n_node);
	dumper->depth--;
}

static void dump_model(void *context)
{
	Dumper *dumper = context;
	const ModelProto *model = parse_without_data(dumper->input);

	fprintf(dumper->out, "ir_version %" PRId64 "\n", model->ir_version);
	if (*get_string_or_empty(model->producer_name))
		fprintf(dumper->out, "producer %s %s\n", escape_string(model->producer_name),
		        escape_string(get_string_or_empty(model->producer_version)));
	for (size_t i = 0; i < model->n_opset_import; i++) {
		const char *domain = escape_string(get_string_or_empty(model->opset_import[i]->domain));

		fprintf(dumper->out, "opset %" PRId64 "%s%s\n", model->opset_import[i]->version, *domain ? " " : "",
		        domain);
	}
	for (size_t i = 0; i < model->n_metadata_props; i++)
		dump_metadata(dumper, model->metadata_props[i]->key,
		              wrap_string(get_string_or_empty(model->metadata_props[i]->value)));
	dump_graph(dumper, model->graph);
	for (size_t i = 0; i < model->n_functions; i++)
		dump_function(dumper, model->functions[i]);
}

/* Returns an empty attribute if the record has none of that name. */
static const AttributeProto *get_attribute_or_empty(const NodeProto *record, const char *name)
{
	static const AttributeProto empty = ONNX__ATTRIBUTE_PROTO__INIT;
	const AttributeProto *attribute = find_attribute_proto(record, name);

	return attribute ? attribute : &empty;
}

static void dump_weight(const Dumper *dumper, const char *name, const NodeProto *record)
{
	const AttributeProto *dims = get_attribute_or_empty(record, "dims");

	begin_line(dumper, "initializer", name);
	print_tensor_type(dumper->out, get_attribute_or_empty(record, "dtype")->i, dims->ints, dims->n_ints);
	fputs(find_attribute_proto(record, "file") ? "  #" : "  # no file", dumper->out);
	for (size_t i = 0; i < record->n_attribute; i++)
		if (find_token("dtype dims", get_string_or_empty(record->attribute[i]->name)) < 0)
			print_attributes(dumper, &record->attribute[i], 1);
	fputc('\n', dumper->out);
}

/* These records print like the corresponding parts of a model. The others print as nodes. */
static void dump_record(Dumper *dumper, const char *kind, const NodeProto *record)
{
	const char *output_name = record->n_output ? record->output[0] : "",
	           *input_name = record->n_input ? record->input[0] : "";

	if (is_same_string(kind, "Input"))
		dump_typed_value(dumper, "input", output_name, get_attribute_or_empty(record, "type")->tp);
	else if (is_same_string(kind, "Output"))
		dump_typed_value(dumper, "output", input_name, get_attribute_or_empty(record, "type")->tp);
	else if (is_same_string(kind, "Type"))
		dump_typed_value(dumper, "type", input_name, get_attribute_or_empty(record, "type")->tp);
	else if (is_same_string(kind, "Initializer") && get_attribute_or_empty(record, "value")->t)
		dump_initializer(dumper, output_name, get_attribute_or_empty(record, "value")->t);
	else if (is_same_string(kind, "Weight"))
		dump_weight(dumper, output_name, record);
	else if (is_same_string(kind, "Metadata"))
		dump_metadata(dumper, unpack_string(get_attribute_or_empty(record, "key")->s),
		              get_attribute_or_empty(record, "value")->s);
	else
		dump_node(dumper, record);
}

static const char *get_record_kind(const NodeProto *record)
{
	return is_same_string(get_string_or_empty(record->domain), STREAM_DOMAIN) ? get_string_or_empty(record->op_type)
	                                                                          : "";
}

static void dump_stream(void *context)
{
	Dumper *dumper = context;
	Arena *scratch = &dumper->scratch[0];

	for (bool is_first = true;; is_first = false, arena_reset(scratch)) {
		const NodeProto *record = UNPACK_FOR_DISPLAY(scratch, node_proto, read_record(scratch, dumper->input));
		const char *kind = get_record_kind(record);

		if (is_same_string(kind, "Failure")) {
			dumper->failure = unpack_string(get_attribute_or_empty(record, "message")->s);
			dumper->failure_shown_on = unpack_string(get_attribute_or_empty(record, "shown_on")->s);
			return;
		}
		if (is_first)
			fprintf(dumper->out, "opset %" PRId64 "\n", get_attribute_or_empty(dumper->header, "opset")->i);
		if (is_same_string(kind, "End"))
			break;
		dump_record(dumper, kind, record);
	}
	expect_end_of_stream(dumper->input);
}

void dump_input(Stream input, Stream output)
{
	bool is_model = peek_byte(input) == FIRST_MODEL_BYTE;
	Dumper dumper = { input, is_model ? nullptr : read_header_record(input), .out = output.file };
	const Error *error = try_call(ERROR_ANY, is_model ? dump_model : dump_stream, &dumper);

	for (size_t depth = 0; depth < countof(dumper.scratch); depth++)
		arena_free(&dumper.scratch[depth]);
	flush_output(output);
	if (error)
		raise_error_of_kind(error->kind, "%s: %s", input.name, error->message);
	if (dumper.failure)
		raise_upstream_error(dumper.failure, dumper.failure_shown_on);
}
