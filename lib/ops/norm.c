/* Normalization layers. */
#include "decompose/normalize.h"
#include "ops/spatial.h"

constexpr int MAX_POWER_ITERATIONS = 1000; /* the iterations are unrolled */

static Value *emit_channels_first_operand(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");

	if (get_rank(x) < 2)
		refuse_op("operand 'x' is %s, which has no channel axis", format_type(&x->type));
	return has_channels_last(op) ? emit_move_axis(builder, x, -1, 1) : x;
}

static Value *emit_moving_average(Builder *builder, Value *running, Value *current, double momentum)
{
	return emit_add(builder, emit_mul_scalar(builder, running, momentum),
	                emit_mul_scalar(builder, current, 1 - momentum));
}

/* Normalizes with the statistics of the batch. Results 1 and 2 are the updated running statistics. */
static Value *emit_training_batch_norm(Builder *builder, Op *op, Value *x, double epsilon)
{
	Ints axes = ints_concat(INTS(0), get_spatial_axes(x));
	Value *mean = emit_reshape_to_vector(builder, emit_mean(builder, x, axes));
	Value *variance = emit_reshape_to_vector(builder, emit_variance(builder, x, axes));
	double momentum = get_float_arg(op, "momentum");

	set_result(op, 1, emit_moving_average(builder, get_operand(op, "mean"), mean, momentum));
	set_result(op, 2, emit_moving_average(builder, get_operand(op, "variance"), variance, momentum));
	set_result(op, 3, mean);
	set_result(op, 4, emit_rsqrt(builder, variance, epsilon));
	return emit_scale_channels(builder, emit_standardize(builder, x, axes, epsilon), get_operand(op, "scale"),
	                           get_operand(op, "bias"), 1);
}

/* With `trainable_statistics`, Paddle uses the statistics of the batch even if `is_test` is true. */
static Value *lower_batch_norm(Builder *builder, Op *op)
{
	Value *x = emit_channels_first_operand(builder, op);
	Value *mean = get_operand(op, "mean");
	Value *variance = get_operand(op, "variance");
	bool is_test = get_bool_arg(op, "is_test"), is_trainable = get_bool_arg(op, "trainable_statistics");
	double epsilon = get_float_arg(op, "epsilon");

	if (!get_bool_arg(op, "use_global_stats") && (!is_test || is_trainable))
		return emit_op_layout(builder, op, emit_training_batch_norm(builder, op, x, epsilon));
	set_result(op, 1, mean);
	set_result(op, 2, variance);

	Value *y =
	        emit_batch_norm(builder, x, get_operand(op, "scale"), get_operand(op, "bias"), mean, variance, epsilon);

	return emit_op_layout(builder, op, y);
}

/* Sets results 1 and 2 to the mean and the variance, without the reduced axes. */
static void set_moments(Builder *builder, Op *op, Value *x, Ints axes)
{
	if (!is_result_used(op, 1) && !is_result_used(op, 2))
		return;
	set_result(op, 1, emit_squeeze(builder, emit_mean(builder, emit_widen_half(builder, x), axes), axes));
	set_result(op, 2, emit_squeeze(builder, emit_variance(builder, emit_widen_half(builder, x), axes), axes));
}

static Value *lower_layer_norm(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	int axis = normalize_axis(get_int_arg(op, "begin_norm_axis"), get_rank(x));

	set_moments(builder, op, x, ints_range(axis, get_rank(x)));
	return emit_layer_norm(builder, x, get_operand(op, "scale"), get_operand(op, "bias"), axis,
	                       get_float_arg(op, "epsilon"));
}

/* Instance normalization of x reshaped to [batch, groups, -1], then a scale and a bias per channel. */
static Value *lower_group_norm(Builder *builder, Op *op)
{
	Value *x = emit_channels_first_operand(builder, op);
	int64_t group_count = get_positive_arg(op, "groups");
	Value *groups = emit_reshape(
	        builder, x,
	        CONCAT_VECTORS(builder, emit_dim(builder, x, 0), emit_ints(builder, INTS(group_count, -1))));
	Value *y = emit_reshape(builder,
	                        emit_instance_norm(builder, groups, nullptr, nullptr, get_float_arg(op, "epsilon")),
	                        emit_shape(builder, x));

	set_moments(builder, op, groups, INTS(2));
	return emit_op_layout(builder, op,
	                      emit_scale_channels(builder, y, get_operand(op, "scale"), get_operand(op, "bias"), 1));
}

