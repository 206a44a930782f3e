/* Many ONNX ops changed `axes` from an attribute to an input, at different opsets. */
#pragma once

#include "builder/builder.h"

/* `input_since` is the first opset in which `axes` is an input of `op`. */
Value *emit_with_axes(Builder *builder, Opcode op, Value *x, Ints axes, int input_since, Attrs attrs);
