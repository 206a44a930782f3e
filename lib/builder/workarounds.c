#include "builder/workarounds.h"

#include <float.h>

constexpr int MAX_FUSION_DISTANCE = 16;

static Value *emit_with_input(Builder *builder, const Node *node, int index, Value *input)
{
	Values inputs = copy_values(node->inputs);

	inputs.at[index] = input;
	return emit_op(builder, node->opcode, inputs, node->attrs);
}

/* For a float64 `c` that rounds to the identity in float32: x + c -> Sum(x, c), and x * c -> -(x * -c). */
static Values preserve_near_identity_operand(Builder *builder, const Node *node)
{
	bool is_sum = has_opcode(node, ONNX_ADD) || has_opcode(node, ONNX_SUB);
	double identity = !is_sum, number;

	if (!has_bug(builder, BUG_NOOP_ELIMINATION) || get_dtype(node->outputs.at[0]) != DTYPE_FLOAT64)
		return NO_VALUES;
	for (int i = 0; i < 2; i++) {
		Value *operand = node->inputs.at[i];

		if (!try_get_float(operand, &number) || number == identity || (float)number != identity)
			continue;
		if (!is_sum)
			return wrap_value(
			        emit_neg(builder, emit_with_input(builder, node, i, emit_neg(builder, operand))));

		Value *y = node->inputs.at[1];

		return wrap_value(ONNX(builder, ONNX_SUM, node->inputs.at[0],
		                       has_opcode(node, ONNX_SUB) ? emit_neg(builder, y) : y));
	}
	return NO_VALUES;
}

/* 1 / x -> Reciprocal(x), or -(-1 / x) for integers and if the 1 broadcasts. */
static Values prevent_div_mul_fusion(Builder *builder, const Node *node)
{
	Value *dividend = node->inputs.at[0], *divisor = node->inputs.at[1];
	DType dtype = get_dtype(dividend);
	double number;

	if (!has_bug(builder, BUG_DIV_MUL_FUSION) || !try_get_float(dividend, &number) || number != 1)
		return preserve_near_identity_operand(builder, node);
	if (is_float(dtype) && get_rank(dividend) <= max_int(divisor->type.rank, 0))
		return wrap_value(ONNX(builder, ONNX_RECIPROCAL, divisor));
	if (!is_float(dtype) && dtype != DTYPE_INT32 && dtype != DTYPE_INT64)
		return NO_VALUES;
	return wrap_value(emit_neg(builder, emit_with_input(builder, node, 0, emit_neg(builder, dividend))));
}

/* Expand(x, shape) -> Expand(Slice(x, 0, 0), shape) on the axes where `shape` is the constant 0. */
static Values slice_before_empty_expand(Builder *builder, const Node *node)
{
	Value *x = node->inputs.at[0];
	Ints shape, axes = NO_INTS;

	if (!has_bug(builder, BUG_EXPAND_ELIMINATION) || !try_get_ints(node->inputs.at[1], &shape) ||
	    shape.count > x->type.rank)
		return NO_VALUES;
	for (int i = 0; i < shape.count; i++)
		if (shape.at[i] == 0 && get_dim(x, i - shape.count) != 0)
			axes = ints_concat(axes, INTS(i - shape.count));
	if (!axes.count)
		return NO_VALUES;

	Value *zeros = emit_ints(builder, ints_repeat(0, axes.count)),
	      *empty = emit_slice(builder, x, axes, zeros, zeros, nullptr);

	return get_dim(empty, axes.at[0]) == 0 ? wrap_value(emit_expand(builder, empty, node->inputs.at[1]))
	                                       : NO_VALUES;
}

/* Relu(x) -> Max(x, 0) for float64 and integers. */
static Values replace_relu_with_max(Builder *builder, const Node *node)
{
	Value *x = node->inputs.at[0];

	return has_bug(builder, BUG_RELU_CLIP_FUSION) && (get_dtype(x) == DTYPE_FLOAT64 || is_integer(get_dtype(x)))
	               ? wrap_value(emit_max(builder, x, emit_scalar_like(builder, x, 0)))
	               : NO_VALUES;
}

/* TopK(x, 0) -> an empty Slice, because ONNX requires a constant K to be positive. */
static Values replace_empty_top_k(Builder *builder, const Node *node)
{
	Value *x = node->inputs.at[0], *k = node->inputs.at[1];
	int64_t count;

	if (x->type.rank == UNKNOWN_RANK || !try_get_int(k, &count) || count != 0)
		return NO_VALUES;
	return emit_empty_top_k(builder, x, k, normalize_axis(get_int_attr(node, "axis", -1), get_rank(x)));
}

