/* unique, histograms and binary search. */
#include "decompose/scatter.h"
#include "decompose/sort.h"
#include "ops/reduction.h"

/* Whether each item along the first axis differs from the one before it. */
static Value *emit_run_starts(Builder *builder, Value *items)
{
	Value *differs = emit_not_equal(builder, emit_slice_axis(builder, items, 0, 1, INT64_MAX),
	                                emit_slice_axis(builder, items, 0, 0, -1));
	Value *starts = CONCAT_VECTORS(
	        builder, emit_fill(builder, emit_ints(builder, INTS(1)), emit_scalar(builder, DTYPE_BOOL, true)),
	        emit_any(builder, differs, ints_range(1, get_rank(items)), false));

	starts =
	        emit_slice(builder, starts, INTS(0), emit_ints(builder, INTS(0)), emit_dim(builder, items, 0), nullptr);
	return assume_dims(builder, starts, INTS(get_dim(items, 0)));
}

typedef struct {
	Value *first_indices;   /* the index of the first item of each group */
	Value *inverse_indices; /* the group index of each item */
	Value *counts;
} Groups;

/* Groups consecutive equal items along the first axis. */
static Groups emit_run_groups(Builder *builder, Value *items)
{
	Value *starts = emit_run_starts(builder, items), *item_count = emit_dim(builder, items, 0);
	Value *first_indices = emit_compress(builder, emit_iota(builder, item_count), starts, 0);
	Value *ends = assume_dims(
	        builder, emit_slice_axis(builder, CONCAT_VECTORS(builder, first_indices, item_count), 0, 1, INT64_MAX),
	        get_dims(&first_indices->type));

	return (Groups){ first_indices,
		         emit_add_scalar(builder,
		                         emit_cumsum(builder, emit_cast(builder, starts, DTYPE_INT64), 0, false, false),
		                         -1),
		         emit_sub(builder, ends, first_indices) };
}

/* A stable sort by each column, from the last to the first, sorts the rows lexicographically. */
static void emit_column_sort_step(Builder *builder, Iteration *iteration, void *rows)
{
	Value *column = emit_gather(builder, emit_flip(builder, rows, INTS(1)), iteration->index, 1);
	Value *order = iteration->carried.at[0];

	iteration->carried.at[0] =
	        emit_gather(builder, order, emit_sort(builder, emit_gather(builder, column, order, 0), 0).at[1], 0);
}

static Value *emit_lexicographic_order(Builder *builder, Value *items)
{
	if (get_rank(items) == 1)
		return emit_sort(builder, items, 0).at[1];

	Value *rows = emit_flatten_axes(builder, items, 1, get_rank(items));
	Value *unsorted = emit_iota(builder, emit_dim(builder, rows, 0));
	Value *column_count = emit_reshape_to_scalar(builder, emit_dim(builder, rows, 1));

	return emit_loop(builder, column_count, nullptr, VALUES(unsorted), emit_column_sort_step, rows).at[0];
}

/* Groups equal items along the first axis, in sorted order. */
static Groups emit_unique_groups(Builder *builder, Value *items)
{
	Values outputs = try_emit_unique(builder, items);

	if (outputs.count)
		return (Groups){ outputs.at[1], outputs.at[2], outputs.at[3] };

	Value *order = emit_lexicographic_order(builder, items);
	Groups runs = emit_run_groups(builder, emit_gather(builder, items, order, 0));
	Value *inverse_indices = emit_scatter_elements(builder, order, order, runs.inverse_indices, 0, SCATTER_ASSIGN);

	return (Groups){ emit_gather(builder, order, runs.first_indices, 0), inverse_indices, runs.counts };
}

