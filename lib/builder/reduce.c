#include "builder/reduce.h"

#include "builder/axes.h"
#include "builder/nan_analysis.h"

Ints get_all_axes(const Value *x)
{
	return ints_range(0, get_rank(x));
}

Ints get_reduction_axes(const Node *node)
{
	Ints axes = get_ints_attr(node, "axes");
	int rank = node->inputs.at[0]->type.rank;

	try_get_ints(get_input(node, 1), &axes);
	return rank == UNKNOWN_RANK ? NO_INTS : normalize_axes(axes, rank);
}

Value *emit_reduce(Builder *builder, Opcode op, Value *x, Ints axes, bool keep_axes)
{
	if (!axes.count)
		return op == ONNX_REDUCE_L1 || op == ONNX_REDUCE_L2 ? emit_abs(builder, x) : x;
	return emit_with_axes(builder, op, x, normalize_axes(axes, get_rank(x)), op == ONNX_REDUCE_SUM ? 13 : 18,
	                      ATTRS(INT_ATTR("keepdims", keep_axes)));
}

/* ReduceSum is defined for an empty axis, whereas ReduceMax is not. */
Value *emit_any(Builder *builder, Value *x, Ints axes, bool keep_axes)
{
	x = emit_cast(builder, x, DTYPE_BOOL);
	if (!axes.count)
		return x;

	Value *true_count = emit_reduce(builder, ONNX_REDUCE_SUM, emit_cast(builder, x, DTYPE_INT32), axes, keep_axes);

	return emit_cast(builder, true_count, DTYPE_BOOL);
}

Value *emit_all(Builder *builder, Value *x, Ints axes, bool keep_axes)
{
	return emit_not(builder,
	                emit_any(builder, emit_not(builder, emit_cast(builder, x, DTYPE_BOOL)), axes, keep_axes));
}

Value *emit_arg_reduce(Builder *builder, Opcode op, Value *x, int64_t axis, bool keep_axis)
{
	return emit_op(builder, op, VALUES(x),
	               ATTRS(INT_ATTR("axis", normalize_axis(axis, get_rank(x))), INT_ATTR("keepdims", keep_axis)));
}

Value *emit_softmax(Builder *builder, Opcode op, Value *x, int64_t axis)
{
	int normalized_axis = normalize_axis(axis, get_rank(x)), last = get_rank(x) - 1;

	/* Before opset 13, Softmax normalizes over all axes from `axis` to the last. */
	if (has_opset(builder, 13) || ints_all(ints_slice(get_dims(&x->type), normalized_axis + 1, last + 1), 1))
		return emit_op(builder, op, VALUES(x), ATTRS(INT_ATTR("axis", normalized_axis)));
	return emit_move_axis(builder,
	                      emit_softmax(builder, op, emit_move_axis(builder, x, normalized_axis, last), last), last,
	                      normalized_axis);
}

static Value *emit_int64_reduced_count(Builder *builder, Value *x, Ints axes)
{
	Value *count = emit_int_scalar(builder, DTYPE_INT64, 1);

	for (int i = 0; i < axes.count; i++)
		count = emit_mul(builder, emit_reshape_to_scalar(builder, emit_dim(builder, x, axes.at[i])), count);
	return count;
}

Value *emit_reduced_count(Builder *builder, Value *x, Ints axes)
{
	return emit_cast(builder, emit_int64_reduced_count(builder, x, axes), get_dtype(x));
}

bool is_exact_in_float64(const Value *x, int64_t count)
{
	const Value *source = has_opcode(x->producer, ONNX_CAST) ? get_input(x->producer, 0) : x;
	int byte_count = is_float(get_dtype(source)) ? get_dtype_size(get_dtype(x)) : get_dtype_size(get_dtype(source));

	return byte_count <= 2 || (byte_count == 4 && count >= 0 && count <= 1 << 22);
}

bool may_be_empty(const Builder *builder, const Value *x, Ints axes)
{
	for (int i = 0; i < axes.count; i++)
		if (dim_get_min(builder->model->symbols, get_dim(x, axes.at[i])) < 1)
			return true;
	return false;
}

