/* Each iteration slices one RoI from its image, and pools it along the width and then along the height. */
#include "decompose/roi_loop.h"

#include <math.h>

/* One axis of one RoI. The values are vectors of one float. */
typedef struct {
	Value *start, *stop;
	Value *last; /* the last pixel of the image */
	int64_t bins;
} RoiAxis;

typedef struct {
	Value *x;
	const RoiParams *regions;
	Value *boxes; /* in the image's pixels */
	int64_t sampling_ratio;
	/* Pools axis 2 of `patch`. `positions` has the image coordinates of that axis. */
	Value *(*emit_pool_axis)(Builder *builder, Value *patch, Value *positions, const RoiAxis *roi_axis,
	                         int64_t sampling_ratio);
} RoiLoop;

static Value *emit_clip_to_image(Builder *builder, Value *positions, const RoiAxis *roi_axis)
{
	return emit_clip(builder, positions, emit_scalar_like(builder, positions, 0), roi_axis->last);
}

static Value *emit_bin_size(Builder *builder, Value *size, const RoiAxis *roi_axis)
{
	return emit_div(builder, size, emit_scalar_like(builder, size, (double)roi_axis->bins));
}

static Value *emit_gather_pixels(Builder *builder, Value *patch, Value *requested, Value *positions)
{
	return emit_gather(
	        builder, patch,
	        emit_cast(builder, emit_sub(builder, requested, emit_select(builder, positions, 0, 0)), DTYPE_INT64),
	        2);
}

static Value *emit_bin_means(Builder *builder, Value *patch, Value *positions, const RoiAxis *roi_axis,
                             int64_t sampling_ratio)
{
	Value *size = emit_bin_size(builder, emit_sub(builder, roi_axis->stop, roi_axis->start), roi_axis),
	      *one = emit_scalar_like(builder, size, 1);
	Value *count = sampling_ratio ? emit_scalar_like(builder, size, (double)sampling_ratio)
	                              : emit_max(builder, ONNX(builder, ONNX_CEIL, size), one);
	Value *bins = emit_unsqueeze(
	        builder, emit_typed_iota(builder, emit_ints(builder, INTS(roi_axis->bins)), get_dtype(size)), INTS(1));
	Value *sample_offsets = emit_div(
	        builder, emit_add_scalar(builder, emit_typed_iota(builder, count, get_dtype(size)), 0.5), count);
	Value *points =
	        emit_add(builder, roi_axis->start, emit_mul(builder, size, emit_add(builder, bins, sample_offsets)));
	Value *is_before = emit_less(builder, points, emit_scalar_like(builder, size, -1));
	Value *is_outside =
	        emit_or(builder, is_before, emit_greater(builder, points, emit_add(builder, roi_axis->last, one)));

	points = emit_clip_to_image(builder, points, roi_axis);

	Value *below = ONNX(builder, ONNX_FLOOR, points), *weight = emit_sub(builder, points, below);
	Value *upper = emit_mul(
	        builder, emit_gather_pixels(builder, patch, ONNX(builder, ONNX_CEIL, points), positions), weight);
	Value *lower = emit_gather_pixels(builder, patch, below, positions);
	Value *values = emit_add(builder, emit_mul(builder, lower, emit_sub(builder, one, weight)), upper);

	return emit_reduce(builder, ONNX_REDUCE_MEAN,
	                   emit_where(builder, is_outside, emit_scalar_like(builder, size, 0), values), INTS(3), false);
}

static void emit_roi_iteration(Builder *builder, Iteration *iteration, void *context)
{
	const RoiLoop *loop = context;
	Value *box = emit_gather(builder, loop->boxes, iteration->index, 0), *firsts[2], *ends[2];
	Value *image =
	        emit_gather(builder, loop->regions->images, emit_reshape_to_vector(builder, iteration->index), 0);
	RoiAxis roi_axes[2];

	for (int axis = 0; axis < 2; axis++) {
		RoiAxis *roi_axis = &roi_axes[axis];

		roi_axis->start = emit_gather_vector(builder, box, INTS(axis));
		roi_axis->stop = emit_gather_vector(builder, box, INTS(axis + 2));
		roi_axis->last = emit_cast(builder, emit_add_scalar(builder, emit_dim(builder, loop->x, 3 - axis), -1),
		                           get_dtype(box));
		roi_axis->bins = axis ? loop->regions->rows : loop->regions->columns;

		/* A margin of one pixel covers rounding errors. */
		Value *low = emit_add_scalar(builder, emit_min(builder, roi_axis->start, roi_axis->stop), -1);
		Value *high = emit_add_scalar(builder, emit_max(builder, roi_axis->start, roi_axis->stop), 2);

		firsts[axis] = emit_cast(builder, emit_clip_to_image(builder, low, roi_axis), DTYPE_INT64);
		ends[axis] = emit_add_scalar(
		        builder, emit_cast(builder, emit_clip_to_image(builder, high, roi_axis), DTYPE_INT64), 1);
	}

	Value *starts = CONCAT_VECTORS(builder, image, firsts[1], firsts[0]);
	Value *patch =
	        emit_slice(builder, loop->x, INTS(0, 2, 3), starts,
	                   CONCAT_VECTORS(builder, emit_add_scalar(builder, image, 1), ends[1], ends[0]), nullptr);

	patch = emit_squeeze(builder, patch, INTS(0));
	for (int axis = 0; axis < 2; axis++) {
		Value *positions =
		        emit_range(builder, firsts[axis], ends[axis], emit_int_scalar(builder, DTYPE_INT64, 1));

		patch = loop->emit_pool_axis(builder, patch, emit_cast(builder, positions, get_dtype(box)),
		                             &roi_axes[axis], loop->sampling_ratio);
		patch = emit_transpose(builder, patch, INTS(0, 2, 1));
	}
	iteration->scan_outputs = copy_values(VALUES(patch));
}

