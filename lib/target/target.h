/*
 * A target describes a runtime as data: the kernels that it has, and its known bugs. The builder applies it.
 * What ONNX itself lacks or leaves undefined is avoided for every target, and has no entry here.
 */
#pragma once

#include "onnx/ir/opcode.h"
#include "tensor/tensor.h"

typedef enum {
	/* ONNX Runtime */

	/* Compares a float64 operand with 0 or 1 after rounding it to float32. */
	BUG_NOOP_ELIMINATION,
	/* Rewrites (1 / x) * y as y / x, even for integers and if the 1 broadcasts. */
	BUG_DIV_MUL_FUSION,
	/* Removes an Expand from dim 1 to a constant dim 0. */
	BUG_EXPAND_ELIMINATION,
	/* Throws an exception for any dtype but float32 and float16. */
	BUG_RELU_CLIP_FUSION,
	/* Fuses a static Reshape with the Reshape that computes its shape input. */
	BUG_RESHAPE_FUSION,
	/* Fuses a Pad into an AveragePool, which changes the divisor of an overhanging window. */
	BUG_PAD_POOL_FUSION,
	/* Miscomputes MatMul(Transpose(x), y) if y is a vector. */
	BUG_TRANSPOSE_VECTOR_MATMUL_FUSION,
	/* Crashes on a float16 Transpose that moves axis 0 into the matrix. */
	BUG_TRANSPOSE_FLOAT16_MATMUL_FUSION,
	/* Moves a Transpose past a cubic Resize, and then has no kernel for downsampling. */
	BUG_TRANSPOSE_CUBIC_RESIZE,
	/* Between DequantizeLinear and QuantizeLinear, rounds weights and biases or approximates the op. */
	BUG_INEXACT_QDQ_FUSION,
	/* Fuses a scale per axis into integer kernels that do not support it. */
	BUG_PER_AXIS_QDQ_FUSION,
	/* Quantizes the activations of a product of which only the weight is quantized. */
	BUG_MATMUL_NBITS_FUSION,
	/* Rejects an integer divisor of 0 even if the dividend is empty. */
	BUG_ZERO_DIVISOR_OF_EMPTY_TENSOR,
	/* Slice treats a stop of the maximum integer as "to the end" even if the step is negative. */
	BUG_SLICE_TO_MAX_INTEGER,
	/* Integer ReduceSum and ReduceProd are exact only up to 2^53. */
	BUG_INTEGER_REDUCTION_IN_FLOAT64,
	/* Unique treats NaN as equal to any number. */
	BUG_UNIQUE_NAN,
	/* The scatters have no reduction for 16-bit floats. */
	BUG_FLOAT16_SCATTER_REDUCTION,
	/* Warns at load time that it cannot fold arithmetic on float16 constants. */
	BUG_FLOAT16_CONSTANT_FOLDING,
	/* Reads out of bounds if a spatial axis is empty. */
	BUG_INSTANCE_NORM_OF_EMPTY_IMAGE,
	/* A pool fails if the channel axis is empty. */
	BUG_POOL_WITHOUT_CHANNELS,
	/* The float32 DFT has errors of up to 1e-3 if the length is not a power of two. */
	BUG_FLOAT32_DFT,

	/* OpenVINO */

	/* GatherElements rejects indices whose dim on another axis is smaller than that of the data. */
	BUG_GATHER_ELEMENTS_SMALLER_INDICES,
	/* Resize ignores the scale of an axis whose dim does not change. */
	BUG_RESIZE_OF_EQUAL_DIM,
	/* TopK does not keep equal elements in index order. */
	BUG_UNSTABLE_TOP_K,
	/* Fails if K is 0 and the axis is not empty. */
	BUG_TOP_K_OF_ZERO,
	/* Suppresses disjoint boxes if the IoU threshold is 0. */
	BUG_NMS_ZERO_THRESHOLD,
	/* Can overwrite the result of an If that a convolution reads. */
	BUG_IF_RESULT_OVERWRITTEN,
	/* Leaves the sum over an empty axis uninitialized. */
	BUG_EMPTY_REDUCE_SUM,
	/* Treats an empty constant as a scalar. */
	BUG_EMPTY_CONSTANT,

	RUNTIME_BUG_END,
} RuntimeBug;

#define BUG_BIT(bug) (UINT64_C(1) << (bug))
static_assert(RUNTIME_BUG_END < 64);

/* The kernels of one op. Each mask has bit `1 << dtype` for a supported dtype. All zeros means no restriction. */
typedef struct {
	unsigned dtypes; /* at every opset; 0 means all */
	int added_since; /* from this opset on, `added_dtypes` are supported too */
	unsigned added_dtypes;
	int missing_since; /* if not 0, the op has no kernel from this opset on */
} KernelSupport;

typedef struct {
	const char *runtime_name;     /* for messages */
	const KernelSupport *kernels; /* indexed by opcode */
	uint64_t bugs;                /* BUG_BIT() of each bug that needs its workaround */
} Target;

/* ONNX Runtime's kernels, with the workarounds for every known bug. */
extern const Target default_target;
