/* Reductions: sum, mean, product, minimum, maximum and variance. */
#include "ops/reduction.h"

#include <math.h>

/* An empty `axis` means all axes. A 0-D tensor accepts axis 0. */
Ints get_reduce_axes_arg(Op *op, const Value *x)
{
	Ints axes = get_ints_arg(op, "axis"), distinct = NO_INTS;

	if (get_flag_arg(op, "reduce_all") || !axes.count || !get_rank(x))
		return get_all_axes(x);
	axes = normalize_axes(axes, get_rank(x));
	for (int axis = 0; axis < get_rank(x); axis++)
		if (ints_find(axes, axis) >= 0)
			distinct = ints_concat(distinct, INTS(axis));
	return distinct;
}

Ints get_other_axes(Ints axes, int rank)
{
	Ints other_axes = NO_INTS;

	for (int axis = 0; axis < rank; axis++)
		if (ints_find(axes, axis) < 0)
			other_axes = ints_concat(other_axes, INTS(axis));
	return other_axes;
}

Value *emit_at_least_1d(Builder *builder, Value *x)
{
	return get_rank(x) ? x : emit_reshape_to_vector(builder, x);
}

Value *emit_original_rank(Builder *builder, Value *result, const Value *original)
{
	return get_rank(original) ? result : emit_reshape_to_scalar(builder, result);
}

Value *emit_clipped_logits(Builder *builder, Value *x, Ints axes)
{
	Value *max = emit_reduce(builder, ONNX_REDUCE_MAX, x, axes, true);

	return emit_max(builder, x, emit_add_scalar(builder, max, -64));
}

/* Reduces one axis at a time, because the axes are known only at run time. */
static Value *emit_dynamic_axes_reduce(Builder *builder, Opcode opcode, Value *x, Value *axes, bool keepdim)
{
	bool is_mean = opcode == ONNX_REDUCE_MEAN;
	Value *reduced = is_mean && get_dtype(x) != DTYPE_FLOAT64 ? emit_cast(builder, x, DTYPE_FLOAT32) : x;
	Value *count = emit_scalar_like(builder, reduced, 1);

	for (int i = 0; i < get_length(axes); i++) {
		Value *axis = emit_gather_vector(builder, axes, INTS(i)),
		      *isolated = emit_isolate_axis(builder, reduced, axis);

		count = is_mean ? emit_mul(builder, emit_reduced_count(builder, isolated, INTS(1)), count) : count;

		Value *partial =
		        emit_exact_reduce(builder, is_mean ? ONNX_REDUCE_SUM : opcode, isolated, INTS(1), true);

		reduced = emit_reshape(builder, partial, emit_reduced_shape(builder, reduced, axis, true));
	}
	return emit_reshape(builder, emit_cast(builder, emit_div(builder, reduced, count), get_dtype(x)),
	                    emit_reduced_shape(builder, x, axes, keepdim));
}

/* Applies the op definition's `onnx_op` with the op's `axis`, `reduce_all` and `keepdim`. */
static Value *emit_op_reduction(Builder *builder, Op *op, Value *x)
{
	Value *axes = emit_ints_arg(builder, op, "axis");
	bool keepdim = get_bool_arg(op, "keepdim");
	Ints static_axes;

	if (try_get_ints(axes, &static_axes))
		return emit_exact_reduce(builder, op->def->onnx_op, x, get_reduce_axes_arg(op, x), keepdim);
	if (get_flag_arg(op, "reduce_all") || get_length(axes) >= get_rank(x))
		return emit_exact_reduce(builder, op->def->onnx_op, x, get_all_axes(x), keepdim);
	return emit_dynamic_axes_reduce(builder, op->def->onnx_op, x, axes, keepdim);
}

static Value *lower_reduction(Builder *builder, Op *op)
{
	return emit_op_reduction(builder, op, get_operand(op, "x"));
}

/* Paddle sums bool and int32 as int64. */
static DType get_sum_dtype(const Value *x)
{
	return get_dtype(x) == DTYPE_BOOL || get_dtype(x) == DTYPE_INT32 ? DTYPE_INT64 : get_dtype(x);
}

static Value *emit_op_sum(Builder *builder, Op *op, Value *x)
{
	return emit_op_reduction(builder, op, emit_cast(builder, x, get_dtype_arg(op, "dtype", get_sum_dtype(x))));
}

static Value *lower_sum(Builder *builder, Op *op)
{
	return emit_op_sum(builder, op, get_operand(op, "x"));
}

