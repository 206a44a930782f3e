/* The ops that the outputs depend on, in a program that is not in SSA form. */
#include "pir/ssa/flow.h"

typedef struct {
	const InPlaceRule *rules;
	const int *alias_sets;
	bool *is_live, *is_alias_set_live; /* used by the current op or a later one */
} Slicer;

static void mark_live(Slicer *slicer, const Var *var)
{
	if (var)
		slicer->is_live[var->index] = slicer->is_alias_set_live[slicer->alias_sets[var->index]] = true;
}

static void mark_operands_live(Slicer *slicer, const PirOp *op)
{
	for_each(operand, op->operands)
		mark_live(slicer, *operand);
	for_each(body, op->blocks)
		for_each(inner, (*body)->ops)
			mark_operands_live(slicer, *inner);
}

static bool writes_live_memory(const Slicer *slicer, const PirOp *op)
{
	const Var *written = is_loop(op) ? op->operands[0] : get_written_operand(slicer->rules, op);

	if (written && slicer->is_alias_set_live[slicer->alias_sets[written->index]])
		return true;
	if (is_loop(op) || is_branch(op))
		for_each(body, op->blocks)
			for_each(inner, (*body)->ops)
				if (writes_live_memory(slicer, *inner))
					return true;
	return false;
}

const bool *compute_backward_slice(const Program *program, const InPlaceRule *rules)
{
	PirOp **ops = program->top->ops;
	bool *is_in_slice = NEW_ARRAY(bool, arrlen(ops));

	check_control_flow(program->top);

	Slicer slicer = { rules, find_alias_sets(program, rules), NEW_ARRAY(bool, arrlen(program->vars)),
		          NEW_ARRAY(bool, arrlen(program->vars)) };

	/* Paddle collects the outputs at the end of the run. */
	for_each(op, ops)
		if (is_named(*op, "fetch"))
			mark_operands_live(&slicer, *op);
	for (ptrdiff_t index = arrlen(ops); index-- > 0;) {
		is_in_slice[index] = is_named(ops[index], "fetch") || writes_live_memory(&slicer, ops[index]);
		for_each(result, ops[index]->results)
			is_in_slice[index] |= slicer.is_live[(*result)->index];
		if (is_in_slice[index])
			mark_operands_live(&slicer, ops[index]);
	}
	return is_in_slice;
}
