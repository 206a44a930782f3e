#include "builder/kernels.h"

Value *emit_cast(Builder *builder, Value *x, DType dtype)
{
	if (get_dtype(x) == dtype)
		return x;
	if (is_complex_dtype(dtype) || is_complex_dtype(get_dtype(x)))
		raise_error("ONNX can't cast complex numbers");
	if (dtype == DTYPE_BFLOAT16 || get_dtype(x) == DTYPE_BFLOAT16)
		require_opset(builder, 13, "bfloat16");
	return emit_op(builder, ONNX_CAST, VALUES(x), ATTRS(INT_ATTR("to", dtype)));
}

/* Whether op(x, y) is x for a scalar `y`. The passes also remove identity operands of higher rank. */
static bool is_noop(Opcode opcode, const Value *x, const Value *y)
{
	return y->type.rank == 0 && get_dtype(x) == get_dtype(y) && is_identity_operand(opcode, y);
}

static Value *emit_unless_noop(Builder *builder, Opcode opcode, Value *x, Value *y)
{
	return is_noop(opcode, x, y) ? x : ONNX(builder, opcode, x, y);
}

Value *emit_add(Builder *builder, Value *x, Value *y)
{
	return emit_unless_noop(builder, ONNX_ADD, x, y);
}

Value *emit_sub(Builder *builder, Value *x, Value *y)
{
	return emit_unless_noop(builder, ONNX_SUB, x, y);
}

Value *emit_mul(Builder *builder, Value *x, Value *y)
{
	return emit_unless_noop(builder, ONNX_MUL, x, y);
}

static bool is_proved_nonzero(const Builder *builder, const Value *x)
{
	int64_t count = x->constant || x->elements ? count_elements(&x->type) : 0;

	for (int64_t i = 0; i < count; i++)
		if (x->constant ? tensor_get_int(x->constant, i) == 0
		                : dim_get_min(builder->model->symbols, x->elements[i]) < 1)
			return false;
	return x->constant || x->elements;
}

/* Replaces an integer divisor of 0 with 1 if `dividend` may be empty, because Paddle then performs no division. */
static Value *emit_guarded_divisor(Builder *builder, const Value *dividend, Value *divisor)
{
	bool needs_guard = dividend->type.rank == UNKNOWN_RANK;

	if (!has_bug(builder, BUG_ZERO_DIVISOR_OF_EMPTY_TENSOR) || !is_integer(get_dtype(divisor)) ||
	    is_proved_nonzero(builder, divisor))
		return divisor;
	for (int axis = 0; axis < dividend->type.rank; axis++)
		needs_guard |= dim_get_min(builder->model->symbols, get_dim(dividend, axis)) < 1 &&
		               ints_find(get_dims(&divisor->type), get_dim(dividend, axis)) < 0;
	if (!needs_guard)
		return divisor;

	Value *one = emit_scalar_like(builder, divisor, 1);

	return is_never_negative(builder, divisor)
	               ? emit_max(builder, divisor, one)
	               : emit_where(builder, emit_equal_scalar(builder, divisor, 0), one, divisor);
}

Value *emit_div(Builder *builder, Value *x, Value *y)
{
	/* The workaround for a dividend of 1 needs its value. */
	if (has_bug(builder, BUG_DIV_MUL_FUSION) && count_elements(&x->type) == 1)
		x = fold_parameters(builder, x);
	return is_noop(ONNX_DIV, x, y) ? x : ONNX(builder, ONNX_DIV, x, emit_guarded_divisor(builder, x, y));
}

Value *emit_add_scalar(Builder *builder, Value *x, double number)
{
	return emit_add(builder, x, emit_scalar_like(builder, x, number));
}

Value *emit_mul_scalar(Builder *builder, Value *x, double number)
{
	return emit_mul(builder, x, emit_scalar_like(builder, x, number));
}

Value *emit_neg(Builder *builder, Value *x)
{
	return ONNX(builder, ONNX_NEG, x);
}

Value *emit_abs(Builder *builder, Value *x)
{
	return ONNX(builder, ONNX_ABS, x);
}

Value *emit_one_minus(Builder *builder, Value *x)
{
	return emit_sub(builder, emit_scalar_like(builder, x, 1), x);
}

bool is_never_negative(const Builder *builder, const Value *x)
{
	int64_t count = x->constant || x->elements ? count_elements(&x->type) : 0;

	for (int64_t i = 0; i < count; i++)
		if (x->constant ? tensor_get_float(x->constant, i) < 0
		                : dim_get_min(builder->model->symbols, x->elements[i]) < 0)
			return false;
	return x->constant || x->elements;
}

