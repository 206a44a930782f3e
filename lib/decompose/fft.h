/* Discrete Fourier transforms, without normalization. `length` is a vector of one element. */
#pragma once

#include "builder/complex.h"

Value *emit_fft(Builder *builder, Value *x, int64_t axis, bool is_forward);
/* The first length / 2 + 1 frequencies of a real signal. */
Value *emit_rfft(Builder *builder, Value *x, int64_t axis, bool is_forward);
/* The inverse of emit_rfft(): a real signal of `length` samples. */
Value *emit_irfft(Builder *builder, Value *x, int64_t axis, Value *length, bool is_forward);
