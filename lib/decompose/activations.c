#include "decompose/activations.h"
#include "decompose/math_functions.h"

#include <math.h>

#include "builder/kernels.h"

/* Paddle returns 0 for a NaN, which ONNX leaves undefined. */
Value *emit_relu(Builder *builder, Value *x)
{
	return ONNX(builder, ONNX_RELU, emit_replace_nan(builder, x, 0));
}

Value *emit_hard_sigmoid(Builder *builder, Value *x, double slope, double offset)
{
	if (has_kernel(builder, ONNX_HARD_SIGMOID, get_dtype(x)))
		return emit_op(builder, ONNX_HARD_SIGMOID, VALUES(x),
		               ATTRS(FLOAT_ATTR("alpha", slope), FLOAT_ATTR("beta", offset)));

	Value *zero = emit_scalar_like(builder, x, 0), *one = emit_scalar_like(builder, x, 1);

	return emit_clip(builder, emit_add_scalar(builder, emit_mul_scalar(builder, x, slope), offset), zero, one);
}

Value *emit_hard_swish(Builder *builder, Value *x)
{
	if (has_opset(builder, 14) && has_kernel(builder, ONNX_HARD_SWISH, get_dtype(x)))
		return ONNX(builder, ONNX_HARD_SWISH, x);
	return emit_mul(builder, x, emit_hard_sigmoid(builder, x, 1.0 / 6, 0.5));
}

Value *emit_leaky_relu(Builder *builder, Value *x, double slope)
{
	if (get_dtype(x) == DTYPE_FLOAT64)
		return emit_where(builder, emit_less_scalar(builder, x, 0), emit_mul_scalar(builder, x, slope), x);
	return emit_op(builder, ONNX_LEAKY_RELU, VALUES(x), ATTRS(FLOAT_ATTR("alpha", slope)));
}

Value *emit_elu(Builder *builder, Value *x, double alpha)
{
	if (get_dtype(x) == DTYPE_FLOAT64)
		return emit_where(builder, emit_less_scalar(builder, x, 0),
		                  emit_mul_scalar(builder, emit_expm1(builder, x), alpha), x);
	return emit_op(builder, ONNX_ELU, VALUES(x), ATTRS(FLOAT_ATTR("alpha", alpha)));
}

Value *emit_softplus(Builder *builder, Value *x, double threshold)
{
	constexpr int FLOAT32_LINEAR_THRESHOLD = 15; /* for a larger x, softplus(x) rounds to x */

	if (get_dtype(x) == DTYPE_FLOAT64) {
		Value *correction =
		        emit_log1p(builder, ONNX(builder, ONNX_EXP, emit_neg(builder, emit_abs(builder, x))));

		return emit_where(builder, emit_greater_scalar(builder, x, threshold), x,
		                  emit_add(builder, ONNX(builder, ONNX_RELU, x), correction));
	}

	Value *softplus = ONNX(builder, ONNX_SOFTPLUS, x);

	return threshold >= FLOAT32_LINEAR_THRESHOLD
	               ? softplus
	               : emit_where(builder, emit_greater_scalar(builder, x, threshold), x, softplus);
}

/* tanh(sqrt(2 / pi) * (x + 0.044715 * x^3)), which approximates erf(x / sqrt(2)). */
static Value *emit_erf_approximation(Builder *builder, Value *x)
{
	Value *cube = emit_mul(builder, emit_mul(builder, x, x), x);
	Value *polynomial = emit_add(builder, x, emit_mul_scalar(builder, cube, 0.044715));

	return ONNX(builder, ONNX_TANH, emit_mul_scalar(builder, polynomial, sqrt(2 / M_PI)));
}

/* The decomposition has the operand order that runtimes match and fuse. */
Value *emit_gelu(Builder *builder, Value *x, bool uses_tanh)
{
	if (has_opset(builder, 20) && has_kernel(builder, ONNX_GELU, get_dtype(x)))
		return emit_op(builder, ONNX_GELU, VALUES(x),
		               ATTRS(STRING_ATTR("approximate", uses_tanh ? "tanh" : "none")));

	Value *erf_term = uses_tanh ? emit_erf_approximation(builder, x)
	                            : emit_erf(builder, emit_div(builder, x, emit_scalar_like(builder, x, M_SQRT2)));

	return emit_mul_scalar(builder, emit_mul(builder, x, emit_add_scalar(builder, erf_term, 1)), 0.5);
}
