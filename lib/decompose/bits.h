/* Bitwise ops on integers and bools, which ONNX has for integers only from opset 18. */
#pragma once

#include "builder/builder.h"

Value *emit_bitwise_and(Builder *builder, Value *x, Value *y);
Value *emit_bitwise_or(Builder *builder, Value *x, Value *y);
Value *emit_bitwise_xor(Builder *builder, Value *x, Value *y);
/*
 * Bits that are shifted out are discarded, for any `count`. A right shift is arithmetic if `is_arithmetic`, and
 * otherwise logical.
 */
Value *emit_shift_left(Builder *builder, Value *x, Value *count);
Value *emit_shift_right(Builder *builder, Value *x, Value *count, bool is_arithmetic);
Value *emit_bitwise_not(Builder *builder, Value *x);
