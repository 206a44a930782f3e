/* Real functions that ONNX lacks, or that runtimes implement only for float32. */
#pragma once

#include "builder/nan_analysis.h"

Value *emit_is_nan(Builder *builder, Value *x);
Value *emit_replace_nan(Builder *builder, Value *x, double replacement);
Value *emit_is_inf(Builder *builder, Value *x);
Value *emit_trunc(Builder *builder, Value *x);
/* The coefficients start with the constant term. */
Value *emit_polynomial(Builder *builder, Value *x, Floats coefficients);

/* Both keep their precision near zero. */
Value *emit_log1p(Builder *builder, Value *x);
Value *emit_expm1(Builder *builder, Value *x);

Value *emit_tan(Builder *builder, Value *x);
Value *emit_atan(Builder *builder, Value *x);
/* The angle of the point (x, y). */
Value *emit_atan2(Builder *builder, Value *y, Value *x);
Value *emit_erf(Builder *builder, Value *x);
/* `opcode` is Asin, Acos, Sinh, Cosh, Asinh, Acosh or Atanh. */
Value *emit_trigonometric(Builder *builder, Opcode opcode, Value *x);
/* Whether the sign bit is set, as it is for -0. */
Value *emit_signbit(Builder *builder, Value *x);
/* log(exp(x) + exp(y)), without overflow. */
Value *emit_log_add_exp(Builder *builder, Value *x, Value *y);
