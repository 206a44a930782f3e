/* Arithmetic progressions. */
#include "builder/builder.h"

#include <math.h>

Value *emit_iota(Builder *builder, Value *count)
{
	count = emit_cast(builder, count, DTYPE_INT64);
	if (has_opset(builder, 11))
		return ONNX(builder, ONNX_RANGE, emit_int_scalar(builder, DTYPE_INT64, 0),
		            emit_reshape_to_scalar(builder, count), emit_int_scalar(builder, DTYPE_INT64, 1));

	/* NonZero of a vector of ones. */
	Value *length = emit_replace_negative(builder, emit_reshape_to_vector(builder, count),
	                                      emit_int_scalar(builder, DTYPE_INT64, 0));
	Value *ones = emit_fill(builder, length, emit_scalar(builder, DTYPE_BOOL, true));

	return emit_squeeze(
	        builder, assume_dims(builder, ONNX(builder, ONNX_NON_ZERO, ones), INTS(1, get_dim(ones, 0))), INTS(0));
}

Value *emit_typed_iota(Builder *builder, Value *count, DType dtype)
{
	return emit_cast(builder, emit_iota(builder, count), dtype);
}

static void emit_progression_step(Builder *builder, Iteration *iteration, void *step)
{
	iteration->scan_outputs = copy_values(iteration->carried);
	iteration->carried.at[0] = emit_add(builder, iteration->carried.at[0], step);
}

constexpr double MAX_EXACT_STEPS = 0x1p22; /* float32 holds the sum of a few such integers exactly */

/* An integer, or a float that is a small integer or a dim. */
static bool is_exact_integer(const Value *x)
{
	const Value *source = x;
	double number;

	while (is_float(get_dtype(source)) &&
	       (has_opcode(source->producer, ONNX_SQUEEZE) || has_opcode(source->producer, ONNX_RESHAPE) ||
	        has_opcode(source->producer, ONNX_CAST)))
		source = source->producer->inputs.at[0];
	return is_integer(get_dtype(x)) || source->elements ||
	       (try_get_float(x, &number) && number == floor(number) && fabs(number) <= MAX_EXACT_STEPS);
}

/*
 * Whether each term is exact, so that start + i * step equals the running sum. Paddle's kernels differ from each other
 * only after millions of terms.
 */
static bool is_exact_progression(const Value *start, const Value *step)
{
	double first, increment;

	return (is_exact_integer(start) && is_exact_integer(step)) ||
	       (try_get_float(start, &first) && try_get_float(step, &increment) &&
	        fabs(frexp(increment, &(int){})) == 0.5 && fmod(2 * first, increment) == 0 &&
	        fabs(first / increment) <= MAX_EXACT_STEPS);
}

/* Range computes its length in float64, and Paddle in the dtype. They agree if (stop - start) / step is exact. */
static bool is_exact_range(const Value *start, const Value *stop, const Value *step)
{
	double first, increment;

	return (is_exact_integer(start) && is_exact_integer(stop) && is_exact_integer(step)) ||
	       (try_get_float(start, &first) && first == 0 && try_get_float(step, &increment) &&
	        fabs(frexp(increment, &(int){})) == 0.5);
}

Value *emit_progression(Builder *builder, Value *start, Value *step, Value *count)
{
	int64_t length;

	if (is_exact_progression(start, step))
		return emit_add(builder, emit_mul(builder, emit_typed_iota(builder, count, get_dtype(start)), step),
		                start);
	count = emit_replace_negative(builder, emit_reshape_to_vector(builder, count),
	                              emit_int_scalar(builder, DTYPE_INT64, 0));
	if (start->constant && step->constant && try_get_int(count, &length) && length <= MAX_LIST_LENGTH) {
		Tensor *terms = tensor_new(&(Type){ .dtype = get_dtype(start), .rank = 1, .dims = { length } });

		for (int64_t i = 0; i < length; i++)
			tensor_set_float(terms, i,
			                 i ? tensor_get_float(terms, i - 1) + tensor_get_float(step->constant, 0)
			                   : tensor_get_float(start->constant, 0));
		return intern_constant(builder, terms);
	}
	if (!has_opset(builder, 11))
		return emit_loop(builder, count, nullptr, VALUES(start), emit_progression_step, step).at[1];

	Value *terms = emit_slice_axis(
	        builder,
	        CONCAT_VECTORS(builder, emit_reshape_to_vector(builder, start), emit_fill(builder, count, step)), 0, 0,
	        -1);

	return emit_cumsum(builder, terms, 0, false, false);
}

Value *emit_range(Builder *builder, Value *start, Value *stop, Value *step)
{
	start = emit_reshape_to_scalar(builder, start);
	stop = emit_reshape_to_scalar(builder, stop);
	step = emit_reshape_to_scalar(builder, step);
	if (has_opset(builder, 11) && is_exact_range(start, stop, step))
		return ONNX(builder, ONNX_RANGE, start, stop, step);

	Value *count = is_float(get_dtype(start))
	                       ? ONNX(builder, ONNX_CEIL, emit_div(builder, emit_sub(builder, stop, start), step))
	                       : emit_neg(builder, emit_floor_divide(builder, emit_sub(builder, start, stop), step));

	return emit_progression(builder, start, step, emit_cast(builder, count, DTYPE_INT64));
}
