/* Ops that rearrange the pixels, channels and frames of images and signals. */
#include "decompose/depth_space.h"
#include "decompose/scatter.h"
#include "ops/spatial.h"

static int get_channel_axis(Op *op)
{
	return has_channels_last(op) ? normalize_axis(-1, get_rank(get_operand(op, "x"))) : 1;
}

static Value *lower_pixel_shuffle(Builder *builder, Op *op)
{
	Value *x = emit_image_operand(builder, op, "x", 2);

	return emit_op_layout(builder, op, emit_depth_to_space(builder, x, get_positive_arg(op, "upscale_factor")));
}

static Value *lower_pixel_unshuffle(Builder *builder, Op *op)
{
	Value *x = emit_image_operand(builder, op, "x", 2);

	return emit_op_layout(builder, op, emit_space_to_depth(builder, x, get_positive_arg(op, "downscale_factor")));
}

/* Reshapes the channels to [groups, -1], and transposes these two axes. */
static Value *lower_channel_shuffle(Builder *builder, Op *op)
{
	int axis = get_channel_axis(op);
	Value *x = get_operand(op, "x");
	Value *groups = emit_ints(builder, INTS(get_positive_arg(op, has_arg(op, "group") ? "group" : "groups")));

	return emit_reshape(
	        builder,
	        emit_move_axis(builder, emit_unflatten_axis(builder, x, axis, groups, nullptr), axis, axis + 1),
	        emit_shape(builder, x));
}

/* Shifts the frames of each clip by one time step, and pads with zeros. */
static Value *emit_frame_shift(Builder *builder, Value *clips, bool is_forward)
{
	Value *padded = emit_pad(builder, clips, INTS(1), emit_ints(builder, INTS(is_forward)),
	                         emit_ints(builder, INTS(!is_forward)), PAD_CONSTANT, nullptr);

	return emit_slice_axis(builder, padded, 1, !is_forward, is_forward ? -1 : INT64_MAX);
}

/* The first shift_ratio of the channels comes from the previous frame, and the second from the next frame. */
static Value *lower_temporal_shift(Builder *builder, Op *op)
{
	int axis = get_channel_axis(op) + 1;
	Value *x = get_operand(op, "x");
	Value *clips =
	        emit_unflatten_axis(builder, x, 0, nullptr, emit_ints(builder, INTS(get_positive_arg(op, "seg_num"))));
	Value *shifted_channels =
	        emit_mul_scalar(builder, emit_cast(builder, emit_dim(builder, clips, axis), DTYPE_FLOAT32),
	                        get_float_arg(op, "shift_ratio"));
	Value *bounds[] = { emit_ints(builder, INTS(0)), emit_cast(builder, shifted_channels, DTYPE_INT64),
		            emit_cast(builder, emit_mul_scalar(builder, shifted_channels, 2), DTYPE_INT64),
		            emit_ints(builder, INTS(INT64_MAX)) };
	Values parts = values_new(3);

	for (int i = 0; i < parts.count; i++) {
		parts.at[i] = emit_slice(builder, clips, INTS(axis), bounds[i], bounds[i + 1], nullptr);
		parts.at[i] = i < 2 ? emit_frame_shift(builder, parts.at[i], i == 0) : parts.at[i];
	}
	return emit_reshape(builder, emit_concat(builder, parts, axis), emit_shape(builder, x));
}

/* The frame axis is the first or the last. The sample axis is next to it. */
static bool has_frames_first(Op *op)
{
	int64_t axis = get_int_arg(op, "axis");

	if (axis != 0 && axis != -1)
		refuse_op("axis is %" PRId64 ", expected 0 or -1", axis);
	return axis == 0;
}

/* frame * hop_length + sample, for each frame and sample. */
static Value *emit_sample_indices(Builder *builder, Op *op, Value *frame_count, Value *frame_length)
{
	Value *starts = emit_mul(builder, emit_iota(builder, frame_count),
	                         emit_int_scalar(builder, DTYPE_INT64, get_positive_arg(op, "hop_length")));

	if (has_frames_first(op))
		return emit_add(builder, emit_unsqueeze(builder, starts, INTS(1)), emit_iota(builder, frame_length));
	return emit_add(builder, starts, emit_unsqueeze(builder, emit_iota(builder, frame_length), INTS(1)));
}

static Value *lower_frame(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *frame_length = emit_ints(builder, INTS(get_positive_arg(op, "frame_length")));
	int axis = has_frames_first(op) ? 0 : -1;
	Value *hop_count = emit_div(builder, emit_sub(builder, emit_dim(builder, x, axis), frame_length),
	                            emit_ints(builder, INTS(get_positive_arg(op, "hop_length"))));

	return emit_gather(builder, x,
	                   emit_sample_indices(builder, op, emit_add_scalar(builder, hop_count, 1), frame_length),
	                   axis);
}

/* The transpose of frame: sums the overlapping frames into one signal. */
static Value *lower_overlap_add(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	bool is_frames_first = has_frames_first(op);
	int axis = is_frames_first ? 0 : normalize_axis(-2, get_rank(x));
	Value *frame_count = emit_dim(builder, x, axis + !is_frames_first);
	Value *frame_length = emit_dim(builder, x, axis + is_frames_first);
	Value *hop_length = emit_ints(builder, INTS(get_positive_arg(op, "hop_length")));
	Value *last_start = emit_mul(builder, emit_add_scalar(builder, frame_count, -1), hop_length);
	Value *signal_length = emit_add(builder, last_start, frame_length);
	Value *shape = emit_spliced_shape(builder, x, axis, axis + 2, signal_length);
	Value *zeros = emit_fill(builder, shape, emit_scalar_like(builder, x, 0));
	Value *indices = emit_sample_indices(builder, op, frame_count, frame_length);

	return emit_scatter_along(builder, zeros, indices, emit_flatten_axes(builder, x, axis, axis + 2), axis,
	                          SCATTER_ADD);
}

const PaddleOpDef shuffle_ops[] = {
	{ "channel_shuffle", "x", .lower = lower_channel_shuffle },
	{ "frame", "x", .lower = lower_frame },
	{ "overlap_add", "x", .lower = lower_overlap_add },
	{ "pixel_shuffle", "x", .lower = lower_pixel_shuffle },
	{ "pixel_unshuffle", "x", .lower = lower_pixel_unshuffle },
	{ "shuffle_channel", "x", .lower = lower_channel_shuffle },
	{ "temporal_shift", "x", .lower = lower_temporal_shift },
	{},
};
