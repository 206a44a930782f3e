#include "tools/cut.h"

#include "pir/edit.h"
#include "tools/infer.h"
#include "tools/select.h"

typedef struct {
	Selection selection;
	const Lowering *lowering; /* only for new inputs, which need their types */
	PirOp ***insertions;      /* by op index in the top block: the new ops to insert before that op */
	Var **inputs;             /* by Var.index: the new input that replaces a value */
	ptrdiff_t var_count;
	PirOp **fetches;
} Cutter;

static const char *format_value_name(const Var *var)
{
	return format("value_%" PRId64, var->id);
}

static const char *get_output_name(const TensorRef *reference)
{
	return reference->name ? reference->name : format_value_name(reference->var);
}

/* A copy is fetched, since a later op may overwrite the value. */
static void add_outputs(Cutter *cutter, TensorRef *references)
{
	Program *program = cutter->selection.program;

	for_each(reference, references) {
		Var *copy = create_stream_var(program, reference->var->recorded_type);

		arrput(cutter->insertions[reference->op_index],
		       create_op("assign", create_var_list(reference->var), create_var_list(copy)));
		arrput(cutter->fetches, create_fetch_op(program, get_output_name(reference), 0, copy));
	}
}

/* Returns the input that replaces the value at `reference`, or the value itself if it is an input already. */
static Var *add_input(Cutter *cutter, const TensorRef *reference)
{
	Program *program = cutter->selection.program;
	ptrdiff_t producer_index = cutter->selection.producer_indices[reference->var->index];

	if (producer_index < 0 || is_input_op(program->top->ops[producer_index]))
		return reference->var;
	if (cutter->inputs[reference->var->index])
		return cutter->inputs[reference->var->index];

	const Value *value = cutter->lowering->bindings[reference->var->index].value;
	Var *input = create_stream_var(program, reference->var->recorded_type);
	PirOp *data = create_data_op(format_value_name(reference->var), input);

	if (value && value->type.rank != UNKNOWN_RANK) {
		set_op_attr(data, "shape", encode_inferred_shape(cutter->lowering, &value->type));
		set_op_attr(data, "dtype", json_make_string(get_dtype_name(get_dtype(value))));
	}
	/* Directly after the producer, so that it precedes every use. The `op_index` of a list item may be later. */
	arrins(cutter->insertions[producer_index + 1], 0, data);
	return cutter->inputs[reference->var->index] = input;
}

static Var **add_inputs(Cutter *cutter, TensorRef *references)
{
	Var **inputs = nullptr;

	for_each(reference, references)
		arrput(inputs, add_input(cutter, reference));
	return inputs;
}

static void use_new_input(PirOp *user, int operand_index, void *context)
{
	const Cutter *cutter = context;
	int index = user->operands[operand_index]->index;

	if (index < cutter->var_count && cutter->inputs[index])
		set_operand(user, operand_index, cutter->inputs[index]);
}

static int64_t get_column(const PirOp *fetch)
{
	int64_t column = 0;

	json_to_int(json_get_member(&fetch->attrs, "col"), &column);
	return column;
}

/* Inserts the new ops. New outputs follow the existing ones. */
static void rebuild_top_block(Cutter *cutter, bool keeps_outputs)
{
	Block *top = cutter->selection.program->top;
	PirOp **ops = nullptr;
	int64_t next_column = 0;

	for (ptrdiff_t op_index = 0; op_index <= arrlen(top->ops); op_index++) {
		PirOp *op = op_index < arrlen(top->ops) ? top->ops[op_index] : nullptr;

		for_each(new_op, cutter->insertions[op_index])
			arrput(ops, *new_op);
		/* A removed output becomes a copy, because a selector may refer to its result. */
		if (op)
			arrput(ops,
			       keeps_outputs || !is_fetch_op(op) ? op : create_op("assign", op->operands, op->results));
		if (op && keeps_outputs && is_fetch_op(op))
			next_column = max_int(next_column, checked_add(get_column(op), 1));
	}
	for_each(fetch, cutter->fetches) {
		set_op_attr(*fetch, "col", json_make_int(checked_add(next_column, fetch - cutter->fetches)));
		arrput(ops, *fetch);
	}
	for_each(op, ops)
		visit_operands(*op, use_new_input, cutter);
	top->ops = ops;
}

