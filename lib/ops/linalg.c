/* Determinants, inverses and linear systems. For a singular matrix, Paddle fails and the results here are undefined. */
#include "decompose/linalg.h"
#include "ops/reduction.h"

static Value *emit_log_abs(Builder *builder, Value *x)
{
	return ONNX(builder, ONNX_LOG, emit_abs(builder, x));
}

/* Stacks sign(det(x)) and log|det(x)|. */
static Value *emit_slogdet(Builder *builder, Value *x)
{
	Value *det = emit_determinant(builder, x);

	return emit_stack(builder, VALUES(ONNX(builder, ONNX_SIGN, det), emit_log_abs(builder, det)), 0);
}

static Value *lower_slogdet_v2(Builder *builder, Op *op)
{
	Value *det = emit_determinant(builder, get_operand(op, "x"));

	set_result(op, 1, emit_log_abs(builder, det));
	return ONNX(builder, ONNX_SIGN, det);
}

/* Paddle treats `y` as a batch of vectors if it has the shape of `x` without the last axis. */
static bool is_vector_batch(const Value *x, const Value *y)
{
	bool is_certain = true;

	if (get_rank(y) == 1 || get_rank(y) != get_rank(x) - 1)
		return get_rank(y) == 1;
	for (int axis = 0; axis < get_rank(y); axis++) {
		if (get_dim(x, axis) >= 0 && get_dim(y, axis) >= 0 && get_dim(x, axis) != get_dim(y, axis))
			return false;
		is_certain &= get_dim(x, axis) == get_dim(y, axis);
	}
	if (!is_certain)
		refuse_op("the dynamic shapes do not show whether y holds vectors or matrices; "
		          "give it the rank of x, or make the input shapes static");
	return true;
}

static Value *emit_solve_vectors_or_matrices(Builder *builder, Value *x, Value *y)
{
	if (is_vector_batch(x, y))
		return emit_squeeze(builder, emit_solve(builder, x, emit_unsqueeze(builder, y, INTS(-1))), INTS(-1));
	return emit_solve(builder, x, y);
}

/* Flipping both axes converts a lower triangular matrix to an upper one, which needs no row exchanges. */
static Value *emit_triangular_solve(Builder *builder, Value *matrices, bool is_upper, Value *right_sides)
{
	if (is_upper)
		return emit_solve(builder, matrices, right_sides);

	Value *flipped = emit_solve(builder, emit_flip(builder, matrices, INTS(-2, -1)),
	                            emit_flip(builder, right_sides, INTS(-2)));

	return emit_flip(builder, flipped, INTS(-2));
}

static Value *lower_triangular_solve(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	bool is_upper = get_bool_arg(op, "upper"), is_transposed = get_bool_arg(op, "transpose");

	if (get_bool_arg(op, "unitriangular"))
		x = emit_add(builder, emit_trilu(builder, x, is_upper ? 1 : -1, is_upper),
		             emit_identities_like(builder, x));
	else
		x = emit_trilu(builder, x, 0, is_upper);
	return emit_triangular_solve(builder, is_transposed ? emit_matrix_transpose(builder, x) : x,
	                             is_upper != is_transposed, get_operand(op, "y"));
}

static Value *lower_cholesky(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");

	if (get_bool_arg(op, "upper"))
		return emit_matrix_transpose(builder, emit_cholesky(builder, emit_matrix_transpose(builder, x)));
	return emit_cholesky(builder, x);
}

/* Solves L * transpose(L) * result = x by forward and back substitution. */
static Value *lower_cholesky_solve(Builder *builder, Op *op)
{
	Value *factor = get_operand(op, "y");
	Value *lower = emit_trilu(builder, get_bool_arg(op, "upper") ? emit_matrix_transpose(builder, factor) : factor,
	                          0, false);

	return emit_triangular_solve(builder, emit_matrix_transpose(builder, lower), true,
	                             emit_triangular_solve(builder, lower, false, get_operand(op, "x")));
}

/* Exponentiation by squaring. A negative `n` uses the inverse of x. */
static Value *lower_matrix_power(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *power = nullptr;
	int64_t n = get_int_arg(op, "n");

	for (x = n < 0 ? emit_inverse(builder, x) : x; n; n /= 2) {
		if (n % 2)
			power = power ? emit_matmul(builder, power, x) : x;
		if (n / 2)
			x = emit_matmul(builder, x, x);
	}
	return power ? power : emit_identities_like(builder, x);
}

const PaddleOpDef linalg_ops[] = {
	{ "cholesky", "x", .lower = lower_cholesky },
	{ "cholesky_solve", "x y", .lower = lower_cholesky_solve },
	{ "det", "x", .unary = emit_determinant },
	{ "inverse", "x", .unary = emit_inverse },
	{ "matrix_power", "x", .lower = lower_matrix_power },
	{ "slogdet", "x", .unary = emit_slogdet },
	{ "slogdet_v2", "x", .lower = lower_slogdet_v2 },
	{ "solve", "x y", .binary = emit_solve_vectors_or_matrices,
	  .note = "If y has one axis fewer than x, the static dimensions must show whether y is a batch of vectors or "
	          "of matrices." },
	{ "triangular_solve", "x y", .lower = lower_triangular_solve },
	{},
};
