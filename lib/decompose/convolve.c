#include "decompose/convolve.h"

#include "builder/kernels.h"
#include "builder/reduce.h"
#include "builder/window_guard.h"
#include "decompose/im2col.h"

static Attrs make_conv_attrs(const Window *window, int64_t groups, Ints output_padding)
{
	Attr group = INT_ATTR("group", groups);

	return make_window_attrs(window, ints_all(output_padding, 0)
	                                         ? ATTRS(group)
	                                         : ATTRS(group, INTS_ATTR("output_padding", output_padding)));
}

/* float64 has no wider dtype, so a missing float64 kernel requires a decomposition into MatMul. */
static bool lacks_float64_kernel(const Builder *builder, Opcode opcode, const Value *x)
{
	return get_dtype(x) == DTYPE_FLOAT64 && !has_kernel(builder, opcode, DTYPE_FLOAT64);
}

static Window remove_padding(Window window)
{
	window.before = window.after = ints_repeat(0, window.rank);
	window.is_same_padding = false;
	return window;
}

/* The equivalent of emit_window_guard() for a filter with dynamic spatial dims. */
static Value *emit_dynamic_kernel_conv(Builder *builder, Value *x, Value *filter, const Window *window, int64_t groups)
{
	Ints axes = get_spatial_axes(x);
	Value *zeros = emit_ints(builder, ints_repeat(0, window->rank)), *sizes = emit_spatial_dims(builder, x);
	Value *last_tap = emit_mul(builder, emit_add_scalar(builder, emit_spatial_dims(builder, filter), -1),
	                           emit_ints(builder, window->dilations));
	Value *padding = emit_add(builder, emit_ints(builder, window->before), emit_ints(builder, window->after));
	Value *last_start =
	        emit_add_scalar(builder, emit_sub(builder, emit_add(builder, sizes, padding), last_tap), -1);
	Value *output_dims =
	        emit_add_scalar(builder, emit_div(builder, last_start, emit_ints(builder, window->strides)), 1);

	x = emit_pad(builder, x, axes, zeros, emit_max(builder, emit_neg(builder, last_start), zeros), PAD_CONSTANT,
	             nullptr);
	return emit_slice(builder,
	                  emit_op(builder, ONNX_CONV, VALUES(x, filter), make_conv_attrs(window, groups, NO_INTS)),
	                  axes, zeros, output_dims, nullptr);
}

Value *emit_conv(Builder *builder, Value *x, Value *filter, Window window, int64_t groups)
{
	window = resolve_same_padding(window, x);
	if (!can_pad_by_attribute(&window)) {
		Values padding = emit_window_padding(builder, x, &window, emit_ints(builder, window.kernel));

		x = emit_pad(builder, x, get_spatial_axes(x), padding.at[0], padding.at[1], PAD_CONSTANT, nullptr);
		window = remove_padding(window);
	}
	if (!window.kernel.count && builder->guards_windows)
		return emit_dynamic_kernel_conv(builder, x, filter, &window, groups);

	OutputDimFormula sizes[MAX_SPATIAL_RANK];
	WindowGuard guard = { .input = x };
	bool uses_im2col = lacks_float64_kernel(builder, ONNX_CONV, x);

	if (window.kernel.count) {
		get_output_dim_formulas(&window, sizes);
		guard = emit_window_guard(builder, x, sizes, 0, uses_im2col);
	}

	Value *y = uses_im2col ? emit_apply_filter(builder, emit_im2col(builder, guard.input, &window), filter, groups)
	                       : emit_op(builder, ONNX_CONV, VALUES(guard.input, filter),
	                                 make_conv_attrs(&window, groups, NO_INTS));

	return emit_guard_crop(builder, &guard, y);
}

Value *emit_conv_transpose_dims(Builder *builder, Value *x, const Window *window)
{
	Values padding = emit_window_padding(builder, x, window, emit_ints(builder, window->kernel));
	int64_t overlaps[MAX_SPATIAL_RANK];

	for (int axis = 0; axis < window->rank; axis++)
		overlaps[axis] = get_window_span(window, axis) - window->strides.at[axis];

	Value *margin = emit_sub(builder, emit_ints(builder, (Ints){ overlaps, window->rank }),
	                         emit_add(builder, padding.at[0], padding.at[1]));

	return emit_add(builder, emit_mul(builder, emit_spatial_dims(builder, x), emit_ints(builder, window->strides)),
	                margin);
}

