#include <math.h>

#include "passes/precision/fp16_plan.h"

constexpr double FP16_MIN_NORMAL = 0x1p-14;
constexpr double FP16_OVERFLOW_THRESHOLD = 65520.0; /* rounds to infinity */

constexpr int CHUNK_ELEMENTS = 16 << 10;
constexpr int MAX_SHORT_SUM_LENGTH = 64;

/* At every opset, ONNX allows float16 in these ops and in those with TRAIT_DATA_MOVEMENT. */
/* clang-format off */
static const OpClass float16_op_classes[OPCODE_END] = {
	[ONNX_CAST] = CLASS_COPY, [ONNX_CONCAT] = CLASS_COPY, [ONNX_CONSTANT_OF_SHAPE] = CLASS_COPY,
	[ONNX_PAD] = CLASS_COPY, [ONNX_REVERSE_SEQUENCE] = CLASS_COPY, [ONNX_SCATTER] = CLASS_COPY,
	[ONNX_SCATTER_ELEMENTS] = CLASS_COPY, [ONNX_SCATTER_ND] = CLASS_COPY, [ONNX_TRILU] = CLASS_COPY,
	[ONNX_WHERE] = CLASS_COPY,

	[ONNX_ABS] = CLASS_ARITHMETIC, [ONNX_ADD] = CLASS_ARITHMETIC, [ONNX_CEIL] = CLASS_ARITHMETIC,
	[ONNX_CLIP] = CLASS_ARITHMETIC, [ONNX_DIV] = CLASS_ARITHMETIC, [ONNX_EXP] = CLASS_ARITHMETIC,
	[ONNX_FLOOR] = CLASS_ARITHMETIC, [ONNX_LOG] = CLASS_ARITHMETIC, [ONNX_MAX] = CLASS_ARITHMETIC,
	[ONNX_MEAN] = CLASS_ARITHMETIC, [ONNX_MIN] = CLASS_ARITHMETIC, [ONNX_MOD] = CLASS_ARITHMETIC,
	[ONNX_MUL] = CLASS_ARITHMETIC, [ONNX_NEG] = CLASS_ARITHMETIC, [ONNX_POW] = CLASS_ARITHMETIC,
	[ONNX_RECIPROCAL] = CLASS_ARITHMETIC, [ONNX_REDUCE_MAX] = CLASS_ARITHMETIC,
	[ONNX_REDUCE_MEAN] = CLASS_ARITHMETIC, [ONNX_REDUCE_MIN] = CLASS_ARITHMETIC,
	[ONNX_REDUCE_PROD] = CLASS_ARITHMETIC, [ONNX_REDUCE_SUM] = CLASS_ARITHMETIC,
	[ONNX_REDUCE_SUM_SQUARE] = CLASS_ARITHMETIC, [ONNX_ROUND] = CLASS_ARITHMETIC, [ONNX_SQRT] = CLASS_ARITHMETIC,
	[ONNX_SUB] = CLASS_ARITHMETIC, [ONNX_SUM] = CLASS_ARITHMETIC,

	[ONNX_ARG_MAX] = CLASS_GENERAL, [ONNX_ARG_MIN] = CLASS_GENERAL, [ONNX_ATTENTION] = CLASS_GENERAL,
	[ONNX_AVERAGE_POOL] = CLASS_GENERAL, [ONNX_BATCH_NORMALIZATION] = CLASS_GENERAL, [ONNX_COL2IM] = CLASS_GENERAL,
	[ONNX_CONV] = CLASS_GENERAL, [ONNX_CONV_TRANSPOSE] = CLASS_GENERAL, [ONNX_DEFORM_CONV] = CLASS_GENERAL,
	[ONNX_EINSUM] = CLASS_GENERAL, [ONNX_ELU] = CLASS_GENERAL, [ONNX_EQUAL] = CLASS_GENERAL,
	[ONNX_GELU] = CLASS_GENERAL, [ONNX_GEMM] = CLASS_GENERAL, [ONNX_GLOBAL_AVERAGE_POOL] = CLASS_GENERAL,
	[ONNX_GLOBAL_MAX_POOL] = CLASS_GENERAL, [ONNX_GREATER] = CLASS_GENERAL, [ONNX_GREATER_OR_EQUAL] = CLASS_GENERAL,
	[ONNX_HARD_SWISH] = CLASS_GENERAL, [ONNX_IS_NAN] = CLASS_GENERAL, [ONNX_LRN] = CLASS_GENERAL,
	[ONNX_LEAKY_RELU] = CLASS_GENERAL, [ONNX_LESS] = CLASS_GENERAL, [ONNX_LESS_OR_EQUAL] = CLASS_GENERAL,
	[ONNX_LOG_SOFTMAX] = CLASS_GENERAL, [ONNX_LP_POOL] = CLASS_GENERAL, [ONNX_MATMUL] = CLASS_GENERAL,
	[ONNX_MAX_POOL] = CLASS_GENERAL, [ONNX_MAX_UNPOOL] = CLASS_GENERAL, [ONNX_MISH] = CLASS_GENERAL,
	[ONNX_NON_ZERO] = CLASS_GENERAL, [ONNX_PRELU] = CLASS_GENERAL, [ONNX_REDUCE_L2] = CLASS_GENERAL,
	[ONNX_REDUCE_LOG_SUM_EXP] = CLASS_GENERAL, [ONNX_RELU] = CLASS_GENERAL, [ONNX_RESIZE] = CLASS_GENERAL,
	[ONNX_ROTARY_EMBEDDING] = CLASS_GENERAL, [ONNX_SELU] = CLASS_GENERAL, [ONNX_SOFTPLUS] = CLASS_GENERAL,
	[ONNX_SWISH] = CLASS_GENERAL, [ONNX_THRESHOLDED_RELU] = CLASS_GENERAL,

	[ONNX_ACOS] = CLASS_BOUNDED, [ONNX_ASIN] = CLASS_BOUNDED, [ONNX_ATAN] = CLASS_BOUNDED,
	[ONNX_COS] = CLASS_BOUNDED, [ONNX_ERF] = CLASS_BOUNDED, [ONNX_GRU] = CLASS_BOUNDED,
	[ONNX_GROUP_NORMALIZATION] = CLASS_BOUNDED, [ONNX_HARD_SIGMOID] = CLASS_BOUNDED, [ONNX_HARDMAX] = CLASS_BOUNDED,
	[ONNX_INSTANCE_NORMALIZATION] = CLASS_BOUNDED, [ONNX_LSTM] = CLASS_BOUNDED,
	[ONNX_LAYER_NORMALIZATION] = CLASS_BOUNDED, [ONNX_LP_NORMALIZATION] = CLASS_BOUNDED,
	[ONNX_RMS_NORMALIZATION] = CLASS_BOUNDED, [ONNX_RNN] = CLASS_BOUNDED, [ONNX_SIGMOID] = CLASS_BOUNDED,
	[ONNX_SIGN] = CLASS_BOUNDED, [ONNX_SIN] = CLASS_BOUNDED, [ONNX_SOFTMAX] = CLASS_BOUNDED,
	[ONNX_SOFTSIGN] = CLASS_BOUNDED, [ONNX_TANH] = CLASS_BOUNDED,
};
/* clang-format on */

