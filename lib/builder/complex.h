/* Runtimes have no complex tensors. A complex Value is the result of a pseudo-op on its two parts, in no graph. */
#pragma once

#include "builder/builder.h"

extern const char COMPLEX_PSEUDO_OP[];

static inline bool is_complex(const Value *x)
{
	return x && x->producer && x->producer->custom_op == COMPLEX_PSEUDO_OP;
}

/* The real and the imaginary part of a complex `x`. */
static inline Value *const *get_complex_parts(const Value *x)
{
	return x->producer->inputs.at;
}

/* Broadcasts the parts against each other. */
Value *emit_complex(Builder *builder, Value *real, Value *imaginary);
/* The parts must have the same shape. Emits no node. */
Value *make_complex_value(Value *real, Value *imaginary);
/* These functions accept real values too. */
Value *get_real_part(Value *x);
Value *emit_imaginary_part(Builder *builder, Value *x);
Value *emit_conjugate(Builder *builder, Value *x);
Value *emit_magnitude(Builder *builder, Value *x);
Value *emit_complex_div(Builder *builder, Value *x, Value *y);
/* Convert to and from a real tensor whose last axis is [real, imaginary]. */
Value *emit_as_real(Builder *builder, Value *x);
Value *emit_as_complex(Builder *builder, Value *pairs);