/* The contribution of each pixel of `x` to the output, in the layout of emit_im2col(). */
static Value *emit_output_patches(Builder *builder, Value *x, Value *filter, int64_t groups)
{
	Value *batch = emit_dim(builder, x, 0), *count = emit_ints(builder, INTS(groups)),
	      *depth = emit_div(builder, emit_dim(builder, filter, 0), count);
	Value *rows = emit_reshape(
	        builder, filter,
	        CONCAT_VECTORS(builder, count, depth, emit_dim_product(builder, filter, 1, get_rank(filter))));
	Value *columns = emit_reshape(builder, x,
	                              CONCAT_VECTORS(builder, batch, count, depth,
	                                             emit_dim_product(builder, x, FIRST_SPATIAL_AXIS, get_rank(x))));
	Value *channels = emit_mul(builder, emit_dim(builder, filter, 1), count);

	return emit_reshape(builder, emit_matmul(builder, emit_move_axis(builder, rows, 1, 2), columns),
	                    CONCAT_VECTORS(builder, batch, channels, emit_spatial_dims(builder, filter),
	                                   emit_spatial_dims(builder, x)));
}

static bool is_valid_output_padding(Ints output_padding, const Window *window)
{
	for (int axis = 0; axis < window->rank; axis++)
		if (output_padding.at[axis] < 0 || output_padding.at[axis] >= window->strides.at[axis])
			return false;
	return true;
}

static Value *emit_conv_transpose_node(Builder *builder, Value *x, Value *filter, const Window *window, int64_t groups,
                                       Ints output_padding)
{
	OutputDimFormula sizes[MAX_SPATIAL_RANK];

	for (int axis = 0; axis < window->rank; axis++) {
		int64_t stride = window->strides.at[axis], padding = window->before.at[axis] + window->after.at[axis];

		sizes[axis] = (OutputDimFormula){
			stride, get_window_span(window, axis) + output_padding.at[axis] - stride - padding - 1, 1, 1
		};
	}

	WindowGuard guard = emit_window_guard(builder, x, sizes, 0, false);

	return emit_guard_crop(builder, &guard,
	                       emit_op(builder, ONNX_CONV_TRANSPOSE, VALUES(guard.input, filter),
	                               make_conv_attrs(window, groups, output_padding)));
}

Value *emit_conv_transpose(Builder *builder, Value *x, Value *filter, Window window, int64_t groups,
                           Value *output_padding)
{
	bool uses_col2im = lacks_float64_kernel(builder, ONNX_CONV_TRANSPOSE, x);
	Ints static_padding;

	window = resolve_same_padding(window, x);
	if (!uses_col2im && !window.is_same_padding && try_get_ints(output_padding, &static_padding) &&
	    is_valid_output_padding(static_padding, &window))
		return emit_conv_transpose_node(builder, x, filter, &window, groups, static_padding);

	Values padding = emit_window_padding(builder, x, &window, emit_ints(builder, window.kernel));
	Value *before = padding.at[0],
	      *sizes = emit_add(builder, emit_conv_transpose_dims(builder, x, &window), output_padding);

	if (builder->guards_windows)
		x = emit_pad_empty_axes(builder, x, get_spatial_axes(x));
	if (uses_col2im)
		return emit_col2im(builder, emit_output_patches(builder, x, filter, groups), &window, before, sizes);

	Window unpadded = remove_padding(window);
	Value *y = emit_conv_transpose_node(builder, x, filter, &unpadded, groups, unpadded.before);
	Value *end_padding = emit_max(builder, emit_sub(builder, output_padding, padding.at[1]),
	                              emit_int_scalar(builder, DTYPE_INT64, 0));

	y = emit_pad(builder, y, get_spatial_axes(y), emit_ints(builder, unpadded.before), end_padding, PAD_CONSTANT,
	             nullptr);
	return emit_slice(builder, y, get_spatial_axes(y), before, emit_add(builder, before, sizes), nullptr);
}
