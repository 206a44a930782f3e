/*
 * Arithmetic on tensors in memory, as a runtime does it: integers wrap, and each float result is rounded to its dtype.
 * A function returns false if a result is undefined, as for an integer division by zero.
 */
#pragma once

#include "tensor/tensor.h"

typedef enum {
	NO_OPERATOR,
	/* Binary */
	OP_ADD,
	OP_SUB,
	OP_MUL,
	OP_DIV,  /* integers round towards zero */
	OP_MOD,  /* has the sign of the divisor */
	OP_FMOD, /* has the sign of the dividend */
	OP_POW,
	OP_MIN,
	OP_MAX,
	OP_AND,
	OP_OR,
	OP_XOR,
	OP_EQ,
	OP_LT,
	OP_LE,
	OP_GT,
	OP_GE,
	/* Unary */
	OP_NEG,
	OP_ABS,
	OP_SIGN,
	OP_RELU,
	OP_NOT,
	OP_IS_ZERO,
} Operator;

/* Whether tensor_get_int() and tensor_get_float() read the dtype without loss. The functions below need such a dtype.
 */
bool is_computable(DType dtype);
bool has_nan(const Tensor *tensor);

bool combine_integers(Operator operation, int64_t a, int64_t b, int64_t *result);
/* Sets out[index] from a[a_index] and b[b_index]. */
bool combine_elements(Operator operation, Tensor *out, int64_t index, const Tensor *a, int64_t a_index, const Tensor *b,
                      int64_t b_index);
/* All three broadcast to the shape. `out` may be `a`, and then accumulates along the axes where it is broadcast. */
bool combine_tensors(Operator operation, Ints shape, Tensor *out, const Tensor *a, const Tensor *b);
bool transform_tensor(Operator operation, Tensor *out, const Tensor *in);
/* Also supports uint64. */
void convert_tensor(Tensor *out, const Tensor *in);
/* Batches of matrices, whose leading axes broadcast to those of `out`. All have one dtype, and `out` starts as zeros.
 */
void multiply_matrices(Tensor *out, const Tensor *a, const Tensor *b);