/* The last two results of both ops are the inverse indices and the counts. */
static Value *emit_unique_results(Builder *builder, Op *op, Groups (*emit_groups)(Builder *builder, Value *items),
                                  bool has_first_indices)
{
	Ints axes = get_ints_arg(op, "axis");
	Value *x = axes.count ? emit_at_least_1d(builder, get_operand(op, "x"))
	                      : emit_reshape_to_vector(builder, get_operand(op, "x"));
	int axis = axes.count ? normalize_axis(axes.at[0], get_rank(x)) : 0;
	DType dtype = get_dtype_arg(op, "dtype", DTYPE_INT64);
	/* Paddle swaps `axis` with axis 0, which determines the order in which elements are compared. */
	Groups groups =
	        emit_groups(builder, axis ? emit_move_axis(builder, emit_move_axis(builder, x, axis, 0), 1, axis) : x);

	if (has_first_indices && get_bool_arg(op, "return_index"))
		set_result(op, 1, emit_cast(builder, groups.first_indices, dtype));
	if (get_bool_arg(op, "return_inverse"))
		set_result(op, 1 + has_first_indices, emit_cast(builder, groups.inverse_indices, dtype));
	if (get_bool_arg(op, "return_counts"))
		set_result(op, 2 + has_first_indices, emit_cast(builder, groups.counts, dtype));
	return emit_gather(builder, x, groups.first_indices, axis);
}

static Value *lower_unique(Builder *builder, Op *op)
{
	if (!get_bool_arg(op, "is_sorted"))
		refuse_op("is_sorted is false, which Paddle's API never sets");
	return emit_unique_results(builder, op, emit_unique_groups, true);
}

static Value *lower_unique_consecutive(Builder *builder, Op *op)
{
	return emit_unique_results(builder, op, emit_run_groups, false);
}

static Value *emit_bin_sums(Builder *builder, Value *bin_count, Value *bins, Value *weights)
{
	return emit_scatter_elements(builder, emit_fill(builder, bin_count, emit_scalar_like(builder, weights, 0)),
	                             bins, weights, 0, SCATTER_ADD);
}

/* The number of bins is max(max(x) + 1, minlength). */
static Value *lower_bincount(Builder *builder, Op *op)
{
	Value *x = emit_cast(builder, emit_reshape_to_vector(builder, get_operand(op, "x")), DTYPE_INT64);
	Value *weights = get_operand(op, "weights");
	Value *min_lengths =
	        CONCAT_VECTORS(builder, emit_add_scalar(builder, x, 1), emit_ints_arg(builder, op, "minlength"));

	if (weights)
		weights = emit_cast(builder, weights,
		                    get_dtype(weights) == DTYPE_FLOAT32 ? DTYPE_FLOAT32 : DTYPE_FLOAT64);
	return emit_bin_sums(builder, emit_reduce(builder, ONNX_REDUCE_MAX, min_lengths, INTS(0), true), x,
	                     weights ? weights : emit_fill_like(builder, x, 1));
}

/* If min == max, Paddle uses the range of `x`. If that is one point, it extends both bounds by 1. */
static Values emit_histogram_bounds(Builder *builder, Op *op, Value *x)
{
	Value *min = emit_scalar_arg(builder, op, "min", get_dtype(x));
	Value *max = emit_scalar_arg(builder, op, "max", get_dtype(x));
	int64_t are_equal;

	if (try_get_int(emit_equal(builder, min, max), &are_equal) && are_equal) {
		min = emit_reduce(builder, ONNX_REDUCE_MIN, x, INTS(0), false);
		max = emit_reduce(builder, ONNX_REDUCE_MAX, x, INTS(0), false);
	}

	Value *margin = emit_cast(builder, emit_equal(builder, min, max), get_dtype(x));

	return copy_values(VALUES(emit_sub(builder, min, margin), emit_add(builder, max, margin)));
}

/* bin = min((x - min) * bins / (max - min), bins - 1). Elements outside [min, max] are ignored. */
static Value *lower_histogram(Builder *builder, Op *op)
{
	Value *x = emit_reshape_to_vector(builder, get_operand(op, "input")), *weight = get_operand(op, "weight");
	Values bounds = emit_histogram_bounds(builder, op, x);
	Value *bin_count = emit_ints(builder, INTS(get_int_arg(op, "bins")));
	Value *range = emit_sub(builder, bounds.at[1], bounds.at[0]);
	Value *is_in_range = emit_and(builder, emit_greater_equal(builder, x, bounds.at[0]),
	                              emit_less_equal(builder, x, bounds.at[1]));
	DType compute_dtype = is_float(get_dtype(x)) ? get_dtype(x) : DTYPE_INT64;
	Value *offsets = emit_cast(builder, emit_sub(builder, emit_compress(builder, x, is_in_range, 0), bounds.at[0]),
	                           compute_dtype);
	Value *indices = emit_div(builder, emit_mul(builder, offsets, emit_cast(builder, bin_count, compute_dtype)),
	                          emit_cast(builder, range, compute_dtype));
	Value *bins =
	        emit_min(builder, emit_cast(builder, indices, DTYPE_INT64), emit_add_scalar(builder, bin_count, -1));
	Value *weights =
	        weight ? emit_cast(builder,
	                           emit_compress(builder, emit_reshape_to_vector(builder, weight), is_in_range, 0),
	                           DTYPE_FLOAT32)
	               : emit_fill_like(builder, bins, 1);
	Value *totals = emit_bin_sums(builder, bin_count, bins, weights);

	if (!get_bool_arg(op, "density"))
		return totals;
	totals = emit_cast(builder, totals, DTYPE_FLOAT32);

	Value *inverse_bin_width = emit_div(builder, emit_cast(builder, bin_count, DTYPE_FLOAT32),
	                                    emit_cast(builder, range, DTYPE_FLOAT32));

	return emit_mul(builder, totals,
	                emit_div(builder, inverse_bin_width, emit_sum(builder, totals, INTS(0), true)));
}

