#include "tools/annotate.h"

#include <ctype.h>

#include "cli/command.h"
#include "pir/edit.h"
#include "pir/format.h"
#include "tools/infer.h"
#include "tools/split.h"

static Json parse_dim(const char *token)
{
	if (is_unknown_dim_marker(token))
		return json_make_int(-1);
	if (!isalpha((unsigned char)*token) && *token != '_')
		return json_make_int(parse_option_number("a size in --input", token, -1, MAX_DIM));
	for (const char *character = token; *character; character++)
		if (!isalnum((unsigned char)*character) && *character != '_')
			raise_usage_error("the name of a dimension can contain only letters, digits and _, but is '%s'",
			                  token);
	return json_make_string(token);
}

static InputShape parse_input_shape(const char *argument)
{
	const char *equals = strrchr(argument, '=');
	Json *dims = nullptr;

	if (!equals || equals == argument)
		raise_usage_error("--input takes NAME=SIZE,SIZE,... as in x=1,3,48,320, not '%s'", argument);
	const char **tokens = equals[1] ? split_at_commas(equals + 1) : nullptr;

	for_each(token, tokens)
		arrput(dims, parse_dim(*token));
	return (InputShape){ copy_string(argument, (size_t)(equals - argument)),
		             { .kind = JSON_ARRAY, .count = (int)arrlen(dims), .items = dims } };
}

InputShape *parse_input_shapes(const char **arguments)
{
	InputShape *shapes = nullptr;

	for_each(argument, arguments)
		arrput(shapes, parse_input_shape(*argument));
	return shapes;
}

static PirOp *find_input(const Program *program, const char *name)
{
	const char **names = nullptr;

	for_each(op, program->top->ops) {
		if (!is_input_op(*op))
			continue;
		if (is_same_string(get_name_attr(*op), name))
			return *op;
		arrput(names, get_name_attr(*op));
	}
	raise_error("--input: the model has no input '%s'; it has: %s", name, format_names(names));
}

static Json get_declared_shape(const PirOp *input)
{
	const Json *shape = json_get_member(&input->attrs, "shape");
	Ints recorded = input->results[0]->recorded_type.dims;

	return json_is(shape, JSON_ARRAY) ? *shape : json_make_ints(recorded.at, recorded.count);
}

/* Paddle doesn't enforce a declared dim, so any can be replaced. Returns whether a static one has changed. */
static bool set_input_shape(PirOp *input, const InputShape *requested)
{
	Json declared = get_declared_shape(input), shape = json_make_array(declared.count);
	bool overrides_static_dim = false;

	if (declared.count != requested->shape.count)
		raise_error("%s: input '%s' has the shape %s in the model, which %s contradicts",
		            format_op_location(input), requested->name, json_serialize(&declared),
		            json_serialize(&requested->shape));
	for (int axis = 0; axis < declared.count; axis++) {
		int64_t declared_dim = -1, requested_dim = -2;

		json_to_int(&declared.items[axis], &declared_dim);
		json_to_int(&requested->shape.items[axis], &requested_dim);
		overrides_static_dim |= declared_dim >= 0 && requested_dim != -1 && requested_dim != declared_dim;
		shape.items[axis] = requested_dim == -1 ? declared.items[axis] : requested->shape.items[axis];
	}
	set_op_attr(input, "shape", shape);
	return overrides_static_dim;
}

static VarType make_dims_unknown(VarType type)
{
	type.dims = ints_repeat(-1, type.dims.count);
	if (type.kind == VAR_LIST) {
		VarType *items = NEW_ARRAY(VarType, type.item_count);

		for (int i = 0; i < type.item_count; i++)
			items[i] = make_dims_unknown(type.items[i]);
		type.items = items;
	}
	return type;
}

/* Returns the members of the changed type, to be set in the stream too. */
static Json clear_var_dims(Var *var)
{
	if (var->recorded_type.kind == VAR_NONE || var->recorded_type.kind == VAR_OTHER)
		return json_make_object();
	var->recorded_type = make_dims_unknown(var->recorded_type);
	return encode_type(&var->recorded_type, nullptr, get_default_arena());
}

