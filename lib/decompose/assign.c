#include "decompose/assign.h"

#include "decompose/scatter.h"

typedef struct {
	int axis;
	Value *start, *stop, *step; /* vectors of one element */
} AxisSlice;

static Value *emit_read_slice(Builder *builder, Value *x, int axis, const AxisSlice *slice)
{
	return emit_stepped_slice(builder, x, INTS(axis), slice->start, slice->stop, slice->step);
}

static Value *emit_slice_indices(Builder *builder, Value *x, const AxisSlice *slice)
{
	return emit_read_slice(builder, emit_iota(builder, emit_dim(builder, x, slice->axis)), 0, slice);
}

/* A constant slice with step 1 is written with Slice and Concat, which every runtime supports. */
static Value *emit_write_slice(Builder *builder, Value *x, const AxisSlice *slice, Value *updates)
{
	int64_t step;

	if (!try_get_int(slice->step, &step) || step != 1 || !slice->start->constant || !slice->stop->constant)
		return emit_scatter_along(builder, x, emit_slice_indices(builder, x, slice), updates, slice->axis,
		                          SCATTER_ASSIGN);

	Value *before = emit_slice(builder, x, INTS(slice->axis), emit_ints(builder, INTS(0)), slice->start, nullptr);
	Value *end = emit_add(builder, emit_dim(builder, before, slice->axis), emit_dim(builder, updates, slice->axis));
	Value *after = emit_slice(builder, x, INTS(slice->axis), end, emit_ints(builder, INTS(INT64_MAX)), nullptr);

	return assume_dims(builder, emit_concat(builder, VALUES(before, updates, after), slice->axis),
	                   get_dims(&x->type));
}

static const Value *skip_reshapes_and_widening(const Value *value)
{
	while (has_opcode(value->producer, ONNX_UNSQUEEZE) || has_opcode(value->producer, ONNX_SQUEEZE) ||
	       has_opcode(value->producer, ONNX_RESHAPE) ||
	       (has_opcode(value->producer, ONNX_CAST) && get_dtype(get_input(value->producer, 0)) == DTYPE_INT32 &&
	        get_dtype(value) == DTYPE_INT64))
		value = get_input(value->producer, 0);
	return value;
}

/* Whether `slice` is i:i+1 for a dynamic i, on a non-empty axis. */
static bool is_single_index(Builder *builder, const Value *x, const AxisSlice *slice)
{
	const Node *sum = skip_reshapes_and_widening(slice->stop)->producer;
	int64_t step, addend;

	return has_opcode(sum, ONNX_ADD) &&
	       skip_reshapes_and_widening(get_input(sum, 0)) == skip_reshapes_and_widening(slice->start) &&
	       try_get_int(get_input(sum, 1), &addend) && addend == 1 && try_get_int(slice->step, &step) && step == 1 &&
	       dim_get_min(builder->model->symbols, get_dim(x, slice->axis)) > 0;
}

static Value *emit_read_index(Builder *builder, Value *x, const AxisSlice *slice)
{
	return emit_gather(builder, x, emit_mod(builder, slice->start, emit_dim(builder, x, slice->axis)), slice->axis);
}

/* Introduces no dynamic dim. A slice that is empty at run time, such as -1:0, writes back the old elements. */
static Value *emit_write_index(Builder *builder, Value *x, const AxisSlice *slice, Value *updates)
{
	Value *dim = emit_dim(builder, x, slice->axis), *index = emit_mod(builder, slice->start, dim);
	Value *is_inside = emit_and(builder, emit_less(builder, slice->start, dim),
	                            emit_greater(builder, slice->stop, emit_neg(builder, dim)));
	Value *is_written = emit_and(builder, is_inside, emit_cast(builder, slice->stop, DTYPE_BOOL));
	Value *old = emit_read_index(builder, x, slice);

	updates = assume_dims(builder, emit_where(builder, is_written, updates, old), get_dims(&old->type));
	return emit_scatter_along(builder, x, index, updates, slice->axis, SCATTER_ASSIGN);
}

static Value *emit_write_slices(Builder *builder, Value *x, const AxisSlice *slices, int count, Value *value)
{
	if (!count)
		return assume_dims(builder, emit_expand(builder, value, emit_shape(builder, x)), get_dims(&x->type));

	bool is_single = is_single_index(builder, x, slices);

	if (count > 1) {
		Value *updates = is_single ? emit_read_index(builder, x, slices)
		                           : emit_read_slice(builder, x, slices->axis, slices);

		value = emit_write_slices(builder, updates, slices + 1, count - 1, value);
	} else if (!is_single) {
		/* The overwritten elements are never read, not even for their shape. */
		Value *length = emit_shape(builder, emit_slice_indices(builder, x, slices));

		value = emit_expand(builder, value,
		                    emit_spliced_shape(builder, x, slices->axis, slices->axis + 1, length));
	}
	return is_single ? emit_write_index(builder, x, slices, value) : emit_write_slice(builder, x, slices, value);
}

Value *emit_assign_slice(Builder *builder, Value *x, Ints axes, Value *starts, Value *stops, Value *steps, Value *value)
{
	AxisSlice *slices = NEW_ARRAY(AxisSlice, axes.count);

	axes = normalize_axes(axes, get_rank(x));
	for (int i = 0; i < axes.count; i++)
		slices[i] = (AxisSlice){ (int)axes.at[i], emit_gather_vector(builder, starts, INTS(i)),
			                 emit_gather_vector(builder, stops, INTS(i)),
			                 emit_gather_vector(builder, steps, INTS(i)) };
	return emit_write_slices(builder, x, slices, axes.count, value);
}
