#include "pir/edit.h"

#include "pir/format.h"
#include "pir/reader.h"

Program *read_program_to_edit(Stream input, bool edits_most_lines)
{
	PeekedInput peeked = peek_input(input);

	return read_op_stream(&peeked, edits_most_lines ? RETAIN_TREES : RETAIN_TEXT);
}

static Json *edit_line(SourceLine *line)
{
	if (line->tree.kind != JSON_OBJECT)
		line->tree = json_parse(line->text);
	line->text = nullptr;
	return &line->tree;
}

/* No two lines share a tree, so an array can be changed in place. */
static Json *edit_item(SourceLine *line, const char *key, int index)
{
	return &json_get_member(edit_line(line), key)->items[index];
}

void set_op_key(PirOp *op, const char *key, Json value)
{
	if (op->source_line)
		json_set(edit_line(op->source_line), key, value);
}

void set_op_attr(PirOp *op, const char *name, Json value)
{
	json_set(&op->attrs, name, value);
	set_op_key(op, "attrs", op->attrs);
}

void set_operand(PirOp *op, int index, Var *var)
{
	op->operands[index] = var;
	if (op->source_line)
		*edit_item(op->source_line, "in", index) = json_make_int(var ? var->id : 0);
}

void set_result_key(PirOp *op, int index, const char *key, Json value)
{
	if (op->source_line)
		json_set(edit_item(op->source_line, "out", index), key, value);
}

void set_argument_key(Block *block, int index, const char *key, Json value)
{
	if (block->begin_line)
		json_set(edit_item(block->begin_line, "args", index), key, value);
}

/* Returns the last line number that the ops of `block` use. */
static int64_t renumber_block(const Block *block, int64_t previous_line)
{
	int64_t line = previous_line;

	for_each(op, block->ops) {
		(*op)->line = ++line;
		for_each(body, (*op)->blocks)
			line = renumber_block(*body, line + 1) + 1;
	}
	return line;
}

void renumber_lines(Program *program)
{
	renumber_block(program->top, 1);
}

Var *create_stream_var(Program *program, VarType type)
{
	Var *var = create_var(program, type);

	if (program->max_id == INT64_MAX)
		raise_error("%s: uses the largest value id, so no value can be added", program->name);
	var->id = ++program->max_id;
	return var;
}

PirOp *create_op(const char *name, Var **operands, Var **results)
{
	Json operand_ids = json_make_array((int)arrlen(operands)),
	     result_values = json_make_array((int)arrlen(results));
	PirOp *op = NEW(PirOp);

	*op = (PirOp){ name,
		       "",
		       .operands = operands,
		       .results = results,
		       .attrs = json_make_object(),
		       .source_line = NEW(SourceLine) };
	for (int index = 0; index < operand_ids.count; index++)
		operand_ids.items[index] = json_make_int(operands[index] ? operands[index]->id : 0);
	for (int index = 0; index < result_values.count; index++)
		result_values.items[index] =
		        encode_type(&results[index]->recorded_type, &results[index]->id, get_default_arena());
	op->source_line->tree = json_make_object();
	set_op_key(op, "op", json_make_string(name));
	set_op_key(op, "in", operand_ids);
	set_op_key(op, "out", result_values);
	set_op_key(op, "attrs", op->attrs);
	return op;
}

Var **create_var_list(Var *var)
{
	Var **list = nullptr;

	arrput(list, var);
	return list;
}

PirOp *create_data_op(const char *name, Var *var)
{
	PirOp *op = create_op("data", nullptr, create_var_list(var));

	set_op_attr(op, "name", json_make_string(name));
	set_op_attr(op, "dtype", json_make_string(get_dtype_name(var->recorded_type.dtype)));
	set_op_attr(op, "shape", json_make_ints(var->recorded_type.dims.at, var->recorded_type.dims.count));
	return op;
}

PirOp *create_fetch_op(Program *program, const char *name, int column, Var *var)
{
	PirOp *op = create_op("fetch", create_var_list(var),
	                      create_var_list(create_stream_var(program, var->recorded_type)));

	set_op_attr(op, "name", json_make_string(name));
	set_op_attr(op, "col", json_make_int(column));
	return op;
}
