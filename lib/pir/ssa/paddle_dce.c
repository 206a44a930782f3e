/*
 * Reproduces the dead code elimination of Paddle Inference, which removes the ops whose results are unused. That can
 * change the outputs: an `if` or an array_pop is removed even though it writes other values.
 */
#include "pir/ssa/flow.h"

static bool is_always_live(const PirOp *op)
{
	if (is_branch(op))
		return false;
	return !arrlen(op->results) || has_in_place_name(op) ||
	       find_token("while fetch data feed print", op->name) >= 0 || has_prefix(op, "custom_op.");
}

static bool is_live(const PirOp *op, const bool *is_used)
{
	for_each(result, op->results)
		if (is_used[(*result)->index])
			return true;
	return is_always_live(op);
}

/* In reverse order, so that the uses of a value are visited before its definition. */
static Block *remove_unused_ops(const Block *block, bool *is_used)
{
	Block *result_block = create_empty_copy(block);
	size_t first = arrlenu(block->ops);

	arrsetlen(result_block->ops, first);
	for (size_t index = first; index-- > 0;) {
		PirOp *op = block->ops[index];

		if (!is_live(op, is_used))
			continue;
		if (op->blocks)
			op = copy_op(op);
		for_each(body, op->blocks)
			*body = remove_unused_ops(*body, is_used);
		for_each(operand, op->operands)
			if (*operand)
				is_used[(*operand)->index] = true;
		result_block->ops[--first] = op;
	}
	if (first > 0)
		arrdeln(result_block->ops, 0, first);
	return result_block;
}

const Block *run_paddle_dce(const Program *program)
{
	return remove_unused_ops(program->top, NEW_ARRAY(bool, arrlen(program->vars)));
}
