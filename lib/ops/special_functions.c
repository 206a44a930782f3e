/* Special functions: lgamma, digamma, erfinv and the modified Bessel functions, as series in float64. */
#include <math.h>

#include "decompose/math_functions.h"
#include "lower/op.h"

constexpr int GAMMA_SHIFT = 8; /* the asymptotic series of the gamma functions are accurate for x >= GAMMA_SHIFT */

static Value *lower_in_float64(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");

	return emit_cast(builder, op->def->unary(builder, emit_cast(builder, x, DTYPE_FLOAT64)), get_dtype(x));
}

/* The sum of opcode(x + i) for i from 0 to GAMMA_SHIFT - 1. */
static Value *emit_sum_over_shifts(Builder *builder, Opcode opcode, Value *x)
{
	Value *shifted = emit_add(builder, emit_unsqueeze(builder, x, INTS(-1)),
	                          emit_cast(builder, emit_ints(builder, ints_range(0, GAMMA_SHIFT)), DTYPE_FLOAT64));

	return emit_reduce(builder, ONNX_REDUCE_SUM, ONNX(builder, opcode, shifted), INTS(-1), false);
}

/* pi * x modulo pi, which is exactly 0 at the poles of the reflection formulas. */
static Value *emit_reflection_angle(Builder *builder, Value *x)
{
	return emit_mul_scalar(builder, emit_sub(builder, x, emit_round_to_even(builder, x)), M_PI);
}

/* Stirling's series at z + GAMMA_SHIFT. For x < 0, lgamma(x) = log(pi / |sin(pi x)|) - lgamma(1 - x). */
static Value *emit_lgamma(Builder *builder, Value *x)
{
	Value *is_reflected = emit_less_scalar(builder, x, 0);
	Value *z = emit_where(builder, is_reflected, emit_one_minus(builder, x), x);
	Value *shifted = emit_add_scalar(builder, z, GAMMA_SHIFT), *inverse = ONNX(builder, ONNX_RECIPROCAL, shifted);
	Value *tail =
	        emit_polynomial(builder, emit_mul(builder, inverse, inverse),
	                        FLOATS(1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188, -691.0 / 360360));
	Value *log_power = emit_mul(builder, emit_add_scalar(builder, shifted, -0.5), ONNX(builder, ONNX_LOG, shifted));
	Value *stirling = emit_add(builder, emit_sub(builder, log_power, shifted), emit_mul(builder, tail, inverse));
	Value *direct = emit_sub(builder, emit_add_scalar(builder, stirling, log(2 * M_PI) / 2),
	                         emit_sum_over_shifts(builder, ONNX_LOG, z));
	Value *sine = emit_abs(builder, ONNX(builder, ONNX_SIN, emit_reflection_angle(builder, x)));
	Value *reflected = emit_sub(
	        builder, ONNX(builder, ONNX_LOG, emit_div(builder, emit_scalar_like(builder, x, M_PI), sine)), direct);

	return emit_where(builder, emit_is_inf(builder, x), emit_abs(builder, x),
	                  emit_where(builder, is_reflected, reflected, direct));
}

/* The asymptotic series at z + GAMMA_SHIFT. For x < 0, digamma(x) = digamma(1 - x) - pi / tan(pi x). */
static Value *emit_digamma(Builder *builder, Value *x)
{
	Value *is_reflected = emit_less_scalar(builder, x, 0);
	Value *z = emit_where(builder, is_reflected, emit_one_minus(builder, x), x);
	Value *shifted = emit_add_scalar(builder, z, GAMMA_SHIFT);
	Value *inverse = ONNX(builder, ONNX_RECIPROCAL, shifted);
	Value *angle = emit_reflection_angle(builder, x);
	Value *tail =
	        emit_polynomial(builder, emit_mul(builder, inverse, inverse),
	                        FLOATS(0, 1.0 / 12, -1.0 / 120, 1.0 / 252, -1.0 / 240, 1.0 / 132, -691.0 / 32760));
	Value *series = emit_sub(
	        builder, emit_sub(builder, ONNX(builder, ONNX_LOG, shifted), emit_mul_scalar(builder, inverse, 0.5)),
	        tail);
	Value *direct = emit_sub(builder, series, emit_sum_over_shifts(builder, ONNX_RECIPROCAL, z));
	Value *reflected = emit_sub(builder, direct,
	                            emit_div(builder, emit_scalar_like(builder, x, M_PI), emit_tan(builder, angle)));
	Value *is_pole = emit_and(builder, is_reflected, emit_equal(builder, angle, emit_scalar_like(builder, x, 0)));

	return emit_where(builder, is_pole, emit_scalar_like(builder, x, NAN),
	                  emit_where(builder, is_reflected, reflected, direct));
}

