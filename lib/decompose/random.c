#include "decompose/random.h"

#include <math.h>

#include "builder/kernels.h"

/* The mask of a Dropout with ratio 0.5 supplies random bits, which are the binary digits of the result. */
static Value *emit_uniform_from_dropout(Builder *builder, Value *x)
{
	DType dtype = get_dtype(x);
	int count = dtype == DTYPE_FLOAT64 ? 48 : dtype == DTYPE_FLOAT32 ? 24 : 8;
	double digit_weights[48];

	for (int digit = 0; digit < count; digit++)
		digit_weights[digit] = ldexp(1, -1 - digit);

	Value *zeros =
	        emit_fill(builder, CONCAT_VECTORS(builder, emit_shape(builder, x), emit_ints(builder, INTS(count))),
	                  emit_scalar(builder, DTYPE_FLOAT32, 0));
	Values inputs = VALUES(zeros, emit_scalar(builder, DTYPE_FLOAT32, 0.5), emit_scalar(builder, DTYPE_BOOL, true));
	Value *bits = emit_cast(builder, emit_multi_output_op(builder, ONNX_DROPOUT, inputs, NO_ATTRS, 2).at[1], dtype);

	return emit_reduce(builder, ONNX_REDUCE_SUM,
	                   emit_mul(builder, bits, emit_floats(builder, dtype, (Floats){ digit_weights, count })),
	                   INTS(-1), false);
}

static void require_float_dtype(const Value *x)
{
	if (!is_float(get_dtype(x)))
		raise_error("the dtype must be a float, not %s", get_dtype_name(get_dtype(x)));
}

Value *emit_uniform_like(Builder *builder, Value *x)
{
	require_float_dtype(x);
	return supports_op(builder, ONNX_RANDOM_UNIFORM_LIKE) ? ONNX(builder, ONNX_RANDOM_UNIFORM_LIKE, x)
	                                                      : emit_uniform_from_dropout(builder, x);
}

/* 1 - u is never 0. */
Value *emit_exponential_like(Builder *builder, Value *x)
{
	return emit_neg(builder, ONNX(builder, ONNX_LOG, emit_one_minus(builder, emit_uniform_like(builder, x))));
}

Value *emit_normal_like(Builder *builder, Value *x)
{
	require_float_dtype(x);
	if (supports_op(builder, ONNX_RANDOM_NORMAL_LIKE))
		return ONNX(builder, ONNX_RANDOM_NORMAL_LIKE, x);

	/* The Box-Muller transform. */
	Value *radius = ONNX(builder, ONNX_SQRT, emit_mul_scalar(builder, emit_exponential_like(builder, x), 2));

	return emit_mul(builder, radius,
	                ONNX(builder, ONNX_COS, emit_mul_scalar(builder, emit_uniform_like(builder, x), 2 * M_PI)));
}

/* Inverse transform sampling: the class is the number of cumulative sums that do not exceed a uniform sample. */
static Value *emit_inverse_cdf_sampling(Builder *builder, Value *rows, Value *count)
{
	Value *cumulative_sums = emit_cumsum(builder, emit_cast(builder, rows, DTYPE_FLOAT64), 1, false, false);
	Value *zeros = emit_fill(
	        builder, CONCAT_VECTORS(builder, emit_dim(builder, rows, 0), emit_reshape_to_vector(builder, count)),
	        emit_scalar(builder, DTYPE_FLOAT64, 0));
	Value *samples = emit_mul(builder, emit_uniform_like(builder, zeros),
	                          emit_slice_axis(builder, cumulative_sums, 1, -1, INT64_MAX));
	Value *is_below_sample = emit_less_equal(builder, emit_unsqueeze(builder, cumulative_sums, INTS(1)),
	                                         emit_unsqueeze(builder, samples, INTS(2)));

	return emit_cast(
	        builder,
	        emit_reduce(builder, ONNX_REDUCE_SUM, emit_cast(builder, is_below_sample, DTYPE_INT32), INTS(2), false),
	        DTYPE_INT64);
}

Value *emit_multinomial(Builder *builder, Value *weights, Value *count)
{
	int64_t static_count;

	if (get_rank(weights) == 1)
		return emit_squeeze(
		        builder, emit_multinomial(builder, emit_unsqueeze(builder, weights, INTS(0)), count), INTS(0));
	if (!supports_op(builder, ONNX_MULTINOMIAL) || !try_get_int(count, &static_count))
		return emit_inverse_cdf_sampling(builder, weights, count);
	/* Multinomial takes log-probabilities. */
	return emit_op(builder, ONNX_MULTINOMIAL,
	               VALUES(emit_cast(builder, ONNX(builder, ONNX_LOG, weights), DTYPE_FLOAT32)),
	               ATTRS(INT_ATTR("dtype", DTYPE_INT64), INT_ATTR("sample_size", static_count)));
}
