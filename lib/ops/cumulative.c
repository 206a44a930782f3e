/* Cumulative sums, products, minima and maxima. */
#include "ops/reduction.h"

#include <float.h>
#include <math.h>

static Value *lower_cumsum(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *axis = emit_scalar_arg(builder, op, "axis", DTYPE_INT64);
	bool exclusive = get_bool_arg(op, "exclusive"), reverse = get_bool_arg(op, "reverse");
	int64_t static_axis;

	if (get_bool_arg(op, "flatten"))
		return emit_cumsum(builder, emit_reshape_to_vector(builder, x), 0, exclusive, reverse);
	if (!get_rank(x))
		return x;
	if (try_get_int(axis, &static_axis))
		return emit_cumsum(builder, x, static_axis, exclusive, reverse);
	return emit_reshape(builder, emit_cumsum(builder, emit_isolate_axis(builder, x, axis), 1, exclusive, reverse),
	                    emit_shape(builder, x));
}

static Value *lower_cumprod(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	bool exclusive = get_bool_arg(op, "exclusive"), reverse = get_bool_arg(op, "reverse");
	int64_t axis = get_int_arg(op, "dim");

	return get_rank(x) ? emit_cumprod(builder, x, axis, exclusive, reverse) : x;
}

/*
 * Paddle starts from the lowest finite number, so it never returns -inf. A NaN doubles its running sum. So subtract
 * log(2) per earlier NaN from each element, and add it back after the scan.
 */
static Value *lower_logcumsumexp(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	Value *lowest = emit_scalar_like(builder, x, get_dtype(x) == DTYPE_FLOAT64 ? -DBL_MAX : -FLT_MAX);
	Value *initial = get_bool_arg(op, "exclusive") ? lowest : nullptr;
	bool reverse = get_bool_arg(op, "reverse");
	int64_t axis = get_int_arg(op, "axis");

	if (get_bool_arg(op, "flatten"))
		x = emit_reshape_to_vector(builder, x);
	if (!get_rank(x))
		return x;

	Value *log_doublings =
	        emit_mul_scalar(builder, emit_cast(builder, emit_is_nan(builder, x), get_dtype(x)), M_LN2);
	Value *infinity_counts =
	        emit_cumsum(builder, emit_cast(builder, emit_equal_scalar(builder, x, INFINITY), get_dtype(x)), axis,
	                    false, reverse);
	Value *nan_replacement = emit_where(builder, emit_greater_scalar(builder, infinity_counts, 0),
	                                    emit_scalar_like(builder, x, INFINITY), lowest);
	Value *terms = emit_max(builder, emit_where(builder, emit_is_nan(builder, x), nan_replacement, x), lowest);

	terms = emit_sub(builder, terms, emit_cumsum(builder, log_doublings, axis, false, reverse));

	Value *correction = emit_cumsum(builder, log_doublings, axis, initial, reverse);

	return emit_add(builder, emit_scan(builder, terms, axis, emit_log_add_exp, initial, reverse), correction);
}

/* The index is that of the last element that equals the running extremum, or of the last NaN. */
static Value *lower_cummax_or_cummin(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *elements = emit_at_least_1d(builder, x);
	int64_t axis = get_int_arg(op, "axis");
	Value *extrema = emit_scan(builder, elements, axis, op->def->binary, nullptr, false);
	Value *is_update = emit_equal(builder, elements, extrema);

	if (is_float(get_dtype(x)))
		is_update = emit_or(builder, is_update, emit_is_nan(builder, elements));

	Value *update_indices = emit_mul(builder, emit_cast(builder, is_update, DTYPE_INT64),
	                                 emit_axis_indices(builder, elements, axis));
	Value *indices = emit_cast(builder, emit_scan(builder, update_indices, axis, emit_max, nullptr, false),
	                           get_dtype_arg(op, "dtype", DTYPE_INT64));

	set_result(op, 1, emit_original_rank(builder, indices, x));
	return emit_original_rank(builder, extrema, x);
}

const PaddleOpDef cumulative_ops[] = {
	{ "cummax", "x", .lower = lower_cummax_or_cummin, .binary = emit_max },
	{ "cummin", "x", .lower = lower_cummax_or_cummin, .binary = emit_min },
	{ "cumprod", "x", .lower = lower_cumprod },
	{ "cumsum", "x axis?", .lower = lower_cumsum },
	{ "logcumsumexp", "x", .lower = lower_logcumsumexp },
	{},
};
