#include "decompose/math_functions.h"

#include <math.h>

static Value *emit_false_like(Builder *builder, Value *x)
{
	return emit_fill(builder, emit_shape(builder, x), emit_scalar(builder, DTYPE_BOOL, false));
}

Value *emit_is_nan(Builder *builder, Value *x)
{
	return is_float(get_dtype(x)) ? ONNX(builder, ONNX_IS_NAN, x) : emit_false_like(builder, x);
}

Value *emit_replace_nan(Builder *builder, Value *x, double replacement)
{
	return may_be_nan(builder, x)
	               ? emit_where(builder, emit_is_nan(builder, x), emit_scalar_like(builder, x, replacement), x)
	               : x;
}

Value *emit_is_inf(Builder *builder, Value *x)
{
	return is_float(get_dtype(x)) ? ONNX(builder, ONNX_IS_INF, x) : emit_false_like(builder, x);
}

Value *emit_signbit(Builder *builder, Value *x)
{
	Value *is_negative = emit_less_scalar(builder, x, 0);

	return is_float(get_dtype(x))
	               ? emit_or(builder, is_negative, emit_less_scalar(builder, ONNX(builder, ONNX_RECIPROCAL, x), 0))
	               : is_negative;
}

Value *emit_trunc(Builder *builder, Value *x)
{
	return is_float(get_dtype(x)) ? emit_where(builder, emit_less_scalar(builder, x, 0),
	                                           ONNX(builder, ONNX_CEIL, x), ONNX(builder, ONNX_FLOOR, x))
	                              : x;
}

Value *emit_polynomial(Builder *builder, Value *x, Floats coefficients)
{
	Value *sum = emit_scalar_like(builder, x, coefficients.at[coefficients.count - 1]);

	for (int i = coefficients.count - 2; i >= 0; i--)
		sum = emit_add_scalar(builder, emit_mul(builder, x, sum), coefficients.at[i]);
	return sum;
}

/* Near zero, log1p(x) = 2 atanh(x / (2 + x)), whose series converges quickly. */
Value *emit_log1p(Builder *builder, Value *x)
{
	Value *ratio = emit_div(builder, x, emit_add_scalar(builder, x, 2));
	Value *series = emit_mul(
	        builder, ratio,
	        emit_polynomial(builder, emit_mul(builder, ratio, ratio), FLOATS(2, 2.0 / 3, 2.0 / 5, 2.0 / 7)));

	return emit_where(builder, emit_less_scalar(builder, emit_abs(builder, x), 1.0 / 32), series,
	                  ONNX(builder, ONNX_LOG, emit_add_scalar(builder, x, 1)));
}

Value *emit_expm1(Builder *builder, Value *x)
{
	Value *power = ONNX(builder, ONNX_EXP, x);

	return emit_mul(builder, ONNX(builder, ONNX_TANH, emit_mul_scalar(builder, x, 0.5)),
	                emit_add_scalar(builder, power, 1));
}

Value *emit_tan(Builder *builder, Value *x)
{
	return get_dtype(x) == DTYPE_FLOAT64 ? emit_div(builder, ONNX(builder, ONNX_SIN, x), ONNX(builder, ONNX_COS, x))
	                                     : ONNX(builder, ONNX_TAN, x);
}

static Value *emit_clip_magnitude(Builder *builder, Value *x, double limit)
{
	return emit_clip_between(builder, x, -limit, limit);
}

/* In float64, refines the float32 estimate e: atan(x) = e + tan(atan(x) - e), to first order. */
Value *emit_atan(Builder *builder, Value *x)
{
	if (get_dtype(x) != DTYPE_FLOAT64)
		return ONNX(builder, ONNX_ATAN, x);
	x = emit_clip_magnitude(builder, x, 1e30);

	Value *estimate =
	        emit_cast(builder, ONNX(builder, ONNX_ATAN, emit_cast(builder, x, DTYPE_FLOAT32)), DTYPE_FLOAT64);
	Value *sine = ONNX(builder, ONNX_SIN, estimate), *cosine = ONNX(builder, ONNX_COS, estimate);
	Value *numerator = emit_sub(builder, emit_mul(builder, x, cosine), sine);
	Value *denominator = emit_add(builder, cosine, emit_mul(builder, x, sine));

	return emit_add(builder, estimate, emit_div(builder, numerator, denominator));
}