/* ONNX's shape inference rejects `sizes` if it can't infer their length, so the model declares it. */
static Values declare_resize_sizes(Builder *, const Node *node)
{
	Value *sizes = get_input(node, 3);

	if (sizes && sizes->producer && is_static(&sizes->type))
		sizes->is_declared = true;
	return NO_VALUES;
}

/* The producer of `x`, past the ops across which ONNX Runtime moves or drops a quantization. */
static const Node *get_quantization_source(const Value *x)
{
	for (int distance = 0; x && x->producer && distance < MAX_FUSION_DISTANCE; distance++) {
		if (!has_any_opcode(x->producer, ONNX_CAST, ONNX_CLIP, ONNX_EXPAND, ONNX_FLATTEN, ONNX_GATHER,
		                    ONNX_IDENTITY, ONNX_MAX_POOL, ONNX_RELU, ONNX_RESHAPE, ONNX_SLICE, ONNX_SPLIT,
		                    ONNX_SQUEEZE, ONNX_TILE, ONNX_TRANSPOSE, ONNX_UNSQUEEZE))
			break;
		x = get_input(x->producer, 0);
	}
	return x ? x->producer : nullptr;
}

static bool is_dequantized(const Value *x)
{
	return has_opcode(get_quantization_source(x), ONNX_DEQUANTIZE_LINEAR);
}

/* Whether a QuantizeLinear of `x` makes ONNX Runtime round a weight or a bias, or use an approximate kernel. */
static bool is_fusion_inexact(const Value *x, int affine_op_count)
{
	const Node *node = get_quantization_source(x);

	if (has_trait(node, TRAIT_LINEAR_LAYER))
		return is_dequantized(node->inputs.at[0]) &&
		       (!has_opcode(node->inputs.at[1]->producer, ONNX_DEQUANTIZE_LINEAR) || get_input(node, 2) ||
		        (affine_op_count && has_opcode(node, ONNX_MATMUL)));
	if (has_any_opcode(node, ONNX_ADD, ONNX_BATCH_NORMALIZATION, ONNX_DIV, ONNX_MUL, ONNX_SUB))
		return affine_op_count < 4 && (is_fusion_inexact(node->inputs.at[0], affine_op_count + 1) ||
		                               is_fusion_inexact(node->inputs.at[1], affine_op_count + 1));
	if (has_any_opcode(node, ONNX_AVERAGE_POOL, ONNX_GLOBAL_AVERAGE_POOL, ONNX_RESIZE, ONNX_SOFTMAX))
		return is_dequantized(node->inputs.at[0]);
	/* DoubleQDQPairsRemover merges two quantizations into a third one. */
	return has_opcode(node, ONNX_DEQUANTIZE_LINEAR) && !affine_op_count;
}

static bool has_scale_per_axis(const Node *node)
{
	return count_elements(&node->inputs.at[1]->type) != 1;
}

/* QuantizeLinear(x) -> QuantizeLinear(Max(x, -FLT_MAX)). The Max changes no result, and no fusion crosses it. */
static Values prevent_qdq_fusion(Builder *builder, const Node *node)
{
	Value *x = node->inputs.at[0];
	bool is_unsupported = has_bug(builder, BUG_PER_AXIS_QDQ_FUSION) && has_scale_per_axis(node) && x->producer &&
	                      !has_opcode(x->producer, ONNX_MAX) && !is_load_time_constant(x, INT64_MAX);

	if (get_dtype(x) != DTYPE_FLOAT32 ||
	    !(is_unsupported || (has_bug(builder, BUG_INEXACT_QDQ_FUSION) && is_fusion_inexact(x, 0))))
		return NO_VALUES;
	return wrap_value(
	        emit_with_input(builder, node, 0, emit_max(builder, x, emit_scalar_like(builder, x, -FLT_MAX))));
}

/* A scale or a zero point, shaped to broadcast with input 0 of the DequantizeLinear `node`. */
static Value *align_quantization_parameter(Builder *builder, const Node *node, Value *parameter)
{
	if (!has_scale_per_axis(node))
		return emit_reshape_to_scalar(builder, parameter);
	return emit_align_to_axis(builder, parameter, get_int_attr(node, "axis", 1), get_rank(node->inputs.at[0]));
}

