/* Loss functions, which some inference models use to compute scores. */
#include "decompose/scatter.h"
#include "ops/reduction.h"

static Value *emit_zero_where(Builder *builder, Value *condition, Value *x)
{
	return emit_where(builder, condition, emit_scalar_like(builder, x, 0), x);
}

static Value *emit_sum_all(Builder *builder, Value *x)
{
	return emit_sum(builder, x, get_all_axes(x), false);
}

static Value *emit_average_all(Builder *builder, Value *x)
{
	return emit_div(builder, emit_sum_all(builder, x), emit_reduced_count(builder, x, get_all_axes(x)));
}

static Value *emit_is_ignored(Builder *builder, Op *op, Value *labels)
{
	return emit_equal(builder, emit_cast(builder, labels, DTYPE_INT64),
	                  emit_int_scalar(builder, DTYPE_INT64, get_int_arg(op, "ignore_index")));
}

/* Paddle replaces log(0) with -1e20. */
static Value *emit_clipped_log(Builder *builder, Value *x)
{
	return emit_max(builder, ONNX(builder, ONNX_LOG, x), emit_scalar_like(builder, x, -1e20));
}

/* Result 0 is the probabilities p. Result 1 is -log(p[label]), or -sum(label * log(p)) for soft labels. */
static Value *lower_cross_entropy(Builder *builder, Op *op)
{
	Value *probabilities = get_operand(op, "input"), *label = get_operand(op, "label");
	int64_t axis = get_int_arg(op, "axis");

	if (get_bool_arg(op, "use_softmax"))
		probabilities = emit_softmax(builder, ONNX_SOFTMAX,
		                             emit_clipped_logits(builder, probabilities, INTS(axis)), axis);
	if (get_bool_arg(op, "soft_label")) {
		ignore_args(op, "ignore_index");

		Value *terms = emit_mul(builder, label, emit_clipped_log(builder, probabilities));

		set_result(op, 1, emit_neg(builder, emit_sum(builder, terms, INTS(axis), true)));
		return probabilities;
	}

	Value *is_ignored = emit_is_ignored(builder, op, label);
	Value *classes = emit_zero_where(builder, is_ignored, emit_cast(builder, label, DTYPE_INT64));
	Value *label_probabilities = emit_gather_elements(builder, probabilities, classes, axis);

	set_result(op, 1,
	           emit_zero_where(builder, is_ignored,
	                           emit_neg(builder, emit_clipped_log(builder, label_probabilities))));
	return probabilities;
}

/* loss = -weight[label] * input[label]. The mean divides by the sum of the weights, unless that is 0. */
static Value *lower_nll_loss(Builder *builder, Op *op)
{
	enum { NONE, SUM, MEAN };
	Value *x = get_operand(op, "input"), *weight = get_operand(op, "weight"), *label = get_operand(op, "label");
	Value *is_ignored = emit_is_ignored(builder, op, label), *classes = emit_zero_where(builder, is_ignored, label);
	Value *log_probabilities = emit_squeeze(
	        builder, emit_gather_elements(builder, x, emit_unsqueeze(builder, classes, INTS(1)), 1), INTS(1));
	Value *weights = weight ? emit_gather(builder, weight, classes, 0) : emit_scalar_like(builder, x, 1);
	Value *losses =
	        emit_zero_where(builder, is_ignored, emit_mul(builder, emit_neg(builder, log_probabilities), weights));
	int reduction = get_enum_arg(op, "reduction", "none sum mean");

	if (reduction != MEAN)
		return reduction == SUM ? emit_sum_all(builder, losses) : losses;

	Value *total_weight = emit_sum_all(builder, emit_zero_where(builder, is_ignored, weights));
	Value *is_zero = emit_equal(builder, total_weight, emit_scalar_like(builder, x, 0));

	return emit_div(builder, emit_sum_all(builder, losses),
	                emit_where(builder, is_zero, emit_scalar_like(builder, x, 1), total_weight));
}

/* -label * log(p) - (1 - label) * log(1 - p). */
static Value *emit_binary_cross_entropy(Builder *builder, Value *label, Value *log_p, Value *log_one_minus_p)
{
	return emit_sub(builder, emit_mul(builder, emit_add_scalar(builder, label, -1), log_one_minus_p),
	                emit_mul(builder, label, log_p));
}

