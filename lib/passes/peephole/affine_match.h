/* Matches affine ops: float32 nodes that compute x * scale + shift, with constants that vary on at most one axis. */
#pragma once

#include "passes/peephole/rewrites.h"

constexpr int NO_AXIS = -1;

/* Moving a shift introduces terms that cancel. Up to this magnitude, their rounding error is below 1e-4. */
constexpr int MAX_CANCELLED_MAGNITUDE = 1024;

typedef struct {
	const Node *node;
	Value *x;
	Value *operand; /* nullptr in a batch norm */
	int axis;       /* the axis on which scale and shift vary; unused if `count` is 1 */
	int64_t count;
	const double *scale, *shift; /* nullptr if absent, and before load_affine() */
} AffineOp;

/* Returns whether `node` is an affine op. Reads no weight data. */
bool match_affine(const Node *node, AffineOp *affine);
/*
 * Loads the scale and shift, and sets `count` to 1 if they are uniform. Returns false if they are so large that
 * reordering the op could change which results overflow.
 */
bool load_affine(Rewriter *rewriter, AffineOp *affine);

static inline double get_scale(const AffineOp *affine, int64_t channel)
{
	return affine->scale ? affine->scale[affine->count > 1 ? channel : 0] : 1;
}

static inline double get_shift(const AffineOp *affine, int64_t channel)
{
	return affine->shift ? affine->shift[affine->count > 1 ? channel : 0] : 0;
}

/* Whether the shift is small enough to move across a sum without catastrophic cancellation. */
bool is_shift_movable(const AffineOp *affine);

/* Whether `x` already has the rounding error of a long sum, which differs between runtimes. */
bool has_accumulation_error(const Value *x);

/* Both return an array in the scratch arena. alloc_doubles() fills it with zeros. */
double *alloc_doubles(Rewriter *rewriter, int64_t count);
double *load_as_doubles(Rewriter *rewriter, const Value *value);
Value *emit_float32_constant(Rewriter *rewriter, Ints dims, const double *elements);
