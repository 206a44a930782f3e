/* Fuses Pad into a convolution or pool, and converts a spatial mean to a pool. */
#include "builder/reduce.h"
#include "passes/peephole/rewrites.h"

/* Matches a Pad of only the spatial axes with a constant value. `spatial_pads` has the layout of Conv's `pads`. */
static bool match_spatial_pad(const Node *pad, Ints *spatial_pads, double *pad_value)
{
	int rank = pad ? pad->inputs.at[0]->type.rank : 0;
	Ints all_pads = pad ? get_ints_attr(pad, "pads") : NO_INTS;

	if (rank < 3 || !is_same_string(get_string_attr(pad, "mode", "constant"), "constant") || get_input(pad, 3) ||
	    (get_input(pad, 1) && !try_get_ints(get_input(pad, 1), &all_pads)) || all_pads.count != 2 * rank)
		return false;
	*pad_value = get_float_attr(pad, "value", 0);
	*spatial_pads = ints_concat(ints_slice(all_pads, 2, rank), ints_slice(all_pads, rank + 2, 2 * rank));
	return (!get_input(pad, 2) || try_get_float(get_input(pad, 2), pad_value)) &&
	       ints_all(ints_slice(all_pads, 0, 2), 0) && ints_all(ints_slice(all_pads, rank, rank + 2), 0);
}

static bool is_equivalent_padding(const Node *node, const Node *pad, double pad_value)
{
	if (has_opcode(node, ONNX_CONV))
		return pad_value == 0;
	if (get_int_attr(node, "ceil_mode", 0) || !ints_all(get_ints_attr(node, "dilations"), 1))
		return false;
	/* Each window contains an element of a Relu result, which is at least the pad value. */
	if (has_opcode(node, ONNX_MAX_POOL))
		return pad_value == 0 && has_opcode(pad->inputs.at[0]->producer, ONNX_RELU);
	return pad_value == 0 &&
	       (get_int_attr(node, "count_include_pad", 0) || ints_all(get_ints_attr(node, "pads"), 0));
}

/* If the kernel is larger than the padded input, the divisor of an average depends on which elements are padding. */
static bool may_kernel_exceed_input(Rewriter *rewriter, const Node *pool, Ints pads)
{
	Ints kernel = get_ints_attr(pool, "kernel_shape");

	for (int axis = 0; axis < kernel.count; axis++) {
		int64_t padding = pads.count ? pads.at[axis] + pads.at[kernel.count + axis] : 0;

		if (dim_get_min(rewriter->model->symbols, get_dim(pool->inputs.at[0], 2 + axis)) <
		    kernel.at[axis] - padding)
			return true;
	}
	return false;
}

/* Conv(Pad(x)) -> Conv(x) with larger `pads`, and likewise for AveragePool and MaxPool. */
static Values fuse_pad(Rewriter *rewriter, const Node *node)
{
	const Node *pad = get_sole_producer(rewriter, node->inputs.at[0], ONNX_PAD);
	Ints own_pads = get_ints_attr(node, "pads"), kernel = get_ints_attr(node, "kernel_shape"), added_pads;
	int64_t total_pads[2 * MAX_RANK];
	double pad_value;

	if (!match_spatial_pad(pad, &added_pads, &pad_value) || !is_equivalent_padding(node, pad, pad_value) ||
	    node->outputs.count != 1 || find_attr(node, "auto_pad", ATTR_STRING) ||
	    (own_pads.count && own_pads.count != added_pads.count) ||
	    (!has_opcode(node, ONNX_CONV) && 2 * kernel.count != added_pads.count))
		return NO_VALUES;
	for (int i = 0; i < added_pads.count; i++) {
		if (added_pads.at[i] < 0 || added_pads.at[i] > INT16_MAX)
			return NO_VALUES;
		total_pads[i] = added_pads.at[i] + (own_pads.count ? own_pads.at[i] : 0);
		/* Runtimes reject a pool in which a window contains only padding. */
		if (!has_opcode(node, ONNX_CONV) && total_pads[i] >= kernel.at[i % kernel.count])
			return NO_VALUES;
	}
	if (has_opcode(node, ONNX_AVERAGE_POOL) && may_kernel_exceed_input(rewriter, node, own_pads))
		return NO_VALUES;
	Node *padded = copy_node(node);

	set_attr(padded, INTS_ATTR("pads", ((Ints){ total_pads, added_pads.count })));
	if (has_opcode(node, ONNX_AVERAGE_POOL))
		set_attr(padded, INT_ATTR("count_include_pad", 1));
	return wrap_value(emit_copy_with_input(rewriter, padded, 0, pad->inputs.at[0]));
}

/*
 * ReduceMean(x, axes = [2, 3]) -> GlobalAveragePool(x). ONNX Runtime pools in the blocked layout of its convolutions,
 * but must convert the layout for ReduceMean.
 */
static Values convert_mean_to_global_pool(Rewriter *rewriter, const Node *node)
{
	Value *x = node->inputs.at[0];
	Ints axes = get_reduction_axes(node);

	if (x->type.rank != 4 || get_dtype(x) != DTYPE_FLOAT32 || !get_int_attr(node, "keepdims", 1) ||
	    axes.count != 2 || ints_find(axes, 2) < 0 || ints_find(axes, 3) < 0)
		return NO_VALUES;
	for (int axis = 1; axis < 4; axis++)
		if (dim_get_min(rewriter->model->symbols, x->type.dims[axis]) < 1)
			return NO_VALUES;
	return wrap_value(emit_op(rewriter->builder, ONNX_GLOBAL_AVERAGE_POOL, VALUES(x), NO_ATTRS));
}

const RewritePattern fuse_pad_rewrites[] = {
	{ OPCODES(ONNX_CONV, ONNX_AVERAGE_POOL, ONNX_MAX_POOL), PATTERN(fuse_pad) },
	{ OPCODES(ONNX_REDUCE_MEAN), PATTERN(convert_mean_to_global_pool) },
	{},
};
