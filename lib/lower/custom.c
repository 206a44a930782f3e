#include "lower/custom.h"

#include <stdlib.h>

void check_custom_op(const char *mapping)
{
	const char *equals = strchr(mapping, '='), *colon = strrchr(mapping, ':');

	if (!equals || !colon || equals == mapping || colon <= equals + 1 || !colon[1])
		raise_usage_error("--custom-op takes PADDLE_OP=DOMAIN:OP, not '%s'", mapping);
	if (is_same_string(copy_string(equals + 1, (size_t)(colon - equals - 1)), "pir2onnx"))
		raise_usage_error("--custom-op can't use the domain pir2onnx, which the node stream reserves");
}

/* A number without a fraction is an integer, unless the stream lists the attribute as a float. */
static Attr convert_attr(Op *op, const Json *attr)
{
	bool is_list = attr->kind == JSON_ARRAY, are_all_strings = true,
	     are_all_integers = !is_float_attr(op->pir, attr->key);
	const Json *items = is_list ? attr->items : attr;
	int count = is_list ? attr->count : 1;
	const char **strings = NEW_ARRAY(const char *, count);

	for (int i = 0; i < count; i++) {
		are_all_strings &= items[i].kind == JSON_STRING && !json_to_float(&items[i], &(double){});
		are_all_integers &= items[i].kind <= JSON_TRUE || json_to_int(&items[i], &(int64_t){});
		strings[i] = items[i].text;
	}
	get_json_arg(op, attr->key);
	if (are_all_integers)
		return is_list ? INTS_ATTR(attr->key, get_ints_arg(op, attr->key))
		               : INT_ATTR(attr->key, get_int_arg(op, attr->key));
	if (are_all_strings)
		return is_list ? STRINGS_ATTR(attr->key, ((Strings){ strings, count }))
		               : STRING_ATTR(attr->key, strings[0]);
	return is_list ? FLOATS_ATTR(attr->key, get_floats_arg(op, attr->key))
	               : FLOAT_ATTR(attr->key, get_float_arg(op, attr->key));
}

static int compare_keys(const void *left, const void *right)
{
	return strcmp(((const Json *)left)->key, ((const Json *)right)->key);
}

/* Sorted by name, so that the key order in the stream doesn't affect the model. */
static void set_custom_attrs(Op *op, Node *node)
{
	size_t count = (size_t)op->pir->attrs.count;
	Json *attrs = arena_memdup(op->pir->attrs.items, count * sizeof *attrs);

	qsort(attrs, count, sizeof *attrs, compare_keys);
	for (size_t i = 0; i < count; i++)
		set_attr(node, convert_attr(op, &attrs[i]));
}

static Value **list_custom_inputs(Op *op)
{
	Value **inputs = nullptr;

	for (int index = 0; index < arrlen(op->pir->operands); index++) {
		Binding binding = get_operand_at(op, index);

		if (binding.array)
			refuse_op("a custom op can't take a tensor array");
		for (int i = 0; i < (binding.is_list ? binding.list.count : 1); i++)
			arrput(inputs, binding.is_list ? binding.list.at[i] : binding.value);
	}
	while (arrlen(inputs) && !arrlast(inputs))
		(void)arrpop(inputs);
	return inputs;
}

/* The results have the types that Paddle recorded, since nothing can be inferred. */
static Value *lower_custom(Builder *builder, Op *op)
{
	const char *colon = strrchr(op->def->custom_op, ':');
	Value **inputs = list_custom_inputs(op), **outputs = nullptr;
	Node *node = node_new(NO_OPCODE, (Values){ inputs, (int)arrlen(inputs) }, NO_ATTRS, 0);

	if (op->pir->blocks)
		refuse_op("an op with a body can't be a custom op");
	set_custom_attrs(op, node);
	for (int index = 0; index < arrlen(op->pir->results); index++) {
		Binding binding = make_recorded_binding(builder, &op->pir->results[index]->recorded_type);

		if (binding.array)
			refuse_op("a custom op can't return a tensor array");
		for (int i = 0; i < (binding.is_list ? binding.list.count : binding.value != nullptr); i++)
			arrput(outputs, binding.is_list ? binding.list.at[i] : binding.value);
		bind_result(op, index, binding);
	}
	for_each(output, outputs) {
		(*output)->producer = node;
		(*output)->is_declared = true;
	}
	node->custom_op = colon + 1;
	node->domain = copy_string(op->def->custom_op, (size_t)(colon - op->def->custom_op));
	node->scope = builder->scope;
	node->graph = builder->graph;
	node->outputs = (Values){ outputs, (int)arrlen(outputs) };
	arrput(builder->graph->nodes, node);
	return nullptr;
}

const PaddleOpDef *find_custom_op_def(const LowerOptions *options, const char *name)
{
	for_each(mapping, options->custom_ops) {
		size_t length = strcspn(*mapping, "=");

		if (strncmp(*mapping, name, length) == 0 && (!name[length] || is_same_string(name + length, "_")))
			return arena_memdup(
			        &(PaddleOpDef){ name, "...", lower_custom, .custom_op = *mapping + length + 1 },
			        sizeof(PaddleOpDef));
	}
	return nullptr;
}