typedef struct {
	Fp16Plan plan;
	const Fp16Options *options;
	const Builder *builder;
	WeightReader *weights;
	SIDE_TABLE(bool) is_foldable; /* by node */
} Planner;

bool has_op_or_scope(const Node *node, const char *name)
{
	return is_same_string(get_op_name(node), name) || (*name && node->scope && strstr(node->scope, name));
}

static bool is_excluded_by_user(const Planner *planner, const Node *node)
{
	for_each(name, planner->options->fp32_selectors)
		if (has_op_or_scope(node, *name))
			return true;
	return false;
}

static OpClass get_op_class(const Planner *planner, const Node *node)
{
	if (!node->opcode || (has_bug(planner->builder, BUG_FLOAT16_SCATTER_REDUCTION) &&
	                      !is_same_string(get_string_attr(node, "reduction", "none"), "none")))
		return CLASS_FP32_ONLY;
	return has_trait(node, TRAIT_DATA_MOVEMENT) ? CLASS_COPY : float16_op_classes[node->opcode];
}

static float update_absmax(float element, float absmax)
{
	float magnitude = fabsf(element) < INFINITY ? fabsf(element) : 0;

	return magnitude > absmax ? magnitude : absmax;
}

/* Ignores infinities and NaN. One maximum per lane lets compilers vectorize the loop. */
static float compute_absmax(const float *elements, int64_t count, float absmax)
{
	constexpr int LANES = 16;
	float lane_absmax[LANES] = {};
	int64_t i = 0;

	for (; i + LANES <= count; i += LANES)
#pragma GCC unroll 4
		for (int lane = 0; lane < LANES; lane++)
			lane_absmax[lane] = update_absmax(elements[i + lane], lane_absmax[lane]);
	for (; i < count; i++)
		absmax = update_absmax(elements[i], absmax);
	for (int lane = 0; lane < LANES; lane++)
		absmax = update_absmax(lane_absmax[lane], absmax);
	return absmax;
}

