/* Resizing, one axis after another, as weighted sums of gathered pixels. */
#include "decompose/normalize.h"
#include "decompose/resize.h"

/* The distance in the input between two adjacent output pixels. Paddle computes it in float32 for every dtype. */
static Value *emit_source_steps(Builder *builder, Value *x, ResizeParams params)
{
	Value *old_sizes = emit_spatial_dims(builder, x), *input_dims = emit_cast(builder, old_sizes, DTYPE_FLOAT32),
	      *output_dims = emit_cast(builder, params.sizes, DTYPE_FLOAT32);
	Value *one = emit_scalar(builder, DTYPE_FLOAT32, 1), *steps;

	if (params.alignment == ALIGN_CORNERS)
		return emit_div(builder, emit_sub(builder, input_dims, one),
		                emit_max(builder, emit_sub(builder, output_dims, one), one));
	steps = params.scales
	                ? emit_cast(builder, emit_div(builder, emit_scalar(builder, DTYPE_FLOAT64, 1), params.scales),
	                            DTYPE_FLOAT32)
	                : emit_div(builder, input_dims, output_dims);
	if (is_single_pixel_at_origin(x, params))
		steps = emit_where(builder, emit_greater(builder, output_dims, one), steps,
		                   emit_scalar(builder, DTYPE_FLOAT32, 0));
	if (!params.scales && params.interpolation != RESIZE_CUBIC)
		return steps;

	/* If no dim changes, Paddle copies the input and ignores the scales. */
	return emit_where(builder, emit_all(builder, emit_equal(builder, old_sizes, params.sizes), INTS(0), true), one,
	                  steps);
}

static Value *emit_gather_pixels(Builder *builder, Value *x, Value *positions, int axis)
{
	Value *last =
	        emit_add_scalar(builder, emit_cast(builder, emit_dim(builder, x, axis), get_dtype(positions)), -1);
	Value *clamped = emit_clip(builder, positions, emit_scalar_like(builder, last, 0),
	                           emit_reshape_to_scalar(builder, last));

	return emit_gather(builder, x, emit_cast(builder, clamped, DTYPE_INT64), axis);
}

/* The cubic convolution kernel with coefficient `a`, at a distance d in [0, 1] if `is_inner`, and else in [1, 2]. */
static Value *emit_cubic_weight(Builder *builder, Value *distance, double a, bool is_inner)
{
	if (is_inner) {
		/* ((a + 2) * d - (a + 3)) * d^2 + 1 */
		Value *linear = emit_add_scalar(builder, emit_mul_scalar(builder, distance, a + 2), -a - 3);

		return emit_add_scalar(builder, emit_mul(builder, emit_mul(builder, linear, distance), distance), 1);
	}

	/* (((d - 5) * d + 8) * d - 4) * a */
	Value *quadratic =
	        emit_add_scalar(builder, emit_mul(builder, emit_add_scalar(builder, distance, -5), distance), 8);

	return emit_mul_scalar(builder, emit_add_scalar(builder, emit_mul(builder, quadratic, distance), -4), a);
}

static Value *emit_filter_weight(Builder *builder, Value *distance, Interpolation interpolation)
{
	Value *one = emit_scalar_like(builder, distance, 1);

	if (interpolation == RESIZE_LINEAR)
		return emit_sub(builder, one, emit_min(builder, distance, one));
	return emit_where(builder, emit_less(builder, distance, one), emit_cubic_weight(builder, distance, -0.5, true),
	                  emit_cubic_weight(builder,
	                                    emit_min(builder, distance, emit_scalar_like(builder, distance, 2)), -0.5,
	                                    false));
}

