#include "tensor/tensor.h"

#include <math.h>

#define ELEMENT(type) ((type *)tensor->data)[index]

Tensor *tensor_new(const Type *type)
{
	Tensor *tensor = NEW(Tensor);
	int64_t bytes = count_bytes(type);

	if (bytes < 0 || bytes > MAX_CONSTANT_BYTES)
		raise_error("a constant of type %s exceeds the limit of %d MiB", format_type(type),
		            MAX_CONSTANT_BYTES >> 20);
	*tensor = (Tensor){ *type, count_elements(type), NEW_ARRAY(char, bytes) };
	return tensor;
}

[[noreturn]] static void reject_dtype(const Tensor *tensor)
{
	raise_error("constants of type %s are not supported", get_dtype_name(tensor->type.dtype));
}

static int64_t truncate_to_int64(double number)
{
	return number >= -0x1p63 && number < 0x1p63 ? (int64_t)number : INT64_MIN;
}

/* A bfloat16 is the upper half of a float32. */
typedef union {
	float number;
	uint32_t bits;
} FloatBits;

static uint16_t encode_bfloat16(float number)
{
	uint32_t bits = (FloatBits){ number }.bits;

	return isnan(number) ? 0x7fc0 : (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

typedef union {
	_Float16 number;
	uint16_t bits;
} HalfBits;

static uint16_t encode_float16(float number)
{
	return (HalfBits){ (_Float16)number }.bits;
}

static float decode_float16(uint16_t half)
{
	return (HalfBits){ .bits = half }.number;
}

int64_t tensor_get_int(const Tensor *tensor, int64_t index)
{
	switch (tensor->type.dtype) {
	case DTYPE_INT64:
	case DTYPE_UINT64:
		return ELEMENT(int64_t);
	case DTYPE_INT32:
		return ELEMENT(int32_t);
	case DTYPE_UINT32:
		return ELEMENT(uint32_t);
	case DTYPE_INT16:
		return ELEMENT(int16_t);
	case DTYPE_UINT16:
		return ELEMENT(uint16_t);
	case DTYPE_INT8:
		return ELEMENT(int8_t);
	case DTYPE_UINT8:
		return ELEMENT(uint8_t);
	case DTYPE_BOOL:
		return ELEMENT(uint8_t) != 0;
	default:
		if (!is_float(tensor->type.dtype))
			reject_dtype(tensor);
		return truncate_to_int64(tensor_get_float(tensor, index));
	}
}

double tensor_get_float(const Tensor *tensor, int64_t index)
{
	switch (tensor->type.dtype) {
	case DTYPE_FLOAT32:
		return ELEMENT(float);
	case DTYPE_FLOAT64:
		return ELEMENT(double);
	case DTYPE_FLOAT16:
		return decode_float16(ELEMENT(uint16_t));
	case DTYPE_BFLOAT16:
		return (FloatBits){ .bits = (uint32_t)ELEMENT(uint16_t) << 16 }.number;
	case DTYPE_UINT64:
		return (double)ELEMENT(uint64_t);
	default:
		return (double)tensor_get_int(tensor, index);
	}
}

void tensor_set_int(Tensor *tensor, int64_t index, int64_t number)
{
	DType dtype = tensor->type.dtype;

	if (dtype == DTYPE_FLOAT32)
		ELEMENT(float) = (float)number; /* through a double it would round twice */
	else if (is_float(dtype))
		tensor_set_float(tensor, index, (double)number);
	else if (dtype == DTYPE_BOOL)
		ELEMENT(uint8_t) = number != 0;
	else if (is_integer(dtype))
		memcpy((char *)tensor->data + index * get_dtype_size(dtype), &number, (size_t)get_dtype_size(dtype));
	else
		reject_dtype(tensor);
}

void tensor_set_float(Tensor *tensor, int64_t index, double number)
{
	switch (tensor->type.dtype) {
	case DTYPE_FLOAT32:
		ELEMENT(float) = (float)number;
		break;
	case DTYPE_FLOAT64:
		ELEMENT(double) = number;
		break;
	case DTYPE_FLOAT16:
		ELEMENT(uint16_t) = encode_float16((float)number);
		break;
	case DTYPE_BFLOAT16:
		ELEMENT(uint16_t) = encode_bfloat16((float)number);
		break;
	case DTYPE_BOOL:
		ELEMENT(uint8_t) = number != 0;
		break;
	case DTYPE_INT32:
		ELEMENT(int32_t) = number > -0x1p31 && number < 0x1p31 ? (int32_t)number : INT32_MIN;
		break;
	default:
		tensor_set_int(tensor, index, truncate_to_int64(number));
	}
}

bool is_same_tensor(const Tensor *a, const Tensor *b)
{
	return is_same_type(&a->type, &b->type) && memcmp(a->data, b->data, (size_t)count_bytes(&a->type)) == 0;
}