Value *emit_replace_if_empty(Builder *builder, Value *x, Ints axes, double empty_value, Value *result)
{
	if (!may_be_empty(builder, x, axes))
		return result;
	return emit_where(builder, emit_equal_scalar(builder, emit_int64_reduced_count(builder, x, axes), 0),
	                  emit_scalar_like(builder, result, empty_value), result);
}

Value *emit_pad_empty_axes(Builder *builder, Value *x, Ints axes)
{
	if (!may_be_empty(builder, x, axes))
		return x;

	Value *dims = emit_dims(builder, x, axes),
	      *padding = emit_sub(builder, emit_max(builder, dims, emit_ints(builder, INTS(1))), dims);

	return emit_pad(builder, x, axes, emit_ints(builder, ints_repeat(0, axes.count)), padding, PAD_CONSTANT,
	                nullptr);
}

/* A scan computes in the integer dtype, so its last element is the exact reduction. */
static Value *emit_reduce_as_scans(Builder *builder, bool is_product, Value *x, Ints axes, bool keep_axes)
{
	for (int i = 0; i < axes.count; i++) {
		if (get_dim(x, axes.at[i]) <= 0)
			x = emit_prepend(builder, emit_scalar_like(builder, x, is_product), x, axes.at[i]);
		x = (is_product ? emit_cumprod : emit_cumsum)(builder, x, axes.at[i], false, false);
		x = emit_gather(builder, x, emit_ints(builder, INTS(-1)), axes.at[i]);
	}
	return keep_axes ? x : emit_squeeze(builder, x, axes);
}

/* Dims are small enough for a plain reduction, through which shape inference propagates them. */
static bool has_symbolic_value(const Value *x)
{
	return x->elements && !x->constant;
}

Value *emit_sum(Builder *builder, Value *x, Ints axes, bool keep_axes)
{
	int64_t count = -1;

	if (get_dtype(x) == DTYPE_BOOL)
		return emit_any(builder, x, axes, keep_axes);
	if (!has_bug(builder, BUG_INTEGER_REDUCTION_IN_FLOAT64) || is_float(get_dtype(x)) || has_symbolic_value(x) ||
	    is_exact_in_float64(x, -1))
		return emit_reduce(builder, ONNX_REDUCE_SUM, x, axes, keep_axes);
	if (get_dtype(x) == DTYPE_INT64 && try_get_int(emit_reduced_count(builder, x, axes), &count) &&
	    is_exact_in_float64(x, count))
		return emit_reduce(builder, ONNX_REDUCE_SUM, x, axes, keep_axes);
	return emit_reduce_as_scans(builder, false, x, axes, keep_axes);
}

/* Paddle computes the mean of integers in float32. */
static Value *emit_exact_mean(Builder *builder, Value *x, Ints axes, bool keep_axes)
{
	DType dtype = get_dtype(x);

	if (is_float(dtype) && !may_be_empty(builder, x, axes))
		return emit_reduce(builder, ONNX_REDUCE_MEAN, x, axes, keep_axes);
	x = emit_cast(builder, x, dtype == DTYPE_FLOAT64 ? DTYPE_FLOAT64 : DTYPE_FLOAT32);
	return emit_cast(builder,
	                 emit_div(builder, emit_sum(builder, x, axes, keep_axes), emit_reduced_count(builder, x, axes)),
	                 dtype);
}

/* ReduceLogSumExp may overflow in Exp. As in Paddle, the result is NaN if the maximum is infinite. */
static Value *emit_log_sum_exp(Builder *builder, Value *x, Ints axes, bool keep_axes)
{
	Value *max = emit_reduce(builder, ONNX_REDUCE_MAX, x, axes, true);
	Value *sum = emit_sum(builder, ONNX(builder, ONNX_EXP, emit_sub(builder, x, max)), axes, keep_axes);

	return emit_add(builder, ONNX(builder, ONNX_LOG, sum), keep_axes ? max : emit_squeeze(builder, max, axes));
}

/* min(extremum, L1 norm). Runtimes may ignore NaN in an extremum but not in the norm, which is never smaller. */
static Value *emit_nan_propagating_extremum(Builder *builder, Opcode op, Value *x, Ints axes, bool keep_axes)
{
	Value *extremum = emit_reduce(builder, op, x, axes, keep_axes);

	return emit_min(builder, extremum, emit_reduce(builder, ONNX_REDUCE_L1, x, axes, keep_axes));
}