/* Paddle clips both logarithms at -100. */
static Value *emit_bce_loss(Builder *builder, Value *x, Value *label)
{
	Value *min_log = emit_scalar_like(builder, x, -100);
	Value *log_p = emit_max(builder, ONNX(builder, ONNX_LOG, x), min_log);
	Value *log_one_minus_p = emit_max(builder, ONNX(builder, ONNX_LOG, emit_one_minus(builder, x)), min_log);

	return emit_binary_cross_entropy(builder, label, log_p, log_one_minus_p);
}

/* Binary cross-entropy, with `epsilon` added inside both logarithms. */
static Value *lower_log_loss(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "input");
	double epsilon = get_float_arg(op, "epsilon");
	Value *log_p = ONNX(builder, ONNX_LOG, emit_add_scalar(builder, x, epsilon));
	Value *log_one_minus_p = ONNX(builder, ONNX_LOG, emit_add_scalar(builder, emit_one_minus(builder, x), epsilon));

	return emit_binary_cross_entropy(builder, get_operand(op, "label"), log_p, log_one_minus_p);
}

/*
 * loss = (1 - label) * x - pos_weight * log(sigmoid(x)). Paddle's API has already combined pos_weight with the labels.
 */
static Value *lower_sigmoid_cross_entropy(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *label = get_operand(op, "label"), *weight = get_operand(op, "pos_weight");
	Value *neg_log_sigmoid = emit_log_add_exp(builder, emit_neg(builder, x), emit_scalar_like(builder, x, 0));
	Value *losses = emit_add(builder, emit_mul(builder, emit_one_minus(builder, label), x),
	                         weight ? emit_mul(builder, neg_log_sigmoid, weight) : neg_log_sigmoid);

	losses = emit_zero_where(builder, emit_is_ignored(builder, op, label), losses);
	if (!get_bool_arg(op, "normalize"))
		return losses;

	Value *distance = emit_abs(builder, emit_add_scalar(builder, label, -get_float_arg(op, "ignore_index")));
	Value *is_counted = emit_greater_scalar(builder, distance, 1e-6);

	return emit_div(builder, losses, emit_sum_all(builder, emit_cast(builder, is_counted, get_dtype(x))));
}

/* loss = label * (log(label) - x), or exp(label) * (label - x) with `log_target`. */
static Value *lower_kldiv_loss(Builder *builder, Op *op)
{
	enum { NONE, SUM, MEAN, BATCH_MEAN };
	Value *x = get_operand(op, "x"), *label = get_operand(op, "label"), *losses;
	int reduction = get_enum_arg(op, "reduction", "none sum mean batchmean");

	if (get_flag_arg(op, "log_target"))
		losses = emit_mul(builder, ONNX(builder, ONNX_EXP, label), emit_sub(builder, label, x));
	else
		losses =
		        emit_zero_where(builder, emit_less_equal(builder, label, emit_scalar_like(builder, x, 0)),
		                        emit_mul(builder, label, emit_sub(builder, ONNX(builder, ONNX_LOG, label), x)));
	if (reduction == BATCH_MEAN)
		return emit_div(builder, emit_sum_all(builder, losses), emit_reduced_count(builder, x, INTS(0)));
	return reduction == NONE  ? losses
	       : reduction == SUM ? emit_sum_all(builder, losses)
	                          : emit_average_all(builder, losses);
}

/* loss = r^2 / 2 if |r| <= delta, else delta * (|r| - delta / 2), where r = label - input. */
static Value *lower_huber_loss(Builder *builder, Op *op)
{
	Value *residual = emit_sub(builder, get_operand(op, "label"), get_operand(op, "input"));
	Value *magnitude = emit_abs(builder, residual);
	double delta = get_float_arg(op, "delta");
	Value *quadratic = emit_mul_scalar(builder, emit_mul(builder, magnitude, magnitude), 0.5);

	set_result(op, 1, residual);
	return emit_where(builder, emit_greater_scalar(builder, magnitude, delta),
	                  emit_mul_scalar(builder, emit_add_scalar(builder, magnitude, -delta / 2), delta), quadratic);
}