static Value *lower_instance_norm(Builder *builder, Op *op)
{
	Value *x = emit_channels_first_operand(builder, op);
	double epsilon = get_float_arg(op, "epsilon");

	if (is_result_used(op, 1) || is_result_used(op, 2)) {
		set_result(op, 1, emit_reshape_to_vector(builder, emit_mean(builder, x, get_spatial_axes(x))));
		set_result(
		        op, 2,
		        emit_reshape_to_vector(
		                builder, emit_rsqrt(builder, emit_variance(builder, x, get_spatial_axes(x)), epsilon)));
	}
	return emit_instance_norm(builder, x, get_operand(op, "scale"), get_operand(op, "bias"), epsilon);
}

static Value *lower_affine_channel(Builder *builder, Op *op)
{
	return emit_scale_channels(builder, get_operand(op, "x"), get_operand(op, "scale"), get_operand(op, "bias"),
	                           has_channels_last(op) ? -1 : 1);
}

/* y = x * (k + alpha * sum of x^2 over n channels) ^ -beta. ONNX's LRN divides alpha by n, and Paddle does not. */
static Value *lower_lrn(Builder *builder, Op *op)
{
	Value *x = emit_image_operand(builder, op, "x", 2);
	int64_t size = get_positive_arg(op, "n");
	double bias = get_float_arg(op, "k"), alpha = get_float_arg(op, "alpha"), beta = get_float_arg(op, "beta");

	if (!is_result_used(op, 1) && size % 2 && alpha > 0 && beta > 0) {
		Value *y = emit_op(builder, ONNX_LRN, VALUES(x),
		                   ATTRS(INT_ATTR("size", size), FLOAT_ATTR("bias", bias),
		                         FLOAT_ATTR("alpha", alpha * (double)size), FLOAT_ATTR("beta", beta)));

		return emit_op_layout(builder, op, y);
	}

	Value *squares = emit_pad(builder, emit_mul(builder, x, x), INTS(1), emit_ints(builder, INTS((size - 1) / 2)),
	                          emit_ints(builder, INTS(size / 2)), PAD_CONSTANT, nullptr);
	Value *window_indices = emit_outer_sum(builder, emit_iota(builder, emit_dim(builder, x, 1)),
	                                       emit_iota(builder, emit_ints(builder, INTS(size))));
	Value *window = emit_gather(builder, squares, window_indices, 1);
	Value *sums = emit_reduce(builder, ONNX_REDUCE_SUM, window, INTS(2), false);
	Value *base = emit_add_scalar(builder, emit_mul_scalar(builder, sums, alpha), bias);

	set_result(op, 1, emit_op_layout(builder, op, base));
	return emit_op_layout(builder, op,
	                      emit_mul(builder, x, ONNX(builder, ONNX_POW, base, emit_scalar_like(builder, x, -beta))));
}

static Value *emit_l2_normalize(Builder *builder, Value *x, double epsilon)
{
	Value *norm = emit_reduce(builder, ONNX_REDUCE_L2, x, get_all_axes(x), true);

	return emit_div(builder, x, emit_add_scalar(builder, norm, epsilon));
}

/* weight / sigma, where power iteration estimates the largest singular value sigma. */
static Value *lower_spectral_norm(Builder *builder, Op *op)
{
	Value *weight = get_operand(op, "weight");
	Value *matrix = emit_flatten_axes(builder, emit_move_axis(builder, weight, get_int_arg(op, "dim"), 0), 1,
	                                  get_rank(weight));
	Value *u = emit_align_to_axis(builder, get_operand(op, "u"), 0, 2);
	Value *v = emit_align_to_axis(builder, get_operand(op, "v"), 0, 2);
	int64_t iteration_count = get_int_arg(op, "power_iters");
	double epsilon = get_float_arg(op, "eps");

	if (iteration_count > MAX_POWER_ITERATIONS)
		refuse_op("power_iters is %" PRId64 ", but the limit is %d", iteration_count, MAX_POWER_ITERATIONS);
	for (int64_t iteration = 0; iteration < iteration_count; iteration++) {
		v = emit_l2_normalize(builder, emit_matmul(builder, emit_transpose(builder, matrix, INTS(1, 0)), u),
		                      epsilon);
		u = emit_l2_normalize(builder, emit_matmul(builder, matrix, v), epsilon);
	}

	Value *sigma = emit_reduce(builder, ONNX_REDUCE_SUM, emit_mul(builder, u, emit_matmul(builder, matrix, v)),
	                           INTS(0, 1), false);

	return emit_div(builder, weight, sigma);
}

