/* Eliminates no-ops, and pairs of nodes that cancel or merge. */
#include "passes/peephole/rewrites.h"
#include "tensor/arithmetic.h"

constexpr int MAX_MASK_BYTES = 1 << 20;

/* Identity(x) -> x. */
static Values eliminate_identity(Rewriter *, const Node *node)
{
	return wrap_value(node->inputs.at[0]);
}

static bool has_output_type(const Node *node, const Value *input)
{
	return is_same_tensor_type(&node->outputs.at[0]->type, &input->type);
}

/* Expand, Tile, Split or a reshape of x -> x, if the result has the type of x. */
static Values eliminate_same_shape_op(Rewriter *, const Node *node)
{
	return node->outputs.count == 1 && has_output_type(node, node->inputs.at[0]) ? wrap_value(node->inputs.at[0])
	                                                                             : NO_VALUES;
}

/* Slice(x) -> x, if every step is 1 and the shape does not change. */
static Values eliminate_full_slice(Rewriter *rewriter, const Node *node)
{
	return !get_input(node, 4) || is_filled_with(get_input(node, 4), 1) ? eliminate_same_shape_op(rewriter, node)
	                                                                    : NO_VALUES;
}

/* Pad(x) -> x, if all pads are 0. */
static Values eliminate_empty_pad(Rewriter *, const Node *node)
{
	const Value *pads = get_input(node, 1);
	bool is_zero = pads ? is_filled_with(pads, 0) : ints_all(get_ints_attr(node, "pads"), 0);

	return is_zero ? wrap_value(node->inputs.at[0]) : NO_VALUES;
}

/* x + 0 -> x, x * 1 -> x and so on, unless the operand broadcasts x. */
static Values eliminate_identity_operand(Rewriter *, const Node *node)
{
	int side_count = has_trait(node, TRAIT_COMMUTATIVE) ? 2 : 1;

	for (int side = 0; side < side_count; side++)
		if (is_identity_operand(node->opcode, node->inputs.at[!side]) &&
		    has_output_type(node, node->inputs.at[side]))
			return wrap_value(node->inputs.at[side]);
	return NO_VALUES;
}

/* Concat(x), Sum(x), Min(x) or Max(x) -> x. */
static Values eliminate_single_input_op(Rewriter *, const Node *node)
{
	return node->inputs.count == 1 ? wrap_value(node->inputs.at[0]) : NO_VALUES;
}

/* Not(Not(x)) -> x, and Neg(Neg(x)) -> x. */
static Values cancel_involution(Rewriter *, const Node *node)
{
	const Node *producer = node->inputs.at[0]->producer;

	return has_opcode(producer, node->opcode) ? wrap_value(producer->inputs.at[0]) : NO_VALUES;
}

/* f(f(x)) -> f(x) for an idempotent f, such as Relu. */
static Values eliminate_idempotent_op(Rewriter *, const Node *node)
{
	return has_opcode(node->inputs.at[0]->producer, node->opcode) ? wrap_value(node->inputs.at[0]) : NO_VALUES;
}

static bool try_get_clip_bounds(const Node *clip, double *low, double *high)
{
	return has_opcode(clip, ONNX_CLIP) && try_get_float(get_input(clip, 1), low) &&
	       try_get_float(get_input(clip, 2), high) && is_float(get_dtype(clip->inputs.at[0])) && *low <= *high;
}

/* Clip(Clip(x)) -> Clip(x) to the intersection of the two ranges, if they overlap. */
static Values merge_clips(Rewriter *rewriter, const Node *node)
{
	Value *x = node->inputs.at[0];
	const Node *producer = x->producer;
	double low, high, inner_low, inner_high;

	if (!try_get_clip_bounds(node, &low, &high) || !try_get_clip_bounds(producer, &inner_low, &inner_high))
		return NO_VALUES;
	if (low <= inner_low && high >= inner_high)
		return wrap_value(x);
	if (low > inner_high || high < inner_low)
		return NO_VALUES;
	Value *min = (low > inner_low ? node : producer)->inputs.at[1],
	      *max = (high < inner_high ? node : producer)->inputs.at[2];

	return wrap_value(emit_node_copy(rewriter, node, VALUES(producer->inputs.at[0], min, max)));
}