const Value *skip_nan_propagation(const Value *value)
{
	const Node *min = value->producer;

	if (!has_opcode(min, ONNX_MIN) || min->inputs.count != 2)
		return value;

	const Node *extremum = min->inputs.at[0]->producer, *norm = min->inputs.at[1]->producer;
	bool is_match = has_any_opcode(extremum, ONNX_REDUCE_MAX, ONNX_REDUCE_MIN) &&
	                has_opcode(norm, ONNX_REDUCE_L1) && norm->inputs.at[0] == extremum->inputs.at[0] &&
	                get_int_attr(norm, "keepdims", 1) == get_int_attr(extremum, "keepdims", 1) &&
	                get_reduction_axes(norm).count &&
	                ints_equal(get_reduction_axes(norm), get_reduction_axes(extremum));

	return is_match ? min->inputs.at[0] : value;
}

Value *emit_exact_reduce(Builder *builder, Opcode op, Value *x, Ints axes, bool keep_axes)
{
	if (axes.count && op == ONNX_REDUCE_SUM)
		return emit_sum(builder, x, axes, keep_axes);
	if (axes.count && op == ONNX_REDUCE_MEAN)
		return emit_exact_mean(builder, x, axes, keep_axes);
	if (axes.count && op == ONNX_REDUCE_LOG_SUM_EXP)
		return emit_log_sum_exp(builder, x, axes, keep_axes);
	if (axes.count && (op == ONNX_REDUCE_MAX || op == ONNX_REDUCE_MIN) && may_be_nan(builder, x))
		return emit_nan_propagating_extremum(builder, op, x, axes, keep_axes);
	if (op == ONNX_REDUCE_PROD && has_bug(builder, BUG_INTEGER_REDUCTION_IN_FLOAT64) && is_integer(get_dtype(x)) &&
	    !has_symbolic_value(x))
		return emit_reduce_as_scans(builder, true, x, axes, keep_axes);
	return emit_reduce(builder, op, x, axes, keep_axes);
}

static Value *emit_normalized_axes(Builder *builder, Value *axes, int rank)
{
	return emit_wrap_negative_indices(builder, emit_reshape_to_vector(builder, axes),
	                                  emit_int_scalar(builder, DTYPE_INT64, rank));
}

static Value *emit_masked_dim_product(Builder *builder, Value *x, Value *is_included)
{
	return emit_reduce(builder, ONNX_REDUCE_PROD,
	                   emit_where(builder, is_included, emit_shape(builder, x), emit_ints(builder, INTS(1))),
	                   INTS(0), true);
}

Value *emit_isolate_axis(Builder *builder, Value *x, Value *axis)
{
	Value *axes = emit_ints(builder, get_all_axes(x));

	axis = emit_normalized_axes(builder, axis, get_rank(x));

	Value *before = emit_masked_dim_product(builder, x, emit_less(builder, axes, axis));
	Value *after = emit_masked_dim_product(builder, x, emit_greater(builder, axes, axis));

	return emit_reshape(
	        builder, x,
	        CONCAT_VECTORS(builder, before, emit_gather(builder, emit_shape(builder, x), axis, 0), after));
}

Value *emit_reduced_shape(Builder *builder, Value *x, Value *axes, bool keep_axes)
{
	Value *column = emit_unsqueeze(builder, emit_normalized_axes(builder, axes, get_rank(x)), INTS(1));
	Value *is_reduced =
	        emit_any(builder, emit_equal(builder, column, emit_ints(builder, get_all_axes(x))), INTS(0), false);
	int rank = get_rank(x) - get_length(axes);

	if (rank < 0)
		raise_error("%d axes are reduced, but the operand has type %s", get_length(axes),
		            format_type(&x->type));
	if (keep_axes)
		return emit_where(builder, is_reduced, emit_ints(builder, INTS(1)), emit_shape(builder, x));
	if (!rank)
		return emit_ints(builder, NO_INTS);
	return assume_dims(builder, emit_compress(builder, emit_shape(builder, x), emit_not(builder, is_reduced), 0),
	                   INTS(rank));
}
