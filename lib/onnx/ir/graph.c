#include "onnx/ir/graph.h"

#include "tensor/arithmetic.h"

Model *model_new(int opset)
{
	Model *model = NEW(Model);

	*model = (Model){ .opset = opset, .graph = NEW(Graph), .symbols = symbols_new() };
	return model;
}

Value *value_new(Type type)
{
	Value *value = NEW(Value);

	value->id = thread_context.value_count++;
	value->type = type;
	return value;
}

Value *make_constant_value(const Tensor *tensor)
{
	Value *value = value_new(tensor->type);

	value->constant = tensor;
	return value;
}

Values values_new(int count)
{
	if (count < 0 || count > MAX_LIST_LENGTH)
		raise_error("a list of %d tensors exceeds the limit of %d", count, MAX_LIST_LENGTH);
	return (Values){ NEW_ARRAY(Value *, count), count };
}

#define COPY_LIST(list) ((list).at = arena_memdup((list).at, (size_t)(list).count * sizeof *(list).at))

Values copy_values(Values values)
{
	COPY_LIST(values);
	return values;
}

Values wrap_value(Value *value)
{
	return value ? copy_values(VALUES(value)) : NO_VALUES;
}

void add_to_graph(Graph *graph, Node *node)
{
	node->graph = graph;
	for_each_body(body, node)
		body->graph->parent = graph;
	arrput(graph->nodes, node);
}

static Attr copy_attr(Attr attr)
{
	if (attr.kind == ATTR_INTS)
		COPY_LIST(attr.integers);
	else if (attr.kind == ATTR_FLOATS)
		COPY_LIST(attr.reals);
	else if (attr.kind == ATTR_STRINGS)
		COPY_LIST(attr.strings);
	return attr;
}

Node *node_new(Opcode opcode, Values inputs, Attrs attrs, int output_count)
{
	Node *node = NEW(Node);

	*node = (Node){ .id = thread_context.node_count++,
		        .opcode = opcode,
		        .inputs = copy_values(inputs),
		        .outputs = values_new(output_count),
		        .attrs = attrs };
	COPY_LIST(node->attrs);
	for (int i = 0; i < attrs.count; i++)
		node->attrs.at[i] = copy_attr(attrs.at[i]);
	for (int i = 0; i < output_count; i++) {
		node->outputs.at[i] = value_new((Type){ .rank = UNKNOWN_RANK });
		node->outputs.at[i]->producer = node;
	}
	return node;
}

Attr *find_attr(const Node *node, const char *name, AttrKind kind)
{
	for (int i = 0; i < node->attrs.count; i++) {
		if (!is_same_string(node->attrs.at[i].name, name))
			continue;
		if (node->attrs.at[i].kind != kind)
			raise_error("attribute %s of %s has the wrong type", name, get_op_name(node));
		return &node->attrs.at[i];
	}
	return nullptr;
}

int64_t get_int_attr(const Node *node, const char *name, int64_t default_value)
{
	const Attr *attr = find_attr(node, name, ATTR_INT);

	return attr ? attr->integer : default_value;
}

double get_float_attr(const Node *node, const char *name, double default_value)
{
	const Attr *attr = find_attr(node, name, ATTR_FLOAT);

	return attr ? (float)attr->real : default_value;
}

const char *get_string_attr(const Node *node, const char *name, const char *default_value)
{
	const Attr *attr = find_attr(node, name, ATTR_STRING);

	return attr ? attr->string : default_value;
}

Ints get_ints_attr(const Node *node, const char *name)
{
	const Attr *attr = find_attr(node, name, ATTR_INTS);

	return attr ? attr->integers : NO_INTS;
}

void set_attr(Node *node, Attr attr)
{
	Attr *slot = find_attr(node, attr.name, attr.kind);

	if (!slot) {
		Attr *extended = NEW_ARRAY(Attr, node->attrs.count + 1);

		if (node->attrs.count)
			memcpy(extended, node->attrs.at, (size_t)node->attrs.count * sizeof *extended);
		node->attrs.at = extended;
		slot = &extended[node->attrs.count++];
	}
	*slot = copy_attr(attr);
}

bool try_get_ints(const Value *value, Ints *numbers)
{
	const Tensor *tensor = value ? value->constant : nullptr;

	if (!tensor)
		return false;
	*numbers = (Ints){ tensor->data, (int)tensor->count };
	if (tensor->type.dtype != DTYPE_INT64) {
		int64_t *widened = NEW_ARRAY(int64_t, tensor->count);

		for (int64_t i = 0; i < tensor->count; i++)
			widened[i] = tensor_get_int(tensor, i);
		numbers->at = widened;
	}
	return true;
}

static bool is_single_constant(const Value *value)
{
	return value && value->constant && value->constant->count == 1;
}

bool try_get_int(const Value *value, int64_t *number)
{
	if (is_single_constant(value))
		*number = tensor_get_int(value->constant, 0);
	return is_single_constant(value);
}

bool try_get_float(const Value *value, double *number)
{
	if (is_single_constant(value))
		*number = tensor_get_float(value->constant, 0);
	return is_single_constant(value);
}

bool is_filled_with(const Value *value, double number)
{
	if (!value || !value->constant || !is_computable(value->type.dtype))
		return false;
	for (int64_t i = 0; i < value->constant->count; i++)
		if (tensor_get_float(value->constant, i) != number)
			return false;
	return true;
}

bool is_identity_operand(Opcode opcode, const Value *operand)
{
	OpTraits traits = opcode_traits[opcode];

	return traits & (TRAIT_IDENTITY_ZERO | TRAIT_IDENTITY_ONE) &&
	       is_filled_with(operand, traits & TRAIT_IDENTITY_ONE ? 1 : 0);
}