static void remove_unused_ops(Program *program)
{
	const bool *is_in_slice = compute_backward_slice(program, list_in_place_rules());
	PirOp **remaining = nullptr;

	for_each(op, program->top->ops)
		if (is_in_slice[op - program->top->ops])
			arrput(remaining, *op);
	program->top->ops = remaining;
}

/* Renames inputs and outputs simultaneously, so that two names can be swapped. */
static void rename_interface(Program *program, const char **renames)
{
	PirOp **ops = nullptr;
	const char **old_names = nullptr;

	for_each(op, program->top->ops) {
		if (!is_input_op(*op) && !is_fetch_op(*op))
			continue;
		arrput(ops, *op);
		arrput(old_names, get_name_attr(*op));
	}
	for_each(rename, renames) {
		const char *new_name = strrchr(*rename, '=') + 1;
		const char *old_name = copy_string(*rename, (size_t)(new_name - 1 - *rename));
		ptrdiff_t index = 0;

		while (index < arrlen(ops) && !is_same_string(old_names[index], old_name))
			index++;
		if (index == arrlen(ops))
			raise_error("--rename: no input or output is named '%s'; the names are: %s", old_name,
			            format_names(old_names));
		set_op_attr(ops[index], "name", json_make_string(new_name));
	}
	for (ptrdiff_t i = 0; i < arrlen(ops); i++)
		for (ptrdiff_t other = 0; !is_same_string(get_name_attr(ops[i]), old_names[i]) && other < arrlen(ops);
		     other++)
			if (other != i && is_same_string(get_name_attr(ops[i]), get_name_attr(ops[other])))
				raise_error("--rename: two inputs or outputs would be named '%s'",
				            get_name_attr(ops[i]));
}

/* Returns the inputs that each --from selects. */
static Var ***change_interface(Program *program, const CutOptions *options)
{
	Cutter cutter = { .lowering = options->from ? infer_program(program) : nullptr };
	Var ***selected_inputs = nullptr;

	cutter.selection = create_selection(program);
	cutter.var_count = arrlen(program->vars);
	cutter.inputs = NEW_ARRAY(Var *, cutter.var_count);
	cutter.insertions = NEW_ARRAY(PirOp **, arrlen(program->top->ops) + 1);
	for_each(selector, options->before)
		add_outputs(&cutter, select_operands(&cutter.selection, *selector));
	for_each(selector, options->after)
		add_outputs(&cutter, select_results(&cutter.selection, *selector));
	for_each(selector, options->added_outputs)
		add_outputs(&cutter, select_results(&cutter.selection, *selector));
	for_each(selector, options->from)
		arrput(selected_inputs, add_inputs(&cutter, select_results(&cutter.selection, *selector)));
	rebuild_top_block(&cutter, !options->before && !options->after);
	return selected_inputs;
}

static void require_used_input(const Program *program, const char *selector, Var **inputs)
{
	bool *is_defined = NEW_ARRAY(bool, arrlen(program->vars));

	for_each(op, program->top->ops)
		for_each(result, (*op)->results)
			is_defined[(*result)->index] = true;
	for_each(input, inputs)
		if (is_defined[(*input)->index])
			return;
	raise_error("--from %s: no output of the cut model depends on it; remove the option, or choose another output",
	            selector);
}

void check_cut_options(const CutOptions *options)
{
	for_each(rename, options->renames) {
		const char *equals = strrchr(*rename, '=');

		if (!equals || !equals[1])
			raise_usage_error("--rename takes OLD=NEW, not '%s'", *rename);
	}
}

void cut_program(Program *program, const CutOptions *options)
{
	bool removes_ops = options->before || options->after || options->from;
	Var ***selected_inputs = removes_ops || options->added_outputs ? change_interface(program, options) : nullptr;

	if (removes_ops)
		remove_unused_ops(program);
	for (ptrdiff_t index = 0; index < arrlen(selected_inputs); index++)
		require_used_input(program, options->from[index], selected_inputs[index]);
	if (options->renames)
		rename_interface(program, options->renames);
	renumber_lines(program);
}