typedef struct {
	Value *sequences, *values;
	bool is_right;
} BinarySearch;

/* `state` is the start and the length of the remaining range. */
static void emit_binary_search_step(Builder *builder, Values state, Value *, void *context)
{
	const BinarySearch *search = context;
	Value *start = state.at[0];
	Value *length = state.at[1];
	Value *half = emit_div(builder, length, emit_scalar_like(builder, length, 2));
	Value *middle = emit_add(builder, start, half);
	Value *last =
	        emit_add_scalar(builder, emit_reshape_to_scalar(builder, emit_dim(builder, search->sequences, -1)), -1);
	Value *item = (get_rank(search->sequences) == 1 ? emit_gather : emit_gather_elements)(
	        builder, search->sequences, emit_min(builder, middle, last), -1);
	Value *is_after = search->is_right ? emit_not(builder, emit_less(builder, search->values, item))
	                                   : emit_less(builder, item, search->values);

	is_after = emit_and(builder, is_after, emit_greater_scalar(builder, length, 0));
	state.at[0] = emit_where(builder, is_after, emit_add_scalar(builder, middle, 1), start);
	state.at[1] =
	        emit_where(builder, is_after, emit_add_scalar(builder, emit_sub(builder, length, half), -1), half);
}

/* The dtype in which C compares two numbers. */
static DType get_common_dtype(DType one, DType other)
{
	if (is_float(one) != is_float(other))
		return is_float(one) ? one : other;
	return get_dtype_size(one) > get_dtype_size(other) ? one : other;
}

/* For NaN and both infinities, Paddle returns the length of the sequence. */
static Value *lower_searchsorted(Builder *builder, Op *op)
{
	Value *sequences = get_operand(op, "sorted_sequence"), *values = get_operand(op, "values");
	DType dtype = get_common_dtype(get_dtype(sequences), get_dtype(values));
	BinarySearch search = { emit_cast(builder, sequences, dtype), emit_cast(builder, values, dtype),
		                get_bool_arg(op, "right") };
	Value *length = emit_dim(builder, sequences, -1), *shape = emit_shape(builder, values);
	Values initial_state = VALUES(emit_fill(builder, shape, emit_int_scalar(builder, DTYPE_INT64, 0)),
	                              emit_fill(builder, shape, length));
	Value *indices = emit_doubling_loop(builder, emit_add_scalar(builder, length, 1), initial_state,
	                                    emit_binary_search_step, &search)
	                         .at[0];

	if (is_float(get_dtype(values)))
		indices = emit_where(builder,
		                     emit_or(builder, emit_is_nan(builder, values), emit_is_inf(builder, values)),
		                     emit_reshape_to_scalar(builder, length), indices);
	return emit_cast(builder, assume_dims(builder, indices, get_dims(&values->type)),
	                 get_bool_arg(op, "out_int32") ? DTYPE_INT32 : DTYPE_INT64);
}

const PaddleOpDef unique_histogram_ops[] = {
	{ "bincount", "x weights? minlength?", .lower = lower_bincount },
	{ "histogram", "input weight?", .lower = lower_histogram },
	{ "searchsorted", "sorted_sequence values", .lower = lower_searchsorted },
	{ "unique", "x", .lower = lower_unique },
	{ "unique_consecutive", "x", .lower = lower_unique_consecutive },
	{},
};
