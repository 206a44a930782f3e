/* Interval arithmetic over the extended reals, evaluated on demand from a value back to the nearest layers. */
#include "builder/nan_analysis.h"

#include <float.h>
#include <math.h>

constexpr int MAX_DEPTH = 1000;
constexpr int MAX_SCANNED_ELEMENTS = 1 << 18;

/* The assumed magnitude of activations and finite parameters, and the assumed number of terms in a sum. */
constexpr double LAYER_BOUND = 0x1p32;
constexpr double MAX_SUM_GROWTH = 0x1p31;

typedef struct Interval {
	double min, max;
	bool has_nan;
} Interval;

static const Interval UNKNOWN_INTERVAL = { -INFINITY, INFINITY, .has_nan = true };

static Interval make_interval(double min, double max)
{
	return (Interval){ .min = min, .max = max };
}

static bool is_finite_interval(Interval x)
{
	return !x.has_nan && isfinite(x.min) && isfinite(x.max);
}

static bool has_infinity(Interval x)
{
	return isinf(x.min) || isinf(x.max);
}

static bool has_zero(Interval x)
{
	return x.min <= 0 && x.max >= 0;
}

static Interval join_intervals(Interval x, Interval y)
{
	return (Interval){ fmin(x.min, y.min), fmax(x.max, y.max), x.has_nan || y.has_nan };
}

static Interval negate_interval(Interval x)
{
	return (Interval){ -x.max, -x.min, x.has_nan };
}

static Interval add_intervals(Interval x, Interval y)
{
	if ((x.max == INFINITY && y.min == -INFINITY) || (x.min == -INFINITY && y.max == INFINITY))
		return UNKNOWN_INTERVAL;
	return (Interval){ x.min + y.min, x.max + y.max, x.has_nan || y.has_nan };
}

static Interval multiply_intervals(Interval x, Interval y)
{
	if ((has_zero(x) && has_infinity(y)) || (has_zero(y) && has_infinity(x)))
		return UNKNOWN_INTERVAL;
	return (Interval){ fmin(fmin(x.min * y.min, x.min * y.max), fmin(x.max * y.min, x.max * y.max)),
		           fmax(fmax(x.min * y.min, x.min * y.max), fmax(x.max * y.min, x.max * y.max)),
		           x.has_nan || y.has_nan };
}

static Interval invert_interval(Interval x)
{
	return has_zero(x) ? (Interval){ -INFINITY, INFINITY, x.has_nan }
	                   : (Interval){ 1 / x.max, 1 / x.min, x.has_nan };
}

static Interval get_abs_interval(Interval x)
{
	return (Interval){ has_zero(x) ? 0 : fmin(fabs(x.min), fabs(x.max)), fmax(fabs(x.min), fabs(x.max)),
		           x.has_nan };
}

/* For an increasing function that is NaN outside its domain. */
static Interval map_interval(Interval x, double (*function)(double))
{
	Interval y = { function(x.min), function(x.max), x.has_nan };

	return isnan(y.min) || isnan(y.max) ? UNKNOWN_INTERVAL : y;
}

static Interval get_pow_interval(Interval x, Interval exponent)
{
	if (exponent.min != exponent.max || !is_finite_interval(exponent))
		return x.min > 0 ? (Interval){ 0, INFINITY, x.has_nan || exponent.has_nan } : UNKNOWN_INTERVAL;
	if (x.min < 0 && exponent.min != floor(exponent.min))
		return UNKNOWN_INTERVAL;

	Interval y = get_abs_interval(x);
	double first = pow(y.min, exponent.min), second = pow(y.max, exponent.min);

	y.max = fmax(first, second);
	y.min = x.min < 0 && fmod(exponent.min, 2) != 0 ? -y.max : fmin(first, second);
	return y;
}

static Interval scan_tensor(const Tensor *tensor)
{
	Interval joined = make_interval(INFINITY, -INFINITY);

	if (tensor->count > MAX_SCANNED_ELEMENTS)
		return UNKNOWN_INTERVAL;
	for (int64_t i = 0; i < tensor->count; i++) {
		double element = tensor_get_float(tensor, i);

		joined = join_intervals(joined, (Interval){ element, element, isnan(element) });
	}
	return joined.min <= joined.max ? joined : (Interval){ .has_nan = joined.has_nan };
}

