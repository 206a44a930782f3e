/* Pixel shuffle: moves square blocks of pixels of an NCHW image from and to consecutive channels. */
#pragma once

#include "builder/builder.h"

Value *emit_depth_to_space(Builder *builder, Value *x, int64_t block_size);
Value *emit_space_to_depth(Builder *builder, Value *x, int64_t block_size);