/* DequantizeLinear as (x - zero_point) * scale. nullptr for blocked quantization or a result other than float32. */
static Value *decompose_dequantize_linear(Builder *builder, const Node *node)
{
	Value *x = node->inputs.at[0], *scale = node->inputs.at[1], *zero_point = get_input(node, 2);

	if (get_dtype(scale) != DTYPE_FLOAT32 || scale->type.rank == UNKNOWN_RANK || scale->type.rank > 1 ||
	    x->type.rank == UNKNOWN_RANK || get_int_attr(node, "block_size", 0) ||
	    get_int_attr(node, "output_dtype", 0))
		return nullptr;
	x = emit_cast(builder, x, DTYPE_FLOAT32);
	if (zero_point)
		x = emit_sub(
		        builder, x,
		        align_quantization_parameter(builder, node, emit_cast(builder, zero_point, DTYPE_FLOAT32)));
	return emit_mul(builder, x, align_quantization_parameter(builder, node, scale));
}

/*
 * MatMul(x, DequantizeLinear(w)) -> MatMul(x, (w - zero_point) * scale), and likewise for Gemm. ONNX Runtime would fuse
 * it into MatMulNBits, which quantizes `x` too.
 */
static Values dequantize_weight_in_float(Builder *builder, const Node *node)
{
	const Node *source = node->inputs.at[1]->producer,
	           *transpose = has_opcode(source, ONNX_TRANSPOSE) ? source : nullptr;

	source = transpose ? transpose->inputs.at[0]->producer : source;
	if (!has_bug(builder, BUG_MATMUL_NBITS_FUSION) || !has_opcode(source, ONNX_DEQUANTIZE_LINEAR) ||
	    has_opcode(node->inputs.at[0]->producer, ONNX_DEQUANTIZE_LINEAR))
		return NO_VALUES;

	Value *weight = decompose_dequantize_linear(builder, source);

	if (!weight)
		return NO_VALUES;
	return wrap_value(
	        emit_with_input(builder, node, 1, transpose ? emit_with_input(builder, transpose, 0, weight) : weight));
}

/* Integer kernels support a scale per axis only for the output channels of a weight, and do not check the axis. */
static bool supports_scale_per_axis(const Node *node, int index, const Node *source)
{
	int rank = source->inputs.at[0]->type.rank;
	int64_t axis = get_int_attr(source, "axis", 1);

	axis += axis < 0 ? rank : 0;
	if (index != 1 || !has_trait(node, TRAIT_LINEAR_LAYER))
		return false;
	if (has_opcode(node, ONNX_MATMUL))
		return rank == 2 && axis == 1;
	return axis == (has_opcode(node, ONNX_CONV) || get_int_attr(node, "transB", 0) ? 0 : 1);
}

/* op(DequantizeLinear(x)) -> op((x - zero_point) * scale) if the integer kernel lacks that scale per axis. */
static Values dequantize_per_axis_in_float(Builder *builder, const Node *node)
{
	for (int i = 0; i < node->inputs.count; i++) {
		const Node *source = node->inputs.at[i] ? node->inputs.at[i]->producer : nullptr;

		if (!has_opcode(source, ONNX_DEQUANTIZE_LINEAR) || !has_scale_per_axis(source) ||
		    supports_scale_per_axis(node, i, source) || find_next_body(node, node->attrs.at))
			continue;

		Values inputs = copy_values(node->inputs);

		inputs.at[i] = decompose_dequantize_linear(builder, source);
		if (inputs.at[i])
			return emit_multi_output_op(builder, node->opcode, inputs, node->attrs, node->outputs.count);
	}
	return NO_VALUES;
}

static Values (*const workarounds[OPCODE_END])(Builder *builder, const Node *node) = {
	[ONNX_ADD] = preserve_near_identity_operand, [ONNX_DIV] = prevent_div_mul_fusion,
	[ONNX_EXPAND] = slice_before_empty_expand,   [ONNX_GEMM] = dequantize_weight_in_float,
	[ONNX_MATMUL] = dequantize_weight_in_float,  [ONNX_MUL] = preserve_near_identity_operand,
	[ONNX_QUANTIZE_LINEAR] = prevent_qdq_fusion, [ONNX_RELU] = replace_relu_with_max,
	[ONNX_RESIZE] = declare_resize_sizes,        [ONNX_SUB] = preserve_near_identity_operand,
	[ONNX_TOP_K] = replace_empty_top_k,
};

Values apply_workarounds(Builder *builder, const Node *node)
{
	if (!node->opcode || !node->outputs.count || node->outputs.at[0]->constant)
		return NO_VALUES;

	Values results =
	        has_bug(builder, BUG_PER_AXIS_QDQ_FUSION) ? dequantize_per_axis_in_float(builder, node) : NO_VALUES;

	return results.count || !workarounds[node->opcode] ? results : workarounds[node->opcode](builder, node);
}