/* loss = max(0, 1 - logits * (2 * labels - 1)). */
static Value *emit_hinge_loss(Builder *builder, Value *logits, Value *labels)
{
	Value *signs = emit_add_scalar(builder, emit_mul_scalar(builder, labels, 2), -1);

	return ONNX(builder, ONNX_RELU, emit_one_minus(builder, emit_mul(builder, logits, signs)));
}

static Value *lower_identity_loss(Builder *builder, Op *op)
{
	enum { SUM, MEAN, NONE };
	Value *x = get_operand(op, "x");
	int64_t reduction = get_int_arg(op, "reduction");

	if (reduction < SUM || reduction > NONE)
		refuse_op("reduction is %" PRId64 ", expected 0, 1 or 2", reduction);
	return reduction == NONE ? x : reduction == SUM ? emit_sum_all(builder, x) : emit_average_all(builder, x);
}

/* y = (1 - epsilon) * label + epsilon * prior_dist. The default distribution is uniform. */
static Value *lower_label_smooth(Builder *builder, Op *op)
{
	Value *label = get_operand(op, "label"), *prior = get_operand(op, "prior_dist");
	double epsilon = get_float_arg(op, "epsilon");
	Value *smoothing = prior ? emit_mul_scalar(builder, emit_reshape_to_vector(builder, prior), epsilon)
	                         : emit_div(builder, emit_scalar_like(builder, label, epsilon),
	                                    emit_reduced_count(builder, label, INTS(-1)));

	return emit_add(builder, emit_mul_scalar(builder, label, 1 - epsilon), smoothing);
}

/* ArcFace: the logit of the labeled class becomes cos(margin1 * acos(logit) + margin2) - margin3. */
static Value *lower_margin_cross_entropy(Builder *builder, Op *op)
{
	Value *cosines = get_operand(op, "logits");
	Value *labels = emit_align_to_axis(builder, emit_reshape_to_vector(builder, get_operand(op, "label")), 0, 2);
	Value *target_logits = emit_gather_elements(builder, cosines, labels, 1);
	double margin1 = get_float_arg(op, "margin1"), margin2 = get_float_arg(op, "margin2");

	if (get_int_arg(op, "nranks") != 1)
		refuse_op("nranks is not 1, so the classes are on several devices; export from one device");
	if (margin1 != 1 || margin2 != 0) {
		Value *angles = emit_trigonometric(builder, ONNX_ACOS, target_logits);

		target_logits = ONNX(builder, ONNX_COS,
		                     emit_add_scalar(builder, emit_mul_scalar(builder, angles, margin1), margin2));
	}
	target_logits = emit_add_scalar(builder, target_logits, -get_float_arg(op, "margin3"));

	Value *logits = emit_scatter_elements(builder, cosines, labels, target_logits, 1, SCATTER_ASSIGN);
	Value *log_probabilities = emit_softmax(builder, ONNX_LOG_SOFTMAX,
	                                        emit_mul_scalar(builder, logits, get_float_arg(op, "scale")), 1);

	set_result(op, 1, emit_neg(builder, emit_gather_elements(builder, log_probabilities, labels, 1)));
	return ONNX(builder, ONNX_EXP, log_probabilities);
}

/* The node indices and codes from the bits of label + num_classes. Node index -1 pads a short path. */
static Values emit_default_tree_path(Builder *builder, Value *label, int64_t class_count)
{
	Ints powers = NO_INTS;

	if (class_count < 2 || class_count > INT32_MAX)
		refuse_op("num_classes must be at least 2");
	for (int64_t power = 1; power < class_count; power *= 2)
		powers = ints_concat(powers, INTS(power));

	Value *codes = emit_align_to_axis(
	        builder, emit_add_scalar(builder, emit_reshape_to_vector(builder, label), (double)class_count), 0, 2);
	Value *shifted = emit_div(builder, codes, emit_ints(builder, powers));
	Value *two = emit_scalar_like(builder, codes, 2);

	return copy_values(
	        VALUES(emit_add_scalar(builder, emit_div(builder, shifted, two), -1), emit_mod(builder, shifted, two)));
}

