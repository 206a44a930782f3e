/* Strided iteration and copying for tensors of any rank, one run of elements at a time. */
#pragma once

#include "tensor/tensor.h"

constexpr int MAX_WALKERS = 4;

/* Maps the indices of a shape to offsets in a tensor's data, counted in elements. */
typedef struct {
	int64_t start;
	int64_t strides[MAX_RANK];
} View;

View make_contiguous_view(const Type *type);
/* Broadcasts a type to a shape of this rank. */
View make_broadcast_view(const Type *type, int rank);

/* For each view, the current run is `length` elements, from `at` and `step` apart. A length of 0 is the end. */
typedef struct {
	int64_t length, at[MAX_WALKERS], step[MAX_WALKERS];
	int view_count, rank;
	struct {
		int64_t size, position, strides[MAX_WALKERS];
	} axes[MAX_RANK + 1]; /* innermost first, merged where they can be. The first is the run's */
} Walk;

/* Runs come in the shape's row-major order. */
void walk_start(Walk *walk, Ints shape, const View *views, int view_count);
void walk_next(Walk *walk);

static inline int64_t walk_get_offset(const Walk *walk, int view, int64_t position)
{
	return walk->at[view] + position * walk->step[view];
}

/* A static type as three nested loops around one axis. */
typedef struct {
	int64_t outer, size, inner;
} AxisSplit;

AxisSplit split_at_axis(const Type *type, int axis);

/* The offset of an element. There are outer * inner lines along the axis. */
static inline int64_t get_line_offset(AxisSplit split, int64_t line, int64_t position)
{
	return (line / split.inner * split.size + position) * split.inner + line % split.inner;
}

/* Both tensors of a copy have one dtype. */
void copy_elements(Tensor *to, int64_t to_index, const Tensor *from, int64_t from_index, int64_t count);
void copy_view(Ints shape, Tensor *to, View to_view, const Tensor *from, View from_view);
/* Fills `to` with the slices of `from` that the indices pick along an axis. An index of -1 leaves its slice unchanged.
 */
void take_slices(Tensor *to, const Tensor *from, int axis, Ints indices);
/* Repeats the first element of `from`. */
void fill_tensor(Tensor *to, const Tensor *from);