static Value *emit_antialiased_axis(Builder *builder, Value *x, int axis, Value *size, Value *step,
                                    Interpolation interpolation)
{
	step = emit_cast(builder, step, get_dtype(x));

	Value *filter_scale = emit_max(builder, step, emit_scalar_like(builder, x, 1)),
	      *support = emit_mul_scalar(builder, filter_scale, interpolation == RESIZE_CUBIC ? 2 : 1);
	Value *centers =
	        emit_mul(builder, emit_add_scalar(builder, emit_typed_iota(builder, size, get_dtype(x)), 0.5), step);
	Value *lower_bounds = emit_add_scalar(builder, emit_sub(builder, centers, support), 0.5);
	Value *starts =
	        emit_cast(builder, emit_max(builder, lower_bounds, emit_scalar_like(builder, x, 0)), DTYPE_INT64);
	Value *tap_count =
	        emit_add_scalar(builder, emit_cast(builder, emit_mul_scalar(builder, support, 2), DTYPE_INT64), 1);
	Value *positions = emit_outer_sum(builder, starts, emit_iota(builder, tap_count));
	Value *is_inside = emit_less(builder, positions, emit_dim(builder, x, axis));
	Value *offsets = emit_sub(builder, emit_add_scalar(builder, emit_cast(builder, positions, get_dtype(x)), 0.5),
	                          emit_unsqueeze(builder, centers, INTS(1)));
	Value *weights =
	        emit_filter_weight(builder, emit_div(builder, emit_abs(builder, offsets), filter_scale), interpolation);

	weights = emit_mul(builder, weights, emit_cast(builder, is_inside, get_dtype(x)));
	weights = emit_div(builder, weights, emit_reduce(builder, ONNX_REDUCE_SUM, weights, INTS(1), true));
	weights = emit_unsqueeze(builder, weights, ints_range(2, get_rank(x) + 1 - axis));
	return emit_reduce(builder, ONNX_REDUCE_SUM,
	                   emit_mul(builder, emit_masked_gather(builder, x, positions, is_inside, axis, 0), weights),
	                   INTS(axis + 1), false);
}

static Value *emit_interpolated_axis(Builder *builder, Value *x, Value *positions, int axis,
                                     Interpolation interpolation)
{
	int support = interpolation == RESIZE_CUBIC ? 2 : 1;
	Value *lower = ONNX(builder, ONNX_FLOOR, positions),
	      *fraction = emit_cast(builder, emit_sub(builder, positions, lower), get_dtype(x));
	Value *sum = nullptr;

	for (int tap = 1 - support; tap <= support; tap++) {
		Value *distance = tap > 0 ? emit_sub(builder, emit_scalar_like(builder, x, tap), fraction)
		                          : emit_add_scalar(builder, fraction, -tap);
		Value *weight = interpolation == RESIZE_CUBIC
		                        ? emit_cubic_weight(builder, distance, -0.75, tap == 0 || tap == 1)
		                        : emit_sub(builder, emit_scalar_like(builder, x, 1), distance);
		Value *term = emit_scale_channels(
		        builder, emit_gather_pixels(builder, x, emit_add_scalar(builder, lower, tap), axis), weight,
		        nullptr, axis);

		sum = sum ? emit_add(builder, sum, term) : term;
	}
	return sum;
}

static Value *emit_resize_axis(Builder *builder, Value *x, int axis, Value *size, Value *step, ResizeParams params)
{
	double center = params.alignment == ALIGN_EDGES ? 0.5 : 0;
	Value *positions = emit_add_scalar(
	        builder,
	        emit_mul(builder, emit_add_scalar(builder, emit_typed_iota(builder, size, DTYPE_FLOAT32), center),
	                 step),
	        -center);

	if (params.antialiases)
		return emit_antialiased_axis(builder, x, axis, size, step, params.interpolation);
	if (params.interpolation != RESIZE_NEAREST)
		return emit_interpolated_axis(builder, x, positions, axis, params.interpolation);
	if (params.alignment == ALIGN_CORNERS)
		positions = emit_add_scalar(builder, emit_cast(builder, positions, DTYPE_FLOAT64), 0.5);
	return emit_gather_pixels(builder, x, positions, axis);
}

Value *emit_resize_as_gather(Builder *builder, Value *x, ResizeParams params)
{
	Value *steps = emit_source_steps(builder, x, params), *y = x;

	if (params.interpolation != RESIZE_NEAREST && get_dtype(x) != DTYPE_FLOAT64)
		y = emit_cast(builder, x, DTYPE_FLOAT32);
	for (int axis = get_rank(x) - FIRST_SPATIAL_AXIS - 1; axis >= 0; axis--) {
		Value *size = emit_slice_element(builder, params.sizes, axis),
		      *step = emit_slice_element(builder, steps, axis);
		double constant;

		if (size != emit_dim(builder, x, FIRST_SPATIAL_AXIS + axis) || !try_get_float(step, &constant) ||
		    constant != 1)
			y = emit_resize_axis(builder, y, FIRST_SPATIAL_AXIS + axis, size, step, params);
	}
	return emit_cast(builder, y, get_dtype(x));
}
