/* Activation functions, softmax and dropout. */
#include <math.h>

#include "decompose/activations.h"
#include "ops/reduction.h"

/* y = x * sigmoid(x). */
static Value *emit_silu(Builder *builder, Value *x)
{
	return emit_mul(builder, x, ONNX(builder, ONNX_SIGMOID, x));
}

static Value *emit_relu6(Builder *builder, Value *x)
{
	return emit_clip_between(builder, x, 0, 6);
}

static Value *lower_leaky_relu(Builder *builder, Op *op)
{
	return emit_leaky_relu(builder, get_operand(op, "x"), get_float_arg(op, "negative_slope"));
}

static Value *lower_hardsigmoid(Builder *builder, Op *op)
{
	return emit_hard_sigmoid(builder, get_operand(op, "x"), get_float_arg(op, "slope"),
	                         get_float_arg(op, "offset"));
}

static Value *lower_gelu(Builder *builder, Op *op)
{
	return emit_gelu(builder, get_operand(op, "x"), get_bool_arg(op, "approximate"));
}

/* y = x < 0 ? alpha * x : x, with one alpha in total, per channel or per element. */
static Value *lower_prelu(Builder *builder, Op *op)
{
	enum { ALL, CHANNEL, ELEMENT } mode = get_enum_arg(op, "mode", "all channel element");
	Value *x = get_operand(op, "x"), *slope = get_operand(op, "alpha");
	bool has_channels_first = get_enum_arg(op, "data_format", "NCHW NHWC") == 0;

	if (mode == ALL)
		slope = get_rank(x) ? emit_reshape_to_vector(builder, slope) : emit_reshape_to_scalar(builder, slope);
	else if (mode == CHANNEL)
		slope = emit_align_to_axis(builder, slope, has_channels_first ? 1 : -1, get_rank(x));
	else
		slope = emit_reshape(builder, slope, emit_dims(builder, x, ints_range(1, get_rank(x))));
	if (get_dtype(x) == DTYPE_FLOAT64)
		return emit_where(builder, emit_less_scalar(builder, x, 0), emit_mul(builder, x, slope), x);
	return ONNX(builder, ONNX_PRELU, x, slope);
}

/* Paddle treats a 0-D tensor as a single class. */
static Value *lower_softmax(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *logits = emit_at_least_1d(builder, x);
	Value *result = emit_softmax(builder, op->def->onnx_op, logits, get_int_arg(op, "axis"));

	return emit_original_rank(builder, result, x);
}

/* Clipping after LogSoftmax has the effect of Paddle's clipping before it. */
static Value *lower_log_softmax(Builder *builder, Op *op)
{
	Value *result = lower_softmax(builder, op);
	Ints axes = get_rank(result) ? get_ints_arg(op, "axis") : NO_INTS;

	return emit_clipped_logits(builder, result, axes);
}

/* Dropout at inference: y = x in mode "upscale_in_train", and y = x * (1 - p) in mode "downgrade_in_infer". */
static Value *lower_dropout(Builder *builder, Op *op)
{
	enum { UPSCALE_IN_TRAIN, DOWNGRADE_IN_INFER };
	Value *x = get_operand(op, "x");

	require_eval_mode(op);
	if (get_enum_arg(op, "mode", "upscale_in_train downgrade_in_infer") == UPSCALE_IN_TRAIN)
		return x;

	Value *p = emit_scalar_arg(builder, op, "p", DTYPE_FLOAT32);
	Value *keep_probability = emit_sub(builder, emit_scalar(builder, DTYPE_FLOAT32, 1), p);

	return emit_mul(builder, x, emit_cast(builder, keep_probability, get_dtype(x)));
}

/* At inference, rrelu is a leaky_relu with slope (lower + upper) / 2. */
static Value *lower_rrelu(Builder *builder, Op *op)
{
	require_eval_mode(op);
	return emit_leaky_relu(builder, get_operand(op, "x"),
	                       (get_float_arg(op, "lower") + get_float_arg(op, "upper")) / 2);
}

static Value *lower_elu(Builder *builder, Op *op)
{
	return emit_elu(builder, get_operand(op, "x"), get_float_arg(op, "alpha"));
}

/* y = x < 0 ? alpha * (exp(x / alpha) - 1) : x. */
static Value *lower_celu(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *alpha = emit_scalar_arg(builder, op, "alpha", get_dtype(x));

	return emit_where(builder, emit_less_scalar(builder, x, 0),
	                  emit_mul(builder, emit_expm1(builder, emit_div(builder, x, alpha)), alpha), x);
}

/* y = scale * elu(x, alpha). */
static Value *lower_selu(Builder *builder, Op *op)
{
	return emit_mul_scalar(builder, lower_elu(builder, op), get_float_arg(op, "scale"));
}

/* y = softplus(beta * x) / beta. */
static Value *lower_softplus(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *beta = emit_scalar_arg(builder, op, "beta", get_dtype(x));

	return emit_div(builder, emit_softplus(builder, emit_mul(builder, x, beta), get_float_arg(op, "threshold")),
	                beta);
}

