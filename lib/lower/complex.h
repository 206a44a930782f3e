/* Ops on complex values. Most are lowered by their ordinary definitions, once for each part. */
#pragma once

#include "builder/complex.h"
#include "lower/lower.h"

typedef struct ComplexOpDef {
	const char *names; /* of entries in the op table, separated by spaces */
	/* As in PaddleOpDef. nullptr if the ordinary lowering accepts complex values. */
	Value *(*lower)(Builder *builder, Op *op);
	/* Instead of `lower`: one of the functions below, and the arguments that it splits into parts. */
	void (*lower_by_parts)(Op *op, const char *arguments);
	const char *arguments;
} ComplexOpDef;

/* Ends with {}. */
extern const ComplexOpDef complex_op_defs[];

/* nullptr if no operand or result is complex. Refuses an op that has no such form. */
const ComplexOpDef *find_complex_op_def(const Op *op);
/* For an op that is linear in all these arguments together, such as data movement. A real result takes the real part.
 */
void lower_linear(Op *op, const char *arguments);
/* For an op that is linear in each of these operands, such as a product. */
void lower_multilinear(Op *op, const char *arguments);
