#include "passes/rewriter/annotations.h"

#include "builder/control.h"

const Type **take_annotations(Node *node)
{
	const Type **types = nullptr;

	for (int i = 0; i < node->outputs.count; i++) {
		Value *output = node->outputs.at[i];

		if (!output->is_declared)
			continue;
		if (!types)
			types = NEW_ARRAY(const Type *, node->outputs.count);
		types[i] = arena_memdup(&output->type, sizeof output->type);
		output->is_declared = false;
	}
	return types;
}

static bool is_input_dim(const Model *model, Dim dim)
{
	if (!dim_get_name(model->symbols, dim))
		return false;
	for_each(input, model->graph->inputs)
		if (ints_find(get_dims(&(*input)->type), dim) >= 0)
			return true;
	return false;
}

/* Only a static dim or a dim of a model input is more specific than an inferred symbol. */
static bool is_more_specific(const Model *model, Dim annotation, Dim inferred)
{
	return inferred < 0 && (annotation >= 0 || (is_input_dim(model, annotation) && !is_input_dim(model, inferred)));
}

/* Adds the information in `annotation` to `type`. Returns whether `type` changed. */
static bool merge_types(const Model *model, Type *type, const Type *annotation)
{
	bool has_changed = !type->dtype && annotation->dtype;

	if (has_changed) {
		type->dtype = annotation->dtype;
		type->is_sequence = annotation->is_sequence;
	}
	if (type->rank == UNKNOWN_RANK && annotation->rank != UNKNOWN_RANK) {
		type->rank = annotation->rank;
		memcpy(type->dims, annotation->dims, sizeof type->dims);
		return true;
	}
	for (int axis = 0; type->rank == annotation->rank && axis < type->rank; axis++) {
		if (is_more_specific(model, annotation->dims[axis], type->dims[axis])) {
			type->dims[axis] = annotation->dims[axis];
			has_changed = true;
		}
	}
	return has_changed;
}

/* The annotation needs its own value: other uses of `x` may run where it does not hold. */
static Value *emit_unshared_copy(Builder *builder, Value *old, Value *x)
{
	if (!has_opcode(old->producer, ONNX_IDENTITY))
		return emit_private_copy(builder, x);
	old->constant = nullptr;
	add_to_graph(builder->graph, old->producer);
	return old;
}

Value *apply_annotation(Rewriter *rewriter, Value *old, Value *new, const Type *annotation)
{
	Builder *builder = rewriter->builder;
	Type type = new->type;

	if (!merge_types(builder->model, &type, annotation))
		return new;
	if (new != old && (get_use_count(rewriter, new) || !is_produced_in(new, builder->graph)))
		new = emit_unshared_copy(builder, old, new);
	new->type = type;
	new->is_declared = true;
	return new;
}

static void annotate_graph_outputs(Graph *graph)
{
	for_each(output, graph->outputs)
		(*output)->is_declared |= (*output)->producer && (*output)->type.dtype;
	for_each(node, graph->nodes)
		for_each_body(body, *node)
			annotate_graph_outputs(body->graph);
}

Type *annotate_outputs(Model *model)
{
	Type *types = nullptr;

	for_each(output, model->graph->outputs)
		arrput(types, (*output)->type);
	annotate_graph_outputs(model->graph);
	return types;
}

static void unannotate_graph_outputs(Graph *graph)
{
	for_each(output, graph->outputs)
		if (is_produced_in(*output, graph))
			(*output)->is_declared = false;
	for_each(node, graph->nodes)
		for_each_body(body, *node)
			unannotate_graph_outputs(body->graph);
}

void restore_output_types(Model *model, const Type *types)
{
	Value **outputs = model->graph->outputs;

	for (ptrdiff_t i = 0; i < arrlen(outputs); i++) {
		Type *type = &outputs[i]->type;

		for (int axis = 0; outputs[i]->producer && type->rank == types[i].rank && axis < type->rank; axis++)
			if (type->dims[axis] < 0 && !is_input_dim(model, type->dims[axis]))
				type->dims[axis] = types[i].dims[axis];
	}
	unannotate_graph_outputs(model->graph);
}
