/* Convolutions, and unfold and fold (im2col and col2im). */
#include "decompose/convolve.h"
#include "decompose/im2col.h"
#include "ops/spatial.h"

/* The filter can have dynamic dims, as in template matching. The window then has no kernel. */
static Window get_conv_window(Op *op, const Value *x, const Value *filter)
{
	Window window = get_window_args(op, ints_repeat(1, get_rank(x) - FIRST_SPATIAL_AXIS));

	if (has_static_kernel(filter) || window.is_same_padding || get_dtype(x) == DTYPE_FLOAT64)
		return get_filter_window(op, x, filter);
	window.kernel = NO_INTS;
	return window;
}

static Value *lower_conv(Builder *builder, Op *op)
{
	Value *x = emit_image_operand(builder, op, "x", 0), *filter = get_operand(op, "filter");
	int64_t groups = get_positive_arg(op, "groups");

	x = emit_conv(builder, x, filter, get_conv_window(op, x, filter), groups);
	if (has_arg(op, "bias"))
		x = emit_add(builder, x, emit_align_to_axis(builder, get_operand(op, "bias"), 1, get_rank(x)));
	/* In Paddle, a filter with 0 input channels gives 0 output channels. */
	if (dim_get_min(builder->model->symbols, get_dim(filter, 1)) < 1) {
		Value *has_channels = emit_min(builder, emit_dim(builder, filter, 1), emit_ints(builder, INTS(1)));

		x = emit_slice(builder, x, INTS(1), emit_ints(builder, INTS(0)),
		               emit_mul(builder, has_channels, emit_dim(builder, filter, 0)), nullptr);
	}
	return emit_op_layout(builder, op, x);
}

/* `output_size` overrides `output_padding`. Both can be empty. */
static Value *emit_output_padding(Builder *builder, Op *op, Value *x, Window window)
{
	bool has_output_padding = get_ints_arg(op, "output_padding").count;

	if (get_dim(emit_ints_arg(builder, op, "output_size"), 0) == 0)
		return emit_ints(builder, has_output_padding ? get_sizes_arg(op, "output_padding", window.rank, 0)
		                                             : ints_repeat(0, window.rank));
	return emit_sub(builder, emit_sized_ints_arg(builder, op, "output_size", window.rank),
	                emit_conv_transpose_dims(builder, x, &window));
}

static Value *lower_conv_transpose(Builder *builder, Op *op)
{
	Value *x = emit_image_operand(builder, op, "x", 0), *filter = get_operand(op, "filter");
	int64_t groups = get_positive_arg(op, "groups");
	Window window = get_filter_window(op, x, filter);
	Value *output_padding = emit_output_padding(builder, op, x, window);

	return emit_op_layout(builder, op, emit_conv_transpose(builder, x, filter, window, groups, output_padding));
}

/* Unlike the paddings of a convolution, these are in ONNX's order: all starts, then all ends. */
static Window get_im2col_window(Op *op)
{
	Window window = get_window_args(op, get_sizes_arg(op, "kernel_sizes", 2, 1));
	Ints paddings = get_sizes_arg(op, "paddings", 4, 0);

	window.before = ints_slice(paddings, 0, 2);
	window.after = ints_slice(paddings, 2, 4);
	return window;
}

static Value *lower_unfold(Builder *builder, Op *op)
{
	Window window = get_im2col_window(op);
	Value *patches = emit_im2col(builder, emit_image_operand(builder, op, "x", 2), &window);
	Value *shape = CONCAT_VECTORS(builder, emit_dim(builder, patches, 0), emit_dim_product(builder, patches, 1, 4),
	                              emit_dim_product(builder, patches, 4, 6));

	return emit_reshape(builder, patches, shape);
}

static Value *lower_fold(Builder *builder, Op *op)
{
	Window window = get_im2col_window(op);

	return emit_fold_columns(builder, emit_image_operand(builder, op, "x", 1), &window,
	                         get_sizes_arg(op, "output_sizes", 2, 1));
}

static const char conv_note[] = "With SAME padding or float64, the filter size must be static.";
static const char conv_transpose_note[] = "The filter size must be static.";

const PaddleOpDef conv_ops[] = {
	{ "conv2d", "x filter", .lower = lower_conv, .note = conv_note },
	{ "conv2d_transpose", "x filter output_size?", .lower = lower_conv_transpose, .note = conv_transpose_note },
	{ "conv3d", "x filter", .lower = lower_conv, .note = conv_note },
	{ "conv3d_transpose", "x filter", .lower = lower_conv_transpose, .note = conv_transpose_note },
	{ "depthwise_conv2d", "x filter", .lower = lower_conv, .note = conv_note },
	{ "depthwise_conv2d_bias", "x filter bias?", .lower = lower_conv, .note = conv_note },
	{ "depthwise_conv2d_transpose", "x filter output_size?", .lower = lower_conv_transpose,
	  .note = conv_transpose_note },
	{ "depthwise_conv3d_bias", "x filter bias?", .lower = lower_conv, .note = conv_note },
	{ "fold", "x", .lower = lower_fold },
	{ "unfold", "x", .lower = lower_unfold },
	{},
};