/* Only the finiteness of a parameter is used, so that the graph does not depend on its values. */
static Interval scan_parameter(Builder *builder, const Value *x)
{
	Interval finite = make_interval(-LAYER_BOUND, LAYER_BOUND);
	Arena arena = {};

	if (!x->weight->location.file || count_elements(&x->type) > MAX_SCANNED_ELEMENTS)
		return finite;

	Interval actual = scan_tensor(load_weight(&builder->weights, x, &arena));

	arena_free(&arena);
	return join_intervals(finite, actual);
}

static Interval get_integer_interval(const Builder *builder, const Value *x)
{
	if (get_dtype(x) == DTYPE_BOOL)
		return make_interval(0, 1);
	if (!x->elements || count_elements(&x->type) < 1)
		return make_interval(-0x1p63, 0x1p63);

	Interval joined = make_interval(INFINITY, -INFINITY);

	for (int64_t i = 0; i < count_elements(&x->type); i++)
		joined = join_intervals(joined,
		                        make_interval((double)dim_get_min(builder->model->symbols, x->elements[i]),
		                                      (double)dim_get_max(builder->model->symbols, x->elements[i])));
	return joined;
}

typedef struct {
	Builder *builder;
	const Node *node;
	int depth;
} IntervalQuery;

static Interval get_interval(Builder *builder, const Value *x, int depth);

static Interval get_input_interval(IntervalQuery query, int index)
{
	const Value *input = get_input(query.node, index);

	return input ? get_interval(query.builder, input, query.depth + 1) : make_interval(0, 0);
}

static Interval infer_linear_layer(IntervalQuery query)
{
	bool is_product = !has_opcode(query.node, ONNX_EINSUM) || query.node->inputs.count > 1;

	return is_product ? make_interval(-LAYER_BOUND, LAYER_BOUND) : UNKNOWN_INTERVAL;
}

static Interval infer_data_movement(IntervalQuery query)
{
	return get_input_interval(query, 0);
}

static Interval infer_fill(IntervalQuery query)
{
	const Attr *value = find_attr(query.node, "value", ATTR_TENSOR);

	return value ? scan_tensor(value->tensor) : make_interval(0, 0);
}

static Interval infer_concat(IntervalQuery query)
{
	Interval joined = get_input_interval(query, 0);

	for (int i = 1; i < query.node->inputs.count && !joined.has_nan; i++)
		joined = join_intervals(joined, get_input_interval(query, i));
	return joined.has_nan ? UNKNOWN_INTERVAL : joined;
}

static Interval infer_where(IntervalQuery query)
{
	const Node *predicate = query.node->inputs.at[0]->producer;
	Interval else_interval = get_input_interval(query, 2);

	if (has_opcode(predicate, ONNX_IS_NAN) && predicate->inputs.at[0] == query.node->inputs.at[2])
		else_interval.has_nan = false;
	return join_intervals(get_input_interval(query, 1), else_interval);
}

static Interval infer_pad(IntervalQuery query)
{
	double attribute = get_float_attr(query.node, "value", 0);

	return join_intervals(join_intervals(get_input_interval(query, 0), get_input_interval(query, 2)),
	                      (Interval){ attribute, attribute, isnan(attribute) });
}

/* The interval of a sum of zero or more terms. */
static Interval get_sum_interval(Interval x)
{
	if (x.min == -INFINITY && x.max == INFINITY)
		return UNKNOWN_INTERVAL;
	return (Interval){ fmin(x.min * MAX_SUM_GROWTH, 0), fmax(x.max * MAX_SUM_GROWTH, 0), x.has_nan };
}

static Interval infer_sum(IntervalQuery query)
{
	return get_sum_interval(get_input_interval(query, 0));
}

static Interval infer_mean(IntervalQuery query)
{
	Interval x = get_input_interval(query, 0);

	return x.min == -INFINITY && x.max == INFINITY ? UNKNOWN_INTERVAL : join_intervals(x, make_interval(0, 0));
}

static Interval infer_norm(IntervalQuery query)
{
	return get_sum_interval(get_abs_interval(get_input_interval(query, 0)));
}

static Interval infer_scatter(IntervalQuery query)
{
	Interval joined = join_intervals(get_input_interval(query, 0), get_input_interval(query, 2));
	const char *reduction = get_string_attr(query.node, "reduction", "none");

	return is_same_string(reduction, "mul")   ? UNKNOWN_INTERVAL
	       : is_same_string(reduction, "add") ? get_sum_interval(joined)
	                                          : joined;
}

