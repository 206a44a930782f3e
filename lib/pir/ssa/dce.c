/*
 * Mark-and-sweep dead code elimination on SSA form. A loop or a branch is live per slot. A slot is one result with the
 * values that the bodies yield for it; in a loop, it also has an initial value and an argument.
 */
#include "pir/ssa/flow.h"

typedef struct {
	const PirOp *op; /* the value is a result of this op, or an argument of its body */
	int index;
	bool is_op_live; /* set only for the first result */
	bool is_slot_live;
} Definition;

typedef struct {
	Var **replacements;
	Definition *definitions; /* by Var.index, like the others */
	bool *is_used;
	Var **worklist;
} Liveness;

static bool has_slots(const PirOp *op)
{
	return is_loop(op) || is_branch(op);
}

static Var *resolve_replacement(Liveness *liveness, Var *var)
{
	Var *last = var;

	while (last && liveness->replacements[last->index])
		last = liveness->replacements[last->index];
	for (Var *next; var != last; var = next) {
		next = liveness->replacements[var->index];
		liveness->replacements[var->index] = last;
	}
	return last;
}

static Var **get_yielded(const PirOp *op, int body, int slot)
{
	return &get_yield(op->blocks[body])->operands[is_loop(op) + slot];
}

/* What determines a slot: the initial and the next value of a loop, or what the first and the last body yield. */
typedef struct {
	Var *first, *second;
} SlotSources;

static SlotSources get_slot_sources(Liveness *liveness, const PirOp *op, int slot)
{
	Var *first = is_loop(op) ? op->operands[1 + slot] : *get_yielded(op, 0, slot);

	return (SlotSources){ resolve_replacement(liveness, first),
		              resolve_replacement(liveness, *get_yielded(op, (int)arrlen(op->blocks) - 1, slot)) };
}

/* Finds the slots that only forward an outer value, or that duplicate an earlier slot. */
static void merge_slots(Liveness *liveness, const PirOp *op)
{
	Var **arguments = op->blocks[0]->arguments;
	struct {
		SlotSources key;
		int value;
	} *slots = nullptr;

	for (int slot = 0; slot < arrlen(op->results); slot++) {
		SlotSources sources = get_slot_sources(liveness, op, slot);
		Var *result = nullptr, *argument = nullptr;
		ptrdiff_t earlier = slots ? hmgeti(slots, sources) : -1;

		if (sources.first == sources.second || (is_loop(op) && sources.second == arguments[slot])) {
			result = argument = sources.first;
		} else if (earlier >= 0) {
			result = op->results[slots[earlier].value];
			argument = is_loop(op) ? arguments[slots[earlier].value] : nullptr;
		} else if (slot + 1 < arrlen(op->results)) {
			hmput(slots, sources, slot);
		}
		liveness->replacements[op->results[slot]->index] = result;
		if (is_loop(op))
			liveness->replacements[arguments[slot]->index] = argument;
	}
}

static void record_definitions(Liveness *liveness, const PirOp *op, Var **vars)
{
	for_each(var, vars)
		liveness->definitions[(*var)->index] = (Definition){ .op = op, .index = (int)(var - vars) };
}

static void analyze_block(Liveness *liveness, const Block *block)
{
	for_each(item, block->ops) {
		const PirOp *op = *item;

		record_definitions(liveness, op, op->results);
		if (!has_slots(op))
			continue;
		for_each(body, op->blocks) {
			record_definitions(liveness, op, (*body)->arguments);
			analyze_block(liveness, *body);
		}
		if (!is_named(op, "pylayer"))
			merge_slots(liveness, op);
	}
}

static void mark_used(Liveness *liveness, Var *var)
{
	var = resolve_replacement(liveness, var);
	if (!var || liveness->is_used[var->index])
		return;
	liveness->is_used[var->index] = true;
	arrput(liveness->worklist, var);
}

static bool *get_live_flag(const Liveness *liveness, const PirOp *op)
{
	return &liveness->definitions[op->results[0]->index].is_op_live;
}

static void mark_op_live(Liveness *liveness, const PirOp *op)
{
	if (arrlen(op->results) && *get_live_flag(liveness, op))
		return;
	if (arrlen(op->results))
		*get_live_flag(liveness, op) = true;
	if (is_loop(op))
		mark_used(liveness, get_yield(op->blocks[0])->operands[0]);
	if (is_loop(op) || is_named(op, "if"))
		mark_used(liveness, op->operands[0]);
	else if (!has_slots(op))
		for_each(operand, op->operands)
			mark_used(liveness, *operand);
}

