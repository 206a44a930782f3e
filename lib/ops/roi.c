/* Region of interest (RoI) pooling: each box is pooled into a grid of bins. */
#include "decompose/roi.h"
#include "ops/detection.h"
#include "ops/spatial.h"

static RoiParams read_roi_args(Builder *builder, Op *op, const Value *x)
{
	RoiParams regions = {
		.boxes = get_float_operand(op, "boxes", 2, 4),
		.scale = (float)get_float_arg(op, "spatial_scale"),
		.rows = get_positive_arg(op, "pooled_height"),
		.columns = get_positive_arg(op, "pooled_width"),
	};

	if (get_dim(x, 0) == 1) {
		ignore_args(op, "boxes_num");
		regions.images = emit_fill(builder, emit_dim(builder, regions.boxes, 0),
		                           emit_int_scalar(builder, DTYPE_INT64, 0));
	} else {
		regions.images = emit_image_indices(
		        builder, regions.boxes, emit_image_ends(builder, emit_box_counts(builder, op, "boxes_num")));
	}
	return regions;
}

static Value *lower_roi_align(Builder *builder, Op *op)
{
	Value *x = get_float_operand(op, "x", 4, -1);
	RoiParams regions = read_roi_args(builder, op, x);
	int64_t sampling_ratio = max_int(get_sizes_arg(op, "sampling_ratio", 1, INT32_MIN).at[0], 0);
	bool is_aligned = get_bool_arg(op, "aligned");
	Value *pooled = emit_roi_align(builder, x, &regions, sampling_ratio, is_aligned);

	if (sampling_ratio || !is_aligned)
		return pooled;

	/* A box of zero area has no samples, so Paddle's mean is NaN, as is side / side. */
	Value *side = ONNX(builder, ONNX_RELU, emit_min_side(builder, regions.boxes, false));

	return emit_mul(builder, pooled, emit_align_to_axis(builder, emit_div(builder, side, side), 0, 4));
}

static Value *lower_roi_pool(Builder *builder, Op *op)
{
	Value *x = get_float_operand(op, "x", 4, -1);
	RoiParams regions = read_roi_args(builder, op, x);

	return emit_roi_pool(builder, x, &regions);
}

/* The start and stop pixel of each bin, as [box_count, bin_count, 2]. `axis` is 0 for x and 1 for y. */
static Value *emit_bin_bounds(Builder *builder, Value *x, const RoiParams *regions, int axis)
{
	int64_t bin_count = axis ? regions->rows : regions->columns;
	Value *boxes = emit_round_away_from_zero(builder, regions->boxes);
	Value *start = emit_mul_scalar(builder, emit_slice_axis(builder, boxes, 1, axis, axis + 1), regions->scale);
	Value *stop = emit_mul_scalar(
	        builder, emit_add_scalar(builder, emit_slice_axis(builder, boxes, 1, axis + 2, axis + 3), 1),
	        regions->scale);
	Value *bin_size = emit_sub(builder, stop, start);
	Value *indices = emit_typed_iota(builder, emit_ints(builder, INTS(bin_count + 1)), get_dtype(x));

	bin_size = emit_max(builder, bin_size, emit_scalar_like(builder, x, 0.1));
	bin_size = emit_div(builder, bin_size, emit_scalar_like(builder, x, (double)bin_count));

	Value *edges = emit_add(builder, emit_mul(builder, indices, bin_size), start);
	Value *limit = emit_cast(builder, emit_dim(builder, x, 3 - axis), get_dtype(x));

	edges = emit_clip(builder, edges, emit_scalar_like(builder, x, 0), limit);
	start = ONNX(builder, ONNX_FLOOR, emit_slice_axis(builder, edges, 1, 0, bin_count));
	return emit_stack(builder,
	                  VALUES(start, ONNX(builder, ONNX_CEIL, emit_slice_axis(builder, edges, 1, 1, bin_count + 1))),
	                  2);
}

/* Each bin averages its own group of channels. Each group becomes an image, and RoiAlign samples each pixel once. */
static Value *lower_psroi_pool(Builder *builder, Op *op)
{
	Value *x = get_float_operand(op, "x", 4, -1), *spatial_dims = emit_dims(builder, x, INTS(2, 3));
	RoiParams regions = read_roi_args(builder, op, x);
	int64_t channel_count = get_positive_arg(op, "output_channels"), bin_count = regions.rows * regions.columns;
	Value *x_bounds = emit_bin_bounds(builder, x, &regions, 0);
	Value *boxes = emit_bin_boxes(builder, x_bounds, emit_bin_bounds(builder, x, &regions, 1));
	Value *first_planes = emit_mul(builder, emit_unsqueeze(builder, regions.images, INTS(1)),
	                               emit_int_scalar(builder, DTYPE_INT64, bin_count));
	Value *planes = emit_reshape_to_vector(
	        builder, emit_add(builder, first_planes, emit_iota(builder, emit_ints(builder, INTS(bin_count)))));
	RoiParams bin_regions = { emit_add_scalar(builder, boxes, -0.5), planes, .scale = 1, .rows = 1, .columns = 1 };
	Value *grouped_shape =
	        CONCAT_VECTORS(builder, emit_ints(builder, INTS(-1, channel_count, bin_count)), spatial_dims);

	x = emit_transpose(builder, emit_reshape(builder, x, grouped_shape), INTS(0, 2, 1, 3, 4));

	Value *means = emit_squeeze(
	        builder, emit_roi_align(builder, emit_flatten_axes(builder, x, 0, 2), &bin_regions, 0, false),
	        INTS(2, 3));
	Value *side = emit_unsqueeze(builder, emit_min_side(builder, boxes, false), INTS(1));

	means = emit_where(builder, emit_greater(builder, side, emit_scalar_like(builder, x, 0)), means,
	                   emit_scalar_like(builder, x, 0));
	means = emit_reshape(builder, means,
	                     emit_ints(builder, INTS(-1, regions.rows, regions.columns, channel_count)));
	return assume_dims(builder, emit_transpose(builder, means, INTS(0, 3, 1, 2)),
	                   INTS(get_dim(regions.boxes, 0), -1, -1, -1));
}

static const char boxes_num_note[] = "A batch size other than 1 needs boxes_num, because ONNX has no LoD.";

const PaddleOpDef roi_ops[] = {
	{ "psroi_pool", "x boxes boxes_num?", .lower = lower_psroi_pool, .note = boxes_num_note },
	{ "roi_align", "x boxes boxes_num?", .lower = lower_roi_align, .note = boxes_num_note },
	{ "roi_pool", "x boxes boxes_num?", .lower = lower_roi_pool, .note = boxes_num_note },
	{},
};
