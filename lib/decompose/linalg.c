#include "decompose/linalg.h"

#include "builder/kernels.h"
#include "builder/reduce.h"

static Value *emit_batch_shape(Builder *builder, Value *matrices)
{
	if (get_rank(matrices) < 2)
		raise_error("expected a matrix, but the operand is %s", format_type(&matrices->type));
	return emit_dims(builder, matrices, ints_range(0, get_rank(matrices) - 2));
}

/* One step of Gauss-Jordan elimination with partial pivoting, for column k. */
static void emit_elimination_step(Builder *builder, Iteration *iteration, void *)
{
	Value *rows = iteration->carried.at[0], *k = emit_reshape_to_vector(builder, iteration->index),
	      *row_indices = emit_axis_indices(builder, rows, -2);
	Value *magnitudes = emit_where(builder, emit_less(builder, row_indices, k), emit_scalar_like(builder, rows, -1),
	                               emit_abs(builder, emit_gather(builder, rows, k, -1)));
	Value *pivot_index = emit_arg_reduce(builder, ONNX_ARG_MAX, magnitudes, -2, true);
	Value *pivot_row =
	        emit_gather_elements(builder, rows, emit_expand(builder, pivot_index, emit_dim(builder, rows, -1)), -2);
	Value *pivot = emit_gather(builder, pivot_row, k, -1), *is_singular = emit_equal_scalar(builder, pivot, 0);
	Value *unit_row = emit_div(builder, pivot_row,
	                           emit_where(builder, is_singular, emit_scalar_like(builder, pivot, 1), pivot));
	Value *swapped = emit_where(builder, emit_equal(builder, row_indices, pivot_index),
	                            emit_gather(builder, rows, k, -2), rows);
	Value *eliminated =
	        emit_sub(builder, swapped, emit_mul(builder, emit_gather(builder, swapped, k, -1), unit_row));
	Value *determinant =
	        emit_mul(builder, iteration->carried.at[1],
	                 emit_where(builder, emit_equal(builder, pivot_index, k), pivot, emit_neg(builder, pivot)));

	iteration->carried.at[0] =
	        assume_dims(builder, emit_where(builder, emit_equal(builder, row_indices, k), unit_row, eliminated),
	                    get_dims(&rows->type));
	iteration->carried.at[1] = assume_dims(builder, determinant, get_dims(&iteration->carried.at[1]->type));
}

/*
 * Reduces the left square block of `rows` to the identity. Returns the new rows, and the determinant of the block as a
 * 1x1 matrix.
 */
static Values emit_gauss_jordan(Builder *builder, Value *rows)
{
	Value *ones = emit_fill(
	        builder, CONCAT_VECTORS(builder, emit_batch_shape(builder, rows), emit_ints(builder, INTS(1, 1))),
	        emit_scalar_like(builder, rows, 1));

	return emit_loop(builder, emit_reshape_to_scalar(builder, emit_dim(builder, rows, -2)), nullptr,
	                 VALUES(rows, ones), emit_elimination_step, nullptr);
}

Value *emit_determinant(Builder *builder, Value *matrices)
{
	if (has_opset(builder, 11) && has_kernel(builder, ONNX_DET, get_dtype(matrices)))
		return ONNX(builder, ONNX_DET, matrices);
	return emit_squeeze(builder, emit_gauss_jordan(builder, matrices).at[1], INTS(-2, -1));
}

static Value *emit_broadcast_batch(Builder *builder, Value *matrices, Value *others)
{
	return emit_expand(builder, matrices,
	                   CONCAT_VECTORS(builder, emit_batch_shape(builder, others), emit_ints(builder, INTS(1, 1))));
}

Value *emit_solve(Builder *builder, Value *matrices, Value *right_sides)
{
	matrices = emit_broadcast_batch(builder, matrices, right_sides);
	right_sides = emit_broadcast_batch(builder, right_sides, matrices);

	Value *rows = emit_gauss_jordan(builder, emit_concat(builder, VALUES(matrices, right_sides), -1)).at[0];
	Value *solution = emit_slice(builder, rows, INTS(-1), emit_dim(builder, matrices, -1),
	                             emit_ints(builder, INTS(INT64_MAX)), nullptr);

	return assume_dims(builder, solution, get_dims(&right_sides->type));
}

Value *emit_identities_like(Builder *builder, Value *matrices)
{
	Value *is_diagonal =
	        emit_equal(builder, emit_axis_indices(builder, matrices, -2), emit_axis_indices(builder, matrices, -1));

	return emit_expand(builder, emit_cast(builder, is_diagonal, get_dtype(matrices)),
	                   emit_shape(builder, matrices));
}

Value *emit_inverse(Builder *builder, Value *matrices)
{
	return emit_solve(builder, matrices, emit_identities_like(builder, matrices));
}

/* One step of the outer-product Cholesky factorization: computes column k in place, and updates the later columns. */
static void emit_cholesky_step(Builder *builder, Iteration *iteration, void *)
{
	Value *matrix = iteration->carried.at[0], *k = emit_reshape_to_vector(builder, iteration->index),
	      *column = emit_gather(builder, matrix, k, -1);
	Value *scaled = emit_div(builder, column, ONNX(builder, ONNX_SQRT, emit_gather(builder, column, k, -2)));
	Value *factor = emit_where(builder, emit_less(builder, emit_axis_indices(builder, matrix, -2), k),
	                           emit_scalar_like(builder, matrix, 0), scaled);
	Value *updated = emit_sub(builder, matrix, emit_mul(builder, factor, emit_matrix_transpose(builder, factor)));
	Value *is_column_k = emit_equal(builder, emit_axis_indices(builder, matrix, -1), k);

	iteration->carried.at[0] =
	        assume_dims(builder, emit_where(builder, is_column_k, factor, updated), get_dims(&matrix->type));
}

Value *emit_cholesky(Builder *builder, Value *matrices)
{
	return emit_loop(builder, emit_reshape_to_scalar(builder, emit_dim(builder, matrices, -2)), nullptr,
	                 VALUES(matrices), emit_cholesky_step, nullptr)
	        .at[0];
}
