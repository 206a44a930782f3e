/* Fuses a decomposed activation or normalization into the single op that the opset has for it. */
#include <math.h>

#include "builder/kernels.h"
#include "builder/reduce.h"
#include "passes/peephole/rewrites.h"

constexpr int MAX_FACTORS = 3;

/* Constants are written with about seven digits, as 0.1666667 is. */
constexpr double TOLERANCE = 1e-6;

static bool is_close(double scalar, double expected)
{
	return fabs(scalar - expected) <= TOLERANCE * fabs(expected);
}

/* If one operand of `node` is a constant scalar, stores it in `scalar` and returns the other. Otherwise nullptr. */
static Value *match_scalar_operand(const Node *node, double *scalar)
{
	for (int side = 1; side >= !has_trait(node, TRAIT_COMMUTATIVE); side--)
		if (try_get_float(node->inputs.at[side], scalar) &&
		    is_same_tensor_type(&node->inputs.at[!side]->type, &node->outputs.at[0]->type))
			return node->inputs.at[!side];
	return nullptr;
}

/* The x of `value` = opcode(x, expected), or nullptr. */
static Value *match_op_with_scalar(const Value *value, Opcode opcode, double expected)
{
	double scalar;
	Value *x =
	        value && has_opcode(value->producer, opcode) ? match_scalar_operand(value->producer, &scalar) : nullptr;

	return x && is_close(scalar, expected) ? x : nullptr;
}

/* The x of `value` = opcode(x, ...), or nullptr. */
static Value *match_op(const Value *value, Opcode opcode)
{
	return value && has_opcode(value->producer, opcode) ? value->producer->inputs.at[0] : nullptr;
}

/* A product of two tensors and a scalar, in any order and grouping. */
typedef struct {
	Value *tensors[MAX_FACTORS];
	int count;
	double scalar;
} Product;

static bool collect_factors(Rewriter *rewriter, Product *product, const Node *node, int depth)
{
	double scalar;
	Value *other = match_scalar_operand(node, &scalar);
	Values factors = other ? (Values){ &other, 1 } : node->inputs;

	if (other)
		product->scalar *= has_opcode(node, ONNX_DIV) ? 1 / scalar : scalar;
	else if (has_opcode(node, ONNX_DIV))
		return false;
	for (int i = 0; i < factors.count; i++) {
		const Node *inner = get_any_sole_producer(rewriter, factors.at[i]);

		if (depth && (has_opcode(inner, ONNX_MUL) || has_opcode(inner, ONNX_DIV))) {
			if (!collect_factors(rewriter, product, inner, depth - 1))
				return false;
		} else if (product->count < MAX_FACTORS) {
			product->tensors[product->count++] = factors.at[i];
		}
	}
	return product->count < MAX_FACTORS;
}

static bool is_hard_swish(const Value *x, const Value *gate, double scalar)
{
	const Node *node = gate->producer;

	if (match_op(gate, ONNX_HARD_SIGMOID) == x)
		return scalar == 1 && is_close(get_float_attr(node, "alpha", 0.2), 1.0 / 6) &&
		       get_float_attr(node, "beta", 0.5) == 0.5;
	return match_op_with_scalar(match_op(gate, ONNX_CLIP), ONNX_ADD, 3) == x &&
	       is_filled_with(get_input(node, 1), 0) && is_filled_with(get_input(node, 2), 6) &&
	       is_close(scalar, 1.0 / 6);
}

static bool is_gelu(const Value *x, const Value *gate, double scalar)
{
	const Value *argument = match_op(match_op_with_scalar(gate, ONNX_ADD, 1), ONNX_ERF);

	return scalar == 0.5 && (match_op_with_scalar(argument, ONNX_DIV, M_SQRT2) == x ||
	                         match_op_with_scalar(argument, ONNX_MUL, M_SQRT1_2) == x);
}

static bool is_mish(const Value *x, const Value *gate, double scalar)
{
	return scalar == 1 && match_op(match_op(gate, ONNX_TANH), ONNX_SOFTPLUS) == x;
}

/* x * gate(x) -> HardSwish(x), Mish(x) or Gelu(x). ONNX Runtime runs x * Sigmoid(x) faster than Swish(x). */
static Values fuse_activation(Rewriter *rewriter, const Node *node)
{
	Product product = { .scalar = 1 };

	if (get_dtype(node->outputs.at[0]) != DTYPE_FLOAT32 || !collect_factors(rewriter, &product, node, 1) ||
	    product.count != 2)
		return NO_VALUES;
	for (int side = 0; side < 2; side++) {
		Value *x = product.tensors[side], *gate = product.tensors[!side];

		if (supports_op(rewriter->builder, ONNX_HARD_SWISH) && is_hard_swish(x, gate, product.scalar))
			return wrap_value(emit_op(rewriter->builder, ONNX_HARD_SWISH, VALUES(x), NO_ATTRS));
		if (supports_op(rewriter->builder, ONNX_MISH) && is_mish(x, gate, product.scalar))
			return wrap_value(emit_op(rewriter->builder, ONNX_MISH, VALUES(x), NO_ATTRS));
		if (supports_op(rewriter->builder, ONNX_GELU) && is_gelu(x, gate, product.scalar))
			return wrap_value(emit_op(rewriter->builder, ONNX_GELU, VALUES(x), NO_ATTRS));
	}
	return NO_VALUES;
}

