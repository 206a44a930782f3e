/* Normalization. A `scale` or a `bias` can be nullptr. */
#pragma once

#include "builder/builder.h"

/* These reduce `axes`, and keep them with dim 1. */
Value *emit_mean(Builder *builder, Value *x, Ints axes);
Value *emit_variance(Builder *builder, Value *x, Ints axes);
/* 1 / sqrt(x + epsilon) */
Value *emit_rsqrt(Builder *builder, Value *x, double epsilon);
/* Normalizes to mean 0 and variance 1 over `axes`. */
Value *emit_standardize(Builder *builder, Value *x, Ints axes, double epsilon);
/* Casts a 16-bit float, whose squares can overflow, to float32. */
Value *emit_widen_half(Builder *builder, Value *x);

/* x * scale + bias, where `scale` and `bias` are vectors along `axis`. */
Value *emit_scale_channels(Builder *builder, Value *x, Value *scale, Value *bias, int64_t axis);
/* `x` is [batch, channels, ...], and the others are vectors. */
Value *emit_batch_norm(Builder *builder, Value *x, Value *scale, Value *bias, Value *mean, Value *variance,
                       double epsilon);
Value *emit_instance_norm(Builder *builder, Value *x, Value *scale, Value *bias, double epsilon);
/* These normalize `axis` and the later axes. `scale` and `bias` have as many elements as those axes, in any shape. */
Value *emit_layer_norm(Builder *builder, Value *x, Value *scale, Value *bias, int axis, double epsilon);
Value *emit_rms_norm(Builder *builder, Value *x, Value *scale, Value *bias, int axis, double epsilon);
