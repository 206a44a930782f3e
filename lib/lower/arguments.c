#include "lower/arguments.h"

constexpr int MAX_ATTRS = 64; /* the bits of Op.attrs_read */

/* These control where and how Paddle runs an op, and affect no result. */
static const char ignored_attrs[] = "place op_role op_dist_attr stop_gradient persistable op_callstack origin_id";

typedef struct {
	const char *name;
	int length;
	bool is_optional;
} OperandSpec;

/* Parses the next name of a space-separated list, and advances `specs`. */
static bool parse_operand_spec(const char **specs, OperandSpec *spec)
{
	const char *end = *specs;

	while (*end && *end != ' ' && *end != '?')
		end++;
	*spec = (OperandSpec){ *specs, (int)(end - *specs), *end == '?' };
	end += spec->is_optional;
	*specs = end + (*end == ' ');
	return spec->length > 0;
}

static bool has_name(OperandSpec spec, const char *name)
{
	return *spec.name == *name && strncmp(spec.name, name, (size_t)spec.length) == 0 && !name[spec.length];
}

static bool is_variadic(const PaddleOpDef *def)
{
	return is_same_string(def->operands, "...");
}

int find_operand_index(const PaddleOpDef *def, const char *name)
{
	const char *specs = def->operands;
	OperandSpec spec;

	for (int index = 0; parse_operand_spec(&specs, &spec); index++)
		if (has_name(spec, name))
			return index;
	return -1;
}

uint64_t get_operand_mask(const PaddleOpDef *def, const char *names)
{
	uint64_t mask = 0;

	for (OperandSpec spec; parse_operand_spec(&names, &spec);) {
		int index = find_operand_index(def, copy_string(spec.name, (size_t)spec.length));

		mask |= index < 0 ? 0 : UINT64_C(1) << index;
	}
	return mask;
}

static bool is_present(const Op *op, int index)
{
	return index >= 0 && index < arrlen(op->pir->operands) && op->pir->operands[index];
}

void check_operands(const Op *op)
{
	const char *specs = op->def->operands;
	int index = 0;
	OperandSpec spec;

	if (op->pir->attrs.count > MAX_ATTRS)
		refuse_op("it has more than %d attributes", MAX_ATTRS);
	if (is_variadic(op->def))
		return;
	for (; parse_operand_spec(&specs, &spec); index++)
		if (!spec.is_optional && !is_present(op, index))
			refuse_op("operand '%.*s' is missing", spec.length, spec.name);
	if (arrlen(op->pir->operands) > index)
		refuse_op("it has %td operands, but takes %d at most", arrlen(op->pir->operands), index);
}

void check_all_read(Op *op)
{
	const char *specs = op->def->operands, *ignored = op->def->ignored_args ? op->def->ignored_args : "";
	OperandSpec spec;

	for (int i = 0; i < op->pir->attrs.count; i++) {
		const char *name = op->pir->attrs.items[i].key;

		if (!(op->attrs_read >> i & 1) && find_token(ignored, name) < 0 && find_token(ignored_attrs, name) < 0)
			refuse_op("attribute '%s' is not supported", name);
	}
	for (int index = 0; !is_variadic(op->def) && parse_operand_spec(&specs, &spec); index++)
		if (is_present(op, index) && !(op->operands_read >> index & 1) &&
		    find_token(ignored, copy_string(spec.name, (size_t)spec.length)) < 0)
			refuse_op("operand '%.*s' is not supported", spec.length, spec.name);
}

bool has_arg(const Op *op, const char *name)
{
	return is_present(op, find_operand_index(op->def, name)) || json_get_member(&op->pir->attrs, name);
}

static const Json *read_attr(Op *op, const char *name)
{
	const Json *attr = json_get_member(&op->pir->attrs, name);

	if (attr)
		op->attrs_read |= UINT64_C(1) << (attr - op->pir->attrs.items);
	return attr;
}

Binding get_operand_at(Op *op, int index)
{
	if (!is_present(op, index))
		return (Binding){};
	if (!is_variadic(op->def))
		op->operands_read |= UINT64_C(1) << index;

	const Var *var = op->pir->operands[index];
	Binding binding = op->lowering->bindings[var->index];

	if (!has_content(binding))
		refuse_op("operand %d (value %" PRId64 ") has no content", index, var->id);
	return binding;
}

