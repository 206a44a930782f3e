/* Sampling of an image of [batch, channels, ...] at computed coordinates. */
#pragma once

#include "builder/windows.h"

/* The padding_mode attribute of GridSample. */
typedef enum { GRID_PADDING_ZEROS, GRID_PADDING_BORDER, GRID_PADDING_REFLECTION } GridPaddingMode;

/* As ONNX's GridSample. */
Value *emit_grid_sample(Builder *builder, Value *x, Value *grid, bool is_nearest, GridPaddingMode padding_mode,
                        bool align_corners);
/* As ONNX's DeformConv, on two spatial axes. `mask` can be nullptr. */
Value *emit_deform_conv(Builder *builder, Value *x, Value *filter, Value *offsets, Value *mask, const Window *window,
                        int64_t groups, int64_t offset_groups);
