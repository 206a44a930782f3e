/*
 * NaN analysis: proves that a value has no NaN or infinity, so that the check can be omitted. The result of a
 * convolution or a matrix product is assumed to be finite, because Paddle's own kernels handle NaN there
 * inconsistently.
 */
#pragma once

#include "builder/builder.h"

bool may_be_nan(Builder *builder, const Value *x);
bool may_be_negative_infinity(Builder *builder, const Value *x);