/* The x of a reduction over the last axis of x, or nullptr. */
static Value *match_last_axis_reduction(const Value *result, Opcode opcode)
{
	Value *x = match_op(result, opcode);

	if (!x || !get_int_attr(result->producer, "keepdims", 1))
		return nullptr;
	return ints_equal(get_reduction_axes(result->producer), INTS(x->type.rank - 1)) ? x : nullptr;
}

static Value *match_square(const Value *square)
{
	Value *x = match_op(square, ONNX_MUL);

	return x && square->producer->inputs.at[1] == x ? x : match_op_with_scalar(square, ONNX_POW, 2);
}

/* The y of `x` = y - ReduceMean(y), or nullptr. */
static Value *match_mean_subtraction(const Value *x)
{
	Value *y = match_op(x, ONNX_SUB);

	return y && match_last_axis_reduction(x->producer->inputs.at[1], ONNX_REDUCE_MEAN) == y ? y : nullptr;
}

/*
 * x / Sqrt(ReduceMean(x * x) + epsilon) -> RMSNormalization(x), or LayerNormalization(y) if x = y - ReduceMean(y). The
 * scale is all ones: fuse_affine_into_norm() fuses the following Mul and Add.
 */
static Values fuse_norm(Rewriter *rewriter, const Node *node)
{
	Value *x = node->inputs.at[0], *root = node->inputs.at[1];
	const Value *sum = match_op(has_opcode(node, ONNX_DIV) ? root : match_op(root, ONNX_RECIPROCAL), ONNX_SQRT);
	double epsilon;

	if (!sum || !has_opcode(sum->producer, ONNX_ADD) ||
	    match_square(match_last_axis_reduction(match_scalar_operand(sum->producer, &epsilon), ONNX_REDUCE_MEAN)) !=
	            x ||
	    get_dtype(x) != DTYPE_FLOAT32 || get_dim(x, -1) < 1 || get_dim(x, -1) > MAX_LIST_LENGTH || !(epsilon > 0))
		return NO_VALUES;
	Value *uncentered = match_mean_subtraction(x);
	Opcode opcode = uncentered ? ONNX_LAYER_NORMALIZATION : ONNX_RMS_NORMALIZATION;
	Type type = make_type(DTYPE_FLOAT32, INTS(get_dim(x, -1)));

	if (!supports_op(rewriter->builder, opcode))
		return NO_VALUES;
	Tensor *ones = tensor_new(&type);

	for (int64_t i = 0; i < ones->count; i++)
		tensor_set_float(ones, i, 1);
	return wrap_value(emit_op(rewriter->builder, opcode,
	                          VALUES(uncentered ? uncentered : x, intern_constant(rewriter->builder, ones)),
	                          ATTRS(INT_ATTR("axis", -1), FLOAT_ATTR("epsilon", epsilon))));
}

/*
 * Softmax(x - ReduceMax(x)) -> Softmax(x), which subtracts the maximum and propagates NaN itself. Models subtract it
 * explicitly, at a smaller scale, to avoid overflow in float16.
 */
static Values eliminate_softmax_max_subtraction(Rewriter *rewriter, const Node *node)
{
	Value *x = node->inputs.at[0];
	double outer_scale = 1, inner_scale = 1;
	const Value *difference =
	        has_opcode(x->producer, ONNX_MUL) ? match_scalar_operand(x->producer, &outer_scale) : x;
	Value *scores = match_op(difference, ONNX_SUB);
	int last_axis = x->type.rank - 1;

	if (!scores || get_dtype(x) != DTYPE_FLOAT32 || last_axis < 0 || !find_attr(node, "axis", ATTR_INT) ||
	    normalize_axis(get_int_attr(node, "axis", 0), last_axis + 1) != last_axis ||
	    match_last_axis_reduction(skip_nan_propagation(difference->producer->inputs.at[1]), ONNX_REDUCE_MAX) !=
	            scores)
		return NO_VALUES;
	if (difference != x)
		scores = has_opcode(scores->producer, ONNX_MUL) ? match_scalar_operand(scores->producer, &inner_scale)
		                                                : nullptr;
	return scores && outer_scale >= 1 && outer_scale * inner_scale == 1
	               ? wrap_value(emit_node_copy(rewriter, node, VALUES(scores)))
	               : NO_VALUES;
}

const RewritePattern fuse_rewrites[] = {
	{ OPCODES(ONNX_MUL, ONNX_DIV), PATTERN(fuse_activation) },
	{ OPCODES(ONNX_MUL, ONNX_DIV), PATTERN(fuse_norm) },
	{ OPCODES(ONNX_SOFTMAX), PATTERN(eliminate_softmax_max_subtraction) },
	{},
};