/* loss = sum(softplus(logit) - code * logit) along the path. Padding has logit 0, and Paddle adds its log(2) too. */
static Value *lower_hsigmoid_loss(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *bias = get_operand(op, "bias"), *path = get_operand(op, "path");

	if (path && !get_operand(op, "code"))
		refuse_op("operand 'path' requires operand 'code'");

	Values nodes_and_codes =
	        path ? VALUES(path, get_operand(op, "code"))
	             : emit_default_tree_path(builder, get_operand(op, "label"), get_int_arg(op, "num_classes"));
	Value *is_negative = emit_cast(builder, emit_less_scalar(builder, nodes_and_codes.at[0], 0), DTYPE_INT32);
	Value *is_padding = emit_cast(builder, emit_cumsum(builder, is_negative, 1, false, false), DTYPE_BOOL);
	Value *nodes = emit_zero_where(builder, is_padding, nodes_and_codes.at[0]);
	Value *node_weights = emit_gather(builder, get_operand(op, "w"), nodes, 0);
	Value *logits =
	        emit_squeeze(builder, emit_matmul(builder, node_weights, emit_unsqueeze(builder, x, INTS(2))), INTS(2));

	ignore_args(op, "label code num_classes");
	logits = bias ? emit_add(builder, logits, emit_gather(builder, emit_reshape_to_vector(builder, bias), nodes, 0))
	              : logits;
	logits = emit_zero_where(builder, is_padding, emit_clip_between(builder, logits, -40, 40));

	Value *positive_logits =
	        emit_mul(builder, logits,
	                 emit_cast(builder, emit_cast(builder, nodes_and_codes.at[1], DTYPE_BOOL), get_dtype(x)));
	Value *softplus = emit_log_add_exp(builder, logits, emit_scalar_like(builder, x, 0));

	return emit_sum(builder, emit_sub(builder, softplus, positive_logits), INTS(1), true);
}

/* The fraction of rows of `indices` that contain the label. */
static Value *lower_accuracy(Builder *builder, Op *op)
{
	Value *labels = emit_align_to_axis(builder, emit_reshape_to_vector(builder, get_operand(op, "label")), 0, 2);
	Value *is_match = emit_equal(builder, get_operand(op, "indices"), labels);
	Value *is_correct = emit_cast(builder, emit_any(builder, is_match, INTS(1), false), DTYPE_INT32);
	Value *correct_count = emit_sum_all(builder, is_correct);
	Value *total_count = emit_reduced_count(builder, is_correct, INTS(0));

	set_result(op, 1, correct_count);
	set_result(op, 2, total_count);

	Value *divisor = emit_max(builder, total_count, emit_scalar_like(builder, total_count, 1));

	return emit_div(builder, emit_cast(builder, correct_count, DTYPE_FLOAT32),
	                emit_cast(builder, divisor, DTYPE_FLOAT32));
}

const PaddleOpDef loss_ops[] = {
	{ "accuracy", "x indices label", .lower = lower_accuracy, .ignored_args = "x" },
	{ "bce_loss", "input label", .binary = emit_bce_loss },
	{ "cross_entropy_with_softmax", "input label", .lower = lower_cross_entropy,
	  .ignored_args = "numeric_stable_mode" },
	{ "hinge_loss", "logits labels", .binary = emit_hinge_loss },
	{ "hsigmoid_loss", "x label w bias? path? code?", .lower = lower_hsigmoid_loss, .ignored_args = "is_sparse" },
	{ "huber_loss", "input label", .lower = lower_huber_loss },
	{ "identity_loss", "x", .lower = lower_identity_loss },
	{ "kldiv_loss", "x label", .lower = lower_kldiv_loss },
	{ "label_smooth", "label prior_dist?", .lower = lower_label_smooth },
	{ "log_loss", "input label", .lower = lower_log_loss },
	{ "margin_cross_entropy", "logits label", .lower = lower_margin_cross_entropy,
	  .ignored_args = "return_softmax ring_id rank", .note = "All classes must be on one device." },
	{ "nll_loss", "input label weight?", .lower = lower_nll_loss },
	{ "sigmoid_cross_entropy_with_logits", "x label pos_weight?", .lower = lower_sigmoid_cross_entropy },
	{},
};
