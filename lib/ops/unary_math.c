/* Elementwise functions of one tensor. */
#include "decompose/math_functions.h"

#include <math.h>

#include "lower/op.h"

/* Paddle's kernels return float32 for integers. */
static Value *lower_float_function(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");

	if (is_integer(get_dtype(x)))
		x = emit_cast(builder, x, DTYPE_FLOAT32);
	return op->def->unary ? op->def->unary(builder, x) : ONNX(builder, op->def->onnx_op, x);
}

static Value *lower_elementary(Builder *builder, Op *op)
{
	return emit_trigonometric(builder, op->def->onnx_op, get_operand(op, "x"));
}

static Value *lower_floor_or_ceil(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");

	return is_float(get_dtype(x)) ? ONNX(builder, op->def->onnx_op, x) : x;
}

/* round(x * 10^decimals) / 10^decimals, with ties to even. */
static Value *lower_round(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	int64_t decimals = has_arg(op, "decimals") ? get_int_arg(op, "decimals") : 0;
	Value *scale = emit_scalar_like(builder, x, pow(10, fabs((double)decimals)));

	if (!is_float(get_dtype(x)))
		return x;
	if (decimals < 0)
		return emit_mul(builder, emit_round_to_even(builder, emit_div(builder, x, scale)), scale);
	return emit_div(builder, emit_round_to_even(builder, emit_mul(builder, x, scale)), scale);
}

/* log(p / (1 - p)), where p = clip(x, eps, 1 - eps). */
static Value *lower_logit(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	double epsilon = get_float_arg(op, "eps");
	Value *p = epsilon == 0 ? x : emit_clip_between(builder, x, epsilon, 1 - epsilon);

	return ONNX(builder, ONNX_LOG, emit_div(builder, p, emit_one_minus(builder, p)));
}

static Value *emit_reciprocal_sqrt(Builder *builder, Value *x)
{
	return ONNX(builder, ONNX_RECIPROCAL, ONNX(builder, ONNX_SQRT, x));
}

static Value *emit_square(Builder *builder, Value *x)
{
	return emit_mul(builder, x, x);
}

static Value *emit_log2(Builder *builder, Value *x)
{
	return emit_div(builder, ONNX(builder, ONNX_LOG, x), emit_scalar_like(builder, x, M_LN2));
}

static Value *emit_log10(Builder *builder, Value *x)
{
	return emit_div(builder, ONNX(builder, ONNX_LOG, x), emit_scalar_like(builder, x, M_LN10));
}

const PaddleOpDef unary_math_ops[] = {
	{ "abs", "x", .onnx_op = ONNX_ABS },
	{ "acos", "x", .lower = lower_elementary, .onnx_op = ONNX_ACOS },
	{ "acosh", "x", .lower = lower_elementary, .onnx_op = ONNX_ACOSH },
	{ "asin", "x", .lower = lower_elementary, .onnx_op = ONNX_ASIN },
	{ "asinh", "x", .lower = lower_elementary, .onnx_op = ONNX_ASINH },
	{ "atan", "x", .unary = emit_atan },
	{ "atanh", "x", .lower = lower_elementary, .onnx_op = ONNX_ATANH },
	{ "ceil", "x", .lower = lower_floor_or_ceil, .onnx_op = ONNX_CEIL },
	{ "cos", "x", .onnx_op = ONNX_COS },
	{ "cosh", "x", .lower = lower_elementary, .onnx_op = ONNX_COSH },
	{ "erf", "x", .unary = emit_erf },
	{ "exp", "x", .lower = lower_float_function, .onnx_op = ONNX_EXP },
	{ "expm1", "x", .lower = lower_float_function, .unary = emit_expm1 },
	{ "floor", "x", .lower = lower_floor_or_ceil, .onnx_op = ONNX_FLOOR },
	{ "log", "x", .lower = lower_float_function, .onnx_op = ONNX_LOG },
	{ "log10", "x", .lower = lower_float_function, .unary = emit_log10 },
	{ "log1p", "x", .lower = lower_float_function, .unary = emit_log1p },
	{ "log2", "x", .lower = lower_float_function, .unary = emit_log2 },
	{ "logit", "x", .lower = lower_logit },
	{ "reciprocal", "x", .onnx_op = ONNX_RECIPROCAL },
	{ "rint", "x", .lower = lower_round },
	{ "round", "x", .lower = lower_round },
	{ "rsqrt", "x", .unary = emit_reciprocal_sqrt },
	{ "sign", "x", .onnx_op = ONNX_SIGN },
	{ "sin", "x", .onnx_op = ONNX_SIN },
	{ "sinh", "x", .lower = lower_elementary, .onnx_op = ONNX_SINH },
	{ "sqrt", "x", .onnx_op = ONNX_SQRT },
	{ "square", "x", .unary = emit_square },
	{ "tan", "x", .unary = emit_tan },
	{ "tanh", "x", .onnx_op = ONNX_TANH },
	{ "trunc", "x", .unary = emit_trunc },
	{},
};
