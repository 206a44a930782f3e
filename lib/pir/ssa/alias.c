/*
 * Alias analysis. A variable is a value together with the results of the in-place ops on it. Two variables alias after
 * a view such as share_data_, and when one is passed into or out of a body as the other. That can depend on the branch
 * taken or on the iteration count, so each variable gets an address: an integer that is computed at run time. A write
 * is then repeated on the variables with the same address. Real programs seldom read an alias after a write, so the
 * inserted ops are usually dead code.
 */
#include "pir/ssa/flow.h"

#include <limits.h>

constexpr int MAX_ALIASES = 256; /* each costs an `if` at each write */

/* A time is the index of an op in program order. */
typedef struct Variable {
	Var *var;
	int defined_at, aliased_from, last_read;
	Var *address;
	struct Variable *parent; /* in the union-find tree of its alias set */
	bool is_written;         /* of a root: some member is written, even if before it aliases */
	struct Variable **members;
} Variable;

typedef struct {
	Program *program;
	const InPlaceRule *rules;
	Variable **variables; /* by Var.index */
	int time;
	int *loop_starts; /* of the loops that enclose the current op, outermost first */
	Var *one, *last_address;
} AliasAnalysis;

static Variable *get_variable(const AliasAnalysis *analysis, const Var *var)
{
	return analysis->variables[var->index];
}

static Variable *find_root(Variable *variable)
{
	for (; variable->parent != variable; variable = variable->parent)
		variable->parent = variable->parent->parent;
	return variable;
}

/* For a variable defined outside a loop, every op of the body runs both before and after the current op. */
static int get_effective_time(const AliasAnalysis *analysis, const Variable *variable)
{
	for_each(start, analysis->loop_starts)
		if (*start > variable->defined_at)
			return *start;
	return analysis->time;
}

static void define_variable(AliasAnalysis *analysis, Var *var)
{
	Variable *variable = NEW(Variable);

	*variable = (Variable){ .var = var, .defined_at = analysis->time, .aliased_from = INT_MAX, .parent = variable };
	analysis->variables[var->index] = variable;
}

static void record_read(AliasAnalysis *analysis, const Var *var, int time)
{
	if (var && get_variable(analysis, var)->last_read < time)
		get_variable(analysis, var)->last_read = time;
}

/* Arrays are passed as copies. */
static void record_alias(AliasAnalysis *analysis, const Var *source, const Var *destination)
{
	if (!source || !destination || destination->recorded_type.kind == VAR_ARRAY ||
	    destination->recorded_type.kind == VAR_LIST)
		return;

	Variable *pair[] = { get_variable(analysis, source), get_variable(analysis, destination) };
	Variable *root = find_root(pair[0]), *other_root = find_root(pair[1]);

	for (int i = 0; i < 2; i++)
		pair[i]->aliased_from = (int)min_int(pair[i]->aliased_from, get_effective_time(analysis, pair[i]));
	root->is_written |= other_root->is_written;
	other_root->parent = root;
}

static void analyze_block(AliasAnalysis *analysis, const Block *block);

static void analyze_bodies(AliasAnalysis *analysis, const PirOp *op)
{
	for_each(body, op->blocks) {
		Var **arguments = (*body)->arguments;

		for_each(argument, arguments)
			define_variable(analysis, *argument);
		if (!is_loop(op)) {
			analyze_block(analysis, *body);
			continue;
		}
		for (int i = 0; i < arrlen(arguments); i++)
			record_alias(analysis, op->operands[1 + i], arguments[i]);
		arrput(analysis->loop_starts, analysis->time);
		analyze_block(analysis, *body);
		for (int i = 0; i < arrlen(arguments); i++)
			record_alias(analysis, get_yield(*body)->operands[1 + i], arguments[i]);
		(void)arrpop(analysis->loop_starts);
	}
}

static void analyze_result(AliasAnalysis *analysis, const PirOp *op, int index)
{
	Var *result = op->results[index], *written = index == 0 ? get_written_operand(analysis->rules, op) : nullptr;

	if (written) {
		analysis->variables[result->index] = get_variable(analysis, written);
		find_root(get_variable(analysis, written))->is_written = true;
		return;
	}
	define_variable(analysis, result);
	if (index == 0 && is_view(op))
		record_alias(analysis, op->operands[0], result);
	else if (is_loop(op))
		record_alias(analysis, op->blocks[0]->arguments[index], result);
	else if (is_branch(op))
		for_each(body, op->blocks)
			record_alias(analysis, get_yield(*body)->operands[index], result);
	else if (is_named(op, "parameter"))
		record_read(analysis, result, INT_MAX);
}

static void analyze_block(AliasAnalysis *analysis, const Block *block)
{
	for_each(item, block->ops) {
		const PirOp *op = *item;

		analysis->time++;
		for_each(operand, op->operands)
			record_read(analysis, *operand, is_named(op, "fetch") ? INT_MAX : analysis->time);
		if (is_loop(op) || is_branch(op))
			analyze_bodies(analysis, op);
		for (int i = 0; i < arrlen(op->results); i++)
			analyze_result(analysis, op, i);
	}
}

static AliasAnalysis analyze_aliases(const Program *program, const Block *top, const InPlaceRule *rules)
{
	AliasAnalysis analysis = { .rules = rules, .variables = NEW_ARRAY(Variable *, arrlen(program->vars)) };

	for_each(argument, top->arguments)
		define_variable(&analysis, *argument);
	analyze_block(&analysis, top);
	analysis.time = 0;
	return analysis;
}

const int *find_alias_sets(const Program *program, const InPlaceRule *rules)
{
	AliasAnalysis analysis = analyze_aliases(program, program->top, rules);
	int *alias_sets = NEW_ARRAY(int, arrlen(program->vars));

	for (int i = 0; i < arrlen(program->vars); i++)
		alias_sets[i] = analysis.variables[i] ? find_root(analysis.variables[i])->var->index : i;
	return alias_sets;
}

