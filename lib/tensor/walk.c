#include "tensor/walk.h"

/* A transposing copy reads a cache line for each element of a run, and the next run needs the same lines. */
constexpr int STRIP_LENGTH = 32;

View make_contiguous_view(const Type *type)
{
	View view = {};
	int64_t stride = 1;

	for (int axis = type->rank - 1; axis >= 0; axis--) {
		view.strides[axis] = stride;
		stride = checked_mul(stride, type->dims[axis]);
	}
	return view;
}

View make_broadcast_view(const Type *type, int rank)
{
	View contiguous = make_contiguous_view(type), view = {};

	for (int axis = 0; axis < type->rank; axis++)
		if (type->dims[axis] != 1)
			view.strides[axis + rank - type->rank] = contiguous.strides[axis];
	return view;
}

static bool continues_last_axis(const Walk *walk, const View *views, int axis)
{
	for (int i = 0; i < walk->view_count; i++)
		if (views[i].strides[axis] != walk->axes[walk->rank - 1].strides[i] * walk->axes[walk->rank - 1].size)
			return false;
	return true;
}

void walk_start(Walk *walk, Ints shape, const View *views, int view_count)
{
	*walk = (Walk){ .view_count = view_count, .axes[0].size = 1 };
	if (ints_find(shape, 0) >= 0)
		return;
	for (int axis = shape.count - 1; axis >= 0; axis--) {
		if (shape.at[axis] == 1)
			continue;
		if (walk->rank && continues_last_axis(walk, views, axis)) {
			walk->axes[walk->rank - 1].size *= shape.at[axis];
			continue;
		}
		for (int i = 0; i < view_count; i++)
			walk->axes[walk->rank].strides[i] = views[i].strides[axis];
		walk->axes[walk->rank++].size = shape.at[axis];
	}
	walk->length = walk->axes[0].size;
	for (int i = 0; i < view_count; i++) {
		walk->at[i] = views[i].start;
		walk->step[i] = walk->axes[0].strides[i];
	}
}

void walk_next(Walk *walk)
{
	for (int axis = 1; axis < walk->rank; axis++) {
		bool wraps = walk->axes[axis].position + 1 == walk->axes[axis].size;
		int64_t delta = wraps ? -walk->axes[axis].position : 1;

		walk->axes[axis].position += delta;
		for (int i = 0; i < walk->view_count; i++)
			walk->at[i] += delta * walk->axes[axis].strides[i];
		if (!wraps)
			return;
	}
	walk->length = 0;
}

AxisSplit split_at_axis(const Type *type, int axis)
{
	AxisSplit split = { 1, type->dims[axis], 1 };

	for (int i = 0; i < axis; i++)
		split.outer = checked_mul(split.outer, type->dims[i]);
	for (int i = axis + 1; i < type->rank; i++)
		split.inner = checked_mul(split.inner, type->dims[i]);
	return split;
}

void copy_elements(Tensor *to, int64_t to_index, const Tensor *from, int64_t from_index, int64_t count)
{
	int size = get_dtype_size(to->type.dtype);

	memcpy((char *)to->data + to_index * size, (char *)from->data + from_index * size, (size_t)(count * size));
}

/* Inlined with a constant size, the memcpy is one move. */
static inline void copy_strided(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count, int size)
{
	for (int64_t i = 0; i < count; i++)
		memcpy(to + i * to_step * size, from + i * from_step * size, (size_t)size);
}

static void copy_run(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count, int size)
{
	if (to_step == 1 && from_step == 1)
		memcpy(to, from, (size_t)(count * size));
	else if (size == 2)
		copy_strided(to, to_step, from, from_step, count, 2);
	else if (size == 4)
		copy_strided(to, to_step, from, from_step, count, 4);
	else if (size == 8)
		copy_strided(to, to_step, from, from_step, count, 8);
	else
		copy_strided(to, to_step, from, from_step, count, size);
}

void copy_view(Ints shape, Tensor *to, View to_view, const Tensor *from, View from_view)
{
	int size = get_dtype_size(to->type.dtype);
	Walk walk;

	walk_start(&walk, shape, (View[]){ to_view, from_view }, 2);
	int64_t length = walk.length, strip = walk.step[1] > 1 && walk.rank > 1 ? STRIP_LENGTH : length;

	/* A walk that has ended is back at its start. */
	for (int64_t offset = 0; offset < length; offset += strip)
		for (walk.length = min_int(strip, length - offset); walk.length; walk_next(&walk))
			copy_run((char *)to->data + walk_get_offset(&walk, 0, offset) * size, walk.step[0],
			         (char *)from->data + walk_get_offset(&walk, 1, offset) * size, walk.step[1],
			         walk.length, size);
}

void take_slices(Tensor *to, const Tensor *from, int axis, Ints indices)
{
	AxisSplit split = split_at_axis(&from->type, axis);
	size_t bytes = (size_t)checked_mul(split.inner, get_dtype_size(to->type.dtype));
	char *next = to->data;

	for (int64_t outer = 0; to->count && outer < split.outer; outer++)
		for (int i = 0; i < indices.count; i++, next += bytes)
			if (indices.at[i] >= 0)
				memcpy(next, (char *)from->data + (outer * split.size + indices.at[i]) * bytes, bytes);
}

void fill_tensor(Tensor *to, const Tensor *from)
{
	copy_run(to->data, 1, from->data, 0, to->count, get_dtype_size(to->type.dtype));
}
