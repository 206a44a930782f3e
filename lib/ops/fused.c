/* The ops of CUDA builds that fuse a bias, an activation or a residual connection. */
#include "decompose/activations.h"
#include "lower/op.h"

/* The operand `name`, transposed if the attribute `flag_name` is true. */
static Value *emit_transposed_operand(Builder *builder, Op *op, const char *name, const char *flag_name)
{
	Value *x = get_operand(op, name);

	return get_bool_arg(op, flag_name) ? emit_matrix_transpose(builder, x) : x;
}

/* activation(x * y + bias). cuBLASLt uses the tanh approximation of GELU. */
static Value *lower_gemm_epilogue(Builder *builder, Op *op)
{
	enum { NONE, RELU, GELU };
	int activation = get_enum_arg(op, "activation", "none relu gelu");
	Value *x = emit_transposed_operand(builder, op, "x", "trans_x");

	if (get_bool_arg(op, "trans_x") && get_rank(x) > 2)
		refuse_op("it has trans_x with an x of rank %d, for which Paddle's kernel and its shape inference "
		          "disagree",
		          get_rank(x));
	x = emit_add(builder, emit_matmul(builder, x, emit_transposed_operand(builder, op, "y", "trans_y")),
	             get_operand(op, "bias"));
	return activation == GELU ? emit_gelu(builder, x, true) : activation == RELU ? emit_relu(builder, x) : x;
}

/* activation(x + bias). A gated activation multiplies the activated first half by the second half. */
static Value *lower_bias_act(Builder *builder, Op *op)
{
	enum { RELU, GELU, GEGLU, SWIGLU };
	int method = get_enum_arg(op, "act_method", "relu gelu geglu swiglu");
	Value *x = get_operand(op, "x"), *bias = get_operand(op, "bias");

	if (get_float_arg(op, "quant_scale") > 0 || !is_float(get_dtype(x)))
		refuse_op("quantized operands and quant_scale > 0 are not supported");
	x = bias ? emit_add(builder, x, bias) : x;
	if (method < GEGLU)
		return method == GELU ? emit_gelu(builder, x, false) : emit_relu(builder, x);

	Values halves = emit_even_split(builder, x, -1, 2);
	Value *gate = halves.at[0];

	return emit_mul(builder,
	                method == GEGLU ? emit_gelu(builder, gate, false)
	                                : emit_mul(builder, gate, ONNX(builder, ONNX_SIGMOID, gate)),
	                halves.at[1]);
}

/* dropout(x) + y at inference. */
static Value *lower_dropout_add(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	double p = get_float_arg(op, "p");

	require_no_dropout(op, "p");
	if (get_enum_arg(op, "mode", "upscale_in_train downgrade_in_infer downscale_in_infer"))
		x = emit_mul_scalar(builder, x, 1 - p);
	return emit_add(builder, x, get_operand(op, "y"));
}

const PaddleOpDef fused_ops[] = {
	{ "fused_bias_act", "x bias? dequant_scales? shift? smooth?", .lower = lower_bias_act,
	  .ignored_args = "compute_dtype quant_round_type quant_max_bound quant_min_bound",
	  .note = "A quantized operand or result is refused." },
	{ "fused_dropout_add", "x y seed_tensor?", .lower = lower_dropout_add,
	  .ignored_args = "seed_tensor seed fix_seed" },
	{ "fused_gemm_epilogue", "x y bias", .lower = lower_gemm_epilogue,
	  .note = "With trans_x, a rank above 2 is refused." },
	{},
};
