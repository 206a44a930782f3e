#include "pir/program.h"

#include "storage/rebind.h"

Var *create_var(Program *program, VarType recorded)
{
	Var *var = NEW(Var);

	*var = (Var){ .index = (int)arrlen(program->vars), .recorded_type = recorded };
	arrput(program->vars, var);
	return var;
}

const char *format_op_location(const PirOp *op)
{
	return format("line %" PRId64 ": %s%s%s", op->line, op->name, *op->scope ? " in " : "", op->scope);
}

bool is_float_attr(const PirOp *op, const char *name)
{
	const Json *value = json_get_member(&op->attrs, name);
	int64_t integer;

	for_each_json(float_name, op->float_attr_names)
		if (json_get_string(float_name) && is_same_string(float_name->text, name))
			return true;
	for_each_json(item, value)
		if (item->kind == JSON_NUMBER && !json_to_int(item, &integer))
			return true;
	return json_is(value, JSON_NUMBER) && !json_to_int(value, &integer);
}

void rebind_weights(Program *program, const char *path)
{
	for_each(op, program->top->ops)
		if (!program->weight_files && is_same_string((*op)->name, "parameter"))
			raise_error("%s: has no weight locations to rebind; give --weights to pir-flatten instead",
			            program->name);
	rebind_source_files(program->weight_files, program->side_files, path);
}
