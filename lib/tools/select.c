#include "tools/select.h"

#include <stdlib.h>

#include "pir/ssa/ssa.h"
#include "tools/infer.h"

void visit_operands(PirOp *op, void (*visit)(PirOp *user, int operand_index, void *context), void *context)
{
	for (int operand_index = 0; operand_index < arrlen(op->operands); operand_index++)
		if (op->operands[operand_index])
			visit(op, operand_index, context);
	for_each(body, op->blocks)
		for_each(inner, (*body)->ops)
			visit_operands(*inner, visit, context);
}

static void collect_operand(PirOp *user, int operand_index, void *vars)
{
	arrput(*(Var ***)vars, user->operands[operand_index]);
}

static Var **list_used_vars(PirOp *op)
{
	Var **vars = nullptr;

	visit_operands(op, collect_operand, &vars);
	return vars;
}

Selection create_selection(Program *program)
{
	Selection selection = { .program = program };

	check_control_flow(program->top);
	selection.producer_indices = NEW_ARRAY(ptrdiff_t, arrlen(program->vars));
	selection.depends_on_input = NEW_ARRAY(bool, arrlen(program->vars));
	memset(selection.producer_indices, -1, arrlenu(program->vars) * sizeof(ptrdiff_t));
	for_each(op, program->top->ops) {
		Var **used_vars = list_used_vars(*op);
		bool depends_on_input = is_input_op(*op);

		for_each(var, used_vars)
			depends_on_input |= selection.depends_on_input[(*var)->index];
		for_each(result, (*op)->results) {
			selection.producer_indices[(*result)->index] = op - program->top->ops;
			selection.depends_on_input[(*result)->index] = depends_on_input;
		}
	}
	return selection;
}

/* In order of precedence. */
typedef enum { BY_ID, BY_NAME, BY_OP, BY_SCOPE, NO_MATCH } SelectorKind;

static bool is_input_or_output(const PirOp *op)
{
	return is_input_op(op) || (is_fetch_op(op) && arrlen(op->operands) == 1 && op->operands[0]);
}

static Var *find_result_by_id(const PirOp *op, const char *selector)
{
	char *end;
	int64_t id = strtoll(selector, &end, 10);

	for_each(result, op->results)
		if (end != selector && !*end && (*result)->id == id)
			return *result;
	return nullptr;
}

static bool matches_selector(const PirOp *op, SelectorKind kind, const char *selector)
{
	size_t length = strcspn(selector, "#");

	switch (kind) {
	case BY_ID:
		return find_result_by_id(op, selector);
	case BY_NAME:
		return is_input_or_output(op) && is_same_string(get_name_attr(op), selector);
	case BY_OP:
		return strncmp(op->name, selector, length) == 0 &&
		       (!op->name[length] || is_same_string(op->name + length, "_"));
	default:
		return *selector && strstr(op->scope, selector);
	}
}

static bool matches_in_body(const PirOp *op, const char *selector)
{
	for_each(body, op->blocks) {
		for_each(inner, (*body)->ops) {
			for (SelectorKind kind = 0; kind < NO_MATCH; kind++)
				if (matches_selector(*inner, kind, selector))
					return true;
			if (matches_in_body(*inner, selector))
				return true;
		}
	}
	return false;
}

[[noreturn]] static void raise_selector_error(const Program *program, const char *selector)
{
	for_each(op, program->top->ops)
		if (matches_in_body(*op, selector))
			raise_error("%s: '%s' is in the body of this op, which can't be cut; "
			            "cut before or after the op",
			            format_op_location(*op), selector);
	raise_error("no value id, input, output, op or scope matches '%s'; pir-flatten shows them", selector);
}

/* An op name must identify one op: conv2d#1 is the first, and conv2d#-1 the last. */
static ptrdiff_t select_occurrence(const ptrdiff_t *op_indices, const char *selector)
{
	const char *hash_sign = strchr(selector, '#');
	ptrdiff_t count = arrlen(op_indices);
	char *end = "";
	long ordinal = hash_sign ? strtol(hash_sign + 1, &end, 10) : count == 1;
	int length = (int)strcspn(selector, "#");

	if (*end || ordinal == 0 || ordinal > count || ordinal < -count)
		raise_error("'%s' must identify one of %td %.*s ops: write %.*s#1 to %.*s#%td, or a value id", selector,
		            count, length, selector, length, selector, length, selector, count);
	return op_indices[ordinal > 0 ? ordinal - 1 : count + ordinal];
}

typedef struct {
	SelectorKind kind;
	ptrdiff_t *op_indices; /* of the ops in the top block */
	bool *is_member;       /* by op index */
} OpSet;

