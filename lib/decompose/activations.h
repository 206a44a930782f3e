/* Activations that have an ONNX op, but not at every opset or for every dtype. */
#pragma once

#include "builder/builder.h"

Value *emit_relu(Builder *builder, Value *x);
Value *emit_hard_sigmoid(Builder *builder, Value *x, double slope, double offset);
Value *emit_hard_swish(Builder *builder, Value *x);
Value *emit_leaky_relu(Builder *builder, Value *x, double slope);
/* x if x >= 0, and otherwise alpha * (exp(x) - 1). */
Value *emit_elu(Builder *builder, Value *x, double alpha);
/* log(1 + exp(x)), or x if x > threshold. */
Value *emit_softplus(Builder *builder, Value *x, double threshold);
Value *emit_gelu(Builder *builder, Value *x, bool uses_tanh);
