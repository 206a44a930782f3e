/* Products of matrices and tensors. */
#include "decompose/einsum.h"
#include "ops/reduction.h"

/* Paddle ignores the transpose flag of a vector. */
static Value *emit_transposed_matmul(Builder *builder, Value *x, bool transpose_x, Value *y, bool transpose_y)
{
	x = transpose_x && get_rank(x) > 1 ? emit_matrix_transpose(builder, x) : x;
	return emit_matmul(builder, x, transpose_y && get_rank(y) > 1 ? emit_matrix_transpose(builder, y) : y);
}

/* If an operand is empty, Paddle returns zeros with the batch dims of the operand of higher rank. */
static Value *emit_empty_matmul_batch(Builder *builder, Value *product, Value *x, Value *y)
{
	Value *higher_rank = get_rank(x) > get_rank(y) ? x : y;
	Ints axes = NO_INTS;

	if (get_rank(x) == get_rank(y) || min_int(get_rank(x), get_rank(y)) < 3 ||
	    (!may_be_empty(builder, x, get_all_axes(x)) && !may_be_empty(builder, y, get_all_axes(y))))
		return product;
	for (int axis = 0; axis < get_rank(higher_rank) - 2; axis++)
		if (get_dim(higher_rank, axis) != get_dim(product, axis))
			axes = ints_concat(axes, INTS(axis));
	if (!axes.count)
		return product;

	Value *is_empty = emit_equal_scalar(
	        builder, emit_min(builder, emit_element_count(builder, x), emit_element_count(builder, y)), 0);
	Value *pad_amounts = emit_mul(
	        builder, emit_sub(builder, emit_dims(builder, higher_rank, axes), emit_dims(builder, product, axes)),
	        emit_cast(builder, is_empty, DTYPE_INT64));

	return emit_pad(builder, product, axes, emit_ints(builder, ints_repeat(0, axes.count)), pad_amounts,
	                PAD_CONSTANT, nullptr);
}

/* Paddle multiplies integers in float32. */
static Value *lower_matmul(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *y = get_operand(op, "y");
	bool transpose_x = get_bool_arg(op, "transpose_x"), transpose_y = get_bool_arg(op, "transpose_y");
	DType dtype = get_dtype(x);

	if (dtype == DTYPE_INT8)
		refuse_op("Paddle Inference has no int8 matmul on the CPU; cast to int32 first");
	if (is_integer(dtype)) {
		x = emit_cast(builder, x, DTYPE_FLOAT32);
		y = emit_cast(builder, y, DTYPE_FLOAT32);
	}

	Value *product = emit_transposed_matmul(builder, x, transpose_x, y, transpose_y);

	return emit_cast(builder, emit_empty_matmul_batch(builder, product, x, y), dtype);
}

static Value *lower_einsum(Builder *builder, Op *op)
{
	const char *equation = get_string_arg(op, "equation");

	return emit_einsum(builder, equation, get_operand_list(op, "x"));
}

static Value *lower_linear_v2(Builder *builder, Op *op)
{
	bool transpose_weight = get_flag_arg(op, "transpose_weight");
	Value *product = emit_transposed_matmul(builder, get_operand(op, "input"), false, get_operand(op, "weight"),
	                                        transpose_weight);

	return emit_add(builder, product, get_operand(op, "bias"));
}

/* alpha * x * y + beta * input. As in BLAS, a beta of 0 ignores `input`, even if it has a NaN. */
static Value *lower_addmm(Builder *builder, Op *op)
{
	Value *input = get_operand(op, "input");
	Value *product = emit_matmul(builder, get_operand(op, "x"), get_operand(op, "y"));
	double beta = get_float_arg(op, "beta");

	product = emit_mul_scalar(builder, product, get_float_arg(op, "alpha"));
	return beta == 0 ? product : emit_add(builder, product, emit_mul_scalar(builder, input, beta));
}

static Value *emit_dot(Builder *builder, Value *x, Value *y)
{
	return emit_sum(builder, emit_mul(builder, x, y), get_rank(x) ? INTS(-1) : NO_INTS, false);
}

