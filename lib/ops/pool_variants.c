/* Fractional max pooling, maxout and unpooling. */
#include "decompose/scatter.h"
#include "ops/pool_generic.h"

/*
 * start[i] = int((i + u) * alpha) - int(u * alpha), in float32 as in Paddle. If `kernel` is 0, each range ends where
 * the next starts.
 */
static AxisRanges emit_fractional_ranges(Builder *builder, Value *dim, int64_t output_dim, int64_t kernel,
                                         double random_u)
{
	Value *length = emit_cast(builder, dim, DTYPE_FLOAT32);
	Value *base = emit_div(builder, dim, emit_ints(builder, INTS(output_dim)));
	Value *alpha = emit_div(builder, emit_add_scalar(builder, length, (double)-kernel),
	                        emit_scalar(builder, DTYPE_FLOAT32, (double)max_int(output_dim - (kernel > 0), 1)));
	Value *u = emit_scalar(builder, DTYPE_FLOAT32, random_u);

	if (!kernel) {
		Value *first_limit = emit_add_scalar(
		        builder,
		        emit_div(builder, emit_cast(builder, emit_add_scalar(builder, base, 2), DTYPE_FLOAT32), alpha),
		        -1);
		Value *last_limit = emit_div(
		        builder,
		        emit_cast(builder, emit_sub(builder, emit_add_scalar(builder, dim, 1), base), DTYPE_FLOAT32),
		        alpha);

		u = emit_mul(
		        builder,
		        emit_min(builder, first_limit, emit_add_scalar(builder, last_limit, (double)(1 - output_dim))),
		        u);
	}

	Value *indices = emit_typed_iota(builder, emit_ints(builder, INTS(output_dim + 1)), DTYPE_FLOAT32);
	Value *edges = emit_sub(
	        builder, emit_cast(builder, emit_mul(builder, emit_add(builder, indices, u), alpha), DTYPE_INT64),
	        emit_cast(builder, emit_mul(builder, u, alpha), DTYPE_INT64));
	Value *starts = emit_slice_axis(builder, edges, 0, 0, output_dim);
	Value *stops = kernel ? emit_add_scalar(builder, starts, (double)kernel)
	                      : emit_slice_axis(builder, edges, 0, 1, output_dim + 1);

	return make_axis_ranges(builder, starts, emit_min(builder, stops, dim),
	                        kernel ? emit_ints(builder, INTS(kernel)) : emit_add_scalar(builder, base, 2));
}

static Value *lower_fractional_pool(Builder *builder, Op *op)
{
	Value *x = emit_image_operand(builder, op, "x", 0);
	int rank = get_rank(x) - FIRST_SPATIAL_AXIS;
	Ints output_dims = get_sizes_arg(op, "output_size", rank, 1);
	Ints kernel = get_sizes_arg(op, "kernel_size", rank, 0);
	double random_u = get_float_arg(op, "random_u");
	PoolRanges ranges = {};

	if (!(random_u > 0 && random_u < 1))
		refuse_op("the pooling windows are random; export with a random_u between 0 and 1");
	for (int axis = 0; axis < rank; axis++)
		ranges.axes[axis] = emit_fractional_ranges(builder, emit_dim(builder, x, FIRST_SPATIAL_AXIS + axis),
		                                           output_dims.at[axis], kernel.at[axis], random_u);
	x = emit_comparable_pixels(builder, x);

	Value *maxima = emit_range_max(builder, x, &ranges);

	if (is_result_used(op, 1))
		set_result(op, 1, emit_masked_indices(builder, maxima, emit_range_argmax(builder, x, &ranges)));
	return maxima;
}

/* The maximum of each `groups` consecutive channels. */
static Value *lower_maxout(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *groups = emit_ints(builder, get_sizes_arg(op, "groups", 1, 1));
	int axis = normalize_axis(get_int_arg(op, "axis"), get_rank(x));

	return emit_reduce(builder, ONNX_REDUCE_MAX, emit_unflatten_axis(builder, x, axis, nullptr, groups),
	                   INTS(axis + 1), false);
}

/* Scatters x into zeros. `indices` refers to the flattened spatial axes of the result. */
static Value *lower_unpool(Builder *builder, Op *op)
{
	Value *x = emit_image_operand(builder, op, "x", 0), *indices = get_operand(op, "indices");
	int rank = get_rank(x);
	Value *batch_and_channels = emit_dims(builder, x, INTS(0, 1));
	Value *output_dims = emit_sized_ints_arg(builder, op, "output_size", rank - FIRST_SPATIAL_AXIS);
	Ints static_dims;

	get_enum_arg(op, "data_format", "NCHW NCDHW");
	if (try_get_ints(output_dims, &static_dims))
		check_sizes(static_dims, "output_size", rank - FIRST_SPATIAL_AXIS, 1);

	Value *area = emit_reduce(builder, ONNX_REDUCE_PROD, output_dims, INTS(0), true);
	Value *zeros =
	        emit_fill(builder, CONCAT_VECTORS(builder, batch_and_channels, area), emit_scalar_like(builder, x, 0));
	Value *y = emit_scatter_elements(builder, zeros, emit_flatten_axes(builder, indices, FIRST_SPATIAL_AXIS, rank),
	                                 emit_flatten_axes(builder, x, FIRST_SPATIAL_AXIS, rank), FIRST_SPATIAL_AXIS,
	                                 SCATTER_ASSIGN);

	return emit_reshape(builder, y, CONCAT_VECTORS(builder, batch_and_channels, output_dims));
}

static const char random_note[] = "It needs a random_u, because the windows are otherwise random.";

const PaddleOpDef pool_variants_ops[] = {
	{ "fractional_max_pool2d", "x", .lower = lower_fractional_pool, .ignored_args = "return_mask",
	  .note = random_note },
	{ "fractional_max_pool3d", "x", .lower = lower_fractional_pool, .ignored_args = "return_mask",
	  .note = random_note },
	{ "maxout", "x", .lower = lower_maxout },
	{ "unpool", "x indices output_size?", .lower = lower_unpool, .ignored_args = "ksize strides padding" },
	{ "unpool3d", "x indices", .lower = lower_unpool, .ignored_args = "ksize strides paddings" },
	{},
};