static Interval get_max_interval(Interval x, Interval bound)
{
	return (Interval){ fmax(x.min, bound.min), fmax(x.max, bound.max), x.has_nan || bound.has_nan };
}

static Interval get_min_interval(Interval x, Interval bound)
{
	return negate_interval(get_max_interval(negate_interval(x), negate_interval(bound)));
}

static Interval infer_extremum(IntervalQuery query)
{
	Interval result = get_input_interval(query, 0);

	for (int i = 1; i < query.node->inputs.count; i++) {
		Interval input = get_input_interval(query, i);

		result = has_opcode(query.node, ONNX_MAX) ? get_max_interval(result, input)
		                                          : get_min_interval(result, input);
	}
	return result;
}

static Interval get_clip_bound(IntervalQuery query, int index, const char *name, double default_value)
{
	double attribute = get_float_attr(query.node, name, default_value);

	return get_input(query.node, index) ? get_input_interval(query, index) : make_interval(attribute, attribute);
}

static Interval infer_clip(IntervalQuery query)
{
	Interval lower_clipped =
	        get_max_interval(get_input_interval(query, 0), get_clip_bound(query, 1, "min", -INFINITY));

	return get_min_interval(lower_clipped, get_clip_bound(query, 2, "max", INFINITY));
}

static Interval infer_relu(IntervalQuery query)
{
	return get_max_interval(get_input_interval(query, 0), make_interval(0, 0));
}

/*
 * A bias or a normalization vector is assumed finite, like its layer. Other parameters are scanned: they may be masks.
 */
static Interval get_bias_interval(IntervalQuery query, int index)
{
	const Value *input = get_input(query.node, index);
	bool is_vector = input && ints_find(get_dims(&input->type), count_elements(&input->type)) >= 0;

	return is_vector && !input->constant && is_load_time_constant(input, INT64_MAX)
	               ? make_interval(-LAYER_BOUND, LAYER_BOUND)
	               : get_input_interval(query, index);
}

static Interval infer_add(IntervalQuery query)
{
	Interval y = get_bias_interval(query, 1);

	return add_intervals(get_input_interval(query, 0), has_opcode(query.node, ONNX_SUB) ? negate_interval(y) : y);
}

static Interval infer_mul(IntervalQuery query)
{
	Interval x = get_input_interval(query, 0), y = get_input_interval(query, 1);

	if (has_opcode(query.node, ONNX_DIV))
		return multiply_intervals(x, invert_interval(y));
	return query.node->inputs.at[0] == query.node->inputs.at[1] ? get_pow_interval(x, make_interval(2, 2))
	                                                            : multiply_intervals(x, y);
}

static Interval infer_pow(IntervalQuery query)
{
	return get_pow_interval(get_input_interval(query, 0), get_input_interval(query, 1));
}

static Interval infer_unary(IntervalQuery query)
{
	static double (*const increasing_functions[OPCODE_END])(double) = {
		[ONNX_CEIL] = ceil, [ONNX_ERF] = erf,    [ONNX_EXP] = exp,   [ONNX_FLOOR] = floor,
		[ONNX_LOG] = log,   [ONNX_ROUND] = rint, [ONNX_SQRT] = sqrt, [ONNX_TANH] = tanh,
	};
	Interval x = get_input_interval(query, 0);

	if (increasing_functions[query.node->opcode])
		return map_interval(x, increasing_functions[query.node->opcode]);
	return has_opcode(query.node, ONNX_ABS)   ? get_abs_interval(x)
	       : has_opcode(query.node, ONNX_NEG) ? negate_interval(x)
	                                          : invert_interval(x);
}

static Interval infer_sigmoid(IntervalQuery query)
{
	Interval x = get_input_interval(query, 0);

	return (Interval){ 0, 1, x.has_nan };
}

