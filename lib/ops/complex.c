/* Ops that create and split complex numbers, and the lowerings of other ops for complex operands. */
#include "lower/complex.h"

#include <math.h>

#include "decompose/math_functions.h"

static Value *emit_real_part(Builder *, Value *x)
{
	return get_real_part(x);
}

/* atan2(imag, real). For a real x: pi if x < 0, NaN if x is NaN, and 0 otherwise. */
static Value *emit_angle(Builder *builder, Value *x)
{
	if (is_complex(x))
		return emit_atan2(builder, get_complex_parts(x)[1], get_complex_parts(x)[0]);

	Value *real_angle = emit_where(builder, emit_less_scalar(builder, x, 0), emit_scalar_like(builder, x, M_PI),
	                               emit_scalar_like(builder, x, 0));

	return emit_where(builder, emit_is_nan(builder, x), x, real_angle);
}

const PaddleOpDef complex_ops[] = {
	{ "angle", "x", .unary = emit_angle },
	{ "as_complex", "x", .unary = emit_as_complex },
	{ "as_real", "x", .unary = emit_as_real },
	{ "complex", "real imag", .binary = emit_complex, .note = "The inputs and outputs of a model must be real." },
	{ "conj", "x", .unary = emit_conjugate },
	{ "imag", "x", .unary = emit_imaginary_part },
	{ "real", "x", .unary = emit_real_part },
	{},
};

static Value *lower_abs(Builder *builder, Op *op)
{
	return emit_magnitude(builder, get_operand(op, "x"));
}

static Value *lower_divide(Builder *builder, Op *op)
{
	return emit_complex_div(builder, get_operand(op, "x"), get_operand(op, "y"));
}

static Value *lower_reciprocal(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");

	return emit_complex_div(builder, emit_scalar_like(builder, get_real_part(x), 1), x);
}

/* (re + i im)^2 = re^2 - im^2 + 2i re im. */
static Value *lower_square(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *re = get_real_part(x), *im = emit_imaginary_part(builder, x);
	Value *real = emit_mul(builder, re, re);

	real = emit_sub(builder, real, emit_mul(builder, im, im));
	return make_complex_value(real, emit_mul_scalar(builder, emit_mul(builder, re, im), 2));
}

static Value *emit_from_polar(Builder *builder, Value *radius, Value *angle)
{
	Value *real = emit_mul(builder, radius, ONNX(builder, ONNX_COS, angle));

	return make_complex_value(real, emit_mul(builder, radius, ONNX(builder, ONNX_SIN, angle)));
}

static Value *lower_exp(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");

	return emit_from_polar(builder, ONNX(builder, ONNX_EXP, get_real_part(x)), emit_imaginary_part(builder, x));
}

/* log(x) = log|x| + i angle(x). */
static Value *lower_log(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *real = ONNX(builder, ONNX_LOG, emit_magnitude(builder, x));

	return make_complex_value(real, emit_angle(builder, x));
}

/* The principal root: radius sqrt|x| and angle angle(x) / 2. */
static Value *lower_sqrt(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *radius = ONNX(builder, ONNX_SQRT, emit_magnitude(builder, x));

	return emit_from_polar(builder, radius, emit_mul_scalar(builder, emit_angle(builder, x), 0.5));
}

static Value *emit_complex_not_equal(Builder *builder, Value *x, Value *y)
{
	Value *real_differs = emit_not_equal(builder, get_real_part(x), get_real_part(y));

	return emit_or(builder, real_differs,
	               emit_not_equal(builder, emit_imaginary_part(builder, x), emit_imaginary_part(builder, y)));
}

static Value *lower_not_equal(Builder *builder, Op *op)
{
	return emit_complex_not_equal(builder, get_operand(op, "x"), get_operand(op, "y"));
}

static Value *lower_equal(Builder *builder, Op *op)
{
	return emit_not(builder, lower_not_equal(builder, op));
}

static Value *lower_cast(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	DType dtype = get_dtype_arg(op, "dtype", NO_DTYPE);

	if (dtype == DTYPE_BOOL)
		return emit_complex_not_equal(builder, x, emit_scalar_like(builder, get_real_part(x), 0));

	Value *real = emit_cast(builder, get_real_part(x), get_part_dtype(dtype));

	if (is_complex_dtype(dtype))
		return make_complex_value(real,
		                          emit_cast(builder, emit_imaginary_part(builder, x), get_part_dtype(dtype)));
	return real;
}

static Value *refuse_complex_io(Builder *, Op *)
{
	refuse_op("ONNX runtimes have no complex inputs or outputs; pass pairs of floats, with paddle.as_real() and "
	          "paddle.as_complex()");
}

const ComplexOpDef complex_op_defs[] = {
	{ "angle as_complex as_real complex conj imag real fft_c2c fft_c2r fft_r2c stft", .lower = nullptr },
	{ "assign assign_out_ builtin.combine builtin.shadow_output builtin.slice builtin.split cf.yield if parameter "
	  "print pylayer select_input select_output share_data while",
	  .lower = nullptr },
	{ "data feed fetch", .lower = refuse_complex_io },
	{ "abs", .lower = lower_abs },
	{ "cast", .lower = lower_cast },
	{ "divide", .lower = lower_divide },
	{ "equal", .lower = lower_equal },
	{ "exp", .lower = lower_exp },
	{ "log", .lower = lower_log },
	{ "not_equal", .lower = lower_not_equal },
	{ "reciprocal", .lower = lower_reciprocal },
	{ "sqrt", .lower = lower_sqrt },
	{ "square", .lower = lower_square },
	{ "bmm dot einsum kron matmul multiply mv", .lower_by_parts = lower_multilinear, .arguments = "x y vec" },
	{ "add add_n assign_value broadcast_tensors concat crop cumsum diag diag_embed diagonal empty empty_like "
	  "expand expand_as fill flatten flip frame full full_like full_with_tensor gather gather_nd index_add "
	  "index_put "
	  "index_sample index_select is_empty masked_fill masked_select mean meshgrid numel overlap_add pad pad3d "
	  "repeat_interleave repeat_interleave_with_tensor_index reshape roll scale scatter scatter_nd_add set_value "
	  "set_value_with_tensor shape shape64 slice split split_with_num squeeze stack strided_slice subtract sum "
	  "take_along_axis tile trace transpose tril triu unbind unsqueeze unstack where",
	  .lower_by_parts = lower_linear,
	  .arguments = "x y inputs output updates value values bias pad_value padding_value" },
	{},
};
