/* Discrete Fourier transforms along one axis, as ONNX's DFT or as a MatMul with the DFT matrix. */
#include "decompose/fft.h"

#include <math.h>

/* In ONNX Runtime, DFT is faster than MatMul above these lengths: for powers of two, and for other lengths. */
constexpr int MAX_POWER_OF_TWO_MATMUL_LENGTH = 128;
constexpr int MAX_MATMUL_LENGTH = 1024;

typedef struct {
	Value *length; /* of the transform: a shorter input is padded with zeros */
	Value *count;  /* of the output frequencies */
	bool is_forward;
} DftParams;

static bool is_power_of_two(const Value *length)
{
	int64_t static_length;

	return try_get_int(length, &static_length) && static_length > 0 && (static_length & (static_length - 1)) == 0;
}

static bool is_dft_node_faster(const Builder *builder, const Value *length)
{
	int64_t static_length = INT64_MAX;

	try_get_int(length, &static_length);
	return has_opset(builder, 17) &&
	       static_length > (is_power_of_two(length) ? MAX_POWER_OF_TWO_MATMUL_LENGTH : MAX_MATMUL_LENGTH);
}

/* Whether 2 pi * steps / length is a multiple of pi. A rounding error in its sine would change a phase of pi to -pi. */
static Value *emit_is_multiple_of_pi(Builder *builder, Value *steps, Value *length)
{
	return emit_equal(builder, emit_mod(builder, emit_mul_scalar(builder, steps, 2), length),
	                  emit_scalar_like(builder, steps, 0));
}

/* Nodes compute the DFT matrix, and runtimes fold them, so that the file does not store it. */
static Value *emit_dft_as_matmul(Builder *builder, Value *x, DftParams params)
{
	Value *re = get_real_part(x),
	      *rows = emit_unsqueeze(builder, emit_iota(builder, emit_dim(builder, re, -1)), INTS(1));
	Value *steps = emit_mod(builder, emit_mul(builder, rows, emit_iota(builder, params.count)), params.length);
	Value *full_angle = emit_scalar_like(builder, re, params.is_forward ? -2 * M_PI : 2 * M_PI);
	Value *angles = emit_mul(builder, emit_cast(builder, steps, get_dtype(re)),
	                         emit_div(builder, full_angle, emit_cast(builder, params.length, get_dtype(re))));
	Value *cosines = ONNX(builder, ONNX_COS, angles);
	Value *sines = emit_where(builder, emit_is_multiple_of_pi(builder, steps, params.length),
	                          emit_scalar_like(builder, re, 0), ONNX(builder, ONNX_SIN, angles));
	Value *real = emit_matmul(builder, re, cosines), *imaginary = emit_matmul(builder, re, sines);

	if (is_complex(x)) {
		real = emit_sub(builder, real, emit_matmul(builder, get_complex_parts(x)[1], sines));
		imaginary = emit_add(builder, imaginary, emit_matmul(builder, get_complex_parts(x)[1], cosines));
	}
	return make_complex_value(real, imaginary);
}

static Value *emit_forward_dft_node(Builder *builder, Value *x, DftParams params)
{
	Value *signal = is_complex(x) ? emit_as_real(builder, x) : emit_unsqueeze(builder, x, INTS(get_rank(x)));
	Value *zero = emit_ints(builder, INTS(0)),
	      *padding = emit_sub(builder, params.length, emit_dim(builder, signal, -2));
	DType dtype = get_dtype(signal);
	bool needs_float64 = has_bug(builder, BUG_FLOAT32_DFT) && !is_power_of_two(params.length);
	int rank = get_rank(x);

	signal = emit_flatten_axes(
	        builder, emit_pad(builder, signal, INTS(rank - 1), zero, padding, PAD_CONSTANT, nullptr), 0, rank - 1);
	signal = ONNX(builder, ONNX_DFT, emit_cast(builder, signal, needs_float64 ? DTYPE_FLOAT64 : dtype));
	signal = emit_cast(builder, emit_slice(builder, signal, INTS(1), zero, params.count, nullptr), dtype);

	Value *batch = emit_dims(builder, get_real_part(x), ints_range(0, rank - 1));

	return emit_as_complex(builder,
	                       emit_reshape(builder, signal,
	                                    CONCAT_VECTORS(builder, batch, params.count, emit_ints(builder, INTS(2)))));
}

static Value *emit_dft_node(Builder *builder, Value *x, DftParams params)
{
	Value *y =
	        params.is_forward
	                ? emit_forward_dft_node(builder, x, params)
	                : emit_conjugate(builder, emit_forward_dft_node(builder, emit_conjugate(builder, x), params));

	if (is_complex(x))
		return y;

	Value *is_real = emit_is_multiple_of_pi(builder, emit_iota(builder, params.count), params.length);

	return make_complex_value(get_complex_parts(y)[0], emit_where(builder, is_real, emit_scalar_like(builder, x, 0),
	                                                              get_complex_parts(y)[1]));
}

static Value *emit_move_complex_axis(Builder *builder, Value *x, int64_t from, int64_t to)
{
	Value *real = emit_move_axis(builder, get_real_part(x), from, to);

	return is_complex(x) ? make_complex_value(real, emit_move_axis(builder, get_complex_parts(x)[1], from, to))
	                     : real;
}

static Value *emit_dft(Builder *builder, Value *x, int64_t axis, DftParams params)
{
	x = emit_move_complex_axis(builder, x, axis, -1);
	x = (is_dft_node_faster(builder, params.length) ? emit_dft_node : emit_dft_as_matmul)(builder, x, params);
	return emit_move_complex_axis(builder, x, -1, axis);
}

static Value *emit_onesided_length(Builder *builder, Value *length)
{
	return emit_add_scalar(builder, emit_div(builder, length, emit_scalar_like(builder, length, 2)), 1);
}

Value *emit_fft(Builder *builder, Value *x, int64_t axis, bool is_forward)
{
	Value *length = emit_dim(builder, get_real_part(x), axis);

	return emit_dft(builder, x, axis, (DftParams){ length, length, is_forward });
}

Value *emit_rfft(Builder *builder, Value *x, int64_t axis, bool is_forward)
{
	Value *length = emit_dim(builder, x, axis);

	return emit_dft(builder, x, axis, (DftParams){ length, emit_onesided_length(builder, length), is_forward });
}

/* A frequency whose conjugate is omitted from `x` has weight 2. */
Value *emit_irfft(Builder *builder, Value *x, int64_t axis, Value *length, bool is_forward)
{
	Value *count = emit_onesided_length(builder, length),
	      *parts[] = { get_real_part(x), emit_imaginary_part(builder, x) };
	Value *weights = emit_where(builder, emit_is_multiple_of_pi(builder, emit_iota(builder, count), length),
	                            emit_scalar_like(builder, parts[0], 1), emit_scalar_like(builder, parts[0], 2));

	for (size_t i = 0; i < countof(parts); i++)
		parts[i] = emit_mul(
		        builder, emit_slice(builder, parts[i], INTS(axis), emit_ints(builder, INTS(0)), count, nullptr),
		        emit_align_to_axis(builder, weights, axis, get_rank(x)));
	return get_real_part(emit_dft(builder, make_complex_value(parts[0], parts[1]), axis,
	                              (DftParams){ length, length, is_forward }));
}
