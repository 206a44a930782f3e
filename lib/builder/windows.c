#include "builder/windows.h"

Ints get_spatial_axes(const Value *x)
{
	return ints_range(FIRST_SPATIAL_AXIS, get_rank(x));
}

Value *emit_spatial_dims(Builder *builder, Value *x)
{
	return emit_dims(builder, x, get_spatial_axes(x));
}

Value *emit_slice_element(Builder *builder, Value *vector, int index)
{
	return emit_slice_axis(builder, vector, 0, index, index + 1);
}

int64_t get_window_span(const Window *window, int axis)
{
	return (window->kernel.at[axis] - 1) * window->dilations.at[axis] + 1;
}

Window resolve_same_padding(Window window, const Value *x)
{
	if (!window.is_same_padding)
		return window;

	int64_t *before = NEW_ARRAY(int64_t, window.rank), *after = NEW_ARRAY(int64_t, window.rank);

	for (int axis = 0; axis < window.rank; axis++) {
		int64_t dim = get_dim(x, FIRST_SPATIAL_AXIS + axis), stride = window.strides.at[axis];
		int64_t span = get_window_span(&window, axis);

		if (dim < 0 && stride > 1 && span > 1)
			return window;

		int64_t total = max_int(span - 1 - (dim >= 0 ? (dim - 1 + stride) % stride : 0), 0);

		before[axis] = total / 2;
		after[axis] = total - before[axis];
	}
	window.before = (Ints){ before, window.rank };
	window.after = (Ints){ after, window.rank };
	window.is_same_padding = false;
	return window;
}

Values emit_window_padding(Builder *builder, Value *x, const Window *window, Value *spans)
{
	if (!window->is_same_padding)
		return copy_values(VALUES(emit_ints(builder, window->before), emit_ints(builder, window->after)));

	Value *remainder = emit_mod(builder, emit_add_scalar(builder, emit_spatial_dims(builder, x), -1),
	                            emit_ints(builder, window->strides));
	Value *total = emit_max(builder, emit_sub(builder, emit_add_scalar(builder, spans, -1), remainder),
	                        emit_int_scalar(builder, DTYPE_INT64, 0));
	Value *before = emit_div(builder, total, emit_int_scalar(builder, DTYPE_INT64, 2));

	return copy_values(VALUES(before, emit_sub(builder, total, before)));
}

bool can_pad_by_attribute(const Window *window)
{
	for (int axis = 0; window->is_same_padding && axis < window->rank; axis++)
		if (window->kernel.at[axis] < window->strides.at[axis])
			return false;
	return true;
}

Attrs make_window_attrs(const Window *window, Attrs extra_attrs)
{
	Attr *attrs = NEW_ARRAY(Attr, 4 + extra_attrs.count);
	int count = 0;

	if (window->kernel.count)
		attrs[count++] = INTS_ATTR("kernel_shape", window->kernel);
	attrs[count++] = INTS_ATTR("strides", window->strides);
	attrs[count++] = window->is_same_padding ? STRING_ATTR("auto_pad", "SAME_UPPER")
	                                         : INTS_ATTR("pads", ints_concat(window->before, window->after));
	if (!ints_all(window->dilations, 1))
		attrs[count++] = INTS_ATTR("dilations", window->dilations);
	for (int i = 0; i < extra_attrs.count; i++)
		attrs[count++] = extra_attrs.at[i];
	return (Attrs){ attrs, count };
}

Value *emit_outer_sum(Builder *builder, Value *starts, Value *offsets)
{
	return emit_add(builder, emit_unsqueeze(builder, starts, INTS(1)), offsets);
}

Value *emit_masked_gather(Builder *builder, Value *x, Value *indices, Value *is_valid, int axis, double fill_value)
{
	Value *gathered = emit_gather(
	        builder, x, emit_where(builder, is_valid, indices, emit_scalar_like(builder, indices, 0)), axis);
	Ints trailing = ints_range(get_rank(indices), get_rank(gathered) - axis), constant_mask;

	if (try_get_ints(emit_cast(builder, is_valid, DTYPE_INT64), &constant_mask) && ints_all(constant_mask, 1))
		return gathered;
	return emit_where(builder, emit_unsqueeze(builder, is_valid, trailing), gathered,
	                  emit_scalar_like(builder, x, fill_value));
}