/* The result is finite if all inputs are. */
static Interval infer_finite(IntervalQuery query)
{
	Interval x = get_input_interval(query, 0);
	double bound = fmax(LAYER_BOUND, get_abs_interval(x).max);

	for (int i = 0; i < query.node->inputs.count; i++)
		if (!is_finite_interval(i ? get_bias_interval(query, i) : x))
			return UNKNOWN_INTERVAL;
	if (get_float_attr(query.node, "epsilon", 1) <= 0)
		return UNKNOWN_INTERVAL;
	if (has_any_opcode(query.node, ONNX_COS, ONNX_SIGN, ONNX_SIN, ONNX_SOFTMAX, ONNX_SOFTSIGN))
		bound = 1;
	else if (has_trait(query.node, TRAIT_NORMALIZATION))
		bound = LAYER_BOUND;
	return make_interval(has_any_opcode(query.node, ONNX_SOFTMAX, ONNX_SOFTPLUS) ? 0 : -bound, bound);
}

/* The coordinates select elements, and are not part of the result. */
static Interval infer_interpolation(IntervalQuery query)
{
	Interval x = get_input_interval(query, 0);

	if (!is_finite_interval(x) ||
	    (has_opcode(query.node, ONNX_GRID_SAMPLE) && get_input_interval(query, 1).has_nan))
		return UNKNOWN_INTERVAL;
	return is_same_string(get_string_attr(query.node, "mode", ""), "cubic")
	               ? multiply_intervals(x, make_interval(-2, 2))
	               : join_intervals(x, make_interval(0, 0));
}

/* The ops with TRAIT_DATA_MOVEMENT need no entry. */
static Interval (*const transfer_functions[OPCODE_END])(IntervalQuery query) = {
	[ONNX_ABS] = infer_unary,
	[ONNX_ADD] = infer_add,
	[ONNX_AVERAGE_POOL] = infer_mean,
	[ONNX_BATCH_NORMALIZATION] = infer_finite,
	[ONNX_CAST] = infer_data_movement,
	[ONNX_CEIL] = infer_unary,
	[ONNX_CELU] = infer_finite,
	[ONNX_CLIP] = infer_clip,
	[ONNX_COL2IM] = infer_sum,
	[ONNX_CONCAT] = infer_concat,
	[ONNX_CONSTANT_OF_SHAPE] = infer_fill,
	[ONNX_CONV] = infer_linear_layer,
	[ONNX_CONV_TRANSPOSE] = infer_linear_layer,
	[ONNX_COS] = infer_finite,
	[ONNX_CUM_SUM] = infer_sum,
	[ONNX_DFT] = infer_finite,
	[ONNX_DEFORM_CONV] = infer_linear_layer,
	[ONNX_DEQUANTIZE_LINEAR] = infer_finite,
	[ONNX_DIV] = infer_mul,
	[ONNX_EINSUM] = infer_linear_layer,
	[ONNX_ELU] = infer_finite,
	[ONNX_ERF] = infer_unary,
	[ONNX_EXP] = infer_unary,
	[ONNX_FLOOR] = infer_unary,
	[ONNX_GRU] = infer_linear_layer,
	[ONNX_GELU] = infer_finite,
	[ONNX_GEMM] = infer_linear_layer,
	[ONNX_GLOBAL_AVERAGE_POOL] = infer_mean,
	[ONNX_GLOBAL_MAX_POOL] = infer_data_movement,
	[ONNX_GRID_SAMPLE] = infer_interpolation,
	[ONNX_HARD_SIGMOID] = infer_sigmoid,
	[ONNX_HARD_SWISH] = infer_finite,
	[ONNX_INSTANCE_NORMALIZATION] = infer_finite,
	[ONNX_LRN] = infer_finite,
	[ONNX_LSTM] = infer_linear_layer,
	[ONNX_LAYER_NORMALIZATION] = infer_finite,
	[ONNX_LEAKY_RELU] = infer_finite,
	[ONNX_LOG] = infer_unary,
	[ONNX_LOG_SOFTMAX] = infer_finite,
	[ONNX_MATMUL] = infer_linear_layer,
	[ONNX_MAX] = infer_extremum,
	[ONNX_MAX_POOL] = infer_data_movement,
	[ONNX_MIN] = infer_extremum,
	[ONNX_MISH] = infer_finite,
	[ONNX_MUL] = infer_mul,
	[ONNX_NEG] = infer_unary,
	[ONNX_PRELU] = infer_finite,
	[ONNX_PAD] = infer_pad,
	[ONNX_POW] = infer_pow,
	[ONNX_RMS_NORMALIZATION] = infer_finite,
	[ONNX_RNN] = infer_linear_layer,
	[ONNX_RECIPROCAL] = infer_unary,
	[ONNX_REDUCE_L1] = infer_norm,
	[ONNX_REDUCE_L2] = infer_norm,
	[ONNX_REDUCE_MAX] = infer_data_movement,
	[ONNX_REDUCE_MEAN] = infer_mean,
	[ONNX_REDUCE_MIN] = infer_data_movement,
	[ONNX_REDUCE_SUM] = infer_sum,
	[ONNX_RELU] = infer_relu,
	[ONNX_RESIZE] = infer_interpolation,
	[ONNX_ROI_ALIGN] = infer_interpolation,
	[ONNX_ROUND] = infer_unary,
	[ONNX_STFT] = infer_finite,
	[ONNX_SCATTER] = infer_scatter,
	[ONNX_SCATTER_ELEMENTS] = infer_scatter,
	[ONNX_SCATTER_ND] = infer_scatter,
	[ONNX_SELU] = infer_finite,
	[ONNX_SIGMOID] = infer_sigmoid,
	[ONNX_SIGN] = infer_finite,
	[ONNX_SIN] = infer_finite,
	[ONNX_SOFTMAX] = infer_finite,
	[ONNX_SOFTPLUS] = infer_finite,
	[ONNX_SOFTSIGN] = infer_finite,
	[ONNX_SQRT] = infer_unary,
	[ONNX_SUB] = infer_add,
	[ONNX_TANH] = infer_unary,
	[ONNX_TRILU] = infer_mean,
	[ONNX_WHERE] = infer_where,
};

