/* Ops that repeat elements. */
#include "decompose/scatter.h"
#include "lower/op.h"

/* In the shape of an expand, Paddle writes -1 to keep a dim, and ONNX writes 1. */
static Value *emit_onnx_shape(Builder *builder, Value *shape)
{
	return emit_replace_negative(builder, shape, emit_int_scalar(builder, DTYPE_INT64, 1));
}

static Value *lower_expand(Builder *builder, Op *op)
{
	return emit_expand(builder, get_operand(op, "x"),
	                   emit_onnx_shape(builder, emit_ints_arg(builder, op, "shape")));
}

static Value *lower_expand_as(Builder *builder, Op *op)
{
	Value *y = get_operand(op, "y");
	Value *shape = emit_ints_arg(builder, op, "target_shape");

	return emit_expand(builder, get_operand(op, "x"), y ? emit_shape(builder, y) : emit_onnx_shape(builder, shape));
}

static Value *lower_tile(Builder *builder, Op *op)
{
	Value *repeats = emit_ints_arg(builder, op, "repeat_times");
	Value *x = emit_reshape_to_rank(builder, get_operand(op, "x"),
	                                (int)max_int(get_length(repeats), get_rank(get_operand(op, "x"))));

	return emit_tile(builder, x,
	                 CONCAT_VECTORS(builder, emit_ints(builder, ints_repeat(1, get_rank(x) - get_length(repeats))),
	                                repeats));
}

static Value *lower_broadcast_tensors(Builder *builder, Op *op)
{
	set_result_list(op, 0, emit_broadcast_tensors(builder, get_operand_list(op, "inputs")));
	return nullptr;
}

static Value *lower_meshgrid(Builder *builder, Op *op)
{
	Values grids = get_operand_list(op, "inputs"), dims = values_new(grids.count);

	for (int axis = 0; axis < grids.count; axis++)
		dims.at[axis] = emit_shape(builder, emit_reshape_to_vector(builder, grids.at[axis]));

	Value *shape = emit_concat(builder, dims, 0);

	for (int axis = 0; axis < grids.count; axis++)
		grids.at[axis] =
		        emit_expand(builder, emit_align_to_axis(builder, grids.at[axis], axis, grids.count), shape);
	set_result_list(op, 0, grids);
	return nullptr;
}

static Value *emit_uniform_repeat(Builder *builder, Value *x, int axis, Value *count)
{
	Value *ones = emit_ints(builder, ints_repeat(1, get_rank(x) - axis - 1));
	Value *copies = emit_expand(builder, emit_unsqueeze(builder, x, INTS(axis + 1)),
	                            CONCAT_VECTORS(builder, emit_reshape_to_vector(builder, count), ones));

	return emit_flatten_axes(builder, copies, axis, axis + 2);
}

/* The source of output index i is the number of runs that end at or before i. */
static Value *emit_variable_repeat(Builder *builder, Value *x, int axis, Value *counts)
{
	Value *total = emit_reduce(builder, ONNX_REDUCE_SUM, counts, INTS(0), true);
	Value *zeros = emit_fill(builder, emit_add_scalar(builder, total, 1), emit_int_scalar(builder, DTYPE_INT64, 0));
	Value *ends = emit_cumsum(builder, counts, 0, false, false);
	Value *end_counts =
	        emit_scatter_elements(builder, zeros, ends, emit_fill_like(builder, counts, 1), 0, SCATTER_ADD);

	return emit_gather(builder, x,
	                   emit_slice_axis(builder, emit_cumsum(builder, end_counts, 0, false, false), 0, 0, -1), axis);
}

static Value *lower_repeat_interleave(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *counts = emit_ints_arg(builder, op, "repeats");
	int axis = normalize_axis(get_int_arg(op, "axis"), get_rank(x));
	int64_t output_size = has_arg(op, "output_size") ? get_int_arg(op, "output_size") : -1;

	x = get_dim(counts, 0) == 1 ? emit_uniform_repeat(builder, x, axis, counts)
	                            : emit_variable_repeat(builder, x, axis, counts);
	if (output_size <= 0)
		return x;
	if (get_dim(x, axis) >= 0 && get_dim(x, axis) != output_size)
		refuse_op("output_size is %" PRId64 ", but the sum of repeats is %" PRId64, output_size,
		          get_dim(x, axis));

	Type result_type = x->type;

	result_type.dims[axis] = output_size;
	return assume_dims(builder, x, get_dims(&result_type));
}

const PaddleOpDef repeat_ops[] = {
	{ "broadcast_tensors", "inputs", .lower = lower_broadcast_tensors },
	{ "expand", "x shape?", .lower = lower_expand },
	{ "expand_as", "x y?", .lower = lower_expand_as },
	{ "meshgrid", "inputs", .lower = lower_meshgrid },
	{ "repeat_interleave", "x", .lower = lower_repeat_interleave },
	{ "repeat_interleave_with_tensor_index", "x repeats", .lower = lower_repeat_interleave },
	{ "tile", "x repeat_times?", .lower = lower_tile },
	{},
};