void ignore_args(Op *op, const char *names)
{
	op->operands_read |= get_operand_mask(op->def, names);
	for (OperandSpec spec; parse_operand_spec(&names, &spec);)
		read_attr(op, copy_string(spec.name, (size_t)spec.length));
}

static Binding get_named_operand(Op *op, const char *name)
{
	Binding binding = get_operand_at(op, find_operand_index(op->def, name));

	if (binding.array)
		refuse_op("operand '%s' is a tensor array", name);
	return binding;
}

Value *get_operand(Op *op, const char *name)
{
	Binding binding = get_named_operand(op, name);

	if (binding.is_list)
		refuse_op("operand '%s' is a list, not a tensor", name);
	return binding.value;
}

Values get_operand_list(Op *op, const char *name)
{
	Binding binding = get_named_operand(op, name);

	if (binding.value)
		refuse_op("operand '%s' is a tensor, not a list", name);
	return copy_values(binding.list);
}

const Json *get_json_arg(Op *op, const char *name)
{
	const Json *attr = read_attr(op, name);

	if (!attr)
		refuse_op("attribute '%s' is missing", name);
	return attr;
}

static Value *convert_to_vector(Builder *builder, Value *numbers, DType dtype)
{
	return emit_reshape_to_vector(builder, emit_cast(builder, fold_parameters(builder, numbers), dtype));
}

/* An operand's numbers as one vector, whether it is a tensor or a list of them. nullptr if it is absent. */
static Value *emit_operand_numbers(Op *op, const char *name, DType dtype)
{
	Builder *builder = op->lowering->builder;
	Binding binding = get_named_operand(op, name);

	if (!binding.is_list)
		return binding.value ? convert_to_vector(builder, binding.value, dtype) : nullptr;

	Values parts = values_new(binding.list.count);

	for (int i = 0; i < parts.count; i++)
		parts.at[i] = convert_to_vector(builder, binding.list.at[i], dtype);
	return parts.count ? emit_concat(builder, parts, 0) : emit_floats(builder, dtype, (Floats){});
}

static bool read_number(const Json *item, DType dtype, void *number)
{
	static const Json zero = { .kind = JSON_NUMBER, .count = 1, .text = "0" };
	static const Json one = { .kind = JSON_NUMBER, .count = 1, .text = "1" };

	item = item->kind == JSON_TRUE ? &one : item->kind == JSON_FALSE ? &zero : item;
	return dtype == DTYPE_INT64 ? json_to_int(item, number) : json_to_float(item, number);
}

static const Json *get_attr_items(Op *op, const char *name, int *count)
{
	const Json *attr = get_json_arg(op, name);

	*count = attr->kind == JSON_ARRAY ? attr->count : 1;
	return attr->kind == JSON_ARRAY ? attr->items : attr;
}

/* The numbers of an argument, as int64 or float64: both are 8 bytes wide. */
static const void *get_constant_numbers(Op *op, const char *name, DType dtype, int *count)
{
	const Value *computed = emit_operand_numbers(op, name, dtype);

	if (computed) {
		if (!computed->constant)
			refuse_op("argument '%s' is computed at run time, and must be a constant", name);
		*count = (int)computed->constant->count;
		return computed->constant->data;
	}

	const Json *items = get_attr_items(op, name, count);
	int64_t *numbers = NEW_ARRAY(int64_t, *count);

	for (int i = 0; i < *count; i++)
		if (!read_number(&items[i], dtype, &numbers[i]))
			refuse_op("attribute '%s' must contain %s", name,
			          dtype == DTYPE_INT64 ? "integers" : "numbers");
	return numbers;
}

Ints get_ints_arg(Op *op, const char *name)
{
	Ints numbers;

	numbers.at = get_constant_numbers(op, name, DTYPE_INT64, &numbers.count);
	return numbers;
}

Floats get_floats_arg(Op *op, const char *name)
{
	Floats numbers;

	numbers.at = get_constant_numbers(op, name, DTYPE_FLOAT64, &numbers.count);
	return numbers;
}

static const void *get_constant_number(Op *op, const char *name, DType dtype)
{
	int count;
	const void *number = get_constant_numbers(op, name, dtype, &count);

	if (count != 1)
		refuse_op("argument '%s' has %d numbers instead of one", name, count);
	return number;
}

