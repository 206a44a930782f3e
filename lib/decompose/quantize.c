/* Values that fit int8 use QuantizeLinear and DequantizeLinear, which runtimes fuse into integer kernels. */
#include "decompose/quantize.h"

#include <math.h>

#include "builder/kernels.h"

constexpr int E4M3_MAX = 448;
constexpr int E5M2_MAX = 57344;
constexpr int BATCH_ELEMENTS = 4096;

/* Quantized values are stored as uint8, because sums of uint8 * int8 products saturate on x86 without VNNI. */
constexpr int ZERO_POINT = 128;

static bool can_use_linear_ops(const Builder *builder, QuantParams params)
{
	return get_dtype(params.absmax) == DTYPE_FLOAT32 && params.qmax <= INT8_MAX &&
	       (params.axis < 0 || has_opset(builder, 13)) && supports_op(builder, ONNX_QUANTIZE_LINEAR) &&
	       supports_op(builder, ONNX_DEQUANTIZE_LINEAR);
}

static Value *emit_scale_operand(Builder *builder, Value *values, QuantParams params)
{
	return params.axis < 0 ? emit_reshape_to_scalar(builder, values) : emit_reshape_to_vector(builder, values);
}

static Value *emit_broadcast_scale(Builder *builder, Value *values, QuantParams params, const Value *x)
{
	values = emit_scale_operand(builder, values, params);
	return params.axis < 0 ? values : emit_align_to_axis(builder, values, params.axis, get_rank(x));
}

static Value *emit_quant_scale(Builder *builder, Value *absmax, QuantParams params)
{
	return emit_div(builder, emit_scale_operand(builder, absmax, params),
	                emit_scalar_like(builder, absmax, params.qmax));
}

static Value *emit_linear_node(Builder *builder, Opcode opcode, Values inputs, QuantParams params)
{
	return emit_op(builder, opcode, inputs, params.axis < 0 ? NO_ATTRS : ATTRS(INT_ATTR("axis", params.axis)));
}

static Value *emit_zero_points(Builder *builder, Value *scale)
{
	return emit_fill(builder, emit_shape(builder, scale), emit_int_scalar(builder, DTYPE_UINT8, ZERO_POINT));
}

/* Paddle's guard against a division by zero. */
static Value *emit_nonzero_absmax(Builder *builder, Value *absmax)
{
	return emit_where(builder, emit_greater_scalar(builder, absmax, 1e-30), absmax,
	                  emit_add_scalar(builder, absmax, 1e-6));
}

/* An inexact logarithm changes the exponent only next to a power of two, to which both spacings round. */
static Value *emit_round_to_float8(Builder *builder, Value *x, int fraction_bits, int min_exponent)
{
	Value *exponent = ONNX(builder, ONNX_FLOOR,
	                       emit_mul_scalar(builder, ONNX(builder, ONNX_LOG, emit_abs(builder, x)), M_LOG2E));

	exponent = emit_add_scalar(builder, emit_max(builder, exponent, emit_scalar_like(builder, x, min_exponent)),
	                           -fraction_bits);

	Value *spacing = ONNX(builder, ONNX_POW, emit_scalar_like(builder, x, 2), exponent);

	return emit_mul(builder, emit_round_to_even(builder, emit_div(builder, x, spacing)), spacing);
}

static Value *emit_round_to_quantized(Builder *builder, Value *x, double qmax)
{
	bool is_float8 = qmax == E4M3_MAX || qmax == E5M2_MAX;

	x = emit_clip_between(builder, x, is_float8 ? -qmax : -qmax - 1, qmax);
	if (!is_float8)
		return emit_round_to_even(builder, x);
	return qmax == E4M3_MAX ? emit_round_to_float8(builder, x, 3, -6) : emit_round_to_float8(builder, x, 2, -14);
}

static Value *emit_quantize_linear(Builder *builder, Value *x, QuantParams params)
{
	Value *scale = emit_quant_scale(builder, emit_nonzero_absmax(builder, params.absmax), params);

	if (params.qmax < INT8_MAX) {
		Value *low =
		        emit_broadcast_scale(builder, emit_mul_scalar(builder, scale, -params.qmax - 1), params, x);

		x = emit_clip(builder, x, low,
		              emit_broadcast_scale(builder, emit_mul_scalar(builder, scale, params.qmax), params, x));
	}

	Value *bytes = emit_linear_node(builder, ONNX_QUANTIZE_LINEAR,
	                                VALUES(x, scale, emit_zero_points(builder, scale)), params);

	return emit_sub(builder, emit_cast(builder, bytes, DTYPE_FLOAT32),
	                emit_scalar(builder, DTYPE_FLOAT32, ZERO_POINT));
}