/* An If returns a result of either branch, and a Loop its initial value or a result of its body. */
static Interval infer_control_flow(IntervalQuery query, const Value *x)
{
	int index = 0, is_loop = has_opcode(query.node, ONNX_LOOP);

	while (query.node->outputs.at[index] != x)
		index++;

	Interval joined = is_loop ? get_input_interval(query, 2 + index) : make_interval(INFINITY, -INFINITY);

	for_each_body(body, query.node)
		joined = join_intervals(
		        joined, get_interval(query.builder, body->graph->outputs[is_loop + index], query.depth + 1));
	return joined;
}

static Interval infer_interval(IntervalQuery query, const Value *x)
{
	if (has_opcode(query.node, ONNX_IF) || has_opcode(query.node, ONNX_LOOP))
		return infer_control_flow(query, x);
	if (has_trait(query.node, TRAIT_DATA_MOVEMENT))
		return infer_data_movement(query);
	return transfer_functions[query.node->opcode] ? transfer_functions[query.node->opcode](query)
	                                              : UNKNOWN_INTERVAL;
}

/* Applies the overflow and the underflow of float32, or those of a cast to float16. */
static Interval round_interval(Interval x, bool is_float16)
{
	double max_finite = is_float16 ? 65504 : FLT_MAX, min_positive = is_float16 ? 0x1p-24 : FLT_MIN;

	x.min = x.min < -max_finite ? -INFINITY : x.min > 0 && x.min < min_positive ? 0 : fmin(x.min, max_finite);
	x.max = x.max > max_finite ? INFINITY : x.max < 0 && x.max > -min_positive ? 0 : fmax(x.max, -max_finite);
	return x;
}

static Interval get_interval(Builder *builder, const Value *x, int depth)
{
	const Node *node = x->producer;

	if (x->constant)
		return scan_tensor(x->constant);
	if (!is_float(get_dtype(x)))
		return get_integer_interval(builder, x);
	if (!x->weight && (!node || depth > MAX_DEPTH))
		return UNKNOWN_INTERVAL;

	const Interval *cached = hmget(builder->intervals, x);

	if (cached)
		return *cached;

	Interval exact =
	        x->weight ? scan_parameter(builder, x) : infer_interval((IntervalQuery){ builder, node, depth }, x);
	Interval result = round_interval(exact, get_dtype(x) == DTYPE_FLOAT16 && has_opcode(node, ONNX_CAST));

	hmput(builder->intervals, x, arena_memdup(&result, sizeof result));
	return result;
}

bool may_be_nan(Builder *builder, const Value *x)
{
	return get_interval(builder, x, 0).has_nan;
}

bool may_be_negative_infinity(Builder *builder, const Value *x)
{
	return get_interval(builder, x, 0).min == -INFINITY;
}
