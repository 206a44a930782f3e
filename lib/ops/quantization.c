/* The ops of quantized models, and the fake quantization ops of quantization-aware training. */
#include "decompose/quantize.h"
#include "ops/reduction.h"

/* The largest signed integer with `bit_count` bits. */
static double get_qmax(int64_t bit_count)
{
	if (bit_count < 2 || bit_count > 32)
		refuse_op("the bit length is %" PRId64 ", expected 2 to 32", bit_count);
	return (double)((INT64_C(1) << (bit_count - 1)) - 1);
}

/* Returns -1 for per-tensor quantization. */
static int get_quant_axis(Op *op, const Value *x)
{
	int64_t axis = has_arg(op, "quant_axis") ? get_int_arg(op, "quant_axis") : -1;

	return axis < 0 ? -1 : normalize_axis(axis, get_rank(x));
}

/* Older programs have no `qmax` attribute. */
static QuantParams get_quant_params(Op *op, Value *absmax)
{
	double qmax = has_arg(op, "qmax") ? get_float_arg(op, "qmax") : get_qmax(get_int_arg(op, "bit_length"));

	if (!(qmax >= 1))
		refuse_op("qmax is %g, expected at least 1", qmax);
	return (QuantParams){ absmax, get_quant_axis(op, get_operand(op, "x")), qmax };
}

/* The scale is an operand. */
static QuantParams get_static_quant_params(Op *op)
{
	require_eval_mode(op);
	return get_quant_params(op, get_operand(op, "scale"));
}

/* The scale is max|x|, which is also result 1. */
static QuantParams emit_dynamic_quant_params(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	Ints reduced_axes = get_other_axes(INTS(get_quant_axis(op, x)), get_rank(x));
	Value *absmax = emit_reshape_to_vector(
	        builder, emit_reduce(builder, ONNX_REDUCE_MAX, emit_abs(builder, x), reduced_axes, false));

	set_result(op, 1, absmax);
	return get_quant_params(op, absmax);
}

static Value *emit_quantized_operand(Builder *builder, Op *op, QuantParams params)
{
	return emit_quantize(builder, get_operand(op, "x"), params, get_bool_arg(op, "round_type"));
}

static Value *lower_quantize_linear(Builder *builder, Op *op)
{
	QuantParams params = get_static_quant_params(op);
	Value *quantized = emit_quantized_operand(builder, op, params);

	return get_bool_arg(op, "only_observer") ? get_operand(op, "x") : quantized;
}

static Value *lower_dequantize_linear(Builder *builder, Op *op)
{
	QuantParams params = get_quant_params(op, get_operand(op, "scale"));

	return get_bool_arg(op, "only_observer") ? get_operand(op, "x")
	                                         : emit_dequantize(builder, get_operand(op, "x"), params);
}

static Value *lower_static_quantize(Builder *builder, Op *op)
{
	return emit_quantized_operand(builder, op, get_static_quant_params(op));
}

static Value *lower_dynamic_quantize(Builder *builder, Op *op)
{
	return emit_quantized_operand(builder, op, emit_dynamic_quant_params(builder, op));
}

static Value *lower_static_quantize_dequantize(Builder *builder, Op *op)
{
	QuantParams params = get_static_quant_params(op);

	return emit_dequantize(builder, emit_quantized_operand(builder, op, params), params);
}

static Value *lower_dynamic_quantize_dequantize(Builder *builder, Op *op)
{
	QuantParams params = emit_dynamic_quant_params(builder, op);

	return emit_dequantize(builder, emit_quantized_operand(builder, op, params), params);
}

static Value *lower_dequantize_max_abs(Builder *builder, Op *op)
{
	return emit_dequantize(builder, get_operand(op, "x"),
	                       (QuantParams){ get_operand(op, "scale"), -1, get_float_arg(op, "max_range") });
}

/*
 * With two scales, x is a product of quantized tensors: the first scale is the weight's, per column, and the second is
 * the input's.
 */
static Value *lower_channel_dequantize(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	Values scales = get_operand_list(op, "scales");
	Ints bit_counts = get_ints_arg(op, "quant_bits");

	if (scales.count < 1 || scales.count > 2 || bit_counts.count < scales.count)
		refuse_op("scales must have 1 or 2 tensors, and quant_bits an element for each");

	int axis = normalize_axis(get_int_arg(op, scales.count == 1 ? "quant_axis" : "x_num_col_dims"), get_rank(x));

	x = emit_dequantize(builder, x, (QuantParams){ scales.at[0], axis, get_qmax(bit_counts.at[0]) });
	return scales.count == 1
	               ? x
	               : emit_dequantize(builder, x, (QuantParams){ scales.at[1], -1, get_qmax(bit_counts.at[1]) });
}

/* Paddle's kernels read neither the zero point nor qmin. */
#define LINEAR_FIELDS "x scale zero_point? in_accum? in_state?", .in_place = "-", .ignored_args = linear_ignored_args
#define MOVING_AVERAGE_FIELDS                                                                                          \
	"x scale in_accum? in_state?", .in_place = "-", .ignored_args = "in_accum in_state moving_rate"
static const char linear_ignored_args[] = "zero_point in_accum in_state bit_length qmin round_type is_test moving_rate";
static const char linear_note[] =
        "The op becomes ordinary arithmetic, not QuantizeLinear or DequantizeLinear, in these cases: more than 8 bits, "
        "ties that round away from zero, a per-channel scale before opset 13, and opset 28.";

const PaddleOpDef quantization_ops[] = {
	{ "dequantize_abs_max", "x scale", .lower = lower_dequantize_max_abs },
	{ "dequantize_linear", LINEAR_FIELDS, .lower = lower_dequantize_linear, .note = linear_note },
	{ "fake_channel_wise_dequantize_max_abs", "x scales", .lower = lower_channel_dequantize,
	  .ignored_args = "quant_axis x_num_col_dims" },
	{ "fake_channel_wise_quantize_abs_max", "x", .lower = lower_dynamic_quantize, .ignored_args = "is_test" },
	{ "fake_channel_wise_quantize_dequantize_abs_max", "x", .lower = lower_dynamic_quantize_dequantize },
	{ "fake_dequantize_max_abs", "x scale", .lower = lower_dequantize_max_abs },
	{ "fake_quantize_abs_max", "x", .lower = lower_dynamic_quantize },
	{ "fake_quantize_dequantize_abs_max", "x", .lower = lower_dynamic_quantize_dequantize },
	{ "fake_quantize_dequantize_moving_average_abs_max", MOVING_AVERAGE_FIELDS,
	  .lower = lower_static_quantize_dequantize },
	{ "fake_quantize_moving_average_abs_max", MOVING_AVERAGE_FIELDS, .lower = lower_static_quantize },
	{ "fake_quantize_range_abs_max", "x scale iter?", .lower = lower_static_quantize, .in_place = "-",
	  .ignored_args = "iter window_size" },
	{ "moving_average_abs_max_scale", "x in_accum? in_state?", .lower = lower_copy, .in_place = "-",
	  .ignored_args = "in_accum in_state moving_rate is_test" },
	{ "quantize_linear", LINEAR_FIELDS, .lower = lower_quantize_linear, .note = linear_note },
	{},
};
