/* Linear algebra on batches of square matrices, as loops over their columns. */
#pragma once

#include "builder/builder.h"

Value *emit_determinant(Builder *builder, Value *matrices);
/* The solution X of `matrices` X = `right_sides`. The batch axes broadcast. */
Value *emit_solve(Builder *builder, Value *matrices, Value *right_sides);
Value *emit_inverse(Builder *builder, Value *matrices);
/* Identity matrices with the type of `matrices`. */
Value *emit_identities_like(Builder *builder, Value *matrices);
/* The lower triangular L of L L' = `matrices`, of which only the lower triangles are read. */
Value *emit_cholesky(Builder *builder, Value *matrices);
