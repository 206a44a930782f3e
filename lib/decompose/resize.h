/* Resizing the spatial axes of a tensor laid out as [batch, channels, ...], with Paddle's arithmetic. */
#pragma once

#include "builder/windows.h"

typedef enum { RESIZE_NEAREST, RESIZE_LINEAR, RESIZE_CUBIC } Interpolation;

/* What the input and the output have in common: the first pixel, the outer edges, or the first and last pixels. */
typedef enum { ALIGN_ORIGIN, ALIGN_EDGES, ALIGN_CORNERS } Alignment;

typedef struct {
	Interpolation interpolation;
	Alignment alignment;
	Value *sizes;     /* the spatial dims of the output; if nullptr, computed from `scales` */
	Value *scales;    /* float64; if nullptr, computed from `sizes` */
	bool antialiases; /* as in Pillow: downsampling widens the filter, which is truncated at the edges */
} ResizeParams;

/* Whether an output dim of 1 samples the start of the axis and not its center, as Paddle's 2-D kernels do. */
static inline bool is_single_pixel_at_origin(const Value *x, ResizeParams params)
{
	return params.alignment == ALIGN_EDGES && !params.antialiases && get_rank(x) == FIRST_SPATIAL_AXIS + 2;
}

Value *emit_resize(Builder *builder, Value *x, ResizeParams params);
/* As emit_resize(), without ONNX's Resize. `params.sizes` must be set. */
Value *emit_resize_as_gather(Builder *builder, Value *x, ResizeParams params);
