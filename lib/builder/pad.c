#include "builder/kernels.h"

/* The `pads` input of Pad: the padding before every axis, then the padding after every axis. */
static Value *emit_full_pads(Builder *builder, int rank, Ints axes, Value *before, Value *after)
{
	int64_t indices[2 * MAX_RANK];

	if (axes.count && ints_equal(axes, ints_range(rank - axes.count, rank))) {
		Value *zeros = emit_ints(builder, ints_repeat(0, rank - axes.count));

		return CONCAT_VECTORS(builder, zeros, before, zeros, after);
	}
	for (int axis = 0; axis < rank; axis++) {
		int index = ints_find(axes, axis);

		indices[axis] = index < 0 ? 2 * axes.count : index;
		indices[rank + axis] = index < 0 ? 2 * axes.count : axes.count + index;
	}
	return emit_gather(builder, CONCAT_VECTORS(builder, before, after, emit_ints(builder, INTS(0))),
	                   emit_ints(builder, (Ints){ indices, 2 * rank }), 0);
}

/* The source index of each element of the padded axis. Index `dim` selects the pad value. */
static Value *emit_source_indices(Builder *builder, Value *dim, Value *before, Value *after, PadMode mode)
{
	Value *one = emit_int_scalar(builder, DTYPE_INT64, 1), *zero = emit_int_scalar(builder, DTYPE_INT64, 0),
	      *last = emit_sub(builder, dim, one);
	Value *indices = emit_range(builder, emit_neg(builder, before), emit_add(builder, dim, after), one);

	switch (mode) {
	case PAD_WRAP:
		return emit_mod(builder, indices, dim);
	case PAD_EDGE:
		return emit_clip(builder, indices, zero, last);
	case PAD_REFLECT:
		return emit_sub(builder, last, emit_abs(builder, emit_sub(builder, last, emit_abs(builder, indices))));
	default:
		return emit_where(builder, emit_less(builder, indices, zero), dim, emit_min(builder, indices, dim));
	}
}

static Value *emit_pad_as_gather(Builder *builder, Value *x, int axis, Value *before, Value *after, PadMode mode,
                                 Value *pad_value)
{
	Value *indices = emit_source_indices(builder, emit_dim(builder, x, axis), before, after, mode);

	if (mode == PAD_CONSTANT) {
		Value *slice_shape = emit_spliced_shape(builder, x, axis, axis + 1, emit_ints(builder, INTS(1)));

		x = emit_concat(builder,
		                VALUES(x, emit_fill(builder, slice_shape,
		                                    pad_value ? pad_value : emit_scalar_like(builder, x, 0))),
		                axis);
	}
	return emit_gather(builder, x, indices, axis);
}

/* Returns nullptr if Pad can't express it. Pad applies negative pads first, whereas Paddle applies them last. */
static Value *try_emit_pad_node(Builder *builder, Value *x, Value *pads, PadMode mode, Value *pad_value)
{
	static const char *const mode_names[] = { "constant", "reflect", "edge", "wrap" };
	Attr mode_attr = STRING_ATTR("mode", mode_names[mode]);
	double number = 0;
	Ints constants;

	if (mode != PAD_CONSTANT && !is_never_negative(builder, pads))
		return nullptr;
	if (has_opset(builder, mode == PAD_WRAP ? 19 : 11))
		return emit_op(builder, ONNX_PAD, VALUES(x, pads, pad_value), ATTRS(mode_attr));
	if (mode == PAD_WRAP || !try_get_ints(pads, &constants) || !has_kernel(builder, ONNX_PAD, get_dtype(x)) ||
	    (pad_value && !(try_get_float(pad_value, &number) && number == (float)number)))
		return nullptr;
	return emit_op(builder, ONNX_PAD, VALUES(x),
	               ATTRS(mode_attr, INTS_ATTR("pads", constants), FLOAT_ATTR("value", number)));
}

static bool is_all_zeros(const Value *pads)
{
	Ints constants;

	return try_get_ints(pads, &constants) && ints_all(constants, 0);
}

Value *emit_pad(Builder *builder, Value *x, Ints axes, Value *before, Value *after, PadMode mode, Value *pad_value)
{
	axes = normalize_axes(axes, get_rank(x));
	if (get_length(before) != axes.count || get_length(after) != axes.count)
		raise_error("the paddings must have two entries for each of the %d padded axes", axes.count);
	pad_value = pad_value && mode == PAD_CONSTANT ? emit_reshape_to_scalar(builder, pad_value) : nullptr;

	Value *pads = emit_full_pads(builder, get_rank(x), axes, before, after);
	Value *padded = is_all_zeros(pads) ? x : try_emit_pad_node(builder, x, pads, mode, pad_value);

	if (padded)
		return padded;
	for (int i = 0; i < axes.count; i++) {
		Value *axis_before = emit_slice_axis(builder, before, 0, i, i + 1),
		      *axis_after = emit_slice_axis(builder, after, 0, i, i + 1);

		if (!is_all_zeros(axis_before) || !is_all_zeros(axis_after))
			x = emit_pad_as_gather(builder, x, (int)axes.at[i], axis_before, axis_after, mode, pad_value);
	}
	return x;
}
