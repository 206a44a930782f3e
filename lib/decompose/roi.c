#include "decompose/roi.h"

#include "builder/kernels.h"
#include "decompose/roi_loop.h"

#include <float.h>

static Value *emit_roi_align_node(Builder *builder, Value *x, const RoiParams *regions, int64_t sampling_ratio,
                                  bool is_aligned)
{
	Attr attrs[] = {
		INT_ATTR("output_height", regions->rows),
		INT_ATTR("output_width", regions->columns),
		INT_ATTR("sampling_ratio", sampling_ratio),
		FLOAT_ATTR("spatial_scale", regions->scale),
		STRING_ATTR("coordinate_transformation_mode", is_aligned ? "half_pixel" : "output_half_pixel"),
	};

	return emit_op(builder, ONNX_ROI_ALIGN, VALUES(x, regions->boxes, regions->images),
	               (Attrs){ attrs, countof(attrs) - !has_opset(builder, 16) });
}

Value *emit_bin_boxes(Builder *builder, Value *x_bounds, Value *y_bounds)
{
	Value *order = emit_ints(builder, INTS(0, 0, 1, 1)),
	      *is_x = emit_cast(builder, emit_ints(builder, INTS(1, 0, 1, 0)), DTYPE_BOOL);

	x_bounds = emit_unsqueeze(builder, emit_gather(builder, x_bounds, order, 2), INTS(1));
	y_bounds = emit_unsqueeze(builder, emit_gather(builder, y_bounds, order, 2), INTS(2));
	return emit_reshape(builder, emit_where(builder, is_x, x_bounds, y_bounds), emit_ints(builder, INTS(-1, 4)));
}

/*
 * The bounds of `count` equal intervals of each box along `axis`, for a RoiAlign that enlarges a RoI to at least one
 * pixel. An interval with a single sample becomes an empty RoI whose enlarged form has the same center.
 */
static Value *emit_interval_bounds(Builder *builder, Value *boxes, int axis, int64_t count, bool is_sampled_once)
{
	Value *start = emit_slice_axis(builder, boxes, 1, axis, axis + 1),
	      *half = emit_scalar_like(builder, boxes, 0.5);
	Value *extent = emit_sub(builder, emit_slice_axis(builder, boxes, 1, axis + 2, axis + 3), start);
	Value *size = emit_div(builder, extent, emit_scalar_like(builder, boxes, (double)count));
	Value *midpoints =
	        emit_add(builder, emit_typed_iota(builder, emit_ints(builder, INTS(count)), get_dtype(boxes)), half);
	Value *centers = emit_add(builder, start, emit_mul(builder, size, midpoints)),
	      *point = emit_sub(builder, centers, half);

	if (is_sampled_once)
		return emit_stack(builder, VALUES(point, point), 2);

	/* The ceiling of the interval's length is the number of samples, so rounding errors must not change it. */
	Value *magnitude = emit_add(builder, emit_abs(builder, centers), size),
	      *sample_count = ONNX(builder, ONNX_CEIL, size);
	Value *margin = emit_mul_scalar(builder, magnitude,
	                                2 * (get_dtype(boxes) == DTYPE_FLOAT64 ? DBL_EPSILON : FLT_EPSILON));
	Value *radius = emit_mul(builder, size, half), *lower_bound = emit_sub(builder, centers, radius);
	Value *rounded_count =
	        ONNX(builder, ONNX_CEIL, emit_sub(builder, emit_add(builder, centers, radius), lower_bound));

	margin = emit_mul(builder, margin, emit_abs(builder, emit_sub(builder, rounded_count, sample_count)));

	Value *min_size = emit_add(builder, emit_add_scalar(builder, sample_count, -1), margin);

	radius = emit_mul(builder, emit_clip(builder, size, min_size, emit_sub(builder, sample_count, margin)), half);

	Value *is_wide = emit_greater_scalar(builder, size, 1);
	Value *low = emit_where(builder, is_wide, emit_sub(builder, centers, radius), point);

	return emit_stack(builder, VALUES(low, emit_where(builder, is_wide, emit_add(builder, centers, radius), point)),
	                  2);
}

/*
 * Before opset 16, RoiAlign enlarges a RoI that is smaller than a pixel. So each bin, or each sample, becomes a
 * separate RoI.
 */
static Value *emit_roi_align_per_bin(Builder *builder, Value *x, const RoiParams *regions, int64_t sampling_ratio)
{
	int64_t subdivisions = max_int(sampling_ratio, 1), rows = regions->rows * subdivisions,
	        columns = regions->columns * subdivisions;
	Value *boxes = emit_add_scalar(builder, emit_mul_scalar(builder, regions->boxes, regions->scale), -0.5);
	Value *x_bounds = emit_interval_bounds(builder, boxes, 0, columns, sampling_ratio),
	      *y_bounds = emit_interval_bounds(builder, boxes, 1, rows, sampling_ratio);
	Value *images = emit_tile(builder, emit_unsqueeze(builder, regions->images, INTS(1)),
	                          emit_ints(builder, INTS(1, checked_mul(rows, columns))));
	RoiParams bins = { .images = emit_reshape_to_vector(builder, images), .scale = 1, .rows = 1, .columns = 1 };

	bins.boxes = emit_bin_boxes(builder, x_bounds, y_bounds);

	Value *pooled = emit_roi_align_node(builder, x, &bins, 0, false);
	Ints grid = sampling_ratio > 1 ? INTS(-1, regions->rows, subdivisions, regions->columns, subdivisions)
	                               : INTS(-1, rows, columns);

	pooled = emit_reshape(builder, pooled,
	                      CONCAT_VECTORS(builder, emit_ints(builder, grid), emit_dim(builder, x, 1)));
	if (sampling_ratio > 1)
		pooled = emit_reduce(builder, ONNX_REDUCE_MEAN, pooled, INTS(2, 4), false);
	return assume_dims(builder, emit_transpose(builder, pooled, INTS(0, 3, 1, 2)),
	                   INTS(get_dim(boxes, 0), -1, -1, -1));
}

Value *emit_roi_align(Builder *builder, Value *x, const RoiParams *regions, int64_t sampling_ratio, bool is_aligned)
{
	if (!supports_op(builder, ONNX_ROI_ALIGN))
		return emit_roi_align_as_loop(builder, x, regions, sampling_ratio, is_aligned);
	if (is_aligned && !has_opset(builder, 16))
		return emit_roi_align_per_bin(builder, x, regions, sampling_ratio);
	return emit_roi_align_node(builder, x, regions, sampling_ratio, is_aligned);
}

Value *emit_roi_pool(Builder *builder, Value *x, const RoiParams *regions)
{
	if (!has_kernel(builder, ONNX_MAX_ROI_POOL, get_dtype(x)))
		return emit_roi_pool_as_loop(builder, x, regions);

	Value *images = emit_unsqueeze(builder, emit_cast(builder, regions->images, get_dtype(x)), INTS(1));

	return emit_op(builder, ONNX_MAX_ROI_POOL, VALUES(x, emit_concat(builder, VALUES(images, regions->boxes), 1)),
	               ATTRS(INTS_ATTR("pooled_shape", INTS(regions->rows, regions->columns)),
	                     FLOAT_ATTR("spatial_scale", regions->scale)));
}
