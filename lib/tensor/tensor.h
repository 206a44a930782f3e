/* Element types, tensor types and tensors held in memory. */
#pragma once

#include "base/base.h"
#include "base/limits.h"

/* The numbers are ONNX's. */
typedef enum {
	NO_DTYPE = 0,
	DTYPE_FLOAT32 = 1,
	DTYPE_UINT8 = 2,
	DTYPE_INT8 = 3,
	DTYPE_UINT16 = 4,
	DTYPE_INT16 = 5,
	DTYPE_INT32 = 6,
	DTYPE_INT64 = 7,
	DTYPE_BOOL = 9,
	DTYPE_FLOAT16 = 10,
	DTYPE_FLOAT64 = 11,
	DTYPE_UINT32 = 12,
	DTYPE_UINT64 = 13,
	DTYPE_COMPLEX64 = 14,
	DTYPE_COMPLEX128 = 15,
	DTYPE_BFLOAT16 = 16,
	DTYPE_FLOAT8_E4M3FN = 17,
	DTYPE_FLOAT8_E5M2 = 19,
	DTYPE_END,
} DType;

/* Names are Paddle's ("float32"). An unknown name gives NO_DTYPE, and an unknown number size 0. */
const char *get_dtype_name(DType dtype);
DType find_dtype(const char *name);
int get_dtype_size(DType dtype);
bool is_float(DType dtype);
bool is_float8(DType dtype);
bool is_integer(DType dtype);
bool is_complex_dtype(DType dtype);
/* Of the real and imaginary parts. A dtype that is not complex is its own. */
DType get_part_dtype(DType dtype);

/*
 * A dimension, or an element of a shape tensor. The lowest 2^32 numbers are symbols for dynamic values
 * (onnx/symbolic/dims.h), so a dimension is static exactly when it isn't negative. Equal Dims are proved equal.
 */
typedef int64_t Dim;

static inline bool is_symbol(Dim dim)
{
	return dim < INT64_MIN + (INT64_C(1) << 32);
}

constexpr int UNKNOWN_RANK = -1;

typedef struct {
	DType dtype;
	int16_t rank;
	bool is_sequence; /* a run-time list; the other fields describe its items */
	Dim dims[MAX_RANK];
} Type;

typedef struct {
	const int64_t *at;
	int count;
} Ints;

typedef struct {
	const double *at;
	int count;
} Floats;

/* These lists live until the end of the enclosing block. */
#define LIST_OF(List, item, ...) ((List){ (item[]){ __VA_ARGS__ }, sizeof((item[]){ __VA_ARGS__ }) / sizeof(item) })
#define INTS(...) LIST_OF(Ints, int64_t, __VA_ARGS__)
#define FLOATS(...) LIST_OF(Floats, double, __VA_ARGS__)
#define NO_INTS ((Ints){})

Ints ints_range(int64_t start, int64_t stop);
Ints ints_repeat(int64_t number, int count);
Ints ints_concat(Ints first, Ints second);
Ints ints_slice(Ints list, int start, int stop);
/* The first index of `number`, or -1. */
int ints_find(Ints list, int64_t number);
bool ints_equal(Ints a, Ints b);
bool ints_all(Ints list, int64_t number);

Type make_type(DType dtype, Ints dims);
void append_dim(Type *type, Dim dim);
/* The same bytes as real numbers: a complex type gets a last axis of 2. */
Type get_real_type(Type type);
bool is_static(const Type *type);
bool is_same_type(const Type *a, const Type *b);
/* -1 unless the type is static. */
int64_t count_elements(const Type *type);
int64_t count_bytes(const Type *type);
/* As in "float32[?,3,48,320]". */
const char *format_type(const Type *type);
/* Counts a negative axis from the end. One out of range is an error. */
int normalize_axis(int64_t axis, int rank);

static inline Ints get_dims(const Type *type)
{
	return (Ints){ type->dims, type->rank < 0 ? 0 : type->rank };
}

typedef struct {
	Type type;
	int64_t count;
	void *data; /* row-major, as ONNX's raw_data and Paddle's records have it */
} Tensor;

/* Zeroed. */
Tensor *tensor_new(const Type *type);
/* Elements convert as in a C cast. A float outside the range of int64 becomes INT64_MIN, as in Paddle on x86. */
int64_t tensor_get_int(const Tensor *tensor, int64_t index);
double tensor_get_float(const Tensor *tensor, int64_t index);
void tensor_set_int(Tensor *tensor, int64_t index, int64_t number);
void tensor_set_float(Tensor *tensor, int64_t index, double number);
bool is_same_tensor(const Tensor *a, const Tensor *b);
