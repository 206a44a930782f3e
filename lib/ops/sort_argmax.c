/* Sorting, top k, argmax, median and mode. */
#include "decompose/sort.h"
#include "ops/reduction.h"

#include <math.h>

/* Paddle's argmax and argmin skip a NaN. ONNX does not define that case. */
static Value *emit_operand_without_nan(Builder *builder, Op *op)
{
	return emit_replace_nan(builder, get_operand(op, "x"), op->def->onnx_op == ONNX_ARG_MAX ? -INFINITY : INFINITY);
}

static Value *emit_flat_arg_reduce(Builder *builder, Opcode opcode, Value *x, bool keepdims)
{
	Value *index = emit_arg_reduce(builder, opcode, emit_reshape_to_vector(builder, x), 0, false);

	return keepdims ? emit_unsqueeze(builder, index, get_all_axes(x)) : index;
}

static Value *lower_arg_reduce(Builder *builder, Op *op)
{
	Value *x = emit_operand_without_nan(builder, op);
	Value *axis = emit_scalar_arg(builder, op, "axis", DTYPE_INT64);
	Value *index;
	bool keepdims = get_bool_arg(op, "keepdims");
	int64_t static_axis;

	if (get_bool_arg(op, "flatten") || get_rank(x) == 0)
		index = emit_flat_arg_reduce(builder, op->def->onnx_op, x, keepdims);
	else if (try_get_int(axis, &static_axis))
		index = emit_arg_reduce(builder, op->def->onnx_op, x, static_axis, keepdims);
	else
		index = emit_reshape(
		        builder,
		        emit_arg_reduce(builder, op->def->onnx_op, emit_isolate_axis(builder, x, axis), 1, true),
		        emit_reduced_shape(builder, x, emit_reshape_to_vector(builder, axis), keepdims));
	return emit_cast(builder, index, get_dtype_arg(op, "dtype", DTYPE_INT64));
}

/* Returns the first `k` sorted elements, and sets result 1 to their indices. A nullptr `k` means all. */
static Value *emit_top_k_results(Builder *builder, Op *op, Value *k, bool largest)
{
	Value *x = get_operand(op, "x"), *elements = emit_at_least_1d(builder, x);
	int64_t axis = get_int_arg(op, "axis");
	Values sorted =
	        emit_top_k_with_nan(builder, elements, k ? k : emit_dim(builder, elements, axis), axis, largest);

	set_result(op, 1, emit_original_rank(builder, sorted.at[1], x));
	return emit_original_rank(builder, sorted.at[0], x);
}

static Value *lower_topk(Builder *builder, Op *op)
{
	return emit_top_k_results(builder, op, emit_scalar_arg(builder, op, "k", DTYPE_INT64),
	                          get_bool_arg(op, "largest"));
}

static Value *lower_argsort(Builder *builder, Op *op)
{
	return emit_top_k_results(builder, op, nullptr, get_bool_arg(op, "descending"));
}

/* Returns `value`, and sets result 1 to `index`. Both have dim 1 on `axis`, which is squeezed unless `keepdim`. */
static Value *emit_selection_results(Builder *builder, Op *op, Value *value, Value *index, int64_t axis)
{
	Ints squeezed_axes = get_bool_arg(op, "keepdim") && get_rank(get_operand(op, "x")) ? NO_INTS : INTS(axis);

	set_result(op, 1, emit_squeeze(builder, index, squeezed_axes));
	return emit_squeeze(builder, value, squeezed_axes);
}

static Value *emit_sorted_selection(Builder *builder, Op *op, Values sorted, Value *index, int64_t axis)
{
	Value *value = emit_gather_elements(builder, sorted.at[0], index, axis);

	return emit_selection_results(builder, op, value, emit_gather_elements(builder, sorted.at[1], index, axis),
	                              axis);
}

static Value *lower_extremum_with_index(Builder *builder, Op *op)
{
	Value *x = emit_at_least_1d(builder, get_operand(op, "x"));
	int64_t axis = get_int_arg(op, "dim");

	if (get_bool_arg(op, "flatten") && get_rank(x) > 1)
		refuse_op("flatten is true, which Paddle's API never sets");

	Value *index = emit_arg_reduce(builder, op->def->onnx_op, x, axis, true);

	return emit_selection_results(builder, op, emit_gather_elements(builder, x, index, axis), index, axis);
}

static Value *lower_kthvalue(Builder *builder, Op *op)
{
	int64_t axis = get_int_arg(op, "axis");
	Values smallest = emit_top_k_with_nan(builder, emit_at_least_1d(builder, get_operand(op, "x")),
	                                      emit_ints_arg(builder, op, "k"), axis, false);
	Value *last = emit_ints(builder, INTS(-1)), *value = emit_gather(builder, smallest.at[0], last, axis);

	return emit_selection_results(builder, op, value, emit_gather(builder, smallest.at[1], last, axis), axis);
}

