/* Ops that read or write slices. */
#include "decompose/assign.h"
#include "lower/op.h"

static Value *emit_per_axis_arg(Builder *builder, Op *op, const char *name, Ints axes)
{
	return emit_sized_ints_arg(builder, op, name, axes.count);
}

/* An axis in `decrease_axis` is indexed by its start. Its end is invalid: Paddle writes 0 after a computed -1. */
static Value *lower_slice(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	Ints axes = normalize_axes(get_ints_arg(op, "axes"), get_rank(x));
	Ints decrease_axes = normalize_axes(get_ints_arg(op, "decrease_axis"), get_rank(x));
	Ints sliced_axes = NO_INTS;
	Ints slots = NO_INTS;
	Value *starts = emit_per_axis_arg(builder, op, "starts", axes);
	Value *ends = emit_per_axis_arg(builder, op, "ends", axes);

	for (int axis = get_rank(x) - 1; axis >= 0; axis--) {
		int slot = ints_find(axes, axis);

		if (ints_find(decrease_axes, axis) >= 0)
			x = slot < 0 ? emit_squeeze(builder, x, INTS(axis))
			             : emit_gather(builder, x, emit_select(builder, starts, 0, slot), axis);
	}
	for (int slot = 0; slot < axes.count; slot++) {
		int64_t axis = axes.at[slot];

		for (int i = 0; i < decrease_axes.count; i++)
			axis -= decrease_axes.at[i] < axes.at[slot];
		if (ints_find(decrease_axes, axes.at[slot]) < 0) {
			sliced_axes = ints_concat(sliced_axes, INTS(axis));
			slots = ints_concat(slots, INTS(slot));
		}
	}
	return sliced_axes.count ? emit_slice(builder, x, sliced_axes, emit_gather_vector(builder, starts, slots),
	                                      emit_gather_vector(builder, ends, slots), nullptr)
	                         : x;
}

static Value *lower_strided_slice(Builder *builder, Op *op)
{
	Ints axes = get_ints_arg(op, "axes");

	return emit_stepped_slice(builder, get_operand(op, "x"), axes, emit_per_axis_arg(builder, op, "starts", axes),
	                          emit_per_axis_arg(builder, op, "ends", axes),
	                          emit_per_axis_arg(builder, op, "strides", axes));
}

/* A dim of -1 extends to the end of the axis. */
static Value *lower_crop(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *offsets = emit_per_axis_arg(builder, op, "offsets", get_all_axes(x));
	Value *dims = emit_replace_negative(builder, emit_per_axis_arg(builder, op, "shape", get_all_axes(x)),
	                                    emit_shape(builder, x));

	return emit_slice(builder, x, get_all_axes(x), offsets, emit_add(builder, offsets, dims), nullptr);
}

static Value *lower_flip(Builder *builder, Op *op)
{
	return emit_flip(builder, get_operand(op, "x"), get_ints_arg(op, "axis"));
}

/* concat(x[split_index:], x[:split_index]), where split_index = -shift mod dim. */
static Value *emit_roll(Builder *builder, Value *x, int64_t axis, Value *shift)
{
	Value *dim = emit_max(builder, emit_dim(builder, x, axis), emit_int_scalar(builder, DTYPE_INT64, 1));
	Value *split_index = emit_mod(builder, emit_neg(builder, shift), dim);
	Value *tail = emit_slice(builder, x, INTS(axis), split_index, emit_ints(builder, INTS(INT64_MAX)), nullptr);
	Value *head = emit_slice(builder, x, INTS(axis), emit_ints(builder, INTS(0)), split_index, nullptr);
	Value *rolled = emit_concat(builder, VALUES(tail, head), axis);

	return assume_dims(builder, rolled, get_dims(&x->type));
}

/* Without an axis, Paddle rolls the flattened tensor. */
static Value *lower_roll(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	Ints axes = get_ints_arg(op, "axis");
	Value *shifts = emit_per_axis_arg(builder, op, "shifts", axes.count ? axes : INTS(0));

	if (!axes.count)
		return emit_reshape(builder, emit_roll(builder, emit_reshape_to_vector(builder, x), 0, shifts),
		                    emit_shape(builder, x));
	for (int i = 0; i < axes.count; i++)
		x = emit_roll(builder, x, axes.at[i], emit_gather_vector(builder, shifts, INTS(i)));
	return x;
}

/* `value` has no axis for an integer index, and an extra axis for each None. Gives it the axes of the slice. */
static Value *emit_aligned_update(Builder *builder, Op *op, Value *value, int rank)
{
	Ints decrease_axes = normalize_axes(get_ints_arg(op, "decrease_axes"), rank);
	Ints none_axes = get_ints_arg(op, "none_axes");
	int64_t *squeezed_axes = NEW_ARRAY(int64_t, none_axes.count);

	for (int i = 0; i < none_axes.count; i++) {
		squeezed_axes[i] = i + min_int(none_axes.at[i], rank);
		for (int j = 0; j < decrease_axes.count; j++)
			squeezed_axes[i] -= decrease_axes.at[j] < none_axes.at[i];
	}
	if (count_elements(&value->type) == 1)
		return emit_reshape_to_scalar(builder, value);
	value = emit_reshape_to_rank(builder, value, rank - decrease_axes.count + none_axes.count);
	return emit_unsqueeze(builder, emit_squeeze(builder, value, (Ints){ squeezed_axes, none_axes.count }),
	                      decrease_axes);
}

static Value *emit_set_value(Builder *builder, Op *op, Value *x, Value *value)
{
	Ints axes = get_ints_arg(op, "axes");

	return emit_assign_slice(builder, x, axes, emit_per_axis_arg(builder, op, "starts", axes),
	                         emit_per_axis_arg(builder, op, "ends", axes),
	                         emit_per_axis_arg(builder, op, "steps", axes),
	                         emit_aligned_update(builder, op, value, get_rank(x)));
}

static Value *lower_set_value(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *elements = emit_floats(builder, get_dtype(x), get_floats_arg(op, "values"));

	return emit_set_value(builder, op, x, emit_reshape(builder, elements, emit_ints_arg(builder, op, "shape")));
}

static Value *lower_set_value_with_tensor(Builder *builder, Op *op)
{
	return emit_set_value(builder, op, get_operand(op, "x"), get_operand(op, "values"));
}

const PaddleOpDef slice_ops[] = {
	{ "crop", "x shape? offsets?", .lower = lower_crop },
	{ "flip", "x", .lower = lower_flip },
	{ "reverse", "x axis?", .lower = lower_flip, .note = "The axes must be constant." },
	{ "roll", "x shifts?", .lower = lower_roll },
	{ "set_value", "x starts? ends? steps?", .lower = lower_set_value },
	{ "set_value_with_tensor", "x values starts? ends? steps?", .lower = lower_set_value_with_tensor },
	{ "slice", "x starts? ends?", .lower = lower_slice, .ignored_args = "infer_flags" },
	{ "strided_slice", "x starts? ends? strides?", .lower = lower_strided_slice },
	{},
};
