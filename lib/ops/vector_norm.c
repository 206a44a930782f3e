/* Vector norms, and scaling by them. */
#include "ops/reduction.h"

#include <math.h>

/* sum(|x|^p) ^ (1 / p). Paddle's norm of an empty axis is 0 for any p. */
static Value *emit_p_norm(Builder *builder, Value *x, double p, Ints axes, bool keepdim)
{
	if (p == 1 || p == 2)
		return emit_reduce(builder, p == 1 ? ONNX_REDUCE_L1 : ONNX_REDUCE_L2, x, axes, keepdim);
	if (p == 0)
		return emit_sum(
		        builder,
		        emit_cast(builder, emit_not_equal(builder, x, emit_scalar_like(builder, x, 0)), get_dtype(x)),
		        axes, keepdim);
	if (isinf(p))
		return emit_reduce(builder, p > 0 ? ONNX_REDUCE_MAX : ONNX_REDUCE_MIN,
		                   emit_abs(builder, emit_pad_empty_axes(builder, x, axes)), axes, keepdim);

	Value *powers = ONNX(builder, ONNX_POW, emit_abs(builder, p < 0 ? emit_pad_empty_axes(builder, x, axes) : x),
	                     emit_scalar_like(builder, x, p));

	return ONNX(builder, ONNX_POW, emit_sum(builder, powers, axes, keepdim), emit_scalar_like(builder, x, 1 / p));
}

static Value *lower_p_norm(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	Ints axes = get_reduce_axes_arg(op, x);

	return emit_p_norm(builder, x, get_float_arg(op, "porder"),
	                   get_bool_arg(op, "asvector") ? get_all_axes(x) : axes, get_bool_arg(op, "keepdim"));
}

static Value *lower_frobenius_norm(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");

	return emit_p_norm(builder, x, 2, get_reduce_axes_arg(op, x), get_bool_arg(op, "keep_dim"));
}

static Value *lower_dist(Builder *builder, Op *op)
{
	Value *difference = emit_sub(builder, get_operand(op, "x"), get_operand(op, "y"));

	return emit_p_norm(builder, difference, get_float_arg(op, "p"), get_all_axes(difference), false);
}

static Value *emit_l1_norm(Builder *builder, Value *x)
{
	return emit_p_norm(builder, x, 1, get_all_axes(x), false);
}

static Value *emit_squared_l2_norm(Builder *builder, Value *x)
{
	return emit_reduce(builder, ONNX_REDUCE_SUM_SQUARE, emit_reshape_to_vector(builder, x), INTS(0), true);
}

/* x / sqrt(sum(x^2) + epsilon). */
static Value *lower_norm(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	Value *squares = emit_reduce(builder, ONNX_REDUCE_SUM_SQUARE, x, INTS(get_int_arg(op, "axis")), true);
	Value *norm = ONNX(builder, ONNX_SQRT, emit_add_scalar(builder, squares, get_float_arg(op, "epsilon")));

	set_result(op, 1, norm);
	return emit_div(builder, x, norm);
}

/* x * max_norm / max(norm(x), max_norm). One NaN makes every element NaN. */
static Value *lower_clip_by_norm(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *max_norm = emit_scalar_like(builder, x, get_float_arg(op, "max_norm"));
	Value *norm = emit_p_norm(builder, x, 2, get_all_axes(x), false);

	return emit_mul(builder, x, emit_div(builder, max_norm, emit_max(builder, norm, max_norm)));
}

/* Scales each slice along `axis` so that its p-norm is at most max_norm. */
static Value *lower_renorm(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	int axis = normalize_axis(get_int_arg(op, "axis"), get_rank(x));
	double p = get_float_arg(op, "p");

	if (p == 0 || isinf(p))
		refuse_op("p is %g, but must be finite and nonzero", p);

	Value *norms = emit_p_norm(builder, x, p, get_other_axes(INTS(axis), get_rank(x)), true);
	Value *max_norm = emit_scalar_like(builder, x, get_float_arg(op, "max_norm"));
	Value *scales = emit_where(builder, emit_greater(builder, norms, max_norm), emit_div(builder, max_norm, norms),
	                           emit_scalar_like(builder, x, 1));

	return emit_mul(builder, x, scales);
}

const PaddleOpDef vector_norm_ops[] = {
	{ "clip_by_norm", "x", .lower = lower_clip_by_norm },
	{ "dist", "x y", .lower = lower_dist },
	{ "frobenius_norm", "x axis?", .lower = lower_frobenius_norm, .note = "The axes must be constant." },
	{ "l1_norm", "x", .unary = emit_l1_norm },
	{ "norm", "x", .lower = lower_norm, .ignored_args = "is_test" },
	{ "p_norm", "x", .lower = lower_p_norm, .ignored_args = "epsilon" },
	{ "renorm", "x", .lower = lower_renorm, .note = "A p of 0 or infinity is refused." },
	{ "squared_l2_norm", "x", .unary = emit_squared_l2_norm },
	{},
};
