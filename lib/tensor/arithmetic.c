#include "tensor/arithmetic.h"

#include "tensor/walk.h"

#include <math.h>

bool is_computable(DType dtype)
{
	return is_float(dtype) || dtype == DTYPE_BOOL || (is_integer(dtype) && dtype != DTYPE_UINT64);
}

bool has_nan(const Tensor *tensor)
{
	for (int64_t i = 0; i < tensor->count; i++)
		if (isnan(tensor_get_float(tensor, i)))
			return true;
	return false;
}

static int64_t compute_integer_power(int64_t base, int64_t exponent)
{
	uint64_t power = 1, square = (uint64_t)base;

	if (exponent < 0 && base != 1 && base != -1)
		return 0;
	for (uint64_t bits = (uint64_t)exponent; bits; bits >>= 1, square *= square)
		if (bits & 1)
			power *= square;
	return (int64_t)power;
}

static bool is_defined(Operator operation, int64_t a, int64_t b)
{
	if (operation == OP_DIV || operation == OP_MOD || operation == OP_FMOD)
		return b != 0 && (a != INT64_MIN || b != -1);
	return operation != OP_POW || a != 0 || b >= 0;
}

static bool evaluate_comparison(Operator operation, bool is_less, bool is_equal, bool is_greater)
{
	return (is_less && (operation == OP_LT || operation == OP_LE)) ||
	       (is_greater && (operation == OP_GT || operation == OP_GE)) ||
	       (is_equal && operation != OP_LT && operation != OP_GT);
}

static int64_t compute_integer(Operator operation, int64_t a, int64_t b)
{
	switch (operation) {
	case OP_ADD:
		return (int64_t)((uint64_t)a + (uint64_t)b);
	case OP_SUB:
		return (int64_t)((uint64_t)a - (uint64_t)b);
	case OP_MUL:
		return (int64_t)((uint64_t)a * (uint64_t)b);
	case OP_DIV:
		return a / b;
	case OP_MOD:
		return a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0);
	case OP_FMOD:
		return a % b;
	case OP_POW:
		return compute_integer_power(a, b);
	case OP_MIN:
		return min_int(a, b);
	case OP_MAX:
		return max_int(a, b);
	case OP_AND:
		return a & b;
	case OP_OR:
		return a | b;
	case OP_XOR:
		return a ^ b;
	case OP_NEG:
		return (int64_t)(0 - (uint64_t)a);
	case OP_ABS:
		return a < 0 ? (int64_t)(0 - (uint64_t)a) : a;
	case OP_SIGN:
		return (a > 0) - (a < 0);
	case OP_RELU:
		return max_int(a, 0);
	case OP_NOT:
		return ~a;
	case OP_IS_ZERO:
		return a == 0;
	default:
		return evaluate_comparison(operation, (a < b), a == b, (a > b));
	}
}

static bool supports_floats(Operator operation)
{
	return operation != OP_MOD && operation != OP_AND && operation != OP_OR && operation != OP_XOR &&
	       operation != OP_NOT && operation != OP_IS_ZERO;
}

/* A double has enough extra precision that double rounding to float32 changes no sum, product or quotient. */
static double compute_float(Operator operation, double a, double b)
{
	switch (operation) {
	case OP_ADD:
		return a + b;
	case OP_SUB:
		return a - b;
	case OP_MUL:
		return a * b;
	case OP_DIV:
		return a / b;
	case OP_FMOD:
		return fmod(a, b);
	case OP_POW:
		return pow(a, b);
	case OP_MIN:
		return isnan(b) || b < a ? b : a;
	case OP_MAX:
		return isnan(b) || b > a ? b : a;
	case OP_NEG:
		return -a;
	case OP_ABS:
		return fabs(a);
	case OP_SIGN:
		return isnan(a) ? a : (a > 0) - (a < 0);
	case OP_RELU:
		return a < 0 ? 0 : a;
	default:
		return evaluate_comparison(operation, (a < b), a == b, (a > b));
	}
}

bool combine_integers(Operator operation, int64_t a, int64_t b, int64_t *result)
{
	if (!is_defined(operation, a, b))
		return false;
	*result = compute_integer(operation, a, b);
	return true;
}

bool combine_elements(Operator operation, Tensor *out, int64_t index, const Tensor *a, int64_t a_index, const Tensor *b,
                      int64_t b_index)
{
	int64_t result;

	if (is_float(a->type.dtype) || is_float(b->type.dtype)) {
		if (!supports_floats(operation))
			return false;
		tensor_set_float(out, index,
		                 compute_float(operation, tensor_get_float(a, a_index), tensor_get_float(b, b_index)));
		return true;
	}
	if (!combine_integers(operation, tensor_get_int(a, a_index), tensor_get_int(b, b_index), &result))
		return false;
	tensor_set_int(out, index, result);
	return true;
}

