#include "onnx/serialize/reload.h"

#include "onnx/serialize/pack.h"
#include "onnx/serialize/unpack.h"

typedef struct {
	Unpacker unpacker;
	struct DimName *dim_names;
	WeightReader weights;
	Arena tensors; /* the computed initializers, which live as long as the Context */
} Reloader;

/* A stream keeps only the static dims of a type, and those that have an entry in `dim_names`. */
static Type reload_type(Reloader *reloader, const Type *type, struct DimName *dim_names)
{
	Type copy = { .dtype = type->dtype, .rank = UNKNOWN_RANK };

	if (!type->dtype)
		return copy;
	copy.rank = type->rank;
	copy.is_sequence = type->is_sequence;
	for (int axis = 0; axis < type->rank; axis++) {
		Dim dim = type->dims[axis];

		copy.dims[axis] =
		        dim >= 0 ? dim
		                 : make_dynamic_dim(&reloader->unpacker, dim_names ? hmget(dim_names, dim) : nullptr);
	}
	return copy;
}

/* A stream can't name a value that is out of scope, so this lookup checks that too. */
static Value *find_copy(Reloader *reloader, const Value *value)
{
	return value ? find_value(&reloader->unpacker, value->name) : nullptr;
}

static void reload_inputs(Reloader *reloader, const Graph *graph, struct DimName *dim_names)
{
	for_each(input, graph->inputs)
		add_input(&reloader->unpacker, (*input)->name, reload_type(reloader, &(*input)->type, dim_names));
}

static void reload_outputs(Reloader *reloader, const Graph *graph, struct DimName *dim_names)
{
	for_each(output, graph->outputs) {
		Value *copy = find_copy(reloader, *output);

		if (add_output(&reloader->unpacker, copy))
			copy->type = reload_type(reloader, &(*output)->type, dim_names);
	}
}

static void reload_declarations(Reloader *reloader, const Node *node)
{
	for (int index = 0; index < node->outputs.count; index++) {
		const Value *output = node->outputs.at[index];

		if (!has_type_annotation(output))
			continue;
		Value *copy = find_copy(reloader, output);

		copy->type = reload_type(reloader, &output->type, reloader->dim_names);
		copy->is_declared = true;
	}
}

static void reload_node(Reloader *reloader, const Node *node);

static Graph *reload_body(Reloader *reloader, const Graph *body)
{
	begin_unpacked_body(&reloader->unpacker);
	reload_inputs(reloader, body, nullptr);
	for_each(node, body->nodes)
		reload_node(reloader, *node);
	for_each(node, body->nodes)
		reload_declarations(reloader, *node);
	reload_outputs(reloader, body, nullptr);
	return end_unpacked_body(&reloader->unpacker);
}

/* ONNX stores floats as float32. node_new() has copied the lists. */
static void reload_attr(Reloader *reloader, Attr *attr)
{
	if (attr->kind == ATTR_FLOAT)
		attr->real = (float)attr->real;
	for (int index = 0; attr->kind == ATTR_FLOATS && index < attr->reals.count; index++)
		((double *)attr->reals.at)[index] = (float)attr->reals.at[index];
	if (attr->kind == ATTR_GRAPH)
		attr->graph = reload_body(reloader, attr->graph);
}

static void reload_node(Reloader *reloader, const Node *node)
{
	Node *copy = node_new(node->opcode, trim_absent_inputs(node), node->attrs, node->outputs.count);

	if (!node->opcode)
		set_node_op(copy, get_string_or_empty(node->domain), node->custom_op);
	copy->name = node->name;
	for (int index = 0; index < copy->inputs.count; index++)
		copy->inputs.at[index] = find_copy(reloader, copy->inputs.at[index]);
	for (int index = 0; index < copy->attrs.count; index++)
		reload_attr(reloader, &copy->attrs.at[index]);
	for (int index = 0; index < copy->outputs.count; index++)
		define_value(&reloader->unpacker, node->outputs.at[index]->name, copy->outputs.at[index]);
	append_checked_node(&reloader->unpacker, copy);
}

static Value *reload_initializer(Reloader *reloader, const Value *value)
{
	const Tensor *tensor =
	        compute_inline_tensor(&reloader->weights, reloader->unpacker.model->opset, value, &reloader->tensors);

	if (tensor)
		return make_constant_value(tensor);
	Value *copy = value_new(make_type(value->type.dtype, get_dims(&value->type)));

	copy->weight = value->weight;
	return copy;
}

Model *reload_model(Model *model)
{
	Names names = name_model(model);
	Model *copy = model_new(model->opset);
	Reloader reloader = { { .model = copy, .graph = copy->graph }, .dim_names = names.dim_names };

	copy->metadata = model->metadata;
	copy->side_files = model->side_files;
	copy->weight_files = model->weight_files;
	reload_inputs(&reloader, model->graph, names.dim_names);
	for_each(value, names.initializers)
		define_value(&reloader.unpacker, (*value)->name, reload_initializer(&reloader, *value));
	close_weights(&reloader.weights);
	for_each(node, model->graph->nodes) {
		reload_node(&reloader, *node);
		reload_declarations(&reloader, *node);
	}
	reload_outputs(&reloader, model->graph, names.dim_names);
	for_each(output, copy->graph->outputs)
		arrput(copy->output_names, (*output)->name);
	return copy;
}
