/* Elementwise arithmetic on two or three tensors. */
#include "decompose/math_functions.h"
#include "lower/op.h"

static Value *lower_cast(Builder *builder, Op *op)
{
	return emit_cast(builder, get_operand(op, "x"), get_dtype_arg(op, "dtype", NO_DTYPE));
}

/* y = x * scale + bias, or (x + bias) * scale. Both are cast to the dtype of x, so an integer times 0.5 is 0. */
static Value *lower_scale(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	Value *scale = emit_scalar_arg(builder, op, "scale", get_dtype(x));
	Value *bias = emit_scalar_arg(builder, op, "bias", get_dtype(x));

	return get_bool_arg(op, "bias_after_scale") ? emit_add(builder, emit_mul(builder, x, scale), bias)
	                                            : emit_mul(builder, emit_add(builder, x, bias), scale);
}

/* Paddle computes integer powers in float64. */
static Value *emit_elementwise_pow(Builder *builder, Value *x, Value *y)
{
	DType float_dtype = is_float(get_dtype(x)) ? get_dtype(x) : DTYPE_FLOAT64;
	Value *power = ONNX(builder, ONNX_POW, emit_cast(builder, x, float_dtype), emit_cast(builder, y, float_dtype));

	return emit_cast(builder, power, get_dtype(x));
}

static Value *lower_pow(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");

	Value *exponent = emit_scalar_arg(builder, op, "y", get_dtype(x)), *product = nullptr;
	double static_exponent = 0;

	try_get_float(exponent, &static_exponent);
	if (static_exponent != 2 && (is_float(get_dtype(x)) || static_exponent < 1 || static_exponent > INT32_MAX))
		return emit_elementwise_pow(builder, x, exponent);
	/* Exponentiation by squaring keeps integers above 2^53 exact. */
	for (int64_t remaining_bits = (int64_t)static_exponent; remaining_bits;
	     remaining_bits /= 2, x = emit_mul(builder, x, x))
		if (remaining_bits % 2)
			product = product ? emit_mul(builder, product, x) : x;
	return product;
}

static Value *lower_clip(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *min = emit_scalar_arg(builder, op, "min", get_dtype(x));

	return emit_clip(builder, x, min, emit_scalar_arg(builder, op, "max", get_dtype(x)));
}

static Value *lower_add_n(Builder *builder, Op *op)
{
	Values terms = get_operand_list(op, "inputs");

	if (!terms.count)
		refuse_op("operand list 'inputs' is empty");
	for (int i = 1; i < terms.count; i++)
		terms.at[0] = emit_add(builder, terms.at[0], terms.at[i]);
	return terms.at[0];
}

static Value *lower_increment(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");

	return emit_add(builder, x, emit_scalar_arg(builder, op, "value", get_dtype(x)));
}

/* x + weight * (y - x). */
static Value *lower_lerp(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");

	return emit_add(builder, x,
	                emit_mul(builder, get_operand(op, "weight"), emit_sub(builder, get_operand(op, "y"), x)));
}

/* If one operand is NaN, fmax and fmin return the other. */
static Value *lower_fmax_or_fmin(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *y = get_operand(op, "y"), *extremum = op->def->binary(builder, x, y);

	return is_float(get_dtype(x)) ? emit_where(builder, emit_is_nan(builder, x), y,
	                                           emit_where(builder, emit_is_nan(builder, y), x, extremum))
	                              : extremum;
}

/* 0 for x < 0, y for x == 0, and 1 for x > 0. */
static Value *emit_heaviside(Builder *builder, Value *x, Value *y)
{
	return emit_where(builder, emit_equal_scalar(builder, x, 0), y,
	                  emit_cast(builder, emit_greater_scalar(builder, x, 0), get_dtype(x)));
}

/* |x| with the sign bit of y. */
static Value *emit_copysign(Builder *builder, Value *x, Value *y)
{
	Value *sign = emit_where(builder, emit_signbit(builder, y), emit_scalar_like(builder, x, -1),
	                         emit_scalar_like(builder, x, 1));

	return emit_mul(builder, emit_abs(builder, x), sign);
}

/* Paddle returns float64 for integers. */
static Value *emit_promoted_atan2(Builder *builder, Value *y, Value *x)
{
	DType float_dtype = is_float(get_dtype(y)) ? get_dtype(y) : DTYPE_FLOAT64;

	return emit_atan2(builder, emit_cast(builder, y, float_dtype), emit_cast(builder, x, float_dtype));
}

static Value *emit_trunc_divide(Builder *builder, Value *x, Value *y)
{
	return emit_trunc(builder, emit_div(builder, x, y));
}

const PaddleOpDef arithmetic_ops[] = {
	{ "add", "x y", .onnx_op = ONNX_ADD },
	{ "add_n", "inputs", .lower = lower_add_n, .has_operands_of_one_rank = true },
	{ "atan2", "x y", .binary = emit_promoted_atan2 },
	{ "cast", "x", .lower = lower_cast, .min_opset = 13, .note = "ONNX has no bfloat16 before opset 13." },
	{ "clip", "x min? max?", .lower = lower_clip },
	{ "copysign", "x y", .binary = emit_copysign },
	{ "divide", "x y", .binary = emit_div },
	{ "elementwise_pow", "x y", .binary = emit_elementwise_pow },
	{ "floor_divide", "x y", .binary = emit_floor_divide },
	{ "fmax", "x y", .lower = lower_fmax_or_fmin, .binary = emit_max },
	{ "fmin", "x y", .lower = lower_fmax_or_fmin, .binary = emit_min },
	{ "heaviside", "x y", .binary = emit_heaviside },
	{ "increment", "x", .lower = lower_increment },
	{ "lerp", "x y weight", .lower = lower_lerp },
	{ "maximum", "x y", .binary = emit_max },
	{ "minimum", "x y", .binary = emit_min },
	{ "multiply", "x y", .onnx_op = ONNX_MUL },
	{ "pow", "x", .lower = lower_pow },
	{ "remainder", "x y", .binary = emit_mod },
	{ "scale", "x scale?", .lower = lower_scale },
	{ "subtract", "x y", .onnx_op = ONNX_SUB },
	{ "trunc_divide", "x y", .binary = emit_trunc_divide },
	{ "where", "condition x y", .onnx_op = ONNX_WHERE },
	{},
};