/* Winitzki's approximation has 3 correct digits. Each iteration of Halley's method triples that number. */
static Value *emit_erfinv(Builder *builder, Value *x)
{
	const double a = 0.147;
	Value *logarithm =
	        ONNX(builder, ONNX_LOG, emit_mul(builder, emit_one_minus(builder, x), emit_add_scalar(builder, x, 1)));
	Value *middle = emit_add_scalar(builder, emit_mul_scalar(builder, logarithm, 0.5), 2 / (M_PI * a));
	Value *root =
	        ONNX(builder, ONNX_SQRT,
	             emit_sub(builder, emit_mul(builder, middle, middle), emit_mul_scalar(builder, logarithm, 1 / a)));
	Value *y = emit_mul(builder, ONNX(builder, ONNX_SIGN, x),
	                    ONNX(builder, ONNX_SQRT, emit_abs(builder, emit_sub(builder, root, middle))));

	for (int iteration = 0; iteration < 2; iteration++) {
		Value *error = emit_sub(builder, emit_erf(builder, y), x);
		Value *step = emit_mul_scalar(
		        builder, emit_mul(builder, error, ONNX(builder, ONNX_EXP, emit_mul(builder, y, y))),
		        1 / M_2_SQRTPI);

		y = emit_sub(builder, y,
		             emit_div(builder, step, emit_add_scalar(builder, emit_mul(builder, y, step), 1)));
	}
	return emit_where(builder, emit_greater_equal(builder, emit_abs(builder, x), emit_scalar_like(builder, x, 1)),
	                  emit_mul_scalar(builder, x, INFINITY), y);
}

/* exp(-|x|) * I(|x|) of order 0 or 1: an integral from 0 to pi, or the asymptotic series for large |x|. */
static Value *emit_scaled_bessel(Builder *builder, Value *x, int order)
{
	constexpr int POINT_COUNT = 32;
	constexpr int TERM_COUNT = 8;
	constexpr int ASYMPTOTIC_THRESHOLD = 48;
	double exponents[POINT_COUNT], weights[POINT_COUNT], series[TERM_COUNT] = { 1 / sqrt(2 * M_PI) };

	for (int i = 0; i < POINT_COUNT; i++) {
		double angle = (i + 0.5) * M_PI / POINT_COUNT;

		exponents[i] = cos(angle) - 1;
		weights[i] = pow(sin(angle), 2 * order) / POINT_COUNT;
	}
	for (int k = 1; k < TERM_COUNT; k++)
		series[k] = series[k - 1] * ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k);

	Value *magnitude = emit_abs(builder, x), *inverse = ONNX(builder, ONNX_RECIPROCAL, magnitude);
	Value *integrand = ONNX(builder, ONNX_EXP,
	                        emit_mul(builder, emit_unsqueeze(builder, magnitude, INTS(-1)),
	                                 emit_floats(builder, DTYPE_FLOAT64, (Floats){ exponents, POINT_COUNT })));
	Value *integral = emit_reduce(
	        builder, ONNX_REDUCE_SUM,
	        emit_mul(builder, integrand, emit_floats(builder, DTYPE_FLOAT64, (Floats){ weights, POINT_COUNT })),
	        INTS(-1), false);
	Value *asymptotic = emit_mul(builder, emit_polynomial(builder, inverse, (Floats){ series, TERM_COUNT }),
	                             ONNX(builder, ONNX_SQRT, inverse));

	return emit_where(builder, emit_greater_scalar(builder, magnitude, ASYMPTOTIC_THRESHOLD), asymptotic,
	                  order ? emit_mul(builder, integral, magnitude) : integral);
}

static Value *emit_i0e(Builder *builder, Value *x)
{
	return emit_scaled_bessel(builder, x, 0);
}

static Value *emit_i1e(Builder *builder, Value *x)
{
	return emit_mul(builder, emit_scaled_bessel(builder, x, 1), ONNX(builder, ONNX_SIGN, x));
}

static Value *emit_i0(Builder *builder, Value *x)
{
	return emit_mul(builder, emit_i0e(builder, x), ONNX(builder, ONNX_EXP, emit_abs(builder, x)));
}

static Value *emit_i1(Builder *builder, Value *x)
{
	return emit_mul(builder, emit_i1e(builder, x), ONNX(builder, ONNX_EXP, emit_abs(builder, x)));
}

const PaddleOpDef special_functions_ops[] = {
	{ "digamma", "x", .lower = lower_in_float64, .unary = emit_digamma },
	{ "erfinv", "x", .lower = lower_in_float64, .unary = emit_erfinv },
	{ "gammaln", "x", .lower = lower_in_float64, .unary = emit_lgamma },
	{ "i0", "x", .lower = lower_in_float64, .unary = emit_i0 },
	{ "i0e", "x", .lower = lower_in_float64, .unary = emit_i0e },
	{ "i1", "x", .lower = lower_in_float64, .unary = emit_i1 },
	{ "i1e", "x", .lower = lower_in_float64, .unary = emit_i1e },
	{ "lgamma", "x", .lower = lower_in_float64, .unary = emit_lgamma },
	{},
};
