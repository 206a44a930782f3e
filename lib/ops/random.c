/* Random ops. The runtime generates the numbers, with the same distribution as in Paddle. */
#include "decompose/random.h"
#include "builder/reduce.h"
#include "decompose/sort.h"
#include "lower/lower.h"

/* Exponential noise that is never 0, so that it can be a divisor or the argument of a logarithm. */
static Value *emit_positive_noise(Builder *builder, Value *x)
{
	return emit_max(builder, emit_exponential_like(builder, x), emit_scalar_like(builder, x, 1e-30));
}

/* The top k of weights / -log(uniform) are a weighted sample without replacement. */
static Value *emit_sample_without_replacement(Builder *builder, Value *weights, Value *count)
{
	Value *noise = emit_positive_noise(builder, weights);

	return emit_top_k(builder, emit_div(builder, weights, noise), count, -1, true).at[1];
}

static Value *lower_multinomial(Builder *builder, Op *op)
{
	Value *weights = get_operand(op, "x"), *count = emit_scalar_arg(builder, op, "num_samples", DTYPE_INT64);
	int64_t static_count = 0;
	bool can_repeat = get_bool_arg(op, "replacement") || (try_get_int(count, &static_count) && static_count == 1);

	if (!op->lowering->options.samples_argmax)
		return can_repeat ? emit_multinomial(builder, weights, count)
		                  : emit_sample_without_replacement(builder, weights, count);
	if (can_repeat)
		return emit_expand(builder, emit_arg_reduce(builder, ONNX_ARG_MAX, weights, -1, true),
		                   emit_reshape_to_vector(builder, count));
	return emit_top_k(builder, weights, count, -1, true).at[1];
}

/* A tensor with the dtype and shape of the result. */
static Value *emit_result_template(Builder *builder, Op *op)
{
	if (has_arg(op, "seed") && get_int_arg(op, "seed") != 0)
		refuse_op("seed is not 0, and ONNX cannot reproduce Paddle's generator; export with seed 0");
	if (has_arg(op, "x"))
		return get_operand(op, "x");
	return emit_fill(builder, emit_ints_arg(builder, op, "shape"),
	                 emit_scalar(builder, get_dtype_arg(op, "dtype", DTYPE_FLOAT32), 0));
}

static Value *lower_gaussian(Builder *builder, Op *op)
{
	Value *normal = emit_normal_like(builder, emit_result_template(builder, op));

	return emit_add_scalar(builder, emit_mul_scalar(builder, normal, get_float_arg(op, "std")),
	                       get_float_arg(op, "mean"));
}

/* uniform[0, 1) * (max - min) + min. */
static Value *lower_uniform(Builder *builder, Op *op)
{
	Value *uniform = emit_uniform_like(builder, emit_result_template(builder, op));
	Value *min = emit_scalar_arg(builder, op, "min", get_dtype(uniform));
	Value *max = emit_scalar_arg(builder, op, "max", get_dtype(uniform));

	return emit_add(builder, emit_mul(builder, uniform, emit_sub(builder, max, min)), min);
}

/* floor(uniform[0, 1) * (high - low)) + low. */
static Value *lower_randint(Builder *builder, Op *op)
{
	Value *result_template = emit_result_template(builder, op);
	Value *uniform = emit_uniform_like(builder, emit_cast(builder, result_template, DTYPE_FLOAT64));
	Value *offsets = ONNX(builder, ONNX_FLOOR,
	                      emit_mul_scalar(builder, uniform, get_float_arg(op, "high") - get_float_arg(op, "low")));

	return emit_add(builder, emit_cast(builder, offsets, get_dtype(result_template)),
	                emit_scalar_arg(builder, op, "low", get_dtype(result_template)));
}

/* The indices that sort `n` random keys. */
static Value *lower_randperm(Builder *builder, Op *op)
{
	Value *count = emit_ints_arg(builder, op, "n");
	Value *keys = emit_uniform_like(builder, emit_fill(builder, count, emit_scalar(builder, DTYPE_FLOAT64, 0)));

	return emit_cast(builder, emit_top_k(builder, keys, count, 0, true).at[1],
	                 get_dtype_arg(op, "dtype", DTYPE_INT64));
}

static Value *emit_bernoulli(Builder *builder, Value *p)
{
	return emit_cast(builder, emit_less(builder, emit_uniform_like(builder, p), p), get_dtype(p));
}

static Value *lower_exponential(Builder *builder, Op *op)
{
	return emit_mul_scalar(builder, emit_exponential_like(builder, get_operand(op, "x")),
	                       1 / get_float_arg(op, "lam"));
}

/* softmax((x - log(exponential noise)) / temperature), or with `hard` its argmax as a one-hot tensor. */
static Value *lower_gumbel_softmax(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *noise = emit_positive_noise(builder, x);
	Value *logits = emit_mul_scalar(builder, emit_sub(builder, x, ONNX(builder, ONNX_LOG, noise)),
	                                1 / get_float_arg(op, "temperature"));
	int64_t axis = get_int_arg(op, "axis");

	if (!get_bool_arg(op, "hard"))
		return emit_softmax(builder, ONNX_SOFTMAX, logits, axis);

	Value *classes = emit_axis_indices(builder, x, axis);

	return emit_cast(builder,
	                 emit_equal(builder, classes, emit_arg_reduce(builder, ONNX_ARG_MAX, logits, axis, true)),
	                 get_dtype(x));
}

static const char seed_note[] = "The seed must be 0, because ONNX cannot reproduce the random generator of Paddle.";

const PaddleOpDef random_ops[] = {
	{ "bernoulli", "x", .unary = emit_bernoulli },
	{ "exponential", "x", .lower = lower_exponential },
	{ "gaussian", "shape?", .lower = lower_gaussian, .note = seed_note },
	{ "gaussian_inplace", "x", .lower = lower_gaussian, .note = seed_note },
	{ "gumbel_softmax", "x", .lower = lower_gumbel_softmax },
	{ "multinomial", "x num_samples?", .lower = lower_multinomial },
	{ "randint", "shape?", .lower = lower_randint },
	{ "randperm", "", .lower = lower_randperm },
	{ "uniform", "shape? min? max?", .lower = lower_uniform, .note = seed_note },
	{},
};
