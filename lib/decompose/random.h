/* Random tensors, which differ in each run. */
#pragma once

#include "builder/builder.h"

/* Each result has the type of `x`. The uniform distribution is over [0, 1). */
Value *emit_uniform_like(Builder *builder, Value *x);
Value *emit_normal_like(Builder *builder, Value *x);
Value *emit_exponential_like(Builder *builder, Value *x);
/* `count` independent class indices, with probabilities proportional to `weights` along the last axis. */
Value *emit_multinomial(Builder *builder, Value *weights, Value *count);