static Value *lower_multi_dot(Builder *builder, Op *op)
{
	Values factors = get_operand_list(op, "x");

	if (!factors.count)
		refuse_op("operand list 'x' is empty");

	Value *product = factors.at[0];

	for (int i = 1; i < factors.count; i++)
		product = emit_matmul(builder, product, factors.at[i]);
	return product;
}

/* Repeats the elements of x and tiles y, so no intermediate value has a higher rank than the result. */
static Value *emit_kron(Builder *builder, Value *x, Value *y)
{
	int rank = get_rank(x) > get_rank(y) ? get_rank(x) : get_rank(y);

	x = emit_reshape_to_rank(builder, x, rank);
	y = emit_reshape_to_rank(builder, y, rank);

	Value *tiled = rank ? emit_tile(builder, y, emit_shape(builder, x)) : y;

	for (int axis = 0; axis < rank; axis++)
		x = emit_gather(builder, x,
		                emit_div(builder, emit_iota(builder, emit_dim(builder, tiled, axis)),
		                         emit_dim(builder, y, axis)),
		                axis);
	return emit_mul(builder, x, tiled);
}

/* Paddle's default axis, written as 9, is the first whose dim is 3. */
static int64_t get_cross_axis(Op *op, const Value *x)
{
	constexpr int DEFAULT_AXIS = 9;
	int64_t axis = get_int_arg(op, "axis");

	if (axis != DEFAULT_AXIS)
		return axis;
	for (axis = 0; axis < get_rank(x) && get_dim(x, axis) >= 0; axis++)
		if (get_dim(x, axis) == 3)
			return axis;
	refuse_op("the default axis (the first of dimension 3) is dynamic; give it an axis, or make the shape of x "
	          "static");
}

/* result[i] = x[i + 1] * y[i + 2] - x[i + 2] * y[i + 1], with indices modulo 3. */
static Value *lower_cross(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *y = get_operand(op, "y");
	Value *next = emit_ints(builder, INTS(1, 2, 0)), *previous = emit_ints(builder, INTS(2, 0, 1));
	int64_t axis = get_cross_axis(op, x);
	Value *positive_terms =
	        emit_mul(builder, emit_gather(builder, x, next, axis), emit_gather(builder, y, previous, axis));
	Value *negative_terms =
	        emit_mul(builder, emit_gather(builder, x, previous, axis), emit_gather(builder, y, next, axis));

	return emit_sub(builder, positive_terms, negative_terms);
}

/* result[n, k] = x[n] * weight[k] * y[n] + bias[k]. */
static Value *lower_bilinear(Builder *builder, Op *op)
{
	Value *projected = emit_matmul(builder, get_operand(op, "x"), get_operand(op, "weight"));
	Value *bias = get_operand(op, "bias");
	Value *products = emit_transpose(builder, emit_dot(builder, projected, get_operand(op, "y")), INTS(1, 0));

	return bias ? emit_add(builder, products, bias) : products;
}

const PaddleOpDef matmul_ops[] = {
	{ "addmm", "input x y", .lower = lower_addmm },
	{ "baddbmm", "input x y", .lower = lower_addmm },
	{ "bilinear", "x y weight bias?", .lower = lower_bilinear },
	{ "bmm", "x y", .binary = emit_matmul },
	{ "cross", "x y", .lower = lower_cross,
	  .note = "Without an axis, all dimensions up to the first that equals 3 must be static." },
	{ "dot", "x y", .binary = emit_dot },
	{ "einsum", "x", .lower = lower_einsum },
	{ "kron", "x y", .binary = emit_kron },
	{ "linear_v2", "input weight bias", .lower = lower_linear_v2 },
	{ "matmul", "x y", .lower = lower_matmul,
	  .note = "The dtype int8 is refused, because Paddle does not support it on the CPU." },
	{ "multi_dot", "x", .lower = lower_multi_dot },
	{ "mv", "x vec", .binary = emit_matmul },
	{},
};
