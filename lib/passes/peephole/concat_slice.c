/* Merges chains of Concat and of Slice. */
#include "passes/peephole/rewrites.h"

constexpr int MAX_MERGED_PARTS = 64;

static int get_concat_axis(const Node *concat)
{
	return normalize_axis(get_int_attr(concat, "axis", 0), concat->outputs.at[0]->type.rank);
}

static bool has_ranked_inputs(const Node *node)
{
	for (int i = 0; i < node->inputs.count; i++)
		if (node->inputs.at[i]->type.rank == UNKNOWN_RANK)
			return false;
	return node->inputs.count <= MAX_MERGED_PARTS && node->outputs.at[0]->type.rank > 0;
}

/* Concat(Concat(x, y), z) -> Concat(x, y, z) on the same axis. Also removes empty inputs. */
static Values merge_concats(Rewriter *rewriter, const Node *node)
{
	if (!has_ranked_inputs(node))
		return NO_VALUES;
	Value *parts[2 * MAX_MERGED_PARTS];
	int part_count = 0, axis = get_concat_axis(node);
	bool has_changed = false;

	for (int i = 0; i < node->inputs.count; i++) {
		Value *part = node->inputs.at[i];
		const Node *inner = get_sole_producer(rewriter, part, ONNX_CONCAT);
		bool is_merged = inner && has_ranked_inputs(inner) && get_concat_axis(inner) == axis &&
		                 part_count + inner->inputs.count <= MAX_MERGED_PARTS;
		Values added = is_merged ? inner->inputs : (Values){ &part, get_dim(part, axis) != 0 };

		memcpy(parts + part_count, added.at, (size_t)added.count * sizeof(Value *));
		part_count += added.count;
		has_changed |= is_merged || !added.count;
	}
	return has_changed && part_count ? wrap_value(emit_node_copy(rewriter, node, (Values){ parts, part_count }))
	                                 : NO_VALUES;
}

/* Concat(f(x), f(y)) -> f(Concat(x, y)), except after a Conv, into which runtimes fuse the activation f. */
static Values sink_activation_below_concat(Rewriter *rewriter, const Node *node)
{
	const Node *first = get_any_sole_producer(rewriter, node->inputs.at[0]);

	if (!first || !has_any_opcode(first, ONNX_SIGMOID, ONNX_TANH, ONNX_EXP))
		return NO_VALUES;
	Values parts = copy_values(node->inputs);

	for (Value **part = parts.at; part < parts.at + parts.count; part++) {
		if (!get_sole_producer(rewriter, *part, first->opcode))
			return NO_VALUES;
		*part = (*part)->producer->inputs.at[0];
		if (has_opcode((*part)->producer, ONNX_CONV))
			return NO_VALUES;
	}
	return wrap_value(emit_copy_with_input(rewriter, first, 0, emit_node_copy(rewriter, node, parts)));
}

/* The axis of an Unsqueeze with exactly one axis, or -1. */
static int get_unsqueeze_axis(const Node *node)
{
	Ints axes = has_opcode(node, ONNX_UNSQUEEZE) ? get_ints_attr(node, "axes") : NO_INTS;

	if (has_opcode(node, ONNX_UNSQUEEZE))
		try_get_ints(get_input(node, 1), &axes);
	return axes.count == 1 ? normalize_axis(axes.at[0], node->outputs.at[0]->type.rank) : -1;
}

/* Reshape(Concat(Unsqueeze(x), Unsqueeze(y))) -> Reshape(Concat(x, y)), all on one axis. */
static Values convert_stack_to_concat(Rewriter *rewriter, const Node *node)
{
	const Node *stack = get_sole_producer(rewriter, node->inputs.at[0], ONNX_CONCAT);

	if (!stack || !has_ranked_inputs(stack) || get_concat_axis(stack) == stack->outputs.at[0]->type.rank - 1)
		return NO_VALUES;
	Values parts = copy_values(stack->inputs);
	int axis = get_concat_axis(stack);

	for (int i = 0; i < parts.count; i++) {
		if (get_unsqueeze_axis(parts.at[i]->producer) != axis)
			return NO_VALUES;
		parts.at[i] = parts.at[i]->producer->inputs.at[0];
	}
	return wrap_value(
	        try_emit_reshape(rewriter, emit_concat(rewriter->builder, parts, axis), &node->outputs.at[0]->type));
}

typedef struct {
	Ints starts, ends, axes, steps;
} SliceParams;

static bool try_get_slice_params(const Node *node, SliceParams *params)
{
	if (!node || node->inputs.at[0]->type.rank == UNKNOWN_RANK ||
	    !try_get_ints(node->inputs.at[1], &params->starts) || !try_get_ints(node->inputs.at[2], &params->ends) ||
	    !try_get_ints(get_input(node, 3), &params->axes))
		return false;
	params->axes = normalize_axes(params->axes, node->inputs.at[0]->type.rank);
	params->steps = ints_repeat(1, params->axes.count);
	return !get_input(node, 4) || try_get_ints(get_input(node, 4), &params->steps);
}

/* Slice(Slice(x)) -> Slice(x), if the two have no axis in common. */
static Values merge_slices(Rewriter *rewriter, const Node *node)
{
	const Node *producer = get_sole_producer(rewriter, node->inputs.at[0], ONNX_SLICE);
	SliceParams first, second;

	if (!try_get_slice_params(producer, &first) || !try_get_slice_params(node, &second))
		return NO_VALUES;
	for (int i = 0; i < second.axes.count; i++)
		if (ints_find(first.axes, second.axes.at[i]) >= 0)
			return NO_VALUES;
	return wrap_value(emit_slice(rewriter->builder, producer->inputs.at[0], ints_concat(first.axes, second.axes),
	                             emit_ints(rewriter->builder, ints_concat(first.starts, second.starts)),
	                             emit_ints(rewriter->builder, ints_concat(first.ends, second.ends)),
	                             emit_ints(rewriter->builder, ints_concat(first.steps, second.steps))));
}

const RewritePattern concat_slice_rewrites[] = {
	{ OPCODES(ONNX_CONCAT), PATTERN(merge_concats) },
	{ OPCODES(ONNX_CONCAT), PATTERN(sink_activation_below_concat) },
	{ OPCODES(ONNX_RESHAPE, ONNX_FLATTEN), PATTERN(convert_stack_to_concat) },
	{ OPCODES(ONNX_SLICE), PATTERN(merge_slices) },
	{},
};
