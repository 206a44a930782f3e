/* Abbreviations for the kernel tables in this directory. */
#pragma once

#include "target/target.h"

enum : unsigned {
	BOOLEAN = 1 << DTYPE_BOOL,
	U8 = 1 << DTYPE_UINT8,
	I8 = 1 << DTYPE_INT8,
	I16 = 1 << DTYPE_INT16,
	I32 = 1 << DTYPE_INT32,
	I64 = 1 << DTYPE_INT64,
	F16 = 1 << DTYPE_FLOAT16,
	F32 = 1 << DTYPE_FLOAT32,
	F64 = 1 << DTYPE_FLOAT64,
	INTEGRAL = U8 | I8 | I16 | I32 | I64,
	FLOATING = F16 | F32 | F64,
};

#define SINCE(opset, dtypes) .added_since = (opset), .added_dtypes = (dtypes)