static float get_constant_absmax(WeightReader *weights, const Value *value)
{
	if (value->constant)
		return compute_absmax(value->constant->data, value->constant->count, 0);
	if (!value->weight || !value->weight->location.file)
		return 0;
	int64_t file_offset = locate_weight(weights, value), count = count_elements(&value->type);
	float chunk[CHUNK_ELEMENTS], absmax = 0;

	for (int64_t offset = 0; offset < count; offset += CHUNK_ELEMENTS) {
		int64_t length = min_int(count - offset, CHUNK_ELEMENTS);

		read_weight(weights, value, file_offset, offset, length, chunk);
		absmax = compute_absmax(chunk, length, absmax);
	}
	return absmax;
}

static void record_absmax(Fp32Value *fp32, double absmax)
{
	fp32->may_overflow |= isfinite(absmax) && absmax >= FP16_OVERFLOW_THRESHOLD;
	fp32->needs_precision |= absmax > 0 && absmax < FP16_MIN_NORMAL;
}

static Fp32Value *get_fp32_value(Planner *planner, Value *value)
{
	Fp32Value **fp32 = &SIDE_ENTRY(&planner->plan.fp32_by_value, value);

	if (!*fp32) {
		*fp32 = NEW(Fp32Value);
		(*fp32)->value = value;
		record_absmax(*fp32, get_constant_absmax(planner->weights, value));
		arrput(planner->plan.values, *fp32);
	}
	return *fp32;
}

static PrecisionGroup *add_group(Planner *planner, OpClass op_class, bool keeps_fp32)
{
	PrecisionGroup *group = NEW(PrecisionGroup);

	*group = (PrecisionGroup){ .op_class = op_class, .keeps_fp32 = keeps_fp32 };
	arrput(planner->plan.groups, group);
	return group;
}

/*
 * Returns whether `value` is float32. Keeps `group` in float32 if `value` is a sequence, which Cast does not accept, or
 * has an unknown dtype, which may be float32.
 */
static bool check_member_dtype(PrecisionGroup *group, const Value *value)
{
	group->keeps_fp32 |= value && (value->type.is_sequence || !value->type.dtype);
	return value && value->type.dtype == DTYPE_FLOAT32;
}

static void add_operand(Planner *planner, PrecisionGroup *group, Value **slot)
{
	if (!check_member_dtype(group, *slot))
		return;
	Fp32Value *fp32 = get_fp32_value(planner, *slot);

	arrput(group->operands, ((GroupOperand){ slot, fp32 }));
	arrput(fp32->consumers, group);
}

static void add_result(Planner *planner, PrecisionGroup *group, Value *value)
{
	if (!check_member_dtype(group, value))
		return;
	Fp32Value *fp32 = get_fp32_value(planner, value);

	fp32->producer = group;
	arrput(group->results, fp32);
}

static bool is_long_sum(const Planner *planner, const Node *node)
{
	const Type *x = &node->inputs.at[0]->type, *sum = &node->outputs.at[0]->type;

	if (x->rank == UNKNOWN_RANK || sum->rank == UNKNOWN_RANK)
		return true;
	Symbols *symbols = planner->builder->model->symbols;
	Dim length = dim_div(symbols, dim_product(symbols, get_dims(x)),
	                     dim_max(symbols, dim_product(symbols, get_dims(sum)), 1));

	return dim_get_max(symbols, length) > MAX_SHORT_SUM_LENGTH;
}

static bool has_values_beyond_fp16(DType dtype)
{
	return dtype != DTYPE_BOOL && dtype != DTYPE_FLOAT16 && dtype != DTYPE_FLOAT32 && get_dtype_size(dtype) != 1;
}

static bool is_discretizing(const Node *node)
{
	return has_trait(node, TRAIT_ROUNDING) || has_any_opcode(node, ONNX_MOD, ONNX_RANGE);
}