int64_t get_int_arg(Op *op, const char *name)
{
	return *(const int64_t *)get_constant_number(op, name, DTYPE_INT64);
}

double get_float_arg(Op *op, const char *name)
{
	return *(const double *)get_constant_number(op, name, DTYPE_FLOAT64);
}

bool get_bool_arg(Op *op, const char *name)
{
	return get_int_arg(op, name) != 0;
}

bool get_flag_arg(Op *op, const char *name)
{
	return has_arg(op, name) && get_bool_arg(op, name);
}

void require_eval_mode(Op *op)
{
	if (!get_bool_arg(op, "is_test"))
		refuse_op("it is in training mode; call eval() on the model before exporting");
}

void require_no_dropout(Op *op, const char *rate)
{
	if (!get_bool_arg(op, "is_test") && get_float_arg(op, rate) != 0)
		require_eval_mode(op);
}

const char *get_string_arg(Op *op, const char *name)
{
	const Json *attr = get_json_arg(op, name);

	if (attr->kind != JSON_STRING)
		refuse_op("attribute '%s' must be a string", name);
	return attr->text;
}

int get_enum_arg(Op *op, const char *name, const char *choices)
{
	const char *string = get_string_arg(op, name);
	int choice = find_token(choices, string);

	if (choice < 0)
		refuse_op("%s '%s' is not one of: %s", name, string, choices);
	return choice;
}

DType get_dtype_arg(Op *op, const char *name, DType default_dtype)
{
	const char *string = get_string_arg(op, name);
	DType dtype = is_same_string(string, "Undefined(ALL_DTYPE)") ? default_dtype : find_dtype(string);

	if (!dtype)
		refuse_op("%s '%s' is not supported", name, string);
	return dtype;
}

Value *emit_ints_arg(Builder *builder, Op *op, const char *name)
{
	Value *computed = emit_operand_numbers(op, name, DTYPE_INT64);

	return computed ? computed : emit_ints(builder, get_ints_arg(op, name));
}

Value *emit_sized_ints_arg(Builder *builder, Op *op, const char *name, int count)
{
	Value *numbers = emit_ints_arg(builder, op, name);

	if (get_dim(numbers, 0) >= 0 && get_dim(numbers, 0) != count)
		refuse_op("argument '%s' has %" PRId64 " numbers instead of %d", name, get_dim(numbers, 0), count);
	return assume_dims(builder, numbers, INTS(count));
}

Value *emit_tensor_arg(Builder *builder, Op *op, const char *name, Type type)
{
	int count;
	const Json *items = get_attr_items(op, name, &count);

	if (count_elements(&type) != count)
		refuse_op("argument '%s' has %d numbers, which doesn't match the type %s", name, count,
		          format_type(&type));

	Tensor *tensor = tensor_new(&type);
	int64_t integer;
	double real;

	for (int i = 0; i < count; i++) {
		if (is_integer(type.dtype) && read_number(&items[i], DTYPE_INT64, &integer))
			tensor_set_int(tensor, i, integer);
		else if (read_number(&items[i], DTYPE_FLOAT64, &real))
			tensor_set_float(tensor, i, real);
		else
			refuse_op("attribute '%s' must contain numbers", name);
	}
	return intern_constant(builder, tensor);
}

Value *emit_scalar_arg(Builder *builder, Op *op, const char *name, DType dtype)
{
	Value *computed = get_operand(op, name);

	if (computed && is_integer(dtype))
		computed = fold_parameters(builder, computed);
	return computed ? emit_reshape_to_scalar(builder, emit_cast(builder, computed, dtype))
	                : emit_tensor_arg(builder, op, name, (Type){ .dtype = dtype });
}

bool is_result_used(const Op *op, int index)
{
	return index < arrlen(op->pir->results) && op->lowering->ssa.is_used[op->pir->results[index]->index];
}

void bind_result(Op *op, int index, Binding binding)
{
	if (index < arrlen(op->pir->results))
		op->lowering->bindings[op->pir->results[index]->index] = binding;
}

void set_result(Op *op, int index, Value *value)
{
	bind_result(op, index, (Binding){ .value = value });
}

void set_result_list(Op *op, int index, Values list)
{
	bind_result(op, index, (Binding){ .list = copy_values(list), .is_list = true });
}