static Value *emit_roi_loop(Builder *builder, RoiLoop *loop)
{
	Value *count = emit_dim(builder, loop->boxes, 0), *channels = emit_dim(builder, loop->x, 1);
	Value *pooled =
	        emit_loop(builder, emit_reshape_to_scalar(builder, count), nullptr, NO_VALUES, emit_roi_iteration, loop)
	                .at[0];

	/* After zero iterations, the shape of a scan output is undefined. */
	pooled = emit_reshape(builder, pooled,
	                      CONCAT_VECTORS(builder, emit_ints(builder, INTS(-1)), channels,
	                                     emit_ints(builder, INTS(loop->regions->rows, loop->regions->columns))));
	return assume_dims(builder, pooled, INTS(get_dim(loop->boxes, 0), -1, -1, -1));
}

/* Moves the second corner so that each side is at least `min_side`. */
static Value *emit_enlarge_boxes(Builder *builder, Value *boxes, double min_side)
{
	Value *origins = emit_gather(builder, boxes, emit_ints(builder, INTS(0, 1, 0, 1)), 1);

	return emit_max(
	        builder, boxes,
	        emit_add(builder, origins, emit_floats(builder, get_dtype(boxes), FLOATS(0, 0, min_side, min_side))));
}

Value *emit_roi_align_as_loop(Builder *builder, Value *x, const RoiParams *regions, int64_t sampling_ratio,
                              bool is_aligned)
{
	Value *boxes = emit_mul_scalar(builder, regions->boxes, regions->scale);

	boxes = is_aligned ? emit_add_scalar(builder, boxes, -0.5) : emit_enlarge_boxes(builder, boxes, 1);
	return emit_roi_loop(builder, &(RoiLoop){ x, regions, boxes, .sampling_ratio = sampling_ratio,
	                                          .emit_pool_axis = emit_bin_means });
}

/* The edges of bins are float32 for every dtype. An empty bin gives 0. */
static Value *emit_bin_maxima(Builder *builder, Value *patch, Value *positions, const RoiAxis *roi_axis, int64_t)
{
	Value *size = emit_bin_size(
	        builder,
	        emit_cast(builder, emit_add_scalar(builder, emit_sub(builder, roi_axis->stop, roi_axis->start), 1),
	                  DTYPE_FLOAT32),
	        roi_axis);
	Value *bins = emit_unsqueeze(
	        builder, emit_typed_iota(builder, emit_ints(builder, INTS(roi_axis->bins)), get_dtype(size)), INTS(1));
	Value *offsets = emit_cast(builder, emit_sub(builder, positions, roi_axis->start), DTYPE_FLOAT32);
	Value *has_started = emit_greater(builder, emit_add_scalar(builder, offsets, 1), emit_mul(builder, bins, size));
	Value *is_in_bin =
	        emit_and(builder, has_started,
	                 emit_less(builder, offsets, emit_mul(builder, emit_add_scalar(builder, bins, 1), size)));
	Value *masked = emit_where(builder, is_in_bin, emit_unsqueeze(builder, patch, INTS(2)),
	                           emit_scalar_like(builder, patch, -INFINITY));
	Value *maxima = emit_reduce(builder, ONNX_REDUCE_MAX, masked, INTS(3), false);

	return emit_where(builder, emit_any(builder, is_in_bin, INTS(1), false), maxima,
	                  emit_scalar_like(builder, patch, 0));
}

Value *emit_roi_pool_as_loop(Builder *builder, Value *x, const RoiParams *regions)
{
	Value *boxes = emit_enlarge_boxes(
	        builder, emit_round_away_from_zero(builder, emit_mul_scalar(builder, regions->boxes, regions->scale)),
	        0);

	return emit_roi_loop(builder, &(RoiLoop){ x, regions, boxes, .emit_pool_axis = emit_bin_maxima });
}
