/* Pools regions of interest (RoIs) of an image of [batch, channels, height, width] into grids of bins. */
#pragma once

#include "builder/builder.h"

typedef struct {
	Value *boxes;  /* [count, 4] */
	Value *images; /* [count] */
	double scale;  /* from box coordinates to pixels */
	int64_t rows, columns;
} RoiParams;

/* As ONNX's RoiAlign. `sampling_ratio` is the number of samples per side of a bin, or 0 for one per pixel. */
Value *emit_roi_align(Builder *builder, Value *x, const RoiParams *regions, int64_t sampling_ratio, bool is_aligned);
/* As ONNX's MaxRoiPool. */
Value *emit_roi_pool(Builder *builder, Value *x, const RoiParams *regions);
/* The box of each bin as [count * rows * columns, 4], from its bounds on each axis as [count, bins, 2]. */
Value *emit_bin_boxes(Builder *builder, Value *x_bounds, Value *y_bounds);