static Value *lower_nansum(Builder *builder, Op *op)
{
	return emit_op_sum(builder, op, emit_replace_nan(builder, get_operand(op, "x"), 0));
}

static Value *lower_any(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");

	return emit_any(builder, x, get_reduce_axes_arg(op, x), get_bool_arg(op, "keepdim"));
}

static Value *lower_all(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");

	return emit_all(builder, x, get_reduce_axes_arg(op, x), get_bool_arg(op, "keepdim"));
}

static Value *emit_mean_all(Builder *builder, Value *x)
{
	return emit_exact_reduce(builder, ONNX_REDUCE_MEAN, x, get_all_axes(x), false);
}

/* sum((x - mean)^2) / (count - correction). The attribute `unbiased` has no effect. */
static Value *lower_var(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	Ints axes = get_reduce_axes_arg(op, x);
	Value *deviations = emit_sub(builder, x, emit_reduce(builder, ONNX_REDUCE_MEAN, x, axes, true));
	Value *squares =
	        emit_sum(builder, emit_mul(builder, deviations, deviations), axes, get_bool_arg(op, "keepdim"));
	Value *degrees_of_freedom =
	        emit_add_scalar(builder, emit_reduced_count(builder, x, axes), -get_float_arg(op, "correction"));
	Value *variance = emit_where(builder, emit_less_scalar(builder, degrees_of_freedom, 0),
	                             emit_scalar_like(builder, x, 0), emit_div(builder, squares, degrees_of_freedom));

	return emit_replace_if_empty(builder, x, axes, NAN, variance);
}

static Value *lower_std(Builder *builder, Op *op)
{
	return ONNX(builder, ONNX_SQRT, lower_var(builder, op));
}

/* The inverse of a broadcast. If a dynamic dim of `target` can be 1, a Slice selects the sum or x at run time. */
static Value *emit_reduce_as(Builder *builder, Value *x, Value *target)
{
	int extra_rank = get_rank(x) - get_rank(target);

	if (extra_rank < 0)
		refuse_op("x (%s) has a lower rank than target (%s)", format_type(&x->type),
		          format_type(&target->type));
	x = emit_cast(builder, x, get_sum_dtype(x));
	x = emit_sum(builder, x, ints_range(0, extra_rank), false);
	for (int axis = 0; axis < get_rank(x); axis++) {
		if (get_dim(target, axis) == 1) {
			x = emit_sum(builder, x, INTS(axis), true);
		} else if (get_dim(target, axis) < 0 && get_dim(target, axis) != get_dim(x, axis)) {
			Value *dim = emit_dim(builder, target, axis);
			Value *start = emit_cast(builder, emit_not_equal(builder, dim, emit_ints(builder, INTS(1))),
			                         DTYPE_INT64);
			Value *sum_and_x =
			        emit_concat(builder, VALUES(emit_sum(builder, x, INTS(axis), true), x), axis);

			x = emit_slice(builder, sum_and_x, INTS(axis), start, emit_add(builder, start, dim), nullptr);
		}
	}
	return assume_dims(builder, x, get_dims(&target->type));
}

const PaddleOpDef reduction_ops[] = {
	{ "all", "x", .lower = lower_all },
	{ "amax", "x", .lower = lower_reduction, .onnx_op = ONNX_REDUCE_MAX },
	{ "amin", "x", .lower = lower_reduction, .onnx_op = ONNX_REDUCE_MIN },
	{ "any", "x", .lower = lower_any },
	{ "logsumexp", "x", .lower = lower_reduction, .onnx_op = ONNX_REDUCE_LOG_SUM_EXP },
	{ "max", "x axis?", .lower = lower_reduction, .onnx_op = ONNX_REDUCE_MAX },
	{ "mean", "x axis?", .lower = lower_reduction, .onnx_op = ONNX_REDUCE_MEAN },
	{ "mean_all", "x", .unary = emit_mean_all },
	{ "min", "x axis?", .lower = lower_reduction, .onnx_op = ONNX_REDUCE_MIN },
	{ "nansum", "x", .lower = lower_nansum, .onnx_op = ONNX_REDUCE_SUM },
	{ "prod", "x axis?", .lower = lower_reduction, .onnx_op = ONNX_REDUCE_PROD },
	{ "reduce_as", "x target", .binary = emit_reduce_as },
	{ "std", "x", .lower = lower_std, .ignored_args = "unbiased" },
	{ "sum", "x axis?", .lower = lower_sum, .onnx_op = ONNX_REDUCE_SUM },
	{ "var", "x", .lower = lower_var, .ignored_args = "unbiased" },
	{},
};
