/* Fourier transforms. */
#include "decompose/fft.h"
#include "builder/complex.h"
#include "lower/op.h"

static Ints get_fft_axes(Op *op, const Value *x)
{
	Ints axes = normalize_axes(get_ints_arg(op, "axes"), get_rank(x));

	if (!axes.count)
		refuse_op("attribute 'axes' is empty");
	return axes;
}

static Value *emit_div_by_real(Builder *builder, Value *x, Value *divisor)
{
	Value *real = emit_div(builder, get_real_part(x), divisor);

	return is_complex(x) ? make_complex_value(real, emit_div(builder, get_complex_parts(x)[1], divisor)) : real;
}

/* `normalization` names the direction that divides by the signal size. With "ortho", both divide by its square root. */
static Value *emit_fft_normalization(Builder *builder, Op *op, Value *y, Value *signal, Ints axes)
{
	enum { BACKWARD, FORWARD, ORTHO };
	int normalization = get_enum_arg(op, "normalization", "backward forward ortho");
	Value *signal_size = emit_reduce(builder, ONNX_REDUCE_PROD, emit_dims(builder, signal, axes), INTS(0), false);

	signal_size = emit_cast(builder, signal_size, get_dtype(signal));
	if (normalization == ORTHO)
		return emit_div_by_real(builder, y, ONNX(builder, ONNX_SQRT, signal_size));
	return get_bool_arg(op, "forward") == (normalization == FORWARD) ? emit_div_by_real(builder, y, signal_size)
	                                                                 : y;
}

static Value *emit_fft_on_axes(Builder *builder, Op *op, Value *x, Ints axes)
{
	for (int i = 0; i < axes.count; i++)
		x = emit_fft(builder, x, axes.at[i], get_bool_arg(op, "forward"));
	return x;
}

static Value *get_real_operand(Op *op, const char *name)
{
	Value *x = get_operand(op, name);

	if (is_complex(x))
		refuse_op("operand '%s' must be real", name);
	return x;
}

static Value *lower_fft_c2c(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	Ints axes = get_fft_axes(op, x);

	return emit_fft_normalization(builder, op, emit_fft_on_axes(builder, op, x, axes), get_real_part(x), axes);
}

static Value *lower_fft_r2c(Builder *builder, Op *op)
{
	Value *x = get_real_operand(op, "x");
	Ints axes = get_fft_axes(op, x);
	int last = axes.count - 1;
	Value *y = (get_bool_arg(op, "onesided") ? emit_rfft : emit_fft)(builder, x, axes.at[last],
	                                                                 get_bool_arg(op, "forward"));

	return emit_fft_normalization(builder, op, emit_fft_on_axes(builder, op, y, ints_slice(axes, 0, last)), x,
	                              axes);
}

/* Without `last_dim_size`, the signal length is 2 * (dim - 1). */
static Value *emit_signal_length(Builder *builder, Op *op, Value *spectrum, int64_t axis)
{
	int64_t last_dim_size = get_int_arg(op, "last_dim_size");

	if (last_dim_size > 0)
		return emit_ints(builder, INTS(last_dim_size));
	return emit_mul_scalar(builder, emit_add_scalar(builder, emit_dim(builder, spectrum, axis), -1), 2);
}

static Value *lower_fft_c2r(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	Ints axes = get_fft_axes(op, x);
	int last = axes.count - 1;
	Value *length = emit_signal_length(builder, op, get_real_part(x), axes.at[last]);

	x = emit_fft_on_axes(builder, op, x, ints_slice(axes, 0, last));
	x = emit_irfft(builder, x, axes.at[last], length, get_bool_arg(op, "forward"));
	return emit_fft_normalization(builder, op, x, x, axes);
}

/* [batch, samples] -> [batch, frequencies, frames]. */
static Value *lower_stft(Builder *builder, Op *op)
{
	Value *x = get_real_operand(op, "x");
	Value *frame_length = emit_ints_arg(builder, op, "n_fft");
	Value *hop_length = emit_ints_arg(builder, op, "hop_length");
	Value *last_start = emit_sub(builder, emit_dim(builder, x, 1), frame_length);
	Value *frame_count = emit_add_scalar(builder, emit_div(builder, last_start, hop_length), 1);
	Value *starts = emit_mul(builder, emit_iota(builder, frame_count), hop_length);
	Value *indices = emit_add(builder, starts, emit_unsqueeze(builder, emit_iota(builder, frame_length), INTS(1)));
	Value *frames = emit_gather(builder, x, indices, 1);
	Value *window = emit_align_to_axis(builder, get_real_operand(op, "window"), 1, 3);

	if (get_bool_arg(op, "normalized"))
		window = emit_div(builder, window,
		                  ONNX(builder, ONNX_SQRT, emit_cast(builder, frame_length, get_dtype(x))));
	return (get_bool_arg(op, "onesided") ? emit_rfft : emit_fft)(builder, emit_mul(builder, frames, window), 1,
	                                                             true);
}

static const char fft_note[] = "Before opset 17, a transform of length n is a product with an n by n matrix.";

const PaddleOpDef fft_ops[] = {
	{ "fft_c2c", "x", .lower = lower_fft_c2c, .note = fft_note },
	{ "fft_c2r", "x", .lower = lower_fft_c2r, .note = fft_note },
	{ "fft_r2c", "x", .lower = lower_fft_r2c, .note = fft_note },
	{ "stft", "x window", .lower = lower_stft },
	{},
};