static OpSet find_selected_ops(const Program *program, const char *selector)
{
	OpSet selected = { .is_member = NEW_ARRAY(bool, arrlen(program->top->ops)) };

	for (; selected.kind < NO_MATCH; selected.kind++) {
		for_each(op, program->top->ops)
			if (matches_selector(*op, selected.kind, selector))
				arrput(selected.op_indices, op - program->top->ops);
		if (selected.op_indices)
			break;
	}
	if (!selected.op_indices)
		raise_selector_error(program, selector);
	if (selected.kind == BY_OP) {
		selected.op_indices[0] = select_occurrence(selected.op_indices, selector);
		arrsetlen(selected.op_indices, 1);
	}
	for_each(op_index, selected.op_indices)
		selected.is_member[*op_index] = true;
	return selected;
}

typedef struct {
	const Selection *selection;
	TensorRef *references;
	bool *is_collected; /* by Var.index */
} Collector;

static Collector create_collector(const Selection *selection)
{
	return (Collector){ selection, .is_collected = NEW_ARRAY(bool, arrlen(selection->program->vars)) };
}

/* The tensors of a list are the operands of its builtin.combine, or the results of its builtin.split. */
static void collect_tensors(Collector *collector, Var *var, ptrdiff_t op_index)
{
	const Selection *selection = collector->selection;
	PirOp **ops = selection->program->top->ops;

	if (!var || collector->is_collected[var->index] || selection->producer_indices[var->index] < 0)
		return;
	collector->is_collected[var->index] = true;

	const PirOp *producer = ops[selection->producer_indices[var->index]];

	if (var->recorded_type.kind == VAR_TENSOR) {
		arrput(collector->references,
		       ((TensorRef){ var, op_index, is_input_op(producer) ? get_name_attr(producer) : nullptr }));
	} else if (is_same_string(producer->name, "builtin.combine")) {
		for_each(item, producer->operands)
			if (*item && selection->depends_on_input[(*item)->index])
				collect_tensors(collector, *item, op_index);
	} else if (var->recorded_type.kind == VAR_LIST) {
		for_each(op, ops)
			if (is_same_string((*op)->name, "builtin.split") && arrlen((*op)->operands) &&
			    (*op)->operands[0] == var)
				for_each(item, (*op)->results)
					collect_tensors(collector, *item, op - ops + 1);
	}
}

TensorRef *select_operands(const Selection *selection, const char *selector)
{
	OpSet selected = find_selected_ops(selection->program, selector);
	Collector collector = create_collector(selection);
	PirOp **ops = selection->program->top->ops;

	for_each(op_index, selected.op_indices) {
		Var **used_vars = list_used_vars(ops[*op_index]);

		for_each(var, used_vars) {
			ptrdiff_t producer_index = selection->producer_indices[(*var)->index];

			if (selection->depends_on_input[(*var)->index] && !selected.is_member[producer_index])
				collect_tensors(&collector, *var, *op_index);
		}
	}
	if (!collector.references)
		raise_error("'%s' uses no tensor that depends on an input, so the cut model would be empty", selector);
	return collector.references;
}

/* The results of the selected ops that other ops use. */
static void collect_live_out(Collector *collector, OpSet selected)
{
	const Selection *selection = collector->selection;
	PirOp **ops = selection->program->top->ops;
	bool *is_live_out = NEW_ARRAY(bool, arrlen(selection->program->vars));

	for_each(op, ops) {
		Var **used_vars = selected.is_member[op - ops] ? nullptr : list_used_vars(*op);

		for_each(var, used_vars)
			is_live_out[(*var)->index] =
			        selected.kind != BY_SCOPE || selection->depends_on_input[(*var)->index];
	}
	for_each(op_index, selected.op_indices)
		for_each(result, ops[*op_index]->results)
			if (is_live_out[(*result)->index])
				collect_tensors(collector, *result, *op_index + 1);
}

TensorRef *select_results(const Selection *selection, const char *selector)
{
	OpSet selected = find_selected_ops(selection->program, selector);
	Collector collector = create_collector(selection);
	ptrdiff_t last = arrlast(selected.op_indices);
	const PirOp *op = selection->program->top->ops[last];

	if (selected.kind == BY_NAME && !is_input_op(op))
		arrput(collector.references, ((TensorRef){ op->operands[0], last, get_name_attr(op) }));
	else if (selected.kind == BY_ID)
		collect_tensors(&collector, find_result_by_id(op, selector), last + 1);
	else
		collect_live_out(&collector, selected);
	if (!collector.references && selected.kind != BY_ID && op->results)
		collect_tensors(&collector, op->results[0], last + 1);
	if (!collector.references)
		raise_error("%s: '%s' has no tensor result to cut at", format_op_location(op), selector);
	return collector.references;
}
