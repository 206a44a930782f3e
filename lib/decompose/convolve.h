/* Convolutions and transposed convolutions. */
#pragma once

#include "builder/windows.h"

Value *emit_conv(Builder *builder, Value *x, Value *filter, Window window, int64_t groups);
/* The spatial dims of the output of a transposed convolution, without output padding. */
Value *emit_conv_transpose_dims(Builder *builder, Value *x, const Window *window);
/* `output_padding` is added at the end of each spatial axis. */
Value *emit_conv_transpose(Builder *builder, Value *x, Value *filter, Window window, int64_t groups,
                           Value *output_padding);