Value *emit_replace_negative(Builder *builder, Value *x, Value *replacement)
{
	if (is_never_negative(builder, x))
		return x;
	if (!has_opcode(x->producer, ONNX_CONCAT) || x->type.rank != 1 || count_elements(&replacement->type) != 1)
		return emit_where(builder, emit_less_scalar(builder, x, 0), replacement, x);

	/* In a concatenated shape, usually only the constant parts are negative. */
	Values parts = copy_values(x->producer->inputs);

	for (int i = 0; i < parts.count; i++)
		if (!is_never_negative(builder, parts.at[i]))
			parts.at[i] =
			        emit_where(builder, emit_less(builder, parts.at[i], emit_scalar_like(builder, x, 0)),
			                   replacement, parts.at[i]);
	return emit_concat(builder, parts, 0);
}

/* ONNX has only C's fmod for floats, whose result takes the sign of x rather than of y. */
static Value *emit_fmod(Builder *builder, Value *x, Value *y, Value **has_wrong_sign)
{
	Value *remainder = emit_op(builder, ONNX_MOD, VALUES(x, y), ATTRS(INT_ATTR("fmod", 1)));

	*has_wrong_sign = emit_less(builder, emit_mul(builder, remainder, ONNX(builder, ONNX_SIGN, y)),
	                            emit_scalar_like(builder, x, 0));
	return remainder;
}

Value *emit_mod(Builder *builder, Value *x, Value *y)
{
	if (!is_float(get_dtype(x)))
		return ONNX(builder, ONNX_MOD, x, emit_guarded_divisor(builder, x, y));

	Value *has_wrong_sign, *remainder = emit_fmod(builder, x, y, &has_wrong_sign);

	return emit_where(builder, has_wrong_sign, emit_add(builder, remainder, y), remainder);
}

/* floor(x / y) is too large by 1 if the quotient rounds up to an integer, as 1 / 0.1 does. */
static Value *emit_float_floor_divide(Builder *builder, Value *x, Value *y)
{
	Value *has_wrong_sign, *remainder = emit_fmod(builder, x, y, &has_wrong_sign);
	Value *quotient =
	        emit_sub(builder, emit_round_to_even(builder, emit_div(builder, emit_sub(builder, x, remainder), y)),
	                 emit_cast(builder, has_wrong_sign, get_dtype(x)));
	double divisor;

	if (try_get_float(y, &divisor) && divisor != 0)
		return quotient;
	return emit_where(builder, emit_equal_scalar(builder, y, 0), emit_div(builder, x, y), quotient);
}

Value *emit_floor_divide(Builder *builder, Value *x, Value *y)
{
	if (is_float(get_dtype(x)))
		return emit_float_floor_divide(builder, x, y);
	if (is_never_negative(builder, x) && is_never_negative(builder, y))
		return emit_div(builder, x, y);
	/* Subtracting the remainder first can overflow in general, but not for dims. */
	if (x->elements)
		return emit_div(builder, emit_sub(builder, x, emit_mod(builder, x, y)), y);

	Value *quotient = emit_div(builder, x, y);
	Value *was_rounded_up =
	        emit_not_equal(builder, emit_sub(builder, x, emit_mul(builder, quotient, y)), emit_mod(builder, x, y));

	return emit_sub(builder, quotient, emit_cast(builder, was_rounded_up, get_dtype(x)));
}

Value *emit_min(Builder *builder, Value *x, Value *y)
{
	return has_kernel(builder, ONNX_MIN, get_dtype(x)) ? ONNX(builder, ONNX_MIN, x, y)
	                                                   : emit_where(builder, emit_less(builder, y, x), y, x);
}

Value *emit_max(Builder *builder, Value *x, Value *y)
{
	return has_kernel(builder, ONNX_MAX, get_dtype(x)) ? ONNX(builder, ONNX_MAX, x, y)
	                                                   : emit_where(builder, emit_less(builder, x, y), y, x);
}

Value *emit_clip(Builder *builder, Value *x, Value *min, Value *max)
{
	double min_number, max_number;

	/* A missing bound of Clip defaults to the largest finite number, which would change an infinity. */
	if (min && max && min->type.rank == 0 && max->type.rank == 0 && has_kernel(builder, ONNX_CLIP, get_dtype(x))) {
		if (has_opset(builder, 11))
			return ONNX(builder, ONNX_CLIP, x, min, max);
		if (try_get_float(min, &min_number) && try_get_float(max, &max_number) && min_number <= max_number)
			return emit_op(builder, ONNX_CLIP, VALUES(x),
			               ATTRS(FLOAT_ATTR("min", min_number), FLOAT_ATTR("max", max_number)));
	}
	if (min)
		x = emit_max(builder, x, min);
	return max ? emit_min(builder, x, max) : x;
}

Value *emit_clip_between(Builder *builder, Value *x, double min, double max)
{
	return emit_clip(builder, x, emit_scalar_like(builder, x, min), emit_scalar_like(builder, x, max));
}

