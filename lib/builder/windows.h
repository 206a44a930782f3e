/* Windows that slide over the spatial axes of a tensor laid out as [batch, channels, ...]. */
#pragma once

#include "builder/builder.h"

constexpr int FIRST_SPATIAL_AXIS = 2;
constexpr int MAX_SPATIAL_RANK = 3;

typedef struct {
	int rank;    /* the number of spatial axes, which is the length of each list */
	Ints kernel; /* optional for a convolution with explicit `before` and `after` */
	Ints strides, dilations, before, after;
	bool is_same_padding; /* SAME padding: the output dim is ceil(dim / stride); `before` and `after` are unused */
} Window;

Ints get_spatial_axes(const Value *x);
Value *emit_spatial_dims(Builder *builder, Value *x);
/* vector[index], as a vector of one element. */
Value *emit_slice_element(Builder *builder, Value *vector, int index);
/* The dilated kernel size: (kernel - 1) * dilation + 1. */
int64_t get_window_span(const Window *window, int axis);
/* Converts SAME padding to explicit padding, if the static dims of `x` or the strides determine it. */
Window resolve_same_padding(Window window, const Value *x);
/* The vectors `before` and `after`. `spans` has the window's span on each axis. */
Values emit_window_padding(Builder *builder, Value *x, const Window *window, Value *spans);
/* Whether attributes can express the padding. Runtimes disagree on SAME if a stride exceeds the kernel size. */
bool can_pad_by_attribute(const Window *window);
/* kernel_shape, strides, padding and any dilations, followed by `extra_attrs`. */
Attrs make_window_attrs(const Window *window, Attrs extra_attrs);
/* starts[i] + offsets[j] as a matrix. */
Value *emit_outer_sum(Builder *builder, Value *starts, Value *offsets);
/* Gathers along `axis`, with `fill_value` where `is_valid` is false. Such an index may be out of range. */
Value *emit_masked_gather(Builder *builder, Value *x, Value *indices, Value *is_valid, int axis, double fill_value);
