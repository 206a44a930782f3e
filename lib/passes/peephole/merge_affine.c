/* Merges consecutive affine ops that cannot be fused into a linear layer. */
#include <math.h>

#include "passes/peephole/affine_match.h"

constexpr int MAX_CHAIN_LENGTH = 3;

constexpr double DEFAULT_EPSILON = 1e-5;

static bool is_power_of_two_scale(const AffineOp *affine)
{
	int exponent;

	return !affine->shift && affine->count == 1 && fabs(frexp(affine->scale[0], &exponent)) == 0.5;
}

static bool can_merge_exactly(const AffineOp *first, const AffineOp *second)
{
	return !first->shift && !second->shift && has_opcode(first->node, ONNX_MUL) &&
	       has_opcode(second->node, ONNX_MUL) && (is_power_of_two_scale(first) || is_power_of_two_scale(second));
}

/*
 * Composes `first` and then `chain` into `chain`, or returns false and leaves `chain` unchanged. An inexact merge is
 * allowed only after a long sum: it changes the last bit, which can change a Floor or a comparison of pixel indices.
 */
static bool try_prepend_affine(Rewriter *rewriter, AffineOp *chain, AffineOp *first)
{
	if ((first->count > 1 && chain->count > 1 && first->axis != chain->axis) || !load_affine(rewriter, first) ||
	    !is_shift_movable(first) || !(can_merge_exactly(first, chain) || has_accumulation_error(first->x)))
		return false;
	int64_t count = max_int(first->count, chain->count);
	double *scale = alloc_doubles(rewriter, count), *shift = alloc_doubles(rewriter, count);
	bool has_scale = false, has_shift = false;

	for (int64_t i = 0; i < count; i++) {
		scale[i] = get_scale(first, i) * get_scale(chain, i);
		shift[i] = get_shift(first, i) * get_scale(chain, i) + get_shift(chain, i);
		if ((scale[i] != 0 && !isnormal((float)scale[i])) ||
		    fabs(get_shift(first, i) * get_scale(chain, i)) > MAX_CANCELLED_MAGNITUDE)
			return false;
		has_scale |= scale[i] != 1;
		has_shift |= shift[i] != 0;
	}
	*chain = (AffineOp){
		.node = chain->node,
		.x = first->x,
		.axis = first->count > 1 ? first->axis : chain->axis,
		.count = count,
		.scale = has_scale || !has_shift ? scale : nullptr,
		.shift = has_shift ? shift : nullptr,
	};
	return true;
}

static bool can_use_batch_norm(const AffineOp *affine)
{
	return affine->x->type.rank == 4 && affine->x->type.dims[1] > 0 && affine->x->type.dims[1] <= MAX_LIST_LENGTH &&
	       (affine->count == 1 || affine->axis == 1);
}

/* BatchNormalization reads the image once, and ONNX Runtime runs it in the blocked layout of its convolutions. */
static Value *emit_affine_as_batch_norm(Rewriter *rewriter, const AffineOp *affine)
{
	int64_t count = affine->x->type.dims[1];
	double *elements = alloc_doubles(rewriter, 4 * count);
	Values inputs = VALUES(affine->x, nullptr, nullptr, nullptr, nullptr);

	for (int64_t i = 0; i < count; i++) {
		elements[i] = get_scale(affine, i);
		elements[count + i] = get_shift(affine, i);
		elements[3 * count + i] = 1 - DEFAULT_EPSILON;
	}
	for (int i = 0; i < 4; i++)
		inputs.at[1 + i] = emit_float32_constant(rewriter, INTS(count), elements + i * count);
	return emit_op(rewriter->builder, ONNX_BATCH_NORMALIZATION, inputs, NO_ATTRS);
}

/* Returns `x` if `elements` is nullptr. */
static Value *emit_channelwise_op(Rewriter *rewriter, Opcode opcode, Value *x, const AffineOp *affine,
                                  const double *elements)
{
	Ints dims = affine->count > 1
	                    ? ints_concat(INTS(affine->count), ints_repeat(1, x->type.rank - 1 - affine->axis))
	                    : NO_INTS;

	return elements ? emit_op(rewriter->builder, opcode, VALUES(x, emit_float32_constant(rewriter, dims, elements)),
	                          NO_ATTRS)
	                : x;
}

/* (x * s1 + t1) * s2 + t2 -> x * (s1 * s2) + (t1 * s2 + t2), if that saves a node. */
static Values merge_affine_ops(Rewriter *rewriter, const Node *node)
{
	AffineOp chain, previous;
	int chain_length = 1;

	if (!match_affine(node, &chain) || !match_affine(get_any_sole_producer(rewriter, chain.x), &previous) ||
	    !load_affine(rewriter, &chain))
		return NO_VALUES;
	while (chain_length < MAX_CHAIN_LENGTH && match_affine(get_any_sole_producer(rewriter, chain.x), &previous) &&
	       try_prepend_affine(rewriter, &chain, &previous))
		chain_length++;
	bool has_scale_and_shift = chain.scale && chain.shift;

	if (chain_length > 1 && has_scale_and_shift && can_use_batch_norm(&chain))
		return wrap_value(emit_affine_as_batch_norm(rewriter, &chain));
	if (chain_length <= 1 + has_scale_and_shift)
		return NO_VALUES;
	Value *scaled = emit_channelwise_op(rewriter, ONNX_MUL, chain.x, &chain, chain.scale);

	return wrap_value(emit_channelwise_op(rewriter, ONNX_ADD, scaled, &chain, chain.shift));
}

/* Neg(x) + y -> y - x, and x * -1 + y -> y - x. Both are exact in every dtype. */
static Values fuse_negation_into_add(Rewriter *rewriter, const Node *node)
{
	for (int side = 0; side < 2; side++) {
		const Node *producer = get_any_sole_producer(rewriter, node->inputs.at[side]);

		if (has_opcode(producer, ONNX_NEG) ||
		    (has_opcode(producer, ONNX_MUL) && is_filled_with(producer->inputs.at[1], -1) &&
		     is_same_tensor_type(&producer->inputs.at[0]->type, &producer->outputs.at[0]->type)))
			return wrap_value(emit_op(rewriter->builder, ONNX_SUB,
			                          VALUES(node->inputs.at[!side], producer->inputs.at[0]), NO_ATTRS));
	}
	return NO_VALUES;
}

const RewritePattern merge_affine_rewrites[] = {
	{ OPCODES(ONNX_ADD, ONNX_SUB, ONNX_MUL, ONNX_DIV, ONNX_BATCH_NORMALIZATION), PATTERN(merge_affine_ops) },
	{ OPCODES(ONNX_ADD), PATTERN(fuse_negation_into_add) },
	{},
};
