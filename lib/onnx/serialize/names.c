/*
 * Generated names end in "_N", with an N that ends no other name in the model. So they are unique without
 * being looked up, and only the names that came with the model go through a map.
 */
#include "onnx/serialize/names.h"

#include "onnx/ir/side_table.h"
#include "onnx/serialize/name_map.h"

/* A node or a value that has no name yet. */
typedef struct {
	const char **name;
	const char *scope, *stem;
	Value *first_output; /* a node's first output, which shares the name without the scope */
} PendingName;

typedef struct {
	Model *model;
	Names names;
	NameMap values, nodes, dims, domains; /* the names that are taken */
	PendingName *pending;
	Value **duplicate_io_values;
	SIDE_TABLE(bool) is_visited; /* for the inputs, outputs and initializers, which occur more than once */
	Value **opset10_slices;
} Namer;

const char *require_utf8(const char *text)
{
	if (!is_valid_utf8(text))
		raise_error("'%.200s' is not UTF-8, as ONNX's names and metadata must be; change it", text);
	return text;
}

size_t get_scope_length(const char *node_name)
{
	const char *slash = strrchr(node_name, '/');

	return slash ? (size_t)(slash + 1 - node_name) : 0;
}

static Value *append_node(Graph *graph, Opcode op, Values inputs)
{
	Node *node = node_new(op, inputs, NO_ATTRS, 1);

	node->graph = graph;
	node->outputs.at[0]->type = inputs.at[0]->type;
	arrput(graph->nodes, node);
	return node->outputs.at[0];
}

static int get_min_copy_opset(const Type *type)
{
	return is_float8(type->dtype) ? 19 : type->dtype == DTYPE_BFLOAT16 ? 13 : type->is_sequence ? 11 : MIN_OPSET;
}

static Value *append_copy(const Model *model, Graph *graph, Value *value)
{
	if (model->opset < get_min_copy_opset(&value->type))
		raise_error("an output of type %s needs opset %d, and the model has opset %d",
		            format_type(&value->type), get_min_copy_opset(&value->type), model->opset);
	if (!value->type.is_sequence || model->opset >= 14)
		return append_node(graph, ONNX_IDENTITY, VALUES(value));

	/* Identity does not accept a sequence before opset 14, so an item is added and removed again. */
	Type item = { .dtype = value->type.dtype };

	for (int axis = 0; axis < value->type.rank; axis++)
		append_dim(&item, 0);
	Value *extended =
	        append_node(graph, ONNX_SEQUENCE_INSERT, VALUES(value, make_constant_value(tensor_new(&item))));

	return append_node(graph, ONNX_SEQUENCE_ERASE, VALUES(extended));
}

/* ONNX requires each output of a graph to be a different result of a node in that graph. */
static void separate_outputs(Namer *namer, Graph *graph, int depth)
{
	if (depth > MAX_BODY_DEPTH)
		raise_error("loops and branches are nested more than %d deep", MAX_BODY_DEPTH);
	for_each(item, graph->nodes) {
		Node *node = *item;

		node->graph = graph;
		for_each_body(body, node)
			separate_outputs(namer, body->graph, depth + 1);
	}
	for_each(output, graph->outputs) {
		if (!is_produced_in(*output, graph) || SIDE_ENTRY(&namer->is_visited, *output))
			*output = append_copy(namer->model, graph, *output);
		SIDE_ENTRY(&namer->is_visited, *output) = true;
	}
	for_each(output, graph->outputs)
		SIDE_ENTRY(&namer->is_visited, *output) = false;
}

/* Whether the name was free. */
static bool reserve_name(NameMap *reserved, const char *name)
{
	void **slot = name_map_get_slot(reserved, require_utf8(name));
	bool is_free = !*slot;

	*slot = reserved;
	return is_free;
}

static const char *reserve_name_with_suffix(NameMap *reserved, const char *stem, int number)
{
	const char *name;

	do
		name = format("%s_%d", stem, number++);
	while (!reserve_name(reserved, name));
	return name;
}

static void name_io_value(Namer *namer, Value *value, const char *name, const char *default_name)
{
	value->name = name && *name ? name : default_name;
	SIDE_ENTRY(&namer->is_visited, value) = true;
	if (!reserve_name(&namer->values, value->name))
		arrput(namer->duplicate_io_values, value);
}

/* A unique name must not change, so duplicates get their suffixes last. */
static void name_io_values(Namer *namer)
{
	const Graph *graph = namer->model->graph;
	struct {
		const char *key;
		int value;
	} *duplicate_counts = nullptr;

	for_each(input, graph->inputs)
		name_io_value(namer, *input, (*input)->name, "input");
	for_each(output, graph->outputs)
		name_io_value(namer, *output, namer->model->output_names[output - graph->outputs], "output");
	for_each(value, namer->duplicate_io_values) {
		int count = shget(duplicate_counts, (*value)->name) + 1;

		shput(duplicate_counts, (*value)->name, count);
		(*value)->name = reserve_name_with_suffix(&namer->values, (*value)->name, count);
	}
}

