/* Concatenation, splitting and slicing. */
#include "builder/builder.h"

/* A dynamic rank needs a negative axis, which ONNX has from opset 11. */
static int64_t encode_axis(Builder *builder, const Value *x, int64_t axis)
{
	if (x->type.rank != UNKNOWN_RANK)
		return normalize_axis(axis, get_rank(x));
	if (axis < 0)
		require_opset(builder, 11, "negative axis");
	return axis;
}

Value *emit_concat(Builder *builder, Values parts, int64_t axis)
{
	Values nonempty = values_new(parts.count);
	int nonempty_count = 0;

	if (!parts.count)
		raise_error("the list of tensors to concatenate is empty");
	for (int i = 0; i < parts.count; i++)
		if (parts.at[i]->type.rank == UNKNOWN_RANK || get_dim(parts.at[i], axis) != 0)
			nonempty.at[nonempty_count++] = parts.at[i];
	nonempty.count = nonempty_count;
	if (nonempty.count < 2)
		return nonempty.count ? nonempty.at[0] : parts.at[0];
	return emit_op(builder, ONNX_CONCAT, nonempty,
	               ATTRS(INT_ATTR("axis", encode_axis(builder, nonempty.at[0], axis))));
}

Value *emit_stack(Builder *builder, Values parts, int64_t axis)
{
	Values unsqueezed = values_new(parts.count);

	for (int i = 0; i < parts.count; i++)
		unsqueezed.at[i] = emit_unsqueeze(builder, parts.at[i], INTS(axis));
	return emit_concat(builder, unsqueezed, axis);
}

Values emit_split(Builder *builder, Value *x, int64_t axis, Value *sizes)
{
	Values parts = values_new(get_length(sizes));
	Attr axis_attr = INT_ATTR("axis", encode_axis(builder, x, axis));
	Ints constants;

	if (parts.count == 1)
		return copy_values(VALUES(x));
	if (has_opset(builder, 13))
		return emit_multi_output_op(builder, ONNX_SPLIT, VALUES(x, sizes), ATTRS(axis_attr), parts.count);
	if (try_get_ints(sizes, &constants))
		return emit_multi_output_op(builder, ONNX_SPLIT, VALUES(x),
		                            ATTRS(axis_attr, INTS_ATTR("split", constants)), parts.count);

	Value *start = emit_ints(builder, INTS(0));

	for (int i = 0; i < parts.count; i++) {
		Value *stop = emit_add(builder, start, emit_slice_axis(builder, sizes, 0, i, i + 1));

		parts.at[i] = emit_slice(builder, x, INTS(axis), start, stop, nullptr);
		start = stop;
	}
	return parts;
}

Values emit_even_split(Builder *builder, Value *x, int64_t axis, int64_t count)
{
	Attr axis_attr = INT_ATTR("axis", normalize_axis(axis, get_rank(x)));
	Dim dim = get_dim(x, axis);

	if (count < 1 || count > MAX_LIST_LENGTH || (dim >= 0 && dim % count))
		raise_error("axis %" PRId64 " of %s can't be split into %" PRId64 " equal parts", axis,
		            format_type(&x->type), count);
	if (dim >= 0 || count == 1)
		return emit_split(builder, x, axis, emit_ints(builder, ints_repeat(dim / count, (int)count)));
	if (has_opset(builder, 18))
		return emit_multi_output_op(builder, ONNX_SPLIT, VALUES(x),
		                            ATTRS(axis_attr, INT_ATTR("num_outputs", count)), (int)count);
	return emit_multi_output_op(builder, ONNX_SPLIT, VALUES(x), ATTRS(axis_attr), (int)count);
}

Value *emit_slice(Builder *builder, Value *x, Ints axes, Value *starts, Value *stops, Value *steps)
{
	int64_t *encoded_axes = NEW_ARRAY(int64_t, axes.count);
	Ints constant_steps;

	if (!axes.count)
		return x;
	for (int i = 0; i < axes.count; i++)
		encoded_axes[i] = encode_axis(builder, x, axes.at[i]);
	if (try_get_ints(steps, &constant_steps) && ints_all(constant_steps, 1))
		steps = nullptr;

	Value *slice = ONNX(builder, ONNX_SLICE, x, starts, stops,
	                    emit_ints(builder, (Ints){ encoded_axes, axes.count }), steps);

	return !steps && x->type.rank != UNKNOWN_RANK && is_same_type(&slice->type, &x->type) ? x : slice;
}

static bool is_constant_in_range(const Value *numbers, int64_t min, int64_t max)
{
	Ints constants = NO_INTS;
	bool is_in_range = try_get_ints(numbers, &constants);

	for (int i = 0; i < constants.count; i++)
		is_in_range &= constants.at[i] >= min && constants.at[i] <= max;
	return is_in_range;
}

Value *emit_stepped_slice(Builder *builder, Value *x, Ints axes, Value *starts, Value *stops, Value *steps)
{
	if (is_never_negative(builder, steps))
		return emit_slice(builder, x, axes, starts, stops, steps);

	Value *zero = emit_int_scalar(builder, DTYPE_INT64, 0), *dims = emit_dims(builder, x, axes),
	      *is_reversed = emit_less(builder, steps, zero);

	if (has_bug(builder, BUG_SLICE_TO_MAX_INTEGER) && !is_constant_in_range(stops, INT64_MIN, INT32_MAX - 1))
		stops = emit_where(builder, is_reversed,
		                   emit_min(builder, stops, emit_int_scalar(builder, DTYPE_INT64, INT32_MAX - 1)),
		                   stops);
	/* ONNX clamps a start before the first element to 0, whereas Python returns an empty slice. */
	if (!is_constant_in_range(starts, -1, INT64_MAX))
		stops = emit_where(builder,
		                   emit_and(builder, is_reversed, emit_less(builder, starts, emit_neg(builder, dims))),
		                   zero, stops);
	return emit_slice(builder, x, axes, starts, stops, steps);
}

Value *emit_slice_axis(Builder *builder, Value *x, int64_t axis, int64_t start, int64_t stop)
{
	return emit_slice(builder, x, INTS(axis), emit_ints(builder, INTS(start)), emit_ints(builder, INTS(stop)),
	                  nullptr);
}

Value *emit_flip(Builder *builder, Value *x, Ints axes)
{
	Value *minus_ones = emit_ints(builder, ints_repeat(-1, axes.count));

	return emit_slice(builder, x, axes, minus_ones, emit_ints(builder, ints_repeat(-INT64_MAX, axes.count)),
	                  minus_ones);
}

Values emit_empty_top_k(Builder *builder, Value *x, Value *k, int axis)
{
	Value *empty = emit_slice(builder, x, INTS(axis), k, k, nullptr);

	return copy_values(VALUES(empty, emit_cast(builder, empty, DTYPE_INT64)));
}