static void clear_result_dims(PirOp *op, int index)
{
	Json type = clear_var_dims(op->results[index]);

	for_each_json(member, &type)
		set_result_key(op, index, member->key, *member);
}

/*
 * Paddle derived the recorded dims from the declared input shapes. They type what can't be inferred, such as the
 * results of a custom op and the items of an array, so they must not outlive those shapes.
 */
static void clear_recorded_dims(Block *block)
{
	for (int i = 0; i < arrlen(block->arguments); i++) {
		Json type = clear_var_dims(block->arguments[i]);

		for_each_json(member, &type)
			set_argument_key(block, i, member->key, *member);
	}
	for_each(entry, block->ops) {
		PirOp *op = *entry;

		/* The recorded type defines a parameter, a constant or another input. */
		for (int i = 0; i < arrlen(op->results); i++)
			if (arrlen(op->operands) || op->results[i]->recorded_type.kind == VAR_ARRAY)
				clear_result_dims(op, i);
		for_each(body, op->blocks)
			clear_recorded_dims(*body);
	}
}

/* An op that is also refused with the declared shapes is left for a later stage to report or remove. */
static void check_new_refusals(const Lowering *requested, const Lowering *as_declared)
{
	struct {
		int64_t key;
	} *refused_lines = nullptr;

	for_each(refusal, as_declared->reasons)
		hmputs(refused_lines, ((typeof(*refused_lines)){ refusal->first->line }));
	for_each(refusal, requested->reasons)
		if (hmgeti(refused_lines, refusal->first->line) < 0)
			raise_error("%s: the shapes given with --input contradict this op: %s",
			            format_op_location(refusal->first), refusal->reason);
}

static Lowering *infer_with_shapes(Program *program, InputShape *shapes)
{
	Json *declared = nullptr;

	for_each(shape, shapes) {
		PirOp *input = find_input(program, shape->name);

		arrput(declared, get_declared_shape(input));
		if (set_input_shape(input, shape)) {
			clear_result_dims(input, 0);
			clear_recorded_dims(program->top);
		}
	}

	Lowering *requested = infer_program(program);

	if (!shapes || !requested->refusals)
		return requested;
	for (ptrdiff_t i = arrlen(shapes); i-- > 0;)
		set_op_attr(find_input(program, shapes[i].name), "shape", declared[i]);
	check_new_refusals(requested, infer_program(program));
	for_each(shape, shapes)
		set_input_shape(find_input(program, shape->name), shape);
	return requested;
}

void set_input_shapes(Program *program, InputShape *shapes)
{
	if (shapes)
		infer_with_shapes(program, shapes);
}

/* `annotations` is indexed by Var.index, so that each use of a value can repeat its annotation. */
static Json annotate_var(const Lowering *lowering, Json *annotations, const Var *var)
{
	return annotations[var->index] = encode_inferred_var(lowering, var);
}

static void annotate_block(const Lowering *lowering, Json *annotations, Block *block)
{
	for (int i = 0; i < arrlen(block->arguments); i++)
		set_argument_key(block, i, "inferred", annotate_var(lowering, annotations, block->arguments[i]));
	for_each(entry, block->ops) {
		PirOp *op = *entry;
		Json operands = json_make_array((int)arrlen(op->operands));

		for (int i = 0; i < operands.count; i++)
			operands.items[i] =
			        op->operands[i] ? annotations[op->operands[i]->index] : (Json){ .kind = JSON_NULL };
		if (operands.count)
			set_op_key(op, "operands", operands);
		for (int i = 0; i < arrlen(op->results); i++)
			set_result_key(op, i, "inferred", annotate_var(lowering, annotations, op->results[i]));
		for_each(body, op->blocks)
			annotate_block(lowering, annotations, *body);
	}
}

void annotate_program(Program *program, InputShape *shapes)
{
	const Lowering *lowering = infer_with_shapes(program, shapes);

	annotate_block(lowering, NEW_ARRAY(Json, arrlen(program->vars)), program->top);
}
