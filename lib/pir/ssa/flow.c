#include "pir/ssa/flow.h"

bool is_named(const PirOp *op, const char *name)
{
	return is_same_string(op->name, name);
}

bool has_prefix(const PirOp *op, const char *prefix)
{
	return strncmp(op->name, prefix, strlen(prefix)) == 0;
}

bool is_loop(const PirOp *op)
{
	return is_named(op, "while");
}

bool is_branch(const PirOp *op)
{
	return is_named(op, "if") || is_named(op, "pylayer");
}

PirOp *get_yield(const Block *body)
{
	return arrlen(body->ops) && is_named(arrlast(body->ops), "cf.yield") ? arrlast(body->ops) : nullptr;
}

bool has_in_place_name(const PirOp *op)
{
	return *op->name && op->name[strlen(op->name) - 1] == '_';
}

bool is_view(const PirOp *op)
{
	if (!has_in_place_name(op) && !is_named(op, "share_data"))
		return false;
	return find_token("share_data share_data_ reshape_ squeeze_ unsqueeze_ flatten_", op->name) >= 0 &&
	       arrlen(op->operands) && op->operands[0] && arrlen(op->results);
}

static int get_written_index(const InPlaceRule *rules, const PirOp *op)
{
	for_each(rule, rules)
		if (is_named(op, rule->op_name))
			return rule->operand_index;
	return has_in_place_name(op) ? 0 : -1;
}

Var *get_written_operand(const InPlaceRule *rules, const PirOp *op)
{
	int index = get_written_index(rules, op);

	if (index < 0 || index >= arrlen(op->operands) || !arrlen(op->results) || is_view(op))
		return nullptr;
	return op->operands[index];
}

static void check_count(const PirOp *op, const char *what, ptrdiff_t count, ptrdiff_t expected)
{
	if (count != expected)
		raise_error("%s: has %td %s, but needs %td", format_op_location(op), count, what, expected);
}

static void check_operands_present(const PirOp *op)
{
	for_each(operand, op->operands)
		if (!*operand)
			raise_error("%s: operand %td is absent", format_op_location(op), operand - op->operands);
}

static void check_body(const PirOp *op, const Block *body)
{
	const PirOp *yield = get_yield(body);

	check_count(op, "block arguments", arrlen(body->arguments), is_loop(op) ? arrlen(op->results) : 0);
	check_count(op, "yielded values", yield ? arrlen(yield->operands) : 0, arrlen(op->results) + is_loop(op));
	if (yield)
		check_count(yield, "results", arrlen(yield->results), 0);
	if (yield && is_loop(op))
		check_operands_present(yield);
	for_each(inner, body->ops)
		if (*inner != yield && find_token("cf.yield fetch data feed", (*inner)->name) >= 0)
			raise_error("%s: is not allowed at this position in a body", format_op_location(*inner));
	check_control_flow(body);
}

/* "while_" would share the lowering of "while", but bypass every check that compares the name. */
static void check_in_place_name(const PirOp *op)
{
	if (!has_in_place_name(op))
		return;
	const char *name = op->name;

	if (find_token("while_ if_ pylayer_ fetch_ data_ feed_ parameter_", name) >= 0 || has_prefix(op, "builtin.") ||
	    has_prefix(op, "cf."))
		raise_error("%s: %.*s has no in-place form", format_op_location(op), (int)strlen(name) - 1, name);
}

void check_control_flow(const Block *block)
{
	for_each(item, block->ops) {
		const PirOp *op = *item;
		bool is_if = is_named(op, "if");

		check_in_place_name(op);
		if (!is_loop(op) && !is_branch(op))
			continue;
		if (!is_named(op, "pylayer")) {
			check_count(op, "operands", arrlen(op->operands), is_if ? 1 : 1 + arrlen(op->results));
			check_operands_present(op);
		}
		check_count(op, "bodies", arrlen(op->blocks), is_if && (op->results || arrlen(op->blocks) > 1) ? 2 : 1);
		for_each(body, op->blocks)
			check_body(op, *body);
	}
}

static Var **copy_vars(Vars vars)
{
	Var **copy = nullptr;

	if (vars.count)
		memcpy(arraddnptr(copy, vars.count), vars.at, (size_t)vars.count * sizeof(Var *));
	return copy;
}

static Var **copy_array(Var **vars)
{
	return copy_vars((Vars){ vars, (int)arrlen(vars) });
}

PirOp *copy_op(const PirOp *op)
{
	PirOp *copy = arena_memdup(op, sizeof *op);

	copy->operands = copy_array(op->operands);
	copy->results = copy_array(op->results);
	copy->blocks = nullptr;
	for_each(body, op->blocks)
		arrput(copy->blocks, *body);
	return copy;
}

Block *create_empty_copy(const Block *block)
{
	Block *copy = NEW(Block);

	copy->arguments = copy_array(block->arguments);
	arrsetcap(copy->ops, arrlenu(block->ops) + 2);
	return copy;
}

PirOp *append_op(Block *block, const PirOp *origin, const char *name, Vars operands, Vars results)
{
	PirOp *op = NEW(PirOp);

	*op = (PirOp){ .name = name, .scope = origin->scope, .line = origin->line, .attrs.kind = JSON_OBJECT };
	op->operands = copy_vars(operands);
	op->results = copy_vars(results);
	arrput(block->ops, op);
	return op;
}

Var *append_value(Program *program, Block *block, const PirOp *origin, const char *name, Vars operands)
{
	return append_op(block, origin, name, operands, VARS(create_var(program, (VarType){ .kind = VAR_TENSOR })))
	        ->results[0];
}

Var *append_constant_one(Program *program, Block *block, const PirOp *origin)
{
	static const Json attrs[] = {
		{ "shape", JSON_ARRAY, 0, .items = (Json *)attrs },
		{ "value", JSON_NUMBER, 1, .text = "1" },
		{ "dtype", JSON_STRING, 5, .text = "int64" },
	};
	Var *one = append_value(program, block, origin, "full", NO_VARS);

	arrlast(block->ops)->attrs = (Json){ .kind = JSON_OBJECT, .count = countof(attrs), .items = (Json *)attrs };
	return one;
}
