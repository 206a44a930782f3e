/* At opset 10, TopK supports only floats, and selects only the largest elements. */
#include "decompose/sort.h"

#include <math.h>

#include "builder/reduce.h"
#include "decompose/math_functions.h"

static Values emit_top_k_node(Builder *builder, Value *x, Value *k, int axis, bool largest)
{
	Attr attrs[] = { INT_ATTR("axis", axis), INT_ATTR("largest", 0) };

	return emit_multi_output_op(builder, ONNX_TOP_K, VALUES(x, k), (Attrs){ attrs, largest ? 1 : 2 }, 2);
}

static Values emit_top_k_for_opset(Builder *builder, Value *x, Value *k, int axis, bool largest);

/* Negation would overflow for the minimum integer. Reversing twice keeps the sort stable. */
static Value *emit_smallest_indices(Builder *builder, Value *x, Value *k, int axis)
{
	Value *dim = emit_dim(builder, x, axis),
	      *from_end = emit_top_k_for_opset(builder, emit_flip(builder, x, INTS(axis)), dim, axis, true).at[1];

	from_end = emit_slice(builder, emit_flip(builder, from_end, INTS(axis)), INTS(axis),
	                      emit_ints(builder, INTS(0)), k, nullptr);
	return emit_sub(builder, emit_add_scalar(builder, dim, -1), from_end);
}

/* A radix sort by the low 32 bits and then by the high ones, since float64 represents each half exactly. */
static Value *emit_largest_integer_indices(Builder *builder, Value *x, Value *k, int axis)
{
	if (is_exact_in_float64(x, 1))
		return emit_top_k_node(builder, emit_cast(builder, x, DTYPE_FLOAT64), k, axis, true).at[1];

	Value *base = emit_int_scalar(builder, DTYPE_INT64, INT64_C(1) << 32), *low = emit_mod(builder, x, base);
	Value *high = emit_cast(builder, emit_div(builder, emit_sub(builder, x, low), base), DTYPE_FLOAT64);
	Value *by_low =
	        emit_top_k_node(builder, emit_cast(builder, low, DTYPE_FLOAT64), emit_dim(builder, x, axis), axis, true)
	                .at[1];
	Value *by_high =
	        emit_top_k_node(builder, emit_gather_elements(builder, high, by_low, axis), k, axis, true).at[1];

	return emit_gather_elements(builder, by_low, by_high, axis);
}

static Values emit_top_k_for_opset(Builder *builder, Value *x, Value *k, int axis, bool largest)
{
	if (has_opset(builder, 11) || (largest && is_float(get_dtype(x))))
		return emit_top_k_node(builder, x, k, axis, largest);

	Value *indices = (largest ? emit_largest_integer_indices : emit_smallest_indices)(builder, x, k, axis);

	return copy_values(VALUES(emit_gather_elements(builder, x, indices, axis), indices));
}

Values emit_top_k(Builder *builder, Value *x, Value *k, int64_t axis, bool largest)
{
	int normalized_axis = normalize_axis(axis, get_rank(x));
	int64_t count = 0;

	k = emit_reshape_to_vector(builder, emit_cast(builder, k, DTYPE_INT64));
	if (try_get_int(k, &count) && count == 0)
		return emit_empty_top_k(builder, x, k, normalized_axis);
	if (count ||
	    (k->elements && dim_zero_implies(builder->model->symbols, k->elements[0], get_dim(x, normalized_axis))))
		return emit_top_k_for_opset(builder, x, k, normalized_axis, largest);

	/* ONNX defines TopK only for a positive K. Runtimes agree on a K of 0 only if the axis is empty too. */
	Value *positive_k = emit_max(builder, k, emit_ints(builder, INTS(1)));
	Values results = emit_top_k_for_opset(builder, emit_pad_empty_axes(builder, x, INTS(normalized_axis)),
	                                      positive_k, normalized_axis, largest);

	for (int i = 0; i < results.count; i++) {
		results.at[i] = emit_slice(builder, results.at[i], INTS(normalized_axis), emit_ints(builder, INTS(0)),
		                           k, nullptr);
		results.at[i] = assume_dims(builder, results.at[i], get_dims(&results.at[0]->type));
	}
	return results;
}

/* ONNX does not order NaN. So it is sorted as infinity, and a second sort on distinct keys moves it past infinity. */
Values emit_top_k_with_nan(Builder *builder, Value *x, Value *k, int64_t axis, bool largest)
{
	if (!may_be_nan(builder, x))
		return emit_top_k(builder, x, k, axis, largest);

	Value *dim = emit_dim(builder, x, axis),
	      *order = emit_top_k(builder, emit_replace_nan(builder, x, INFINITY), dim, axis, largest).at[1];
	Value *offsets = emit_mul(
	        builder,
	        emit_cast(builder, emit_is_nan(builder, emit_gather_elements(builder, x, order, axis)), DTYPE_INT64),
	        emit_reshape_to_scalar(builder, dim));
	Value *keys = (largest ? emit_sub : emit_add)(builder, emit_axis_indices(builder, x, axis), offsets);
	Value *indices = emit_gather_elements(builder, order, emit_top_k(builder, keys, k, axis, false).at[1], axis);

	return copy_values(VALUES(emit_gather_elements(builder, x, indices, axis), indices));
}

Values emit_sort(Builder *builder, Value *x, int64_t axis)
{
	return emit_top_k_with_nan(builder, x, emit_dim(builder, x, axis), axis, false);
}

Values try_emit_unique(Builder *builder, Value *x)
{
	if (!has_opset(builder, 11) || (has_bug(builder, BUG_UNIQUE_NAN) && !is_integer(get_dtype(x))) ||
	    get_rank(x) != 1)
		return (Values){};
	return emit_multi_output_op(builder, ONNX_UNIQUE, VALUES(x), NO_ATTRS, 4);
}
