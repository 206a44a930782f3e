/* Ops on the diagonals and triangles of matrices. */
#include "decompose/scatter.h"
#include "ops/reduction.h"

static Value *lower_tril(Builder *builder, Op *op)
{
	return emit_trilu(builder, get_operand(op, "x"), get_int_arg(op, "diagonal"), false);
}

static Value *lower_triu(Builder *builder, Op *op)
{
	return emit_trilu(builder, get_operand(op, "x"), get_int_arg(op, "diagonal"), true);
}

/* 1 + 2 + ... + n. */
static int64_t get_triangular_number(int64_t n)
{
	return n > 0 ? checked_mul(n, n + 1) / 2 : 0;
}

/* The number of elements on or below `diagonal`. */
static int64_t count_tril_elements(int64_t rows, int64_t columns, int64_t diagonal)
{
	return get_triangular_number(rows + diagonal) - get_triangular_number(diagonal) -
	       get_triangular_number(rows + diagonal - columns) + get_triangular_number(diagonal - columns);
}

/* The row and column indices of a triangle, as [2, count]. */
static Value *emit_trilu_indices(Builder *builder, Op *op, int64_t rows, int64_t columns, bool is_upper)
{
	if (rows < 0 || columns < 0 || rows > INT32_MAX || columns > INT32_MAX)
		refuse_op("invalid matrix size: %" PRId64 " rows and %" PRId64 " columns", rows, columns);

	int64_t last_tril_diagonal = max_int(min_int(get_int_arg(op, "offset"), columns), -rows) - is_upper;
	int64_t tril_count = count_tril_elements(rows, columns, last_tril_diagonal);
	Value *diagonals =
	        emit_diagonal_index_matrix(builder, emit_ints(builder, INTS(rows)), emit_ints(builder, INTS(columns)));
	Value *is_above = emit_greater(builder, diagonals, emit_int_scalar(builder, DTYPE_INT64, last_tril_diagonal));
	Value *indices = ONNX(builder, ONNX_NON_ZERO, is_upper ? is_above : emit_not(builder, is_above));

	return emit_cast(builder,
	                 assume_dims(builder, indices, INTS(2, is_upper ? rows * columns - tril_count : tril_count)),
	                 get_dtype_arg(op, "dtype", DTYPE_INT64));
}

static Value *lower_tril_indices(Builder *builder, Op *op)
{
	return emit_trilu_indices(builder, op, get_int_arg(op, "rows"), get_int_arg(op, "cols"), false);
}

static Value *lower_triu_indices(Builder *builder, Op *op)
{
	return emit_trilu_indices(builder, op, get_int_arg(op, "row"), get_int_arg(op, "col"), true);
}

/* The indices of a diagonal after the last two axes of `x` are flattened. */
static Value *emit_diagonal_offsets(Builder *builder, Value *x, int64_t diagonal)
{
	Value *first_row = emit_int_scalar(builder, DTYPE_INT64, max_int(checked_mul(diagonal, -1), 0));
	Value *first_column = emit_int_scalar(builder, DTYPE_INT64, max_int(diagonal, 0));
	Value *columns = emit_dim(builder, x, -1);
	Value *length = emit_min(builder, emit_sub(builder, emit_dim(builder, x, -2), first_row),
	                         emit_sub(builder, columns, first_column));
	Value *start = emit_add(builder, emit_mul(builder, columns, first_row), first_column);

	return emit_add(builder, emit_mul(builder, emit_iota(builder, length), emit_add_scalar(builder, columns, 1)),
	                start);
}

static Value *emit_diagonal_gather(Builder *builder, Value *x, int64_t diagonal)
{
	return emit_gather(builder, emit_flatten_axes(builder, x, get_rank(x) - 2, get_rank(x)),
	                   emit_diagonal_offsets(builder, x, diagonal), -1);
}

static Value *emit_diagonal_scatter(Builder *builder, Value *x, int64_t diagonal, Value *elements)
{
	Value *offsets = emit_diagonal_offsets(builder, x, diagonal);
	Value *flat = emit_flatten_axes(builder, x, get_rank(x) - 2, get_rank(x));

	return emit_reshape(builder, emit_scatter_along(builder, flat, offsets, elements, -1, SCATTER_ASSIGN),
	                    emit_shape(builder, x));
}

/* The permutation that moves the row axis and the column axis to the end. */
static Ints get_matrix_last_permutation(Op *op, const char *row_axis_arg, const char *column_axis_arg, int rank)
{
	Ints matrix_axes = normalize_axes(INTS(get_int_arg(op, row_axis_arg), get_int_arg(op, column_axis_arg)), rank);

	return ints_concat(get_other_axes(matrix_axes, rank), matrix_axes);
}

static Value *emit_inverse_transpose(Builder *builder, Value *x, Ints permutation)
{
	int64_t inverse[MAX_RANK];

	for (int axis = 0; axis < permutation.count; axis++)
		inverse[permutation.at[axis]] = axis;
	return emit_transpose(builder, x, (Ints){ inverse, permutation.count });
}