static bool needs_address(const AliasAnalysis *analysis, const Var *var)
{
	Variable *variable = get_variable(analysis, var);

	return variable && variable->var == var && variable->aliased_from < INT_MAX && find_root(variable)->is_written;
}

static Var *get_address(const AliasAnalysis *analysis, const Var *var)
{
	return var ? get_variable(analysis, var)->address : nullptr;
}

static Var *assign_address(AliasAnalysis *analysis, const Var *var, Var *address)
{
	Variable *variable = get_variable(analysis, var);

	variable->address = address ? address : create_var(analysis->program, (VarType){ .kind = VAR_TENSOR });
	arrput(find_root(variable)->members, variable);
	return variable->address;
}

static Var *append_new_address(AliasAnalysis *analysis, Block *target, const PirOp *op)
{
	Var *address = append_value(analysis->program, target, op, "add", VARS(analysis->last_address, analysis->one));

	append_value(analysis->program, target, op, "assign_out_", VARS(address, analysis->last_address));
	return address;
}

/* An alias keeps its own shape. */
static void copy_to_alias(AliasAnalysis *analysis, Block *target, const PirOp *write, const Variable *alias)
{
	Var *written = write->results[0];

	if (alias->address != get_address(analysis, written)) {
		Var *is_same = append_value(analysis->program, target, write, "equal",
		                            VARS(alias->address, get_address(analysis, written)));
		PirOp *branch = append_op(target, write, "if", VARS(is_same), NO_VARS);

		target = NEW(Block);
		arrput(branch->blocks, target);
	}

	Var *shape = append_value(analysis->program, target, write, "shape64", VARS(alias->var));
	Var *content = append_value(analysis->program, target, write, "reshape", VARS(written, shape, alias->var));

	append_value(analysis->program, target, write, "assign_out_", VARS(content, alias->var));
}

static void copy_to_aliases(AliasAnalysis *analysis, Block *target, const PirOp *write)
{
	Variable *written = get_variable(analysis, write->results[0]), *root = find_root(written);
	int live_count = 0;

	if (written->aliased_from > analysis->time)
		return;
	for_each(member, root->members) {
		Variable *alias = *member;

		if (alias->last_read <= get_effective_time(analysis, alias))
			continue;
		root->members[live_count++] = alias;
		if (alias != written && alias->aliased_from <= analysis->time)
			copy_to_alias(analysis, target, write, alias);
	}
	if (live_count > MAX_ALIASES)
		raise_error("%s: writes memory that more than %d values may share; "
		            "copy its operand with clone() and export again",
		            format_op_location(write), MAX_ALIASES);
	arrsetlen(root->members, (size_t)live_count);
}

static void rewrite_block(AliasAnalysis *analysis, const Block *block, Block *target);

static Block *rewrite_body(AliasAnalysis *analysis, const PirOp *op, const Block *body)
{
	Block *target = create_empty_copy(body);

	for_each(argument, body->arguments)
		if (needs_address(analysis, *argument))
			arrput(target->arguments, assign_address(analysis, *argument, nullptr));
	if (is_loop(op))
		arrput(analysis->loop_starts, analysis->time);
	rewrite_block(analysis, body, target);
	if (is_loop(op))
		(void)arrpop(analysis->loop_starts);
	if (!arrlen(op->results))
		return target;

	PirOp *yield = arrlast(target->ops) = copy_op(get_yield(body));

	for (int i = 0; i < arrlen(op->results); i++)
		if (needs_address(analysis, op->results[i]))
			arrput(yield->operands, get_address(analysis, get_yield(body)->operands[is_loop(op) + i]));
	return target;
}

/* The addresses are appended to the operands, the arguments, the yields and the results. */
static PirOp *rewrite_control_op(AliasAnalysis *analysis, const PirOp *op)
{
	PirOp *copy = copy_op(op);

	for_each(body, copy->blocks)
		*body = rewrite_body(analysis, op, *body);
	for (int i = 0; i < arrlen(op->results); i++) {
		if (!needs_address(analysis, op->results[i]))
			continue;
		if (is_loop(op))
			arrput(copy->operands, get_address(analysis, op->operands[1 + i]));
		arrput(copy->results, assign_address(analysis, op->results[i], nullptr));
	}
	return copy;
}

static void rewrite_block(AliasAnalysis *analysis, const Block *block, Block *target)
{
	for_each(item, block->ops) {
		PirOp *op = *item;

		analysis->time++;
		if (is_loop(op) || is_branch(op)) {
			op = rewrite_control_op(analysis, op);
			arrput(target->ops, op);
			continue;
		}
		arrput(target->ops, op);
		for_each(result, op->results)
			if (needs_address(analysis, *result))
				assign_address(analysis, *result,
				               is_view(op) ? get_address(analysis, op->operands[0])
				                           : append_new_address(analysis, target, op));
		if (get_written_operand(analysis->rules, op))
			copy_to_aliases(analysis, target, op);
	}
}

const Block *make_aliasing_explicit(Program *program, const Block *top, const InPlaceRule *rules)
{
	AliasAnalysis analysis = analyze_aliases(program, top, rules);
	bool is_needed = false;

	for_each(var, program->vars)
		is_needed |= needs_address(&analysis, *var);
	if (!is_needed)
		return top;

	Block *target = create_empty_copy(top);

	analysis.program = program;
	analysis.one = append_constant_one(program, target, top->ops[0]);
	analysis.last_address = append_constant_one(program, target, top->ops[0]);
	rewrite_block(&analysis, top, target);
	return target;
}
