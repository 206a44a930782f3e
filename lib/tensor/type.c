#include "tensor/tensor.h"

static const struct {
	const char *name;
	int size;
} dtypes[DTYPE_END] = {
	[DTYPE_FLOAT32] = { "float32", 4 },
	[DTYPE_UINT8] = { "uint8", 1 },
	[DTYPE_INT8] = { "int8", 1 },
	[DTYPE_UINT16] = { "uint16", 2 },
	[DTYPE_INT16] = { "int16", 2 },
	[DTYPE_INT32] = { "int32", 4 },
	[DTYPE_INT64] = { "int64", 8 },
	[DTYPE_BOOL] = { "bool", 1 },
	[DTYPE_FLOAT16] = { "float16", 2 },
	[DTYPE_FLOAT64] = { "float64", 8 },
	[DTYPE_UINT32] = { "uint32", 4 },
	[DTYPE_UINT64] = { "uint64", 8 },
	[DTYPE_COMPLEX64] = { "complex64", 8 },
	[DTYPE_COMPLEX128] = { "complex128", 16 },
	[DTYPE_BFLOAT16] = { "bfloat16", 2 },
	[DTYPE_FLOAT8_E4M3FN] = { "float8_e4m3fn", 1 },
	[DTYPE_FLOAT8_E5M2] = { "float8_e5m2", 1 },
};

int get_dtype_size(DType dtype)
{
	return (unsigned)dtype < DTYPE_END ? dtypes[dtype].size : 0;
}

const char *get_dtype_name(DType dtype)
{
	return get_dtype_size(dtype) ? dtypes[dtype].name : "undefined";
}

DType find_dtype(const char *name)
{
	for (DType dtype = 0; dtype < DTYPE_END; dtype++)
		if (dtypes[dtype].name && is_same_string(dtypes[dtype].name, name))
			return dtype;
	return NO_DTYPE;
}

bool is_float(DType dtype)
{
	return dtype == DTYPE_FLOAT32 || dtype == DTYPE_FLOAT64 || dtype == DTYPE_FLOAT16 || dtype == DTYPE_BFLOAT16;
}

bool is_float8(DType dtype)
{
	return dtype == DTYPE_FLOAT8_E4M3FN || dtype == DTYPE_FLOAT8_E5M2;
}

bool is_integer(DType dtype)
{
	return (dtype >= DTYPE_UINT8 && dtype <= DTYPE_INT64) || dtype == DTYPE_UINT32 || dtype == DTYPE_UINT64;
}

void append_dim(Type *type, Dim dim)
{
	if (type->rank == MAX_RANK)
		raise_error("a tensor has more than %d dimensions", MAX_RANK);
	type->dims[type->rank++] = dim;
}

Type make_type(DType dtype, Ints dims)
{
	Type type = { .dtype = dtype };

	for (int axis = 0; axis < dims.count; axis++)
		append_dim(&type, dims.at[axis]);
	return type;
}

bool is_complex_dtype(DType dtype)
{
	return dtype == DTYPE_COMPLEX64 || dtype == DTYPE_COMPLEX128;
}

DType get_part_dtype(DType dtype)
{
	return dtype == DTYPE_COMPLEX64 ? DTYPE_FLOAT32 : dtype == DTYPE_COMPLEX128 ? DTYPE_FLOAT64 : dtype;
}

Type get_real_type(Type type)
{
	if (is_complex_dtype(type.dtype))
		append_dim(&type, 2);
	type.dtype = get_part_dtype(type.dtype);
	return type;
}

bool is_static(const Type *type)
{
	for (int axis = 0; axis < type->rank; axis++)
		if (type->dims[axis] < 0)
			return false;
	return type->rank != UNKNOWN_RANK && !type->is_sequence;
}

bool is_same_type(const Type *a, const Type *b)
{
	return a->dtype == b->dtype && a->rank == b->rank && a->is_sequence == b->is_sequence &&
	       ints_equal(get_dims(a), get_dims(b));
}

int64_t count_elements(const Type *type)
{
	int64_t count = 1;

	if (!is_static(type))
		return -1;
	for (int axis = 0; axis < type->rank; axis++)
		count = checked_mul(count, type->dims[axis]);
	return count;
}

int64_t count_bytes(const Type *type)
{
	int64_t count = count_elements(type);

	return count < 0 ? -1 : checked_mul(count, get_dtype_size(type->dtype));
}

const char *format_type(const Type *type)
{
	const char *dims = type->rank == UNKNOWN_RANK ? "..." : "";

	for (int axis = 0; axis < type->rank; axis++)
		dims = format("%s%s%s", dims, axis ? "," : "",
		              type->dims[axis] < 0 ? "?" : format("%" PRId64, type->dims[axis]));
	return format("%s%s[%s]", type->is_sequence ? "sequence of " : "", get_dtype_name(type->dtype), dims);
}

int normalize_axis(int64_t axis, int rank)
{
	if (axis < -rank || axis >= rank)
		raise_error("axis %" PRId64 " is out of range for rank %d", axis, rank);
	return (int)(axis < 0 ? axis + rank : axis);
}