Value *emit_quantize(Builder *builder, Value *x, QuantParams params, bool rounds_away)
{
	if (!rounds_away && get_dtype(x) == DTYPE_FLOAT32 && can_use_linear_ops(builder, params))
		return emit_quantize_linear(builder, x, params);

	Value *absmax = emit_broadcast_scale(builder, params.absmax, params, x);
	Value *factor = emit_mul_scalar(
	        builder, emit_div(builder, emit_scalar_like(builder, absmax, 1), emit_nonzero_absmax(builder, absmax)),
	        params.qmax);

	if (rounds_away)
		return emit_round_away_from_zero(
		        builder, emit_mul(builder, emit_clip(builder, x, emit_neg(builder, absmax), absmax), factor));
	return emit_round_to_quantized(builder, emit_mul(builder, x, factor), params.qmax);
}

/* Paddle stores quantized weights as float32, so the data must be read to prove that it fits int8. */
static bool is_weight_in_int8_range(Builder *builder, const Value *x)
{
	if (!x->weight || !x->weight->location.file || get_dtype(x) != DTYPE_FLOAT32)
		return false;

	int64_t start = locate_weight(&builder->weights, x), count = count_elements(&x->type);

	for (int64_t offset = 0; offset < count; offset += BATCH_ELEMENTS) {
		float batch[BATCH_ELEMENTS];
		int64_t length = min_int(count - offset, BATCH_ELEMENTS);

		read_weight(&builder->weights, x, start, offset, length, batch);
		for (int64_t i = 0; i < length; i++)
			if (!(batch[i] >= INT8_MIN && batch[i] <= INT8_MAX) || batch[i] != (float)(int)batch[i])
				return false;
	}
	return true;
}

/* The uint8 tensor from which emit_quantize_linear() computed `quantized`, or nullptr. */
static Value *get_quantized_bytes(const Value *quantized)
{
	const Node *shift = quantized->producer,
	           *widening = has_opcode(shift, ONNX_SUB) ? shift->inputs.at[0]->producer : nullptr;
	double zero_point;

	if (!has_opcode(widening, ONNX_CAST) || !try_get_float(shift->inputs.at[1], &zero_point) ||
	    zero_point != ZERO_POINT)
		return nullptr;
	return get_dtype(widening->inputs.at[0]) == DTYPE_UINT8 ? widening->inputs.at[0] : nullptr;
}

/* Converts `quantized` to uint8 with ZERO_POINT. Returns nullptr unless it is proved to fit. */
static Value *try_emit_quantized_bytes(Builder *builder, Value *quantized)
{
	const Value *source = has_opcode(quantized->producer, ONNX_CAST) && is_float(get_dtype(quantized))
	                              ? quantized->producer->inputs.at[0]
	                              : quantized;
	Value *existing = get_quantized_bytes(quantized);

	if (existing || (get_dtype(source) != DTYPE_INT8 && !is_weight_in_int8_range(builder, quantized)))
		return existing;
	return emit_cast(builder, emit_add_scalar(builder, emit_cast(builder, quantized, DTYPE_FLOAT32), ZERO_POINT),
	                 DTYPE_UINT8);
}

Value *emit_dequantize(Builder *builder, Value *quantized, QuantParams params)
{
	Value *bytes = can_use_linear_ops(builder, params) ? try_emit_quantized_bytes(builder, quantized) : nullptr;

	if (bytes) {
		Value *scale = emit_quant_scale(builder, params.absmax, params);

		return emit_linear_node(builder, ONNX_DEQUANTIZE_LINEAR,
		                        VALUES(bytes, scale, emit_zero_points(builder, scale)), params);
	}

	/* The order of operations is Paddle's, so that a later quantization rounds the same ties. */
	Value *product = emit_mul(builder, emit_cast(builder, quantized, get_dtype(params.absmax)),
	                          emit_broadcast_scale(builder, params.absmax, params, quantized));

	return emit_div(builder, product, emit_scalar_like(builder, product, params.qmax));
}