static Value *lower_diagonal(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	Value *matrices = emit_transpose(builder, x, get_matrix_last_permutation(op, "axis1", "axis2", get_rank(x)));

	return emit_diagonal_gather(builder, matrices, get_int_arg(op, "offset"));
}

static Value *lower_trace(Builder *builder, Op *op)
{
	return emit_reduce(builder, ONNX_REDUCE_SUM, lower_diagonal(builder, op), INTS(-1), false);
}

/* The smallest square matrices that have `elements` on `diagonal`, and `pad_value` elsewhere. */
static Value *emit_diag_embed(Builder *builder, Value *elements, int64_t diagonal, double pad_value)
{
	Value *side = emit_add(builder, emit_dim(builder, elements, -1),
	                       emit_int_scalar(builder, DTYPE_INT64, max_int(diagonal, checked_mul(diagonal, -1))));
	Value *shape = CONCAT_VECTORS(builder, emit_dims(builder, elements, ints_range(0, get_rank(elements) - 1)),
	                              side, side);

	return emit_diagonal_scatter(builder, emit_fill(builder, shape, emit_scalar_like(builder, elements, pad_value)),
	                             diagonal, elements);
}

/* Extracts the diagonal of a matrix, or builds a matrix from a vector. */
static Value *lower_diag(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	int64_t diagonal = get_int_arg(op, "offset");
	double pad_value = get_float_arg(op, "padding_value");

	return get_rank(x) == 2 ? emit_diagonal_gather(builder, x, diagonal)
	                        : emit_diag_embed(builder, emit_reshape_to_vector(builder, x), diagonal, pad_value);
}

static Value *lower_diag_embed(Builder *builder, Op *op)
{
	Value *matrices = emit_diag_embed(builder, get_operand(op, "x"), get_int_arg(op, "offset"), 0);

	return emit_inverse_transpose(builder, matrices,
	                              get_matrix_last_permutation(op, "dim1", "dim2", get_rank(matrices)));
}

static Value *lower_fill_diagonal_tensor(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"),
	      *elements = emit_reshape_to_rank(builder, get_operand(op, "y"), get_rank(x) - 1);
	Ints permutation = get_matrix_last_permutation(op, "dim1", "dim2", get_rank(x));
	Value *matrices = emit_transpose(builder, x, permutation);
	Value *filled = emit_diagonal_scatter(builder, matrices, get_int_arg(op, "offset"), elements);

	return emit_inverse_transpose(builder, filled, permutation);
}

/*
 * Paddle steps through the flattened tensor by the sum of its strides. It adds `offset` to each index, and fills the
 * element if it is in the same row. Without `wrap`, it stops at index columns^2, for any rank.
 */
static Value *lower_fill_diagonal(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *columns = emit_dim(builder, x, 1), *stride = emit_ints(builder, INTS(1));
	Value *indices = emit_iota(builder, emit_element_count(builder, x));
	Value *unshifted = emit_sub(builder, indices, emit_scalar_arg(builder, op, "offset", DTYPE_INT64));
	Value *row_start =
	        emit_sub(builder, indices,
	                 emit_mod(builder, indices, emit_max(builder, columns, emit_scalar_like(builder, columns, 1))));

	for (int axis = 1; axis < get_rank(x); axis++)
		stride = emit_add(builder, stride, emit_dim_product(builder, x, axis, get_rank(x)));

	Value *is_in_row = emit_and(builder, emit_greater_equal(builder, unshifted, row_start),
	                            emit_less(builder, unshifted, emit_add(builder, row_start, columns)));
	Value *is_on_diagonal =
	        emit_equal(builder, emit_mod(builder, unshifted, stride), emit_scalar_like(builder, stride, 0));
	Value *is_filled = emit_and(builder, is_in_row, is_on_diagonal);

	if (!get_bool_arg(op, "wrap"))
		is_filled = emit_and(builder, is_filled,
		                     emit_less(builder, unshifted, emit_mul(builder, columns, columns)));
	return emit_where(builder, emit_reshape(builder, is_filled, emit_shape(builder, x)),
	                  emit_scalar_like(builder, x, get_float_arg(op, "value")), x);
}

const PaddleOpDef diagonal_ops[] = {
	{ "diag", "x", .lower = lower_diag },
	{ "diag_embed", "x", .lower = lower_diag_embed },
	{ "diagonal", "x", .lower = lower_diagonal },
	{ "fill_diagonal", "x", .lower = lower_fill_diagonal },
	{ "fill_diagonal_tensor", "x y", .lower = lower_fill_diagonal_tensor },
	{ "trace", "x", .lower = lower_trace },
	{ "tril", "x", .lower = lower_tril },
	{ "tril_indices", "", .lower = lower_tril_indices },
	{ "triu", "x", .lower = lower_triu },
	{ "triu_indices", "", .lower = lower_triu_indices },
	{},
};
