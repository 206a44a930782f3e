/* SSA renaming: tracks the current value of each variable, and makes every use refer to that value. */
#include "pir/ssa/flow.h"

typedef struct {
	Var *variable; /* the first value in a chain of in-place ops; nullptr until the value is defined */
	const PirOp *combine_op, *renamed_combine_op; /* of a list: its builtin.combine, before and after renaming */
	/* Of a variable: */
	Var *value;
	const PirOp *writer;
	const PirOp *last_control_op; /* the loop or branch whose outer writes it was last added to */
} VarState;

typedef struct {
	Program *program;
	const InPlaceRule *rules;
	VarState *states;  /* by Var.index; values created here have none */
	Var *assert_chain; /* a variable that each assert reads and writes, so that an output depends on all asserts */
} Renamer;

static VarState *get_var_state(const Renamer *renamer, const Var *var)
{
	return &renamer->states[renamer->states[var->index].variable->index];
}

static void define_variables(Renamer *renamer, Var **vars)
{
	for_each(var, vars)
		renamer->states[(*var)->index] = (VarState){ .variable = *var, .value = *var };
}

static void write_variable(Renamer *renamer, const Var *var, Var *value, const PirOp *writer)
{
	VarState *state = get_var_state(renamer, var);

	state->value = value;
	state->writer = state->writer ? state->writer : writer;
}

static PirOp *rename_operands(Renamer *renamer, Block *target, const PirOp *op);

/* A list refers to variables, not to their values, so it is rebuilt if one of them has been overwritten. */
static Var *get_current_value(Renamer *renamer, Block *target, const Var *var)
{
	const VarState *state = get_var_state(renamer, var);

	for (int i = 0; state->combine_op && i < arrlen(state->combine_op->operands); i++) {
		const Var *item = state->combine_op->operands[i];

		if (!item || get_var_state(renamer, item)->value == state->renamed_combine_op->operands[i])
			continue;

		PirOp *combine_op = copy_op(state->combine_op);

		for_each(operand, combine_op->operands)
			*operand = *operand ? get_var_state(renamer, *operand)->value : nullptr;
		arrput(target->ops, combine_op);
		return combine_op->results[0] = create_var(renamer->program, var->recorded_type);
	}
	return state->value;
}

/* Returns `op` itself if no operand changes. */
static PirOp *rename_operands(Renamer *renamer, Block *target, const PirOp *op)
{
	PirOp *renamed = (PirOp *)op;

	for (int i = 0; i < arrlen(op->operands); i++) {
		Var *value = op->operands[i] ? get_current_value(renamer, target, op->operands[i]) : nullptr;

		if (value != op->operands[i] && renamed == op)
			renamed = copy_op(op);
		if (renamed != op)
			renamed->operands[i] = value;
	}
	return renamed;
}

static bool is_valid_assert(const PirOp *op)
{
	return is_named(op, "assert") && arrlen(op->operands) == 2 && !arrlen(op->results);
}

static void collect_write(Renamer *renamer, const PirOp *control, const Var *var, Var ***written)
{
	if (!var || !renamer->states[var->index].variable || get_var_state(renamer, var)->last_control_op == control)
		return;
	get_var_state(renamer, var)->last_control_op = control;
	arrput(*written, get_var_state(renamer, var)->variable);
}

/* The variables defined before `control` that `op` or its bodies write. Those of its bodies aren't defined yet. */
static void collect_outer_writes(Renamer *renamer, const PirOp *control, const PirOp *op, Var ***written)
{
	collect_write(renamer, control,
	              is_valid_assert(op) ? renamer->assert_chain : get_written_operand(renamer->rules, op), written);
	if (is_loop(op))
		collect_write(renamer, control, op->operands[0], written);
	if (is_loop(op) || is_branch(op))
		for_each(body, op->blocks)
			for_each(inner, (*body)->ops)
				collect_outer_writes(renamer, control, *inner, written);
}

static void rename_op(Renamer *renamer, Block *target, const PirOp *op);

/* Ends `target` with a new yield, to which the variables in `written` are appended. */
static void rename_body(Renamer *renamer, const PirOp *op, const Block *body, Block *target, Var **written)
{
	const PirOp *yield = get_yield(body);

	for_each(inner, body->ops)
		if (*inner != yield)
			rename_op(renamer, target, *inner);
	if (yield) {
		PirOp *renamed = copy_op(rename_operands(renamer, target, yield));

		arrput(target->ops, renamed);
	} else {
		append_op(target, op, "cf.yield", NO_VARS, NO_VARS);
	}
	/* Paddle keeps the condition for the next iteration in the variable of the initial condition. */
	if (is_loop(op))
		write_variable(renamer, op->operands[0], arrlast(target->ops)->operands[0], op);
	for_each(variable, written)
		arrput(arrlast(target->ops)->operands, get_var_state(renamer, *variable)->value);
}

static Var *create_new_version(Renamer *renamer, const Var *variable)
{
	return get_var_state(renamer, variable)->value = create_var(renamer->program, variable->recorded_type);
}