#define COMBINE_RUN(operator)                                                                                          \
	for (int64_t i = 0; i < walk->length; i++)                                                                     \
	out[walk_get_offset(walk, 0, i)] = a[walk_get_offset(walk, 1, i)] operator b[walk_get_offset(walk, 2, i)]

/* The fast path for weights. Returns false for any other operation. */
static bool combine_float32_run(Operator operation, const Walk *walk, float *out, const float *a, const float *b)
{
	switch (operation) {
	case OP_ADD:
		COMBINE_RUN(+);
		return true;
	case OP_SUB:
		COMBINE_RUN(-);
		return true;
	case OP_MUL:
		COMBINE_RUN(*);
		return true;
	case OP_DIV:
		COMBINE_RUN(/);
		return true;
	default:
		return false;
	}
}

bool combine_tensors(Operator operation, Ints shape, Tensor *out, const Tensor *a, const Tensor *b)
{
	bool is_float32 =
	        out->type.dtype == DTYPE_FLOAT32 && a->type.dtype == DTYPE_FLOAT32 && b->type.dtype == DTYPE_FLOAT32;
	View views[] = { make_broadcast_view(&out->type, shape.count), make_broadcast_view(&a->type, shape.count),
		         make_broadcast_view(&b->type, shape.count) };
	Walk walk;

	for (walk_start(&walk, shape, views, countof(views)); walk.length; walk_next(&walk)) {
		if (is_float32 && combine_float32_run(operation, &walk, out->data, a->data, b->data))
			continue;
		for (int64_t i = 0; i < walk.length; i++)
			if (!combine_elements(operation, out, walk_get_offset(&walk, 0, i), a,
			                      walk_get_offset(&walk, 1, i), b, walk_get_offset(&walk, 2, i)))
				return false;
	}
	return true;
}

bool transform_tensor(Operator operation, Tensor *out, const Tensor *in)
{
	return combine_tensors(operation, get_dims(&out->type), out, in, in);
}

#define CONVERT(To, From)                                                                                              \
	for (int64_t i = 0; i < out->count; i++)                                                                       \
	((To *)out->data)[i] = (To)((const From *)in->data)[i]

void convert_tensor(Tensor *out, const Tensor *in)
{
	DType from = in->type.dtype, to = out->type.dtype;

	if (from == DTYPE_FLOAT32 && to == DTYPE_FLOAT64)
		CONVERT(double, float);
	else if (from == DTYPE_FLOAT64 && to == DTYPE_FLOAT32)
		CONVERT(float, double);
	else if (from == DTYPE_INT8 && to == DTYPE_FLOAT32)
		CONVERT(float, int8_t);
	else if (is_float(from) || (from == DTYPE_UINT64 && is_float(to)))
		for (int64_t i = 0; i < out->count; i++)
			tensor_set_float(out, i, tensor_get_float(in, i));
	else
		for (int64_t i = 0; i < out->count; i++)
			tensor_set_int(out, i, tensor_get_int(in, i));
}

static void add_float32_multiple(float *restrict sums, float factor, const float *restrict row, int64_t length)
{
	for (int64_t i = 0; i < length; i++)
		sums[i] += factor * row[i];
}

/* Adds a[a_index] times a row of `b` to a row of `out`. */
static void add_multiple(Tensor *out, int64_t index, const Tensor *a, int64_t a_index, const Tensor *b, int64_t b_index)
{
	int64_t length = out->type.dims[out->type.rank - 1], product_storage;

	if (out->type.dtype == DTYPE_FLOAT32) {
		add_float32_multiple((float *)out->data + index, ((float *)a->data)[a_index],
		                     (float *)b->data + b_index, length);
		return;
	}
	Tensor product = { { .dtype = out->type.dtype }, 1, &product_storage };

	for (int64_t i = 0; i < length; i++) {
		combine_elements(OP_MUL, &product, 0, a, a_index, b, b_index + i);
		combine_elements(OP_ADD, out, index + i, out, index + i, &product, 0);
	}
}

void multiply_matrices(Tensor *out, const Tensor *a, const Tensor *b)
{
	int rank = out->type.rank;
	int64_t depth = a->type.dims[a->type.rank - 1], columns = out->type.dims[rank - 1];
	View views[] = { make_contiguous_view(&out->type), make_broadcast_view(&a->type, rank),
		         make_broadcast_view(&b->type, rank) };
	Walk rows;

	views[2].strides[rank - 2] = 0; /* each row of the result needs the whole of b's matrix */
	for (walk_start(&rows, (Ints){ out->type.dims, rank - 1 }, views, countof(views)); rows.length;
	     walk_next(&rows))
		for (int64_t i = 0; i < rows.length; i++)
			for (int64_t k = 0; k < depth; k++)
				add_multiple(out, walk_get_offset(&rows, 0, i), a, walk_get_offset(&rows, 1, i) + k, b,
				             walk_get_offset(&rows, 2, i) + k * columns);
}
