#include "frontend/pir_json/decoder.h"

static DType decode_dtype(const Json *type)
{
	static const struct {
		const char *tag;
		DType dtype;
	} dtypes[] = {
		{ "0.t_f32", DTYPE_FLOAT32 },
		{ "0.t_i64", DTYPE_INT64 },
		{ "0.t_i32", DTYPE_INT32 },
		{ "0.t_bool", DTYPE_BOOL },
		{ "0.t_f64", DTYPE_FLOAT64 },
		{ "0.t_f16", DTYPE_FLOAT16 },
		{ "0.t_bf16", DTYPE_BFLOAT16 },
		{ "0.t_i8", DTYPE_INT8 },
		{ "0.t_ui8", DTYPE_UINT8 },
		{ "0.t_i16", DTYPE_INT16 },
		{ "0.t_c64", DTYPE_COMPLEX64 },
		{ "0.t_c128", DTYPE_COMPLEX128 },
		{ "0.t_f8e4m3fn", DTYPE_FLOAT8_E4M3FN },
		{ "0.t_f8e5m2", DTYPE_FLOAT8_E5M2 },
	};
	const char *tag = json_get_string(json_get_member(type, "#"));

	for (size_t index = 0; tag && index < countof(dtypes); index++)
		if (is_same_string(tag, dtypes[index].tag))
			return dtypes[index].dtype;
	return NO_DTYPE;
}

/* `data` starts with the element type and the shape. */
static VarType decode_tensor_type(const Decoder *decoder, const Json *data, VarKind kind)
{
	const Json *shape = require_array(decoder, json_get_item(data, 1), "a shape");
	int64_t *dims = NEW_SCRATCH(decoder, int64_t, shape->count);

	for (int axis = 0; axis < shape->count; axis++)
		dims[axis] = decode_int(decoder, &shape->items[axis], "a dimension");
	return (VarType){ .kind = kind, .dtype = decode_dtype(json_get_item(data, 0)), .dims = { dims, shape->count } };
}

static VarType decode_list_type(const Decoder *decoder, const Json *data)
{
	int count = require_array(decoder, data, "the type of a list")->count;
	VarType *items = NEW_SCRATCH(decoder, VarType, count);

	for (int index = 0; index < count; index++)
		items[index] = decode_type(decoder, &data->items[index]);
	return (VarType){ .kind = VAR_LIST, .items = items, .item_count = count };
}

VarType decode_type(const Decoder *decoder, const Json *type)
{
	const char *tag = get_tag(decoder, type, "a type");
	const Json *data = json_get_member(type, "D");

	if (is_same_string(tag, "0.t_dtensor"))
		return decode_tensor_type(decoder, data, VAR_TENSOR);
	if (is_same_string(tag, "0.t_vec"))
		return decode_list_type(decoder, data);
	if (is_same_string(tag, "1.t_dense_tensor_array"))
		return decode_tensor_type(decoder, data, VAR_ARRAY);
	if (is_same_string(tag, "NULL"))
		return (VarType){ .kind = VAR_NONE };
	DType dtype = decode_dtype(type);

	return (VarType){ .kind = VAR_OTHER, .name = dtype ? get_dtype_name(dtype) : tag };
}