/* y = x * tanh(softplus(x)). Paddle names the threshold of the softplus `lambda`. */
static Value *lower_mish(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");

	return emit_mul(builder, x, ONNX(builder, ONNX_TANH, emit_softplus(builder, x, get_float_arg(op, "lambda"))));
}

/* y = -softplus(-x). */
static Value *emit_log_sigmoid(Builder *builder, Value *x)
{
	return emit_neg(builder, emit_softplus(builder, emit_neg(builder, x), INFINITY));
}

/* y = x / (|x| + 1). */
static Value *emit_softsign(Builder *builder, Value *x)
{
	return emit_div(builder, x, emit_add_scalar(builder, emit_abs(builder, x), 1));
}

/* y = x - tanh(x). */
static Value *emit_tanh_shrink(Builder *builder, Value *x)
{
	return emit_sub(builder, x, ONNX(builder, ONNX_TANH, x));
}

/* y = scale_b * tanh(scale_a * x). */
static Value *lower_stanh(Builder *builder, Op *op)
{
	Value *scaled = emit_mul_scalar(builder, get_operand(op, "x"), get_float_arg(op, "scale_a"));

	return emit_mul_scalar(builder, ONNX(builder, ONNX_TANH, scaled), get_float_arg(op, "scale_b"));
}

static Value *lower_hardtanh(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");

	return emit_clip(builder, x, emit_scalar_arg(builder, op, "t_min", get_dtype(x)),
	                 emit_scalar_arg(builder, op, "t_max", get_dtype(x)));
}

/* y = |x| < threshold ? 0 : x. */
static Value *lower_hardshrink(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");

	return emit_where(builder, emit_less_scalar(builder, emit_abs(builder, x), get_float_arg(op, "threshold")),
	                  emit_scalar_like(builder, x, 0), x);
}

/* y = x - clip(x, -threshold, threshold). */
static Value *lower_softshrink(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *threshold = emit_scalar_arg(builder, op, "threshold", get_dtype(x));

	return emit_sub(builder, x, emit_clip(builder, x, emit_neg(builder, threshold), threshold));
}

/* y = x <= threshold ? value : x. Paddle 3.0 has no `value`, and uses 0. */
static Value *lower_thresholded_relu(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	Value *value = emit_scalar_like(builder, x, has_arg(op, "value") ? get_float_arg(op, "value") : 0);

	return emit_where(builder, emit_less_equal(builder, x, emit_scalar_arg(builder, op, "threshold", get_dtype(x))),
	                  value, x);
}

/* silu(x) * y. Without `y`, the operands are the two halves of the last axis of `x`. */
static Value *lower_swiglu(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *y = get_operand(op, "y");
	Values halves = y ? VALUES(x, y) : emit_even_split(builder, x, -1, 2);

	return emit_mul(builder, emit_silu(builder, halves.at[0]), halves.at[1]);
}

const PaddleOpDef activation_ops[] = {
	{ "celu", "x", .lower = lower_celu },
	{ "dropout", "x seed_tensor? p?", .lower = lower_dropout, .ignored_args = "seed_tensor p seed fix_seed" },
	{ "elu", "x", .lower = lower_elu },
	{ "gelu", "x", .lower = lower_gelu },
	{ "hardshrink", "x", .lower = lower_hardshrink },
	{ "hardsigmoid", "x", .lower = lower_hardsigmoid },
	{ "hardswish", "x", .unary = emit_hard_swish },
	{ "hardtanh", "x", .lower = lower_hardtanh },
	{ "leaky_relu", "x", .lower = lower_leaky_relu },
	{ "log_softmax", "x", .lower = lower_log_softmax, .onnx_op = ONNX_LOG_SOFTMAX },
	{ "logsigmoid", "x", .unary = emit_log_sigmoid },
	{ "mish", "x", .lower = lower_mish },
	{ "prelu", "x alpha", .lower = lower_prelu },
	{ "relu", "x", .unary = emit_relu },
	{ "relu6", "x", .unary = emit_relu6 },
	{ "rrelu", "x", .lower = lower_rrelu },
	{ "selu", "x", .lower = lower_selu },
	{ "sigmoid", "x", .onnx_op = ONNX_SIGMOID },
	{ "silu", "x", .unary = emit_silu },
	{ "softmax", "x", .lower = lower_softmax, .onnx_op = ONNX_SOFTMAX },
	{ "softplus", "x", .lower = lower_softplus },
	{ "softshrink", "x", .lower = lower_softshrink },
	{ "softsign", "x", .unary = emit_softsign },
	{ "stanh", "x", .lower = lower_stanh },
	{ "swiglu", "x y?", .lower = lower_swiglu },
	{ "swish", "x", .unary = emit_silu },
	{ "tanh_shrink", "x", .unary = emit_tanh_shrink },
	{ "thresholded_relu", "x", .lower = lower_thresholded_relu },
	{},
};
