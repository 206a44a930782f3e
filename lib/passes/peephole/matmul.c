/* Reduces the size of matrix products, which dominate the run time of a decoder loop. */
#include "passes/peephole/linear_match.h"

constexpr int MAX_MERGE_MULTIPLICATIONS = 1 << 24;
constexpr int MAX_ROWWISE_NODES = 8;

static bool match_dense_layer(Rewriter *rewriter, const Node *node, LinearLayer *layer)
{
	return match_linear_layer(rewriter, node, layer) &&
	       (has_opcode(layer->node, ONNX_GEMM) || has_opcode(layer->node, ONNX_MATMUL)) && layer->is_input_major &&
	       can_scale_weight(rewriter, layer);
}

/*
 * (x @ w1 + b1) @ w2 + b2 -> x @ (w1 @ w2) + (b1 @ w2 + b2), if that halves the weights. It is limited to bodies, where
 * the repeated saving justifies the cost of computing w1 @ w2.
 */
static Values merge_linear_layers(Rewriter *rewriter, const Node *node)
{
	LinearLayer first, second;

	if (!rewriter->builder->graph->parent || !match_dense_layer(rewriter, node, &second) ||
	    !match_dense_layer(rewriter, get_any_sole_producer(rewriter, second.x), &first) ||
	    first.out_channels != second.in_channels || (first.bias && first.bias->type.rank != 1))
		return NO_VALUES;
	int64_t in = first.in_channels, hidden = first.out_channels, out = second.out_channels;

	if (2 * in * out > hidden * (in + out) || in * hidden * out > MAX_MERGE_MULTIPLICATIONS)
		return NO_VALUES;
	if (first.bias) {
		Value *shift = emit_op(rewriter->builder, ONNX_MATMUL, VALUES(first.bias, second.weight), NO_ATTRS);

		second.bias = second.bias ? emit_op(rewriter->builder, ONNX_ADD, VALUES(shift, second.bias), NO_ATTRS)
		                          : shift;
	}
	second.x = first.x;
	second.weight = emit_op(rewriter->builder, ONNX_MATMUL, VALUES(first.weight, second.weight), NO_ATTRS);
	return wrap_value(emit_linear_layer(rewriter, &second));
}

/* Whether `node` applies one function independently to each row (last axis) of its first input. */
static bool is_rowwise(const Node *node)
{
	const Value *x = get_input(node, 0), *other = get_input(node, 1);

	if (!other || x->type.rank != node->outputs.at[0]->type.rank)
		return false;
	if (has_opcode(node, ONNX_MATMUL))
		return other->type.rank == 2;
	if (has_opcode(node, ONNX_LAYER_NORMALIZATION))
		return get_int_attr(node, "axis", -1) == -1 && other->type.rank == 1 &&
		       (!get_input(node, 2) || get_input(node, 2)->type.rank == 1);
	return has_opcode(node, ONNX_ADD) && other->type.rank == 1;
}

static Node *get_rowwise_producer(Rewriter *rewriter, const Value *value)
{
	Node *node = get_any_sole_producer(rewriter, value);

	return node && is_rowwise(node) ? node : nullptr;
}

/*
 * Gather(f(x), i) -> f(Gather(x, i)) for a row-wise f that contains a MatMul. A decoder without a cache computes logits
 * for every position and reads only the last.
 */
static Values hoist_gather_above_matmul(Rewriter *rewriter, const Node *node)
{
	Value *x = node->inputs.at[0], *index = node->inputs.at[1];
	int64_t axis = get_int_attr(node, "axis", 0);
	Node *chain[MAX_ROWWISE_NODES], *producer;
	int length = 0;
	bool has_matmul = false;

	if (index->type.rank != 0 || x->type.rank < 3 || axis < 0 || axis >= x->type.rank - 1)
		return NO_VALUES;
	while (length < MAX_ROWWISE_NODES && (producer = get_rowwise_producer(rewriter, x))) {
		chain[length++] = producer;
		has_matmul |= has_opcode(producer, ONNX_MATMUL);
		x = producer->inputs.at[0];
	}
	if (!has_matmul)
		return NO_VALUES;
	x = emit_node_copy(rewriter, node, VALUES(x, index));
	while (length--)
		x = emit_copy_with_input(rewriter, chain[length], 0, x);
	return wrap_value(x);
}

const RewritePattern matmul_rewrites[] = {
	{ OPCODES(ONNX_GEMM, ONNX_MATMUL, ONNX_ADD), PATTERN(merge_linear_layers) },
	{ OPCODES(ONNX_GATHER), PATTERN(hoist_gather_above_matmul) },
	{},
};
