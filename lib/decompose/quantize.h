/* Symmetric quantization. Quantized values are stored as floats. */
#pragma once

#include "builder/builder.h"

typedef struct {
	Value *absmax; /* the real value of qmax: a scalar, or one per index of `axis` */
	int axis;      /* negative for per-tensor quantization */
	double qmax;   /* the largest quantized value. The maximum of a float8 dtype selects that dtype */
} QuantParams;

/* Rounds half to even, into [-qmax - 1, qmax]. With `rounds_away`, rounds half away from zero, into [-qmax, qmax]. */
Value *emit_quantize(Builder *builder, Value *x, QuantParams params, bool rounds_away);
Value *emit_dequantize(Builder *builder, Value *quantized, QuantParams params);
