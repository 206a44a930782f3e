/* Structural ops: inputs, outputs, parameters, copies and lists. */
#include "builder/complex.h"
#include "lower/bindings.h"

static const VarType *get_recorded_result(const Op *op)
{
	if (arrlen(op->pir->results) != 1 || op->pir->results[0]->recorded_type.kind != VAR_TENSOR)
		refuse_op("expected one result, which must be a dense tensor");
	return &op->pir->results[0]->recorded_type;
}

/* Returns the same value for each op that names the parameter, or nullptr if it is not persistable. */
static Value *get_parameter_value(Op *op)
{
	const char *name = get_string_arg(op, "name");
	Lowering *lowering = op->lowering;

	if (!get_bool_arg(op, "persistable"))
		return nullptr; /* it has no data; an example is the dropout state of an RNN */

	Type type = get_real_type(make_type(get_recorded_result(op)->dtype, get_recorded_result(op)->dims));
	Value *value = shget(lowering->parameters, name);

	if (!get_dtype_size(type.dtype) || count_bytes(&type) < 0 || (value && !is_same_type(&value->type, &type)))
		refuse_op("parameter '%s' can't have type %s", name, format_type(&type));
	if (value)
		return value;

	Weight *weight = NEW(Weight);

	*weight = (Weight){ .location = shget(lowering->program->weight_locations, name), .stored = type };
	value = value_new(type);
	value->name = name;
	value->weight = weight;
	shput(lowering->parameters, name, value);
	return value;
}

static Value *lower_parameter(Builder *builder, Op *op)
{
	Value *value = get_parameter_value(op);

	return value && is_complex_dtype(get_recorded_result(op)->dtype) ? emit_as_complex(builder, value) : value;
}

static Value *add_input(Builder *builder, Op *op, Type type)
{
	Value *input = value_new(type);

	if (builder->graph->parent)
		refuse_op("a model input is not allowed inside a body");
	if (!is_float(type.dtype) && !is_integer(type.dtype) && type.dtype != DTYPE_BOOL)
		refuse_op("inputs of dtype %s are not supported", get_dtype_name(type.dtype));
	if (type.dtype == DTYPE_BFLOAT16)
		require_opset(builder, 13, "bfloat16");
	input->name = get_string_arg(op, "name");
	arrput(builder->graph->inputs, input);
	return input;
}

/* A dim is an integer, -1, or a name from pir-annotate. */
static Dim parse_dim(Builder *builder, const Json *json)
{
	int64_t number;

	if (json_to_int(json, &number))
		return number < 0 ? dim_new_unknown(builder->model->symbols, 0) : number;
	if (json->kind != JSON_STRING || !json->count)
		refuse_op("each element of attribute 'shape' must be an integer or a name");
	return dim_from_name(builder->model->symbols, json->text);
}

/* Uses the `shape` attribute, because a loop can make the recorded type less specific. */
static Value *lower_data(Builder *builder, Op *op)
{
	const Json *shape = get_json_arg(op, "shape");
	Type type = { .dtype = get_dtype_arg(op, "dtype", get_recorded_result(op)->dtype) };

	if (shape->kind != JSON_ARRAY)
		refuse_op("attribute 'shape' must be a list");
	for (int axis = 0; axis < shape->count; axis++)
		append_dim(&type, parse_dim(builder, &shape->items[axis]));
	return add_input(builder, op, type);
}

/* A feed has a `shape` attribute only if pir-annotate added it. */
static Value *lower_feed(Builder *builder, Op *op)
{
	if (has_arg(op, "shape"))
		return lower_data(builder, op);
	return add_input(builder, op, make_recorded_binding(builder, get_recorded_result(op)).value->type);
}

/*
 * convert_to_ssa() makes one output depend on `checks`, a 1 computed by every assert, so that no runtime removes them.
 */
static Value *emit_assert_dependency(Builder *builder, Op *op, Value *x)
{
	Value *one = get_operand(op, "checks");

	if (!one || one->constant)
		return x;
	return (get_dtype(x) == DTYPE_BOOL ? emit_and : emit_mul)(builder, x, emit_cast(builder, one, get_dtype(x)));
}

static Value *lower_fetch(Builder *builder, Op *op)
{
	Fetch fetch = { get_int_arg(op, "col"), get_string_arg(op, "name"),
		        emit_assert_dependency(builder, op, get_operand(op, "x")) };

	if (builder->graph->parent)
		refuse_op("a model output is not allowed inside a body");
	if (find_size_error(&fetch.value->type))
		refuse_op("%s", find_size_error(&fetch.value->type));
	fetch.value = declare_output_rank(builder, fetch.value, &op->pir->operands[0]->recorded_type);
	arrput(op->lowering->fetches, fetch);
	return fetch.value;
}

static Value *lower_noop(Builder *, Op *)
{
	return nullptr;
}

Value *lower_copy(Builder *, Op *op)
{
	bind_result(op, 0, get_operand_at(op, 0));
	return nullptr;
}

static Value *lower_combine(Builder *, Op *op)
{
	Values items = values_new((int)arrlen(op->pir->operands));

	for (int i = 0; i < items.count; i++)
		if (!(items.at[i] = get_operand_at(op, i).value))
			refuse_op("operand %d is not a tensor", i);
	set_result_list(op, 0, items);
	return nullptr;
}

static Value *lower_list_split(Builder *, Op *op)
{
	Values items = get_operand_list(op, "list");

	if (items.count != arrlen(op->pir->results))
		refuse_op("the op has %td results, but its list has %d items", arrlen(op->pir->results), items.count);
	for (int i = 0; i < items.count; i++)
		set_result(op, i, items.at[i]);
	return nullptr;
}

static Value *lower_list_slice(Builder *, Op *op)
{
	Values items = get_operand_list(op, "list");
	int64_t index = get_int_arg(op, "index");

	if (index < 0 || index >= items.count)
		refuse_op("a list of length %d has no item %" PRId64, items.count, index);
	return items.at[index];
}

const PaddleOpDef builtin_ops[] = {
	{ "assign", "x", .lower = lower_copy },
	{ "builtin.combine", "...", .lower = lower_combine },
	{ "builtin.shadow_output", "x", .lower = lower_noop, .ignored_args = "x output_name" },
	{ "builtin.slice", "list", .lower = lower_list_slice },
	{ "builtin.split", "list", .lower = lower_list_split },
	{ "cf.yield", "...", .lower = lower_noop },
	{ "data", "", .lower = lower_data },
	{ "depend", "x dep?", .lower = lower_copy, .ignored_args = "dep" },
	{ "feed", "", .lower = lower_feed, .ignored_args = "col" },
	{ "fetch", "x checks?", .lower = lower_fetch },
	{ "memcpy", "x", .lower = lower_copy, .ignored_args = "dst_place_type" },
	{ "memcpy_d2h", "x", .lower = lower_copy, .ignored_args = "dst_place_type" },
	{ "memcpy_h2d", "x", .lower = lower_copy, .ignored_args = "dst_place_type" },
	{ "npu_identity", "x", .lower = lower_copy, .ignored_args = "format" },
	{ "parameter", "", .lower = lower_parameter },
	{ "share_data", "x", .lower = lower_copy },
	{},
};