/* Whether `node` computes a size, an index or an order from its inputs. NMS also computes areas that overflow. */
static bool has_discrete_result(const Node *node)
{
	if (has_opcode(node, ONNX_CAST))
		return has_values_beyond_fp16(node->outputs.at[0]->type.dtype);
	return is_discretizing(node) || has_trait(node, TRAIT_ORDERING) ||
	       has_any_opcode(node, ONNX_NON_MAX_SUPPRESSION, ONNX_ONE_HOT, ONNX_TOP_K);
}

static bool has_sensitive_result(const Planner *planner, const Node *node)
{
	if (has_opcode(node, ONNX_CAST))
		return has_values_beyond_fp16(node->inputs.at[0]->type.dtype);
	if (has_opcode(node, ONNX_MUL))
		return node->inputs.at[0] == node->inputs.at[1];
	if (has_opcode(node, ONNX_REDUCE_SUM))
		return is_long_sum(planner, node);
	return is_discretizing(node) ||
	       has_any_opcode(node, ONNX_EXP, ONNX_POW, ONNX_CUM_SUM, ONNX_REDUCE_SUM_SQUARE, ONNX_REDUCE_PROD);
}

/* Older opsets have attributes where newer ones have constant inputs. */
static void record_attr_ranges(PrecisionGroup *group, Fp32Value *result)
{
	const Node *node = group->node;
	const Attr *fill = has_opcode(node, ONNX_CONSTANT_OF_SHAPE) ? find_attr(node, "value", ATTR_TENSOR) : nullptr;

	if (fill)
		record_absmax(result, fabs(tensor_get_float(fill->tensor, 0)));
	if (has_opcode(node, ONNX_PAD))
		record_absmax(result, fabs(get_float_attr(node, "value", 0)));
	if (has_opcode(node, ONNX_CLIP)) {
		record_absmax(result, fabs(get_float_attr(node, "min", 0)));
		record_absmax(result, fabs(get_float_attr(node, "max", 0)));
		group->keeps_fp32 |= result->may_overflow;
		result->may_overflow = false;
	}
}

/* A value that is clamped to an epsilon is expected to approach zero, as 1 - x does by cancellation. */
static bool is_epsilon_clamp(const PrecisionGroup *group)
{
	if (!group->results || !(has_opcode(group->node, ONNX_CLIP) || has_opcode(group->node, ONNX_MAX)))
		return false;
	for_each(operand, group->operands)
		if (!operand->fp32->producer && operand->fp32->needs_precision)
			return true;
	return group->results[0]->needs_precision;
}

/* Whether the node is arithmetic on constants, which a runtime folds at load time. */
static bool is_folded_at_load_time(Planner *planner, const Node *node)
{
	for (int i = 0; i < node->inputs.count; i++) {
		const Value *input = node->inputs.at[i];

		if (input && !input->constant && !input->weight &&
		    !(input->producer && SIDE_ENTRY(&planner->is_foldable, input->producer)))
			return false;
	}
	SIDE_ENTRY(&planner->is_foldable, node) = !is_random(node);
	return !has_any_opcode(node, ONNX_CAST, ONNX_CONCAT, ONNX_CONSTANT_OF_SHAPE, ONNX_EXPAND, ONNX_GATHER,
	                       ONNX_RESHAPE, ONNX_SLICE, ONNX_SQUEEZE, ONNX_TRANSPOSE, ONNX_UNSQUEEZE);
}

static bool is_batch_transpose(const Node *node)
{
	Ints perm = has_opcode(node, ONNX_TRANSPOSE) ? get_ints_attr(node, "perm") : NO_INTS;

	return perm.count > 2 && ints_equal(ints_slice(perm, 0, perm.count - 2), ints_range(1, perm.count - 1));
}