/* Where(Not(c), x, y) -> Where(c, y, x); Where(true, x, y) -> x; Where(false, x, y) -> y. */
static Values simplify_where(Rewriter *rewriter, const Node *node)
{
	const Value *condition = node->inputs.at[0];
	const Node *negation = condition->producer;

	if (has_opcode(negation, ONNX_NOT))
		return wrap_value(emit_node_copy(
		        rewriter, node, VALUES(negation->inputs.at[0], node->inputs.at[2], node->inputs.at[1])));
	if (!has_constant_data(condition) || count_bytes(&condition->type) > MAX_MASK_BYTES)
		return NO_VALUES;
	const Value mask = { .constant = load_constant_data(rewriter, condition), .type = condition->type };

	for (int side = 1; side <= 2; side++)
		if (is_filled_with(&mask, side == 1) && has_output_type(node, node->inputs.at[side]))
			return wrap_value(node->inputs.at[side]);
	return NO_VALUES;
}

static bool is_unsigned(DType dtype)
{
	return dtype == DTYPE_UINT8 || dtype == DTYPE_UINT16 || dtype == DTYPE_UINT32 || dtype == DTYPE_UINT64;
}

static bool is_lossless_cast(DType from, DType to)
{
	if (!is_computable(to) || !is_computable(from))
		return false;
	if (from == DTYPE_BOOL)
		return true;
	if (get_dtype_size(to) <= get_dtype_size(from))
		return false;
	return is_float(to) ? to != DTYPE_BFLOAT16 : is_integer(from) && (is_unsigned(from) || !is_unsigned(to));
}

/* Cast(x) -> x if the dtype does not change, and Cast(Cast(x)) -> Cast(x) if the inner cast is lossless. */
static Values merge_casts(Rewriter *rewriter, const Node *node)
{
	Value *x = node->inputs.at[0],
	      *source = has_opcode(x->producer, ONNX_CAST) ? x->producer->inputs.at[0] : nullptr;
	DType target = get_dtype(node->outputs.at[0]);

	if (target && target == get_dtype(x))
		return wrap_value(x);
	if (!target || !source || !is_lossless_cast(get_dtype(source), get_dtype(x)))
		return NO_VALUES;
	/* An out-of-range integer wraps in a cast to an integer, but the result for a float is undefined. */
	if (is_integer(get_dtype(source)) && is_float(get_dtype(x)) && is_integer(target) &&
	    target != get_dtype(source))
		return NO_VALUES;
	return wrap_value(emit_node_copy(rewriter, node, VALUES(source)));
}

const RewritePattern noop_rewrites[] = {
	{ OPCODES(ONNX_IDENTITY), PATTERN(eliminate_identity) },
	{ OPCODES(ONNX_EXPAND, ONNX_TILE, ONNX_SPLIT), TRAIT_RESHAPE, PATTERN(eliminate_same_shape_op) },
	{ OPCODES(ONNX_SLICE), PATTERN(eliminate_full_slice) },
	{ OPCODES(ONNX_PAD), PATTERN(eliminate_empty_pad) },
	{ .traits = TRAIT_IDENTITY_ZERO | TRAIT_IDENTITY_ONE, PATTERN(eliminate_identity_operand) },
	{ OPCODES(ONNX_CONCAT, ONNX_SUM, ONNX_MIN, ONNX_MAX), PATTERN(eliminate_single_input_op) },
	{ .traits = TRAIT_INVOLUTION, PATTERN(cancel_involution) },
	{ .traits = TRAIT_IDEMPOTENT, PATTERN(eliminate_idempotent_op) },
	{ OPCODES(ONNX_WHERE), PATTERN(simplify_where) },
	{ OPCODES(ONNX_CLIP), PATTERN(merge_clips) },
	{ OPCODES(ONNX_CAST), PATTERN(merge_casts) },
	{},
};
