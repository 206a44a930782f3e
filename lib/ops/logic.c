/* Comparisons, and logical and bitwise ops. */
#include "decompose/bits.h"
#include "decompose/math_functions.h"
#include "lower/op.h"

/* The logical ops accept any dtype, and treat nonzero as true. */
static Value *lower_logical(Builder *builder, Op *op)
{
	Value *x = emit_cast(builder, get_operand(op, "x"), DTYPE_BOOL);

	if (op->def->unary)
		return op->def->unary(builder, x);
	return op->def->binary(builder, x, emit_cast(builder, get_operand(op, "y"), DTYPE_BOOL));
}

static Value *lower_shift_left(Builder *builder, Op *op)
{
	return emit_shift_left(builder, get_operand(op, "x"), get_operand(op, "y"));
}

static Value *lower_shift_right(Builder *builder, Op *op)
{
	return emit_shift_right(builder, get_operand(op, "x"), get_operand(op, "y"), get_bool_arg(op, "is_arithmetic"));
}

static Value *emit_is_finite(Builder *builder, Value *x)
{
	return emit_not(builder, emit_or(builder, emit_is_nan(builder, x), emit_is_inf(builder, x)));
}

/* x == y or |x - y| <= atol + rtol * |y|. */
static Value *lower_isclose(Builder *builder, Op *op)
{
	DType dtype = get_dtype(get_operand(op, "x")) == DTYPE_FLOAT32 ? DTYPE_FLOAT32 : DTYPE_FLOAT64;
	Value *x = emit_cast(builder, get_operand(op, "x"), dtype);
	Value *y = emit_cast(builder, get_operand(op, "y"), dtype);
	Value *relative_tolerance = emit_mul(builder, emit_cast(builder, emit_abs(builder, y), DTYPE_FLOAT64),
	                                     emit_scalar_arg(builder, op, "rtol", DTYPE_FLOAT64));
	Value *tolerance = emit_cast(
	        builder, emit_add(builder, relative_tolerance, emit_scalar_arg(builder, op, "atol", DTYPE_FLOAT64)),
	        dtype);
	Value *is_close = emit_or(builder, emit_equal(builder, x, y),
	                          emit_less_equal(builder, emit_abs(builder, emit_sub(builder, x, y)), tolerance));

	if (get_bool_arg(op, "equal_nan"))
		return emit_or(builder, is_close, emit_and(builder, emit_is_nan(builder, x), emit_is_nan(builder, y)));
	return is_close;
}

static Value *lower_allclose(Builder *builder, Op *op)
{
	return emit_all(builder, emit_reshape_to_vector(builder, lower_isclose(builder, op)), INTS(0), false);
}

/* Compares the shapes, and the first min(numel(x), numel(y)) elements, so that different shapes cause no error. */
static Value *emit_equal_all(Builder *builder, Value *x, Value *y)
{
	if (get_rank(x) != get_rank(y))
		return emit_scalar(builder, DTYPE_BOOL, false);

	Value *count = emit_min(builder, emit_dim_product(builder, x, 0, get_rank(x)),
	                        emit_dim_product(builder, y, 0, get_rank(y)));
	Value *start = emit_ints(builder, INTS(0));
	Value *is_element_equal = emit_equal(
	        builder, emit_slice(builder, emit_reshape_to_vector(builder, x), INTS(0), start, count, nullptr),
	        emit_slice(builder, emit_reshape_to_vector(builder, y), INTS(0), start, count, nullptr));
	Value *is_dim_equal = emit_equal(builder, emit_shape(builder, x), emit_shape(builder, y));

	return emit_all(builder, CONCAT_VECTORS(builder, is_dim_equal, is_element_equal), INTS(0), false);
}

const PaddleOpDef logic_ops[] = {
	{ "allclose", "x y rtol? atol?", .lower = lower_allclose },
	{ "bitwise_and", "x y", .binary = emit_bitwise_and },
	{ "bitwise_left_shift", "x y", .lower = lower_shift_left, .ignored_args = "is_arithmetic" },
	{ "bitwise_not", "x", .unary = emit_bitwise_not },
	{ "bitwise_or", "x y", .binary = emit_bitwise_or },
	{ "bitwise_right_shift", "x y", .lower = lower_shift_right },
	{ "bitwise_xor", "x y", .binary = emit_bitwise_xor },
	{ "equal", "x y", .binary = emit_equal },
	{ "equal_all", "x y", .binary = emit_equal_all },
	{ "greater_equal", "x y", .binary = emit_greater_equal },
	{ "greater_than", "x y", .binary = emit_greater },
	{ "isclose", "x y rtol? atol?", .lower = lower_isclose },
	{ "isfinite", "x", .unary = emit_is_finite },
	{ "isinf", "x", .unary = emit_is_inf },
	{ "isnan", "x", .unary = emit_is_nan },
	{ "less_equal", "x y", .binary = emit_less_equal },
	{ "less_than", "x y", .binary = emit_less },
	{ "logical_and", "x y", .lower = lower_logical, .binary = emit_and },
	{ "logical_not", "x", .lower = lower_logical, .unary = emit_not },
	{ "logical_or", "x y", .lower = lower_logical, .binary = emit_or },
	{ "logical_xor", "x y", .lower = lower_logical, .binary = emit_bitwise_xor },
	{ "not_equal", "x y", .binary = emit_not_equal },
	{},
};