static void keep_dim_names(Namer *namer, Value **values)
{
	for_each(value, values) {
		for (int axis = 0; axis < (*value)->type.rank; axis++) {
			Dim dim = (*value)->type.dims[axis];

			/* Any other negative dim is unknown, and has no symbol yet. */
			if (dim < 0 && !is_symbol(dim))
				dim = (*value)->type.dims[axis] = dim_new_unknown(namer->model->symbols, 0);
			const char *name = dim < 0 ? dim_get_name(namer->model->symbols, dim) : nullptr;

			if (name) {
				reserve_name(&namer->dims, name);
				hmput(namer->names.dim_names, dim, name);
			}
		}
	}
}

static void make_dim_names(Namer *namer, Value **values)
{
	for_each(value, values) {
		for (int axis = 0; axis < (*value)->type.rank; axis++) {
			Dim dim = (*value)->type.dims[axis];

			if (dim >= 0 || hmgeti(namer->names.dim_names, dim) >= 0)
				continue;
			const char *name = format("%s_dim%d", (*value)->name, axis);

			if (!reserve_name(&namer->dims, name))
				name = reserve_name_with_suffix(&namer->dims, name, 1);
			hmput(namer->names.dim_names, dim, name);
		}
	}
}

static void visit_value(Namer *namer, Value *value, const char *stem)
{
	if (SIDE_ENTRY(&namer->is_visited, value) ||
	    (value->name && *value->name && reserve_name(&namer->values, value->name)))
		return;
	arrput(namer->pending,
	       ((PendingName){ &value->name, .stem = value->name && *value->name ? value->name : stem }));
}

static void visit_input(Namer *namer, Value *value)
{
	if (!value || value->producer || SIDE_ENTRY(&namer->is_visited, value) || !(value->constant || value->weight))
		return;
	visit_value(namer, value, value->weight ? "weight" : "const");
	SIDE_ENTRY(&namer->is_visited, value) = true;
	arrput(namer->names.initializers, value);
}

static void visit_custom_op(Namer *namer, const Node *node)
{
	require_utf8(get_op_name(node));
	for (int i = 0; i < node->attrs.count; i++)
		require_utf8(node->attrs.at[i].name);
	if (reserve_name(&namer->domains, node->domain))
		arrput(namer->names.domains, node->domain);
}

static void visit_graph(Namer *namer, Graph *graph);

static void visit_node(Namer *namer, Node *node)
{
	int named_outputs = 0;

	if (namer->model->opset == 10 && has_opcode(node, ONNX_SLICE) && !is_static(&node->outputs.at[0]->type))
		arrput(namer->opset10_slices, node->outputs.at[0]);

	for (int i = 0; i < node->inputs.count; i++)
		visit_input(namer, node->inputs.at[i]);
	if (!node->name || !*node->name || !reserve_name(&namer->nodes, node->name)) {
		Value *first_output = node->outputs.at[0]->name ? nullptr : node->outputs.at[named_outputs++];

		arrput(namer->pending, ((PendingName){ &node->name, node->scope, get_op_name(node), first_output }));
	}
	for (int i = named_outputs; i < node->outputs.count; i++)
		visit_value(namer, node->outputs.at[i], get_op_name(node));
	if (node->domain)
		visit_custom_op(namer, node);
	for_each_body(body, node)
		visit_graph(namer, body->graph);
}

static void visit_graph(Namer *namer, Graph *graph)
{
	for_each(input, graph->inputs)
		visit_value(namer, *input, "carried");
	for_each(node, graph->nodes)
		visit_node(namer, *node);
}

/* Without printf, which would take longer than the rest of the naming. */
static void assign_name(const PendingName *pending, int64_t number)
{
	char digits[24], *end = digits + sizeof digits, *first = end;
	const char *scope = pending->scope ? pending->scope : "";
	size_t scope_size = strlen(scope), stem_size = strlen(pending->stem);

	do
		*--first = (char)('0' + number % 10);
	while (number /= 10);
	*--first = '_';

	char *name = NEW_ARRAY(char, scope_size + 1 + stem_size + (size_t)(end - first) + 1);
	char *stem = mempcpy(name, scope, scope_size);

	if (scope_size && stem[-1] != '/')
		*stem++ = '/';
	memcpy(mempcpy(stem, pending->stem, stem_size), first, (size_t)(end - first));
	*pending->name = name;
	if (pending->first_output)
		pending->first_output->name = stem;
}

static void assign_names(Namer *namer)
{
	int64_t number = 0;

	for_each(pending, namer->pending) {
		while (has_name_number(&namer->values, number) || has_name_number(&namer->nodes, number))
			number++;
		assign_name(pending, number++);
	}
}

Names name_model(Model *model)
{
	Namer namer = { .model = model };
	Graph *graph = model->graph;

	eliminate_dead_nodes(model);
	separate_outputs(&namer, graph, 0);
	name_io_values(&namer);
	keep_dim_names(&namer, graph->inputs);
	keep_dim_names(&namer, graph->outputs);
	make_dim_names(&namer, graph->inputs);
	make_dim_names(&namer, graph->outputs);
	visit_graph(&namer, graph);
	assign_names(&namer);
	/* At opset 10, ONNX gives an unannotated sliced axis the name of the input axis, and runtimes rely on it. */
	make_dim_names(&namer, namer.opset10_slices);
	for_each(slice, namer.opset10_slices)
		(*slice)->is_declared = true;

	return namer.names;
}
