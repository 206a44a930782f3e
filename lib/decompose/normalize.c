#include "decompose/normalize.h"

#include "builder/kernels.h"
#include "builder/reduce.h"

Value *emit_mean(Builder *builder, Value *x, Ints axes)
{
	return emit_reduce(builder, ONNX_REDUCE_MEAN, x, axes, true);
}

/* Runtimes fuse a layer norm only if it computes the square with Pow. */
static Value *emit_mean_square(Builder *builder, Value *x, Ints axes)
{
	return emit_mean(builder, ONNX(builder, ONNX_POW, x, emit_scalar_like(builder, x, 2)), axes);
}

Value *emit_variance(Builder *builder, Value *x, Ints axes)
{
	return emit_mean_square(builder, emit_sub(builder, x, emit_mean(builder, x, axes)), axes);
}

Value *emit_rsqrt(Builder *builder, Value *x, double epsilon)
{
	return ONNX(builder, ONNX_RECIPROCAL, ONNX(builder, ONNX_SQRT, emit_add_scalar(builder, x, epsilon)));
}

Value *emit_widen_half(Builder *builder, Value *x)
{
	return get_dtype(x) == DTYPE_FLOAT16 || get_dtype(x) == DTYPE_BFLOAT16 ? emit_cast(builder, x, DTYPE_FLOAT32)
	                                                                       : x;
}

static Value *emit_divide_by_rms(Builder *builder, Value *x, Ints axes, double epsilon)
{
	return emit_div(
	        builder, x,
	        ONNX(builder, ONNX_SQRT, emit_add_scalar(builder, emit_mean_square(builder, x, axes), epsilon)));
}

Value *emit_standardize(Builder *builder, Value *x, Ints axes, double epsilon)
{
	Value *widened = emit_widen_half(builder, x);

	return emit_cast(builder,
	                 emit_divide_by_rms(builder, emit_sub(builder, widened, emit_mean(builder, widened, axes)),
	                                    axes, epsilon),
	                 get_dtype(x));
}

static Value *emit_scale_and_shift(Builder *builder, Value *x, Value *scale, Value *bias)
{
	if (scale)
		x = emit_mul(builder, x, emit_cast(builder, scale, get_dtype(x)));
	return bias ? emit_add(builder, x, emit_cast(builder, bias, get_dtype(x))) : x;
}

Value *emit_scale_channels(Builder *builder, Value *x, Value *scale, Value *bias, int64_t axis)
{
	return emit_scale_and_shift(builder, x, scale ? emit_align_to_axis(builder, scale, axis, get_rank(x)) : nullptr,
	                            bias ? emit_align_to_axis(builder, bias, axis, get_rank(x)) : nullptr);
}

/* `operand`, or if that is nullptr a tensor filled with `default_value`, for an input that ONNX requires. */
static Value *emit_operand_or_default(Builder *builder, Value *operand, Value *x, Ints axes, double default_value)
{
	return operand ? emit_cast(builder, operand, get_dtype(x))
	               : emit_fill(builder, emit_dims(builder, x, axes), emit_scalar_like(builder, x, default_value));
}

Value *emit_batch_norm(Builder *builder, Value *x, Value *scale, Value *bias, Value *mean, Value *variance,
                       double epsilon)
{
	Value *widened = emit_cast(builder, x, get_dtype(mean));
	Values inputs = VALUES(widened, emit_operand_or_default(builder, scale, mean, INTS(0), 1),
	                       emit_operand_or_default(builder, bias, mean, INTS(0), 0), mean, variance);

	return emit_cast(builder,
	                 emit_op(builder, ONNX_BATCH_NORMALIZATION, inputs, ATTRS(FLOAT_ATTR("epsilon", epsilon))),
	                 get_dtype(x));
}

Value *emit_instance_norm(Builder *builder, Value *x, Value *scale, Value *bias, double epsilon)
{
	if (get_rank(x) < 3 || !has_kernel(builder, ONNX_INSTANCE_NORMALIZATION, get_dtype(x)) ||
	    (has_bug(builder, BUG_INSTANCE_NORM_OF_EMPTY_IMAGE) &&
	     may_be_empty(builder, x, ints_range(2, get_rank(x)))))
		return emit_scale_channels(builder, emit_standardize(builder, x, ints_range(2, get_rank(x)), epsilon),
		                           scale, bias, 1);
	return emit_op(builder, ONNX_INSTANCE_NORMALIZATION,
	               VALUES(x, emit_operand_or_default(builder, scale, x, INTS(1), 1),
	                      emit_operand_or_default(builder, bias, x, INTS(1), 0)),
	               ATTRS(FLOAT_ATTR("epsilon", epsilon)));
}

static Value *emit_reshape_parameter(Builder *builder, Value *weight, Value *x, Ints axes)
{
	if (!weight)
		return nullptr;
	weight = emit_cast(builder, weight, get_dtype(x));
	return axes.count == 1 ? emit_reshape_to_vector(builder, weight)
	                       : emit_reshape(builder, weight, emit_dims(builder, x, axes));
}

Value *emit_layer_norm(Builder *builder, Value *x, Value *scale, Value *bias, int axis, double epsilon)
{
	Ints axes = ints_range(axis, get_rank(x));

	scale = emit_reshape_parameter(builder, scale, x, axes);
	bias = emit_reshape_parameter(builder, bias, x, axes);
	/* LayerNormalization computes the mean and the variance in float32 at most. */
	if (!has_opset(builder, 17) || get_dtype(x) == DTYPE_FLOAT64)
		return emit_scale_and_shift(builder, emit_standardize(builder, x, axes, epsilon), scale, bias);
	return emit_op(builder, ONNX_LAYER_NORMALIZATION,
	               VALUES(x, emit_operand_or_default(builder, scale, x, axes, 1), bias),
	               ATTRS(INT_ATTR("axis", axis - get_rank(x)), FLOAT_ATTR("epsilon", epsilon)));
}

Value *emit_rms_norm(Builder *builder, Value *x, Value *scale, Value *bias, int axis, double epsilon)
{
	Ints axes = ints_range(axis, get_rank(x));
	scale = emit_reshape_parameter(builder, scale, x, axes);
	bias = emit_reshape_parameter(builder, bias, x, axes);
	if (!has_opset(builder, 23) || get_dtype(x) != DTYPE_FLOAT32)
		return emit_scale_and_shift(
		        builder,
		        emit_cast(builder, emit_divide_by_rms(builder, emit_widen_half(builder, x), axes, epsilon),
		                  get_dtype(x)),
		        scale, bias);

	Value *y =
	        emit_op(builder, ONNX_RMS_NORMALIZATION, VALUES(x, emit_operand_or_default(builder, scale, x, axes, 1)),
	                ATTRS(INT_ATTR("axis", axis - get_rank(x)), FLOAT_ATTR("epsilon", epsilon)));

	return emit_scale_and_shift(builder, y, nullptr, bias);
}
