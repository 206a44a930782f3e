/* Assignment to a slice, one axis at a time. */
#pragma once

#include "builder/builder.h"

/* x[starts:stops:steps] = value, on `axes`. `value` is broadcast. */
Value *emit_assign_slice(Builder *builder, Value *x, Ints axes, Value *starts, Value *stops, Value *steps,
                         Value *value);
