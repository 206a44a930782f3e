/* One hash table holds nodes, symbolic values and constants. Hits are compared in full. */
#include "builder/cse.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static size_t mix_ints(size_t hash, Ints numbers)
{
	for (int i = 0; i < numbers.count; i++)
		hash = mix_hash(hash, (uint64_t)numbers.at[i]);
	return mix_hash(hash, (uint64_t)numbers.count);
}

/* stb_ds's hash gives [-1] and [INT64_MAX] one value. A collision makes the result depend on evaluation order. */
static size_t hash_tensor(const Tensor *tensor)
{
	size_t hash = mix_ints(tensor->type.dtype, get_dims(&tensor->type));

	return XXH3_64bits_withSeed(tensor->data, (size_t)count_bytes(&tensor->type), hash);
}

size_t hash_node(const Node *node)
{
	size_t hash = mix_hash(0, node->opcode);

	for (int i = 0; i < node->inputs.count; i++)
		hash = mix_hash(hash, (uintptr_t)node->inputs.at[i]);
	for (const Attr *attr = node->attrs.at; attr < node->attrs.at + node->attrs.count; attr++) {
		if (attr->kind == ATTR_INT || attr->kind == ATTR_FLOAT)
			hash = mix_hash(hash, (uint64_t)attr->integer);
		else if (attr->kind == ATTR_INTS)
			hash = mix_ints(hash, attr->integers);
		else if (attr->kind == ATTR_TENSOR)
			hash = mix_hash(hash, hash_tensor(attr->tensor));
	}
	return hash;
}

static bool is_same_attr(const Attr *left, const Attr *right)
{
	if (left->kind != right->kind || !is_same_string(left->name, right->name))
		return false;
	switch (left->kind) {
	case ATTR_INT:
	case ATTR_FLOAT:
		return left->integer == right->integer;
	case ATTR_INTS:
	case ATTR_FLOATS:
		return ints_equal(left->integers, right->integers);
	case ATTR_STRING:
		return is_same_string(left->string, right->string);
	case ATTR_TENSOR:
		return is_same_tensor(left->tensor, right->tensor);
	default:
		return false;
	}
}

static bool is_same_node(const Node *left, const Node *right)
{
	if (!has_opcode(left, right->opcode) || left->inputs.count != right->inputs.count ||
	    left->outputs.count != right->outputs.count || left->attrs.count != right->attrs.count)
		return false;
	for (int i = 0; i < left->inputs.count; i++)
		if (left->inputs.at[i] != right->inputs.at[i])
			return false;
	for (int i = 0; i < left->attrs.count; i++)
		if (!is_same_attr(&left->attrs.at[i], &right->attrs.at[i]))
			return false;
	return true;
}

bool is_graph_in_scope(const Builder *builder, const Graph *graph)
{
	for (const Graph *scope = builder->graph; scope; scope = scope->parent)
		if (scope == graph)
			return true;
	return false;
}

static bool is_result_in_scope(const Builder *builder, const Value *value)
{
	return value && value->producer && is_graph_in_scope(builder, value->producer->graph);
}

const Node *find_equal_node(Builder *builder, const Node *node, size_t hash)
{
	const Value *result = hmget(builder->cse_table, hash);

	if (!is_result_in_scope(builder, result) || !is_same_node(result->producer, node) || is_random(node))
		return nullptr;
	return result->producer;
}

void record_node(Builder *builder, const Node *node, size_t hash)
{
	hmput(builder->cse_table, hash, node->outputs.at[0]);
}

static Ints get_symbolic_elements(const Value *value)
{
	return (Ints){ value->elements, (int)count_elements(&value->type) };
}

Value *intern_symbolic_value(Builder *builder, Value *value)
{
	if (!value->elements)
		return value;

	size_t hash = mix_ints(mix_hash(get_dtype(value), (uint64_t)value->type.rank), get_symbolic_elements(value));
	Value *existing = hmget(builder->cse_table, hash);

	if (is_result_in_scope(builder, existing) && existing->elements &&
	    is_same_type(&existing->type, &value->type) &&
	    ints_equal(get_symbolic_elements(existing), get_symbolic_elements(value)))
		return existing;
	hmput(builder->cse_table, hash, value);
	return value;
}

Value *intern_constant(Builder *builder, const Tensor *tensor)
{
	size_t hash = hash_tensor(tensor);
	Value *value = hmget(builder->cse_table, hash);

	if (!value || value->producer || !is_same_tensor(value->constant, tensor)) {
		value = make_constant_value(tensor);
		hmput(builder->cse_table, hash, value);
	}
	return value;
}
