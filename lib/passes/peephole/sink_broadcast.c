/* Moves Expand and ConstantOfShape after their consumers, and removes them where the consumer broadcasts. */
#include "builder/kernels.h"
#include "passes/peephole/rewrites.h"

/* If `value` is an Expand or a ConstantOfShape, returns the tensor that it broadcasts to `shape`. Otherwise nullptr. */
static Value *match_broadcast(Rewriter *rewriter, const Value *value, Value **shape)
{
	const Node *node = value->producer;

	if (has_opcode(node, ONNX_EXPAND)) {
		*shape = node->inputs.at[1];
		return node->inputs.at[0];
	}
	if (!has_opcode(node, ONNX_CONSTANT_OF_SHAPE))
		return nullptr;
	const Attr *fill = find_attr(node, "value", ATTR_TENSOR);

	*shape = node->inputs.at[0];
	if (!fill)
		return emit_scalar(rewriter->builder, DTYPE_FLOAT32, 0);
	if (fill->tensor->count != 1)
		return nullptr;
	Tensor scalar = { { .dtype = fill->tensor->type.dtype }, 1, fill->tensor->data };

	return intern_constant(rewriter->builder, arena_memdup(&scalar, sizeof scalar));
}

/* An integer division by zero does not fail on an empty tensor, but would fail before the broadcast. */
static bool may_fail(const Node *node)
{
	return has_any_opcode(node, ONNX_DIV, ONNX_MOD) && !is_float(get_dtype(node->outputs.at[0]));
}

static bool is_broadcast_result(const Value *value)
{
	return has_opcode(value->producer, ONNX_EXPAND) || has_opcode(value->producer, ONNX_CONSTANT_OF_SHAPE);
}

static bool has_input_value(const Node *node, const Value *value)
{
	for (int i = 0; i < node->inputs.count; i++)
		if (node->inputs.at[i] == value)
			return true;
	return false;
}

static Value *emit_static_expand(Rewriter *rewriter, Value *x, const Type *type)
{
	return emit_op(rewriter->builder, ONNX_EXPAND, VALUES(x, emit_ints(rewriter->builder, get_dims(type))),
	               NO_ATTRS);
}

/* f(Expand(x, shape), y) -> Expand(f(x, y), shape) for an elementwise f, or f(x, y) if that has the full shape. */
static Values sink_broadcast(Rewriter *rewriter, const Node *node)
{
	for (int i = 0; i < node->inputs.count && node->inputs.count <= 3; i++) {
		Value *shape, *source = match_broadcast(rewriter, node->inputs.at[i], &shape);

		if (!source || may_fail(node))
			continue;
		Value *unexpanded = emit_copy_with_input(rewriter, node, i, source);

		if (is_same_tensor_type(&unexpanded->type, &node->outputs.at[0]->type))
			return wrap_value(unexpanded);
		if (!has_kernel(rewriter->builder, ONNX_EXPAND, get_dtype(unexpanded)))
			continue;
		if (get_any_sole_producer(rewriter, node->inputs.at[i]) || unexpanded->constant ||
		    is_broadcast_result(unexpanded) || has_input_value(node, unexpanded))
			return wrap_value(emit_op(rewriter->builder, ONNX_EXPAND, VALUES(unexpanded, shape), NO_ATTRS));
	}
	return NO_VALUES;
}

/* Expand(Expand(x)) -> Expand(x). */
static Values merge_broadcasts(Rewriter *rewriter, const Node *node)
{
	Value *shape, *source = match_broadcast(rewriter, node->inputs.at[0], &shape);
	const Type *type = &node->outputs.at[0]->type;

	if (!source)
		return NO_VALUES;
	if (is_static(type))
		return wrap_value(emit_static_expand(rewriter, source, type));

	for (int side = 0; side < 2; side++) {
		Value *merged = emit_op(rewriter->builder, ONNX_EXPAND,
		                        VALUES(source, side ? shape : node->inputs.at[1]), NO_ATTRS);

		if (is_same_tensor_type(&merged->type, type))
			return wrap_value(merged);
	}
	return NO_VALUES;
}

/*
 * f(Expand(scalar)) -> Expand(scalar) to the static shape of the result, for an f that only moves or selects elements.
 */
static Values fold_layout_op_into_fill(Rewriter *rewriter, const Node *node)
{
	const Type *type = &node->outputs.at[0]->type;
	Value *shape, *source = is_static(type) ? match_broadcast(rewriter, node->inputs.at[0], &shape) : nullptr;

	return source && source->type.rank == 0 ? wrap_value(emit_static_expand(rewriter, source, type)) : NO_VALUES;
}

const RewritePattern sink_broadcast_rewrites[] = {
	{ OPCODES(ONNX_ADD, ONNX_SUB, ONNX_MUL, ONNX_DIV, ONNX_MOD, ONNX_POW, ONNX_MIN, ONNX_MAX, ONNX_AND, ONNX_OR,
	          ONNX_XOR, ONNX_NOT, ONNX_NEG, ONNX_CAST, ONNX_WHERE, ONNX_EQUAL, ONNX_LESS, ONNX_GREATER,
	          ONNX_LESS_OR_EQUAL, ONNX_GREATER_OR_EQUAL),
	  PATTERN(sink_broadcast) },
	{ OPCODES(ONNX_EXPAND), PATTERN(merge_broadcasts) },
	{ OPCODES(ONNX_TRANSPOSE, ONNX_SLICE, ONNX_TILE), TRAIT_RESHAPE, PATTERN(fold_layout_op_into_fill) },
	{},
};