/* x + residual_weight * residual + bias, which is also result 1. */
static Value *emit_fused_norm_input(Builder *builder, Op *op, double residual_weight)
{
	Value *x = get_operand(op, "x"), *bias = get_operand_at(op, 1).value, *residual = get_operand(op, "residual");

	if (get_float_arg(op, "quant_scale") > 0)
		refuse_op("quant_scale > 0 (a quantized result) is not supported");
	ignore_args(op, "quant_round_type quant_max_bound quant_min_bound");
	if (bias && !residual)
		refuse_op("operand 'bias' requires operand 'residual'");
	if (!residual)
		return x;
	x = emit_add(builder, x, emit_mul_scalar(builder, residual, residual_weight));
	if (bias)
		x = emit_add(builder, x, bias);
	set_result(op, 1, x);
	return x;
}

static Value *lower_fused_layer_norm(Builder *builder, Op *op)
{
	Value *x = emit_fused_norm_input(builder, op, get_float_arg(op, "residual_alpha"));
	Value *scale = get_operand(op, "norm_weight"), *bias = get_operand(op, "norm_bias");
	int axis = normalize_axis(get_int_arg(op, "begin_norm_axis"), get_rank(x));
	double epsilon = get_float_arg(op, "epsilon");

	/* With a residual and no weights, the CUDA kernel only adds. */
	return scale || bias || !get_operand(op, "residual") ? emit_layer_norm(builder, x, scale, bias, axis, epsilon)
	                                                     : x;
}

static Value *lower_fused_rms_norm(Builder *builder, Op *op)
{
	Value *x = emit_fused_norm_input(builder, op, 1);
	int axis = normalize_axis(get_int_arg(op, "begin_norm_axis"), get_rank(x));

	return emit_rms_norm(builder, x, get_operand(op, "norm_weight"), get_operand(op, "norm_bias"), axis,
	                     get_float_arg(op, "epsilon"));
}

/* Before Paddle 3.3, rms_norm was the fused op, whose second operand is a bias. */
static Value *lower_rms_norm(Builder *builder, Op *op)
{
	if (has_arg(op, "begin_norm_axis"))
		return lower_fused_rms_norm(builder, op);

	Value *x = get_operand(op, "x");
	int axis = normalize_axis(-max_int(get_ints_arg(op, "normalized_shape").count, 1), get_rank(x));

	return emit_rms_norm(builder, x, get_operand(op, "scale"), nullptr, axis, get_float_arg(op, "epsilon"));
}

static const char batch_norm_operands[] = "x mean variance scale? bias?";
static const char fused_operands[] = "x bias? residual? norm_weight? norm_bias?";
static const char fused_note[] =
        "The op is refused if it has a quant_scale, or if the model uses the statistics that it returns.";

const PaddleOpDef norm_ops[] = {
	{ "affine_channel", "x scale bias", .lower = lower_affine_channel },
	{ "batch_norm", batch_norm_operands, .lower = lower_batch_norm, .ignored_args = "momentum", .in_place = "-" },
	{ "fused_bias_residual_layernorm", fused_operands, .lower = lower_fused_layer_norm, .note = fused_note },
	{ "fused_rms_norm_quant", fused_operands, .lower = lower_fused_rms_norm, .note = fused_note },
	{ "group_norm", "x scale? bias?", .lower = lower_group_norm },
	{ "instance_norm", "x scale? bias?", .lower = lower_instance_norm },
	{ "layer_norm", "x scale? bias?", .lower = lower_layer_norm },
	{ "lrn", "x", .lower = lower_lrn, .ignored_args = "is_test" },
	{ "rms_norm", "x scale? residual? norm_weight? norm_bias?", .lower = lower_rms_norm, .note = fused_note },
	{ "spectral_norm", "weight u v", .lower = lower_spectral_norm, .note = "A power_iters above 1000 is refused." },
	{ "sync_batch_norm", batch_norm_operands, .lower = lower_batch_norm, .ignored_args = "momentum",
	  .in_place = "-" },
	{},
};