static void mark_slot_live(Liveness *liveness, const PirOp *op, int slot)
{
	liveness->definitions[op->results[slot]->index].is_slot_live = true;
	if (is_loop(op))
		mark_used(liveness, op->operands[1 + slot]);
	for (int body = 0; body < arrlen(op->blocks); body++)
		mark_used(liveness, *get_yielded(op, body, slot));
}

/* An op without results exists for its side effect. The bodies of an unknown op may have one too. */
static bool has_side_effect(const PirOp *op)
{
	if (has_slots(op)) {
		for_each(body, op->blocks)
			for_each(inner, (*body)->ops)
				if (has_side_effect(*inner))
					return true;
		return false;
	}
	if (!arrlen(op->results))
		return !is_named(op, "cf.yield") && !is_named(op, "cf.tuple_push");
	return arrlen(op->blocks) || is_named(op, "fetch") || is_named(op, "data") || is_named(op, "feed");
}

static void mark_side_effects(Liveness *liveness, const Block *block)
{
	for_each(op, block->ops) {
		if (!has_side_effect(*op))
			continue;
		mark_op_live(liveness, *op);
		if (has_slots(*op))
			for_each(body, (*op)->blocks)
				mark_side_effects(liveness, *body);
	}
}

static void propagate_liveness(Liveness *liveness)
{
	while (arrlen(liveness->worklist)) {
		const Definition *definition = &liveness->definitions[arrpop(liveness->worklist)->index];

		if (!definition->op)
			continue;
		mark_op_live(liveness, definition->op);
		if (has_slots(definition->op))
			mark_slot_live(liveness, definition->op, definition->index);
	}
}

/* Keeps the first `start` items of `vars`, and after them the items of the live slots. */
static void sweep_slots(const Liveness *liveness, const PirOp *op, Var **vars, int start)
{
	int count = start;

	for (int slot = 0; slot < arrlen(op->results); slot++)
		if (liveness->definitions[op->results[slot]->index].is_slot_live)
			vars[count++] = vars[start + slot];
	if (vars)
		stbds_header(vars)->length = (size_t)count;
}

static void sweep_block(Liveness *liveness, Block *block);

static void sweep_control(Liveness *liveness, PirOp *op)
{
	for_each(body, op->blocks) {
		sweep_slots(liveness, op, get_yield(*body)->operands, is_loop(op));
		sweep_block(liveness, *body);
	}
	if (is_loop(op)) {
		sweep_slots(liveness, op, op->operands, 1);
		sweep_slots(liveness, op, op->blocks[0]->arguments, 0);
		for_each(argument, op->blocks[0]->arguments)
			*argument = liveness->is_used[(*argument)->index] ? *argument : nullptr;
	} else if (is_named(op, "pylayer")) {
		op->operands = nullptr; /* the body uses them directly */
	}
	sweep_slots(liveness, op, op->results, 0);
}

static PirOp *replace_operands(Liveness *liveness, PirOp *op)
{
	PirOp *updated = op;

	for (int i = 0; i < arrlen(op->operands); i++) {
		if (!op->operands[i] || !liveness->replacements[op->operands[i]->index])
			continue;
		updated = updated == op ? copy_op(op) : updated;
		updated->operands[i] = resolve_replacement(liveness, op->operands[i]);
	}
	return updated;
}

static void sweep_block(Liveness *liveness, Block *block)
{
	size_t count = 0;

	for_each(item, block->ops) {
		PirOp *op = *item;

		if (arrlen(op->results) ? !*get_live_flag(liveness, op)
		                        : !is_named(op, "cf.yield") && !has_side_effect(op))
			continue;
		if (has_slots(op))
			sweep_control(liveness, op);
		block->ops[count++] = replace_operands(liveness, op);
	}
	arrsetlen(block->ops, count);
}

void eliminate_dead_code(const Program *program, SsaProgram *ssa)
{
	ptrdiff_t count = arrlen(program->vars);
	Liveness liveness = { NEW_ARRAY(Var *, count), NEW_ARRAY(Definition, count), NEW_ARRAY(bool, count), nullptr };

	analyze_block(&liveness, ssa->top);
	mark_side_effects(&liveness, ssa->top);
	propagate_liveness(&liveness);
	sweep_block(&liveness, ssa->top);
	for_each(var, program->vars)
		resolve_replacement(&liveness, *var);
	ssa->replacements = liveness.replacements;
	ssa->var_count = (int)count;
	ssa->is_used = liveness.is_used;
}