static void plan_node(Planner *planner, Node *node, bool keeps_fp32)
{
	OpClass op_class = get_op_class(planner, node);
	bool is_folded =
	        has_bug(planner->builder, BUG_FLOAT16_CONSTANT_FOLDING) && is_folded_at_load_time(planner, node);
	PrecisionGroup *group = add_group(planner, op_class == CLASS_FP32_ONLY ? CLASS_GENERAL : op_class,
	                                  keeps_fp32 || is_folded || op_class == CLASS_FP32_ONLY);

	group->node = node;
	group->needs_exact_inputs = has_discrete_result(node) || has_trait(node, TRAIT_PERIODIC);
	for (int i = 0; i < node->inputs.count; i++) {
		PrecisionGroup *consumer = group;

		if (i && has_any_opcode(node, ONNX_RESIZE, ONNX_GRID_SAMPLE, ONNX_ROI_ALIGN)) {
			consumer = add_group(planner, CLASS_GENERAL, true);
			consumer->needs_exact_inputs = true;
		}
		add_operand(planner, consumer, &node->inputs.at[i]);
	}
	for (int i = 0; i < node->outputs.count; i++)
		add_result(planner, group, node->outputs.at[i]);
	for_each(result, group->results) {
		(*result)->needs_precision |= has_sensitive_result(planner, node);
		(*result)->is_from_integer =
		        (*result)->needs_precision && (has_opcode(node, ONNX_CAST) || has_opcode(node, ONNX_RANGE));
		record_attr_ranges(group, *result);
	}
	group->needs_exact_inputs |= is_epsilon_clamp(group);
	for_each(operand, group->operands)
		if (has_opcode(node, ONNX_MATMUL) && has_bug(planner->builder, BUG_TRANSPOSE_FLOAT16_MATMUL_FUSION) &&
		    operand->fp32->producer && is_batch_transpose(operand->fp32->producer->node))
			operand->fp32->producer->keeps_fp32 = true;
}

static void plan_nodes(Planner *planner, Graph *graph, bool keeps_fp32);

static void plan_if(Planner *planner, Node *node, bool keeps_fp32)
{
	Graph *then_branch = get_branch(node, true), *else_branch = get_branch(node, false);

	plan_nodes(planner, then_branch, keeps_fp32);
	plan_nodes(planner, else_branch, keeps_fp32);
	for (int i = 0; i < node->outputs.count; i++) {
		PrecisionGroup *group = add_group(planner, CLASS_COPY, keeps_fp32);

		add_operand(planner, group, &then_branch->outputs[i]);
		add_operand(planner, group, &else_branch->outputs[i]);
		add_result(planner, group, node->outputs.at[i]);
	}
}

static void plan_loop(Planner *planner, Node *node, bool keeps_fp32)
{
	Graph *body = find_attr(node, "body", ATTR_GRAPH)->graph;

	plan_nodes(planner, body, keeps_fp32);
	for (int i = 0; i < node->outputs.count; i++) {
		PrecisionGroup *group = add_group(planner, CLASS_COPY, keeps_fp32);

		add_operand(planner, group, &body->outputs[i + 1]);
		add_result(planner, group, node->outputs.at[i]);
		if (i + 2 < node->inputs.count) {
			add_operand(planner, group, &node->inputs.at[i + 2]);
			add_result(planner, group, body->inputs[i + 2]);
		}
	}
}

static void plan_graph(Planner *planner, Graph *graph, bool keeps_fp32_io, bool keeps_fp32)
{
	for_each(input, graph->inputs)
		add_result(planner, add_group(planner, CLASS_GENERAL, keeps_fp32_io), *input);
	plan_nodes(planner, graph, keeps_fp32);
	for_each(output, graph->outputs)
		add_operand(planner, add_group(planner, CLASS_GENERAL, keeps_fp32_io), output);
}

static void plan_nodes(Planner *planner, Graph *graph, bool keeps_fp32)
{
	for_each(item, graph->nodes) {
		Node *node = *item;
		bool node_keeps_fp32 = keeps_fp32 || is_excluded_by_user(planner, node);

		if (has_opcode(node, ONNX_IF))
			plan_if(planner, node, node_keeps_fp32);
		else if (has_opcode(node, ONNX_LOOP))
			plan_loop(planner, node, node_keeps_fp32);
		else if (!has_opcode(node, ONNX_SHAPE) && !has_opcode(node, ONNX_SIZE))
			plan_node(planner, node, node_keeps_fp32);
		for_each_body(body, node)
			if (!has_opcode(node, ONNX_IF) && !has_opcode(node, ONNX_LOOP))
				plan_graph(planner, body->graph, true, true);
	}
}

Fp16Plan build_precision_groups(Rewriter *rewriter, const Fp16Options *options)
{
	Planner planner = { .options = options, .builder = rewriter->builder, .weights = &rewriter->weights };

	plan_graph(&planner, rewriter->model->graph, !options->has_fp16_io, false);
	return planner.plan;
}