/* Outer variables that the bodies write become additional results, and additional carried values of a loop. */
static void rename_control(Renamer *renamer, Block *target, const PirOp *op)
{
	static const Block empty_block;
	PirOp *renamed = copy_op(rename_operands(renamer, target, op));
	Var **written = nullptr, **entry_values = nullptr;

	collect_outer_writes(renamer, op, op, &written);
	for_each(variable, written)
		arrput(entry_values, get_var_state(renamer, *variable)->value);
	if (is_named(op, "if") && arrlen(op->blocks) == 1)
		arrput(renamed->blocks, (Block *)&empty_block);
	for_each(body, renamed->blocks) {
		Block *renamed_body = create_empty_copy(*body);

		define_variables(renamer, (*body)->arguments);
		for (int i = 0; i < arrlen(written); i++) {
			get_var_state(renamer, written[i])->value = entry_values[i];
			if (is_loop(op)) {
				arrput(renamed->operands, entry_values[i]);
				arrput(renamed_body->arguments, create_new_version(renamer, written[i]));
			}
		}
		rename_body(renamer, op, *body, renamed_body, written);
		*body = renamed_body;
	}
	define_variables(renamer, op->results);
	for_each(variable, written)
		arrput(renamed->results, create_new_version(renamer, *variable));
	arrput(target->ops, renamed);
}

/* Drops operand 1, which is the data that Paddle prints if the assert fails. */
static PirOp *chain_assert(Renamer *renamer, const PirOp *op)
{
	PirOp *chained = copy_op(op);

	chained->operands[1] = nullptr;
	arrput(chained->operands, get_var_state(renamer, renamer->assert_chain)->value);
	arrput(chained->results, create_new_version(renamer, renamer->assert_chain));
	return chained;
}

static void rename_op(Renamer *renamer, Block *target, const PirOp *op)
{
	if (is_loop(op) || is_branch(op)) {
		rename_control(renamer, target, op);
		return;
	}

	PirOp *renamed = rename_operands(renamer, target, op);
	const Var *written = get_written_operand(renamer->rules, op);

	define_variables(renamer, op->results);
	if (written) {
		renamer->states[op->results[0]->index].variable = get_var_state(renamer, written)->variable;
		write_variable(renamer, written, op->results[0], op);
	}
	if (written && is_named(op, "assign_out_")) {
		renamed = copy_op(renamed);
		renamed->operands[1] = nullptr; /* the old value is not read */
	} else if (is_valid_assert(op)) {
		renamed = chain_assert(renamer, renamed);
	} else if (is_named(op, "builtin.combine") && arrlen(op->results) == 1) {
		get_var_state(renamer, op->results[0])->combine_op = op;
		get_var_state(renamer, op->results[0])->renamed_combine_op = renamed;
	}
	arrput(target->ops, renamed);
}

/* Paddle collects the outputs at the end of the run. The first output depends on the asserts. */
static void rename_fetches(Renamer *renamer, Block *target, PirOp **fetches)
{
	Var *assert_chain = get_var_state(renamer, renamer->assert_chain)->value;

	for_each(fetch, fetches) {
		PirOp *renamed = rename_operands(renamer, target, *fetch);

		if (fetch == fetches && assert_chain != renamer->assert_chain && arrlen(renamed->operands) == 1) {
			renamed = copy_op(renamed);
			arrput(renamed->operands, assert_chain);
		}
		arrput(target->ops, renamed);
	}
}

static Block *rename_top_block(Renamer *renamer, const Block *top)
{
	Block *target = create_empty_copy(top);
	PirOp **fetches = nullptr;

	if (!arrlen(top->ops))
		return target;
	renamer->assert_chain = append_constant_one(renamer->program, target, top->ops[0]);
	renamer->states = NEW_ARRAY(VarState, arrlen(renamer->program->vars));
	define_variables(renamer, top->arguments);
	define_variables(renamer, target->ops[0]->results);
	for_each(item, top->ops) {
		PirOp *op = *item;

		if (!is_named(op, "fetch")) {
			rename_op(renamer, target, op);
			continue;
		}
		arrput(fetches, op);
		/* Its result is the same variable as its operand. */
		for_each(result, op->results)
			renamer->states[(*result)->index].variable =
			        arrlen(op->operands) && op->operands[0]
			                ? get_var_state(renamer, op->operands[0])->variable
			                : renamer->assert_chain;
	}
	rename_fetches(renamer, target, fetches);
	return target;
}

SsaProgram convert_to_ssa(Program *program, const InPlaceRule *rules)
{
	check_control_flow(program->top);

	Renamer renamer = { .program = program, .rules = rules };
	const Block *top = make_aliasing_explicit(program, run_paddle_dce(program), rules);
	SsaProgram ssa = { .top = rename_top_block(&renamer, top) };

	eliminate_dead_code(program, &ssa);
	for_each(op, program->top->ops) {
		if (!is_named(*op, "parameter"))
			continue;
		for_each(result, (*op)->results)
			if (ssa.is_used[(*result)->index] && get_var_state(&renamer, *result)->writer)
				arrput(ssa.parameter_writes, get_var_state(&renamer, *result)->writer);
	}
	return ssa;
}
