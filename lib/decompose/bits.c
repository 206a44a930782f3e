#include "decompose/bits.h"

Value *emit_bitwise_not(Builder *builder, Value *x)
{
	return get_dtype(x) == DTYPE_BOOL ? emit_not(builder, x)
	                                  : emit_sub(builder, emit_int_scalar(builder, get_dtype(x), -1), x);
}

/* Whether `x` was cast from bool, and so is 0 or 1. */
static bool is_cast_from_bool(const Value *x)
{
	return has_opcode(x->producer, ONNX_CAST) && get_dtype(get_input(x->producer, 0)) == DTYPE_BOOL;
}

/* x & mask if `mask` is 0 or 1, or the complement of such a value, as in decoders. Otherwise nullptr. */
static Value *try_emit_single_bit_and(Builder *builder, Value *x, Value *mask)
{
	int64_t minuend;
	bool is_complement = has_opcode(mask->producer, ONNX_SUB) &&
	                     try_get_int(get_input(mask->producer, 0), &minuend) && minuend == -1 &&
	                     get_input(mask->producer, 0)->type.rank == 0;
	Value *bit = is_complement ? get_input(mask->producer, 1) : mask;

	if (!is_cast_from_bool(bit))
		return nullptr;

	Value *lowest_bit = emit_mul(builder, emit_mod(builder, x, emit_scalar_like(builder, x, 2)), bit);

	return is_complement ? emit_sub(builder, x, lowest_bit) : lowest_bit;
}

static Value *emit_powers_of_two(Builder *builder, int count)
{
	int64_t powers[64];

	for (int bit = 0; bit < count; bit++)
		powers[bit] = (int64_t)(UINT64_C(1) << bit);
	return emit_ints(builder, (Ints){ powers, count });
}

/* The bits of `x` without the sign bit, along a new last axis. */
static Value *emit_unpack_bits(Builder *builder, Value *x, Value *powers)
{
	Value *shifted = emit_floor_divide(
	        builder, emit_unsqueeze(builder, emit_cast(builder, x, DTYPE_INT64), INTS(-1)), powers);

	return emit_mod(builder, shifted, emit_int_scalar(builder, DTYPE_INT64, 2));
}

static Value *emit_and_by_unpacking(Builder *builder, Value *x, Value *y)
{
	DType dtype = get_dtype(x);
	int count = 8 * get_dtype_size(dtype) - (dtype != DTYPE_UINT8);
	Value *powers = emit_powers_of_two(builder, count), *zero = emit_scalar_like(builder, x, 0);
	Value *x_bits = emit_unpack_bits(builder, x, powers), *x_sign = emit_less(builder, x, zero);
	/* ONNX Runtime's MatMul is exact in int64, unlike its ReduceSum. */
	Value *low_bits = emit_matmul(builder, emit_mul(builder, x_bits, emit_unpack_bits(builder, y, powers)), powers);
	Value *sign = emit_cast(builder, emit_and(builder, x_sign, emit_less(builder, y, zero)), DTYPE_INT64);
	Value *sign_weight = emit_int_scalar(builder, DTYPE_INT64, -2 * (INT64_C(1) << (count - 1)));

	return emit_cast(builder, emit_add(builder, low_bits, emit_mul(builder, sign, sign_weight)), dtype);
}

Value *emit_bitwise_and(Builder *builder, Value *x, Value *y)
{
	if (get_dtype(x) == DTYPE_BOOL)
		return emit_and(builder, x, y);
	if (!is_integer(get_dtype(x)) || get_dtype(x) != get_dtype(y))
		raise_error("the operands must be bool, or have the same integer dtype");
	if (has_opset(builder, 18))
		return ONNX(builder, ONNX_BITWISE_AND, x, y);

	Value *masked = try_emit_single_bit_and(builder, x, y);

	masked = masked ? masked : try_emit_single_bit_and(builder, y, x);
	return masked ? masked : emit_and_by_unpacking(builder, x, y);
}

/* x | y = x - (x & y) + y. */
Value *emit_bitwise_or(Builder *builder, Value *x, Value *y)
{
	if (get_dtype(x) == DTYPE_BOOL)
		return emit_or(builder, x, y);
	return has_opset(builder, 18) ? ONNX(builder, ONNX_BITWISE_OR, x, y)
	                              : emit_add(builder, emit_sub(builder, x, emit_bitwise_and(builder, x, y)), y);
}

Value *emit_bitwise_xor(Builder *builder, Value *x, Value *y)
{
	if (get_dtype(x) == DTYPE_BOOL)
		return ONNX(builder, ONNX_XOR, x, y);
	if (has_opset(builder, 18))
		return ONNX(builder, ONNX_BITWISE_XOR, x, y);

	Value *inclusive_or = emit_bitwise_or(builder, x, y);

	return emit_sub(builder, inclusive_or, emit_bitwise_and(builder, x, y));
}

static int get_bit_width(const Value *x)
{
	return 8 * get_dtype_size(get_dtype(x));
}

static Value *emit_is_valid_shift(Builder *builder, Value *count, int width)
{
	return emit_and(builder, emit_greater_scalar(builder, count, -1), emit_less_scalar(builder, count, width));
}

static Value *emit_exp2(Builder *builder, Value *count)
{
	return emit_gather(builder, emit_powers_of_two(builder, 64),
	                   emit_mod(builder, count, emit_scalar_like(builder, count, 64)), 0);
}

Value *emit_shift_left(Builder *builder, Value *x, Value *count)
{
	Value *bit_count = emit_cast(builder, count, DTYPE_INT64),
	      *is_valid = emit_cast(builder, emit_is_valid_shift(builder, bit_count, get_bit_width(x)), DTYPE_INT64);

	return emit_cast(builder,
	                 emit_mul(builder, emit_cast(builder, x, DTYPE_INT64),
	                          emit_mul(builder, emit_exp2(builder, bit_count), is_valid)),
	                 get_dtype(x));
}

Value *emit_shift_right(Builder *builder, Value *x, Value *count, bool is_arithmetic)
{
	int width = get_bit_width(x);
	Value *x_int64 = emit_cast(builder, x, DTYPE_INT64), *bit_count = emit_cast(builder, count, DTYPE_INT64),
	      *zero = emit_scalar_like(builder, x_int64, 0);
	Value *is_negative = emit_cast(builder, emit_less(builder, x_int64, zero), DTYPE_INT64),
	      *sign = emit_neg(builder, is_negative);
	Value *shifted =
	        emit_where(builder, emit_is_valid_shift(builder, bit_count, width - (get_dtype(x) != DTYPE_UINT8)),
	                   emit_floor_divide(builder, x_int64, emit_exp2(builder, bit_count)), sign);

	if (is_arithmetic)
		return emit_cast(builder, shifted, get_dtype(x));

	/* Adding 2^(width - count) clears the sign bits that were shifted in. */
	Value *correction = emit_mul(
	        builder, emit_exp2(builder, emit_sub(builder, emit_scalar_like(builder, x_int64, width), bit_count)),
	        emit_cast(builder, emit_greater(builder, bit_count, zero), DTYPE_INT64));
	Value *zero_filled = emit_add(builder, shifted, emit_mul(builder, correction, is_negative));

	return emit_cast(builder,
	                 emit_where(builder, emit_is_valid_shift(builder, bit_count, width), zero_filled, zero),
	                 get_dtype(x));
}