Value *emit_round_to_even(Builder *builder, Value *x)
{
	if (has_opset(builder, 11))
		return ONNX(builder, ONNX_ROUND, x);

	Value *floored = ONNX(builder, ONNX_FLOOR, x), *fraction = emit_sub(builder, x, floored),
	      *half = emit_scalar_like(builder, x, 0.5);
	Value *is_odd = emit_less(
	        builder, emit_mul_scalar(builder, ONNX(builder, ONNX_FLOOR, emit_mul(builder, floored, half)), 2),
	        floored);
	Value *rounds_up = emit_or(builder, emit_greater(builder, fraction, half),
	                           emit_and(builder, is_odd, emit_equal(builder, fraction, half)));

	return emit_add(builder, floored, emit_cast(builder, rounds_up, get_dtype(x)));
}

Value *emit_round_away_from_zero(Builder *builder, Value *x)
{
	Value *magnitude = emit_abs(builder, x), *integer_part = ONNX(builder, ONNX_FLOOR, magnitude);
	Value *rounded = emit_add(
	        builder, integer_part,
	        ONNX(builder, ONNX_FLOOR, emit_mul_scalar(builder, emit_sub(builder, magnitude, integer_part), 2)));

	return emit_mul(builder, rounded, ONNX(builder, ONNX_SIGN, x));
}

Value *emit_matmul(Builder *builder, Value *x, Value *y)
{
	if (has_bug(builder, BUG_TRANSPOSE_VECTOR_MATMUL_FUSION) && x->type.rank > 1 && y->type.rank == 1)
		return emit_squeeze(builder, emit_matmul(builder, x, emit_unsqueeze(builder, y, INTS(1))), INTS(-1));
	return ONNX(builder, ONNX_MATMUL, x, y);
}

static Value *emit_either_is_nan(Builder *builder, Value *x, Value *y)
{
	return emit_or(builder, ONNX(builder, ONNX_IS_NAN, x), ONNX(builder, ONNX_IS_NAN, y));
}

Value *emit_equal(Builder *builder, Value *x, Value *y)
{
	if (has_opset(builder, 11) || !is_float(get_dtype(x)))
		return ONNX(builder, ONNX_EQUAL, x, y);
	return emit_not(builder,
	                emit_or(builder, emit_or(builder, emit_less(builder, x, y), emit_greater(builder, x, y)),
	                        emit_either_is_nan(builder, x, y)));
}

Value *emit_not_equal(Builder *builder, Value *x, Value *y)
{
	return emit_not(builder, emit_equal(builder, x, y));
}

Value *emit_less(Builder *builder, Value *x, Value *y)
{
	return ONNX(builder, ONNX_LESS, x, y);
}

Value *emit_greater(Builder *builder, Value *x, Value *y)
{
	return ONNX(builder, ONNX_GREATER, x, y);
}

Value *emit_less_equal(Builder *builder, Value *x, Value *y)
{
	if (has_opset(builder, 12))
		return ONNX(builder, ONNX_LESS_OR_EQUAL, x, y);

	Value *is_greater = emit_greater(builder, x, y);

	return emit_not(builder, is_float(get_dtype(x))
	                                 ? emit_or(builder, is_greater, emit_either_is_nan(builder, x, y))
	                                 : is_greater);
}

Value *emit_greater_equal(Builder *builder, Value *x, Value *y)
{
	return has_opset(builder, 12) ? ONNX(builder, ONNX_GREATER_OR_EQUAL, x, y) : emit_less_equal(builder, y, x);
}

Value *emit_less_scalar(Builder *builder, Value *x, double number)
{
	return emit_less(builder, x, emit_scalar_like(builder, x, number));
}

Value *emit_greater_scalar(Builder *builder, Value *x, double number)
{
	return emit_greater(builder, x, emit_scalar_like(builder, x, number));
}

Value *emit_equal_scalar(Builder *builder, Value *x, double number)
{
	return emit_equal(builder, x, emit_scalar_like(builder, x, number));
}

Value *emit_and(Builder *builder, Value *x, Value *y)
{
	return is_noop(ONNX_AND, y, x) && !is_noop(ONNX_AND, x, y) ? y : emit_unless_noop(builder, ONNX_AND, x, y);
}

Value *emit_or(Builder *builder, Value *x, Value *y)
{
	return is_noop(ONNX_OR, y, x) && !is_noop(ONNX_OR, x, y) ? y : emit_unless_noop(builder, ONNX_OR, x, y);
}

Value *emit_not(Builder *builder, Value *x)
{
	return has_opcode(x->producer, ONNX_NOT) ? get_input(x->producer, 0) : ONNX(builder, ONNX_NOT, x);
}

Value *emit_where(Builder *builder, Value *condition, Value *x, Value *y)
{
	return ONNX(builder, ONNX_WHERE, condition, x, y);
}
