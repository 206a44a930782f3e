/*
 * Paddle runs a convolution or a pool on an input that is smaller than its window, or empty. ONNX leaves that
 * undefined, so a guard pads the input to one window and crops the result to Paddle's size.
 */
#pragma once

#include "builder/windows.h"

/* Paddle's output dim on one axis: (dim * scale + offset) / stride + increment, rounded towards zero. */
typedef struct {
	int64_t scale, offset, stride, increment;
} OutputDimFormula;

typedef struct {
	Value *input;          /* the input to give to the op */
	Value *padded_dims;    /* the spatial dims of `input`; nullptr if it was not padded */
	Value *input_dims;     /* the spatial dims before the padding */
	Value *output_dims;    /* nullptr if the result needs no crop */
	Ints empty_axes;       /* the axes on which an empty input gives a non-empty result */
	bool is_crop_elidable; /* the crop has no effect unless its result is empty */
} WindowGuard;

/* Writes one entry of `formulas` for each spatial axis. */
void get_output_dim_formulas(const Window *window, OutputDimFormula *formulas);
/* `is_forced` guards dynamic dims even if Builder.guards_windows is false. */
bool needs_window_guard(Builder *builder, const Value *x, const OutputDimFormula *formulas, bool is_forced);
/* Returns `x` unchanged, with no crop, unless needs_window_guard() is true. */
WindowGuard emit_window_guard(Builder *builder, Value *x, const OutputDimFormula *formulas, double pad_value,
                              bool is_forced);
Value *emit_guard_crop(Builder *builder, const WindowGuard *guard, Value *result);
/* op(crop(x)) -> crop(op(x)) for a pointwise op, so that adjacent layers share one guard. Otherwise nullptr. */
Value *sink_crop(Builder *builder, const Node *node);
