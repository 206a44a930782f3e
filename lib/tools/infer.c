#include "tools/infer.h"

constexpr int MAX_ENCODED_ELEMENTS = 64;

Lowering *infer_program(Program *program)
{
	return lower_program(program, (LowerOptions){ .opset = MAX_OPSET });
}

static Json encode_dims(const Lowering *lowering, Ints dims, Json unknown_dim)
{
	Json list = json_make_array(dims.count);

	for (int i = 0; i < dims.count; i++) {
		const char *name = is_symbol(dims.at[i]) ? dim_get_name(lowering->model->symbols, dims.at[i]) : nullptr;

		list.items[i] = name                    ? json_make_string(name)
		                : is_symbol(dims.at[i]) ? unknown_dim
		                                        : json_make_int(dims.at[i]);
	}
	return list;
}

Json encode_inferred_shape(const Lowering *lowering, const Type *type)
{
	return encode_dims(lowering, get_dims(type), json_make_int(-1));
}

static Json encode_element(const Tensor *tensor, int index)
{
	if (tensor->type.dtype == DTYPE_BOOL)
		return json_make_bool(tensor_get_int(tensor, index));
	return is_float(tensor->type.dtype) ? json_make_float(tensor_get_float(tensor, index))
	                                    : json_make_int(tensor_get_int(tensor, index));
}

Json encode_inferred_type(const Lowering *lowering, const Type *type)
{
	Json object = json_make_object();

	json_set(&object, "dtype", json_make_string(get_dtype_name(type->dtype)));
	if (type->rank != UNKNOWN_RANK)
		json_set(&object, "shape", encode_inferred_shape(lowering, type));
	return object;
}

static Json encode_value(const Lowering *lowering, const Value *value)
{
	Json object = encode_inferred_type(lowering, &value->type);

	if (value->constant && value->constant->count <= MAX_ENCODED_ELEMENTS) {
		Json elements = json_make_array((int)value->constant->count);

		for (int i = 0; i < elements.count; i++)
			elements.items[i] = encode_element(value->constant, i);
		json_set(&object, "value", elements);
	} else if (value->elements) {
		Ints elements = { value->elements, (int)count_elements(&value->type) };

		json_set(&object, "value", encode_dims(lowering, elements, (Json){ .kind = JSON_NULL }));
	}
	return object;
}

Json encode_inferred_var(const Lowering *lowering, const Var *var)
{
	Binding binding = var->recorded_type.kind != VAR_ARRAY ? lowering->bindings[var->index] : (Binding){};

	if (!binding.is_list)
		return binding.value ? encode_value(lowering, binding.value) : (Json){ .kind = JSON_NULL };

	Json object = json_make_object(), items = json_make_array(binding.list.count);

	for (int i = 0; i < items.count; i++)
		items.items[i] = encode_value(lowering, binding.list.at[i]);
	json_set(&object, "items", items);
	return object;
}

bool is_input_op(const PirOp *op)
{
	return (is_same_string(op->name, "data") || is_same_string(op->name, "feed")) && arrlen(op->results) == 1;
}

bool is_fetch_op(const PirOp *op)
{
	return is_same_string(op->name, "fetch");
}

const char *get_name_attr(const PirOp *op)
{
	const char *name = json_get_string(json_get_member(&op->attrs, "name"));

	return name ? name : "";
}