Value *emit_atan2(Builder *builder, Value *y, Value *x)
{
	Value *abs_y = emit_abs(builder, y), *abs_x = emit_abs(builder, x);
	/* 0/0 counts as 0, and inf/inf as 1. */
	Value *slope = emit_where(builder, emit_equal(builder, abs_y, abs_x),
	                          emit_cast(builder, emit_greater_scalar(builder, abs_y, 0), get_dtype(x)),
	                          emit_div(builder, abs_y, abs_x));
	Value *angle = emit_atan(builder, slope);

	angle = emit_where(builder, emit_signbit(builder, x),
	                   emit_sub(builder, emit_scalar_like(builder, x, M_PI), angle), angle);
	return emit_where(builder, emit_signbit(builder, y), emit_neg(builder, angle), angle);
}

/*
 * erf(x) is the integral of 2 exp(-t^2) sin(2xt) / (pi t) over t > 0. The midpoint rule gives it to float64 precision.
 */
Value *emit_erf(Builder *builder, Value *x)
{
	constexpr int POINT_COUNT = 25;
	double frequencies[POINT_COUNT], weights[POINT_COUNT];

	if (get_dtype(x) != DTYPE_FLOAT64)
		return ONNX(builder, ONNX_ERF, x);
	for (int i = 0; i < POINT_COUNT; i++) {
		double t = (i + 0.5) / 4;

		frequencies[i] = 2 * t;
		weights[i] = exp(-t * t) / (2 * M_PI * t);
	}

	Value *phases = emit_mul(builder, emit_unsqueeze(builder, emit_clip_magnitude(builder, x, 6), INTS(-1)),
	                         emit_floats(builder, DTYPE_FLOAT64, (Floats){ frequencies, POINT_COUNT }));
	Value *terms = emit_mul(builder, ONNX(builder, ONNX_SIN, phases),
	                        emit_floats(builder, DTYPE_FLOAT64, (Floats){ weights, POINT_COUNT }));

	return emit_reduce(builder, ONNX_REDUCE_SUM, terms, INTS(-1), false);
}

static Value *emit_sqrt_product(Builder *builder, Value *x, Value *y)
{
	return emit_mul(builder, ONNX(builder, ONNX_SQRT, x), ONNX(builder, ONNX_SQRT, y));
}

/* sign(x) * log1p(|x| + |x| / (1 / |x| + sqrt(1 / x^2 + 1))), in which no square overflows. */
static Value *emit_float64_asinh(Builder *builder, Value *x)
{
	Value *magnitude = emit_abs(builder, x), *inverse = ONNX(builder, ONNX_RECIPROCAL, magnitude);
	Value *root = ONNX(builder, ONNX_SQRT, emit_add_scalar(builder, emit_mul(builder, inverse, inverse), 1));
	Value *excess = emit_div(builder, magnitude, emit_add(builder, inverse, root));

	return emit_mul(builder, ONNX(builder, ONNX_SIGN, x),
	                emit_log1p(builder, emit_add(builder, magnitude, excess)));
}

Value *emit_trigonometric(Builder *builder, Opcode opcode, Value *x)
{
	Value *one = emit_scalar_like(builder, x, 1);

	if (get_dtype(x) != DTYPE_FLOAT64)
		return ONNX(builder, opcode, x);
	switch (opcode) {
	case ONNX_ASIN:
		return emit_atan2(builder, x,
		                  emit_sqrt_product(builder, emit_sub(builder, one, x), emit_add(builder, x, one)));
	case ONNX_ACOS:
		return emit_atan2(builder,
		                  emit_sqrt_product(builder, emit_sub(builder, one, x), emit_add(builder, x, one)), x);
	case ONNX_SINH:
		return emit_mul(builder, ONNX(builder, ONNX_TANH, x), emit_trigonometric(builder, ONNX_COSH, x));
	case ONNX_COSH:
		return emit_mul_scalar(
		        builder,
		        emit_add(builder, ONNX(builder, ONNX_EXP, x), ONNX(builder, ONNX_EXP, emit_neg(builder, x))),
		        0.5);
	case ONNX_ASINH:
		return emit_float64_asinh(builder, x);
	case ONNX_ACOSH:
		return emit_log1p(builder, emit_add(builder, emit_sub(builder, x, one),
		                                    emit_sqrt_product(builder, emit_sub(builder, x, one),
		                                                      emit_add(builder, x, one))));
	default:
		return emit_mul_scalar(
		        builder, emit_sub(builder, emit_log1p(builder, x), emit_log1p(builder, emit_neg(builder, x))),
		        0.5);
	}
}

Value *emit_log_add_exp(Builder *builder, Value *x, Value *y)
{
	return emit_add(builder, emit_max(builder, x, y),
	                emit_log1p(builder, ONNX(builder, ONNX_EXP,
	                                         emit_neg(builder, emit_abs(builder, emit_sub(builder, x, y))))));
}