/* Paddle selects the last element of the first longest run of equal sorted elements. */
static Value *lower_mode(Builder *builder, Op *op)
{
	int64_t axis = get_int_arg(op, "axis");
	Values sorted = emit_sort(builder, emit_at_least_1d(builder, get_operand(op, "x")), axis);
	Value *elements = sorted.at[0], *indices = emit_axis_indices(builder, elements, axis);
	Value *previous = emit_slice_axis(
	        builder, emit_prepend(builder, emit_scalar_like(builder, elements, 0), elements, axis), axis, 0, -1);
	Value *run_starts = emit_mul(
	        builder, emit_cast(builder, emit_not_equal(builder, elements, previous), DTYPE_INT64), indices);
	Value *run_lengths = emit_sub(builder, indices, emit_scan(builder, run_starts, axis, emit_max, nullptr, false));

	return emit_sorted_selection(builder, op, sorted,
	                             emit_arg_reduce(builder, ONNX_ARG_MAX, run_lengths, axis, true), axis);
}

/* Moves `axes` to the end, and flattens them into one axis. */
static Value *emit_merged_last_axis(Builder *builder, Value *x, Ints axes)
{
	Ints other_axes = get_other_axes(axes, get_rank(x));

	return emit_flatten_axes(builder, emit_transpose(builder, x, ints_concat(other_axes, axes)), other_axes.count,
	                         get_rank(x));
}

/*
 * The indices of the lower and upper median in sorted `rows`. NaNs sort last. Without `skips_nan`, both indices select
 * the first NaN if there is one.
 */
static Values emit_median_indices(Builder *builder, Value *rows, bool skips_nan)
{
	Value *is_number = is_float(get_dtype(rows)) ? emit_not(builder, emit_is_nan(builder, rows))
	                                             : emit_fill(builder, emit_shape(builder, rows),
	                                                         emit_scalar(builder, DTYPE_BOOL, true));
	Value *count = emit_sum(builder, emit_cast(builder, is_number, DTYPE_INT64), INTS(-1), true);
	Value *two = emit_scalar_like(builder, count, 2);
	Values indices = copy_values(
	        VALUES(emit_div(builder, emit_add_scalar(builder, count, -1), two), emit_div(builder, count, two)));

	for (int i = 0; i < indices.count && !skips_nan; i++)
		indices.at[i] = emit_where(builder, emit_less(builder, count, emit_dim(builder, rows, -1)), count,
		                           indices.at[i]);
	return indices;
}

static Value *emit_median(Builder *builder, Op *op, bool skips_nan)
{
	Value *x = get_operand(op, "x");
	Ints axes = get_reduce_axes_arg(op, x), kept_axes = get_bool_arg(op, "keepdim") ? axes : NO_INTS;
	Value *flattened = emit_merged_last_axis(builder, x, axes);
	Value *rows = emit_pad_empty_axes(builder, flattened, INTS(-1));
	Values sorted = emit_sort(builder, rows, -1), indices = emit_median_indices(builder, rows, skips_nan);
	Value *middle = emit_gather_elements(builder, sorted.at[0], indices.at[0], -1);

	if (get_enum_arg(op, "mode", "min avg")) {
		Value *total =
		        emit_add(builder, middle, emit_gather_elements(builder, sorted.at[0], indices.at[1], -1));

		middle = emit_where(builder, emit_equal(builder, indices.at[0], indices.at[1]), middle,
		                    emit_div(builder, total, emit_scalar_like(builder, x, 2)));
	} else {
		Value *index = emit_gather_elements(builder, sorted.at[1], indices.at[0], -1);

		set_result(op, 1, emit_unsqueeze(builder, emit_squeeze(builder, index, INTS(-1)), kept_axes));
	}
	middle = emit_replace_if_empty(builder, flattened, INTS(-1), is_float(get_dtype(x)) ? NAN : (double)INT64_MIN,
	                               middle);
	return emit_unsqueeze(builder, emit_squeeze(builder, middle, INTS(-1)), kept_axes);
}

static Value *lower_median(Builder *builder, Op *op)
{
	return emit_median(builder, op, false);
}

static Value *lower_nanmedian(Builder *builder, Op *op)
{
	return emit_median(builder, op, true);
}

static const char median_note[] =
        "The indices are supported only in mode min. The Paddle API returns them only in that mode.";

const PaddleOpDef sort_argmax_ops[] = {
	{ "argmax", "x axis?", .lower = lower_arg_reduce, .onnx_op = ONNX_ARG_MAX },
	{ "argmin", "x axis?", .lower = lower_arg_reduce, .onnx_op = ONNX_ARG_MIN },
	{ "argsort", "x", .lower = lower_argsort, .ignored_args = "stable" },
	{ "kthvalue", "x", .lower = lower_kthvalue },
	{ "max_with_index", "x", .lower = lower_extremum_with_index, .onnx_op = ONNX_ARG_MAX },
	{ "median", "x", .lower = lower_median, .note = median_note },
	{ "min_with_index", "x", .lower = lower_extremum_with_index, .onnx_op = ONNX_ARG_MIN },
	{ "mode", "x", .lower = lower_mode },
	{ "nanmedian", "x", .lower = lower_nanmedian, .note = median_note },
	{ "topk", "x k?", .lower = lower_topk, .ignored_args = "sorted" },
	{},
};
