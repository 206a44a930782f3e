/* Shape rules for convolution and pooling, on tensors of [batch, channels, spatial axes...]. */
#include "onnx/infer/rules.h"

/* A sliding window on one axis. */
typedef struct {
	Dim extent; /* the dilated kernel size */
	int64_t stride, before, after;
	bool is_same; /* auto_pad is SAME_UPPER or SAME_LOWER */
} Window;

/* Entry `index` of a list attribute of `length` entries. `min` is both its lower bound and its default. */
static int64_t get_window_attr(const Call *call, const char *name, int index, int length, int64_t min)
{
	Ints list = get_ints_attr(call->node, name);

	if (!list.count)
		return min;
	if (list.count != length)
		reject_node(call, "attribute %s has length %d, not %d", name, list.count, length);
	if (list.at[index] < min || list.at[index] > INT32_MAX)
		reject_node(call, "attribute %s has the invalid value %" PRId64, name, list.at[index]);
	return list.at[index];
}

static Window read_window(const Call *call, int axis, int axis_count, Dim kernel)
{
	Symbols *symbols = call->symbols;
	const char *padding = get_string_attr(call->node, "auto_pad", "NOTSET");
	Window window = { .stride = get_window_attr(call, "strides", axis, axis_count, 1) };

	if (get_ints_attr(call->node, "kernel_shape").count)
		kernel = unify_dims(call, kernel, get_window_attr(call, "kernel_shape", axis, axis_count, 1));
	int64_t dilation = get_window_attr(call, "dilations", axis, axis_count, 1);

	window.extent = dim_add(symbols, dim_mul(symbols, dim_add(symbols, kernel, -1), dilation), 1);
	if (!*padding || is_same_string(padding, "NOTSET")) {
		window.before = get_window_attr(call, "pads", axis, 2 * axis_count, 0);
		window.after = get_window_attr(call, "pads", axis_count + axis, 2 * axis_count, 0);
	} else if (is_same_string(padding, "SAME_UPPER") || is_same_string(padding, "SAME_LOWER")) {
		window.is_same = true;
	} else if (!is_same_string(padding, "VALID")) {
		reject_node(call, "attribute auto_pad has the invalid value %s", padding);
	}
	return window;
}

/* The number of windows, if the last one starts at most at dim + start_offset in the padded input. */
static Dim count_windows(const Call *call, Dim dim, Window window, Dim start_offset)
{
	Symbols *symbols = call->symbols;
	Dim last_start = dim_add(symbols, dim, window.is_same ? -1 : start_offset);

	if (dim_get_max(symbols, last_start) < 0)
		reject_node(call, "the kernel is larger than the padded input");
	return require_min_dim(call, dim_add(symbols, dim_div(symbols, last_start, window.stride), 1), 1);
}

/* The `start_offset` for which all windows are inside the padded input. */
static Dim get_floor_start_offset(const Call *call, Window window)
{
	return dim_sub(call->symbols, window.before + window.after, window.extent);
}

/*
 * ceil_mode adds a partial window at the end, unless it would start after the input. Otherwise ONNX Runtime, like
 * Paddle, truncates toward zero, so the first window may exceed the padded input by less than a stride.
 */
static Dim infer_pooled_dim(const Call *call, Dim dim, Window window)
{
	Symbols *symbols = call->symbols;
	Dim start_offset = get_floor_start_offset(call, window),
	    ceil_start_offset = dim_add(symbols, start_offset, window.stride - 1);

	dim = require_min_dim(call, dim, 1);
	if (get_int_attr(call->node, "ceil_mode", 0))
		return count_windows(call, dim, window, dim_min(symbols, ceil_start_offset, window.before - 1));
	Dim last_start = dim_add(symbols, dim, start_offset);

	if (window.is_same || window.stride == 1 || start_offset >= -1 ||
	    dim_get_max(symbols, last_start) <= -window.stride)
		return count_windows(call, dim, window, start_offset);
	return dim_max(symbols, dim_add(symbols, dim_div(symbols, last_start, window.stride), 1), 1);
}

/* The dim that `count` windows cover, without the padding. */
static Dim infer_transposed_dim(const Call *call, Dim count, Window window, int64_t output_padding)
{
	Symbols *symbols = call->symbols;
	Dim last = dim_add(symbols, window.extent, output_padding - window.before - window.after);

	if (window.is_same)
		last = dim_min(symbols, last, window.stride);
	return require_min_dim(call,
	                       dim_add(symbols, dim_mul(symbols, dim_add(symbols, count, -1), window.stride), last), 1);
}

static void infer_conv_shape(Call *call, DType dtype)
{
	int rank = get_common_rank(call, 3);

	call->out->dtype = dtype;
	if (rank == UNKNOWN_RANK)
		return;
	Type x = require_input_rank(call, 0, rank), filter = require_input_rank(call, 1, rank);
	Dim channels = dim_mul(call->symbols, filter.dims[1], get_positive_attr(call, "group", 1));

	if (channels >= 0 && x.dims[1] >= 0 && channels != x.dims[1])
		reject_node(call, "the filter is for %" PRId64 " channels, but the input has %" PRId64, channels,
		            x.dims[1]);
	*call->out = make_type(dtype, INTS(x.dims[0], filter.dims[0]));
	for (int axis = 2; axis < rank; axis++) {
		Window window = read_window(call, axis - 2, rank - 2, filter.dims[axis]);

		append_dim(call->out, count_windows(call, x.dims[axis], window, get_floor_start_offset(call, window)));
	}
}

void infer_conv(Call *call)
{
	infer_conv_shape(call, get_common_dtype(call, 0, call->node->inputs.count));
}

void infer_integer_conv(Call *call)
{
	infer_conv_shape(call, DTYPE_INT32);
}

void infer_conv_transpose(Call *call)
{
	int rank = get_common_rank(call, 3);
	DType dtype = call->out->dtype = get_common_dtype(call, 0, 3);
	Ints requested = get_list_operand(call, -1, "output_shape");

	if (rank == UNKNOWN_RANK)
		return;
	Type x = require_input_rank(call, 0, rank), filter = require_input_rank(call, 1, rank);

	if (requested.count && requested.count != rank)
		require_list_length(call, -1, "output_shape", rank - 2);
	unify_dims(call, x.dims[1], filter.dims[0]);
	*call->out = make_type(
	        dtype, INTS(x.dims[0], dim_mul(call->symbols, filter.dims[1], get_positive_attr(call, "group", 1))));
	for (int axis = 2; axis < rank; axis++) {
		Window window = read_window(call, axis - 2, rank - 2, filter.dims[axis]);
		int64_t output_padding = get_window_attr(call, "output_padding", axis - 2, rank - 2, 0);

		append_dim(call->out, requested.count
		                              ? require_min_dim(call, requested.at[requested.count - rank + axis], 1)
		                              : infer_transposed_dim(call, x.dims[axis], window, output_padding));
	}
}

/* Initializes the output type from the input type, and returns kernel_shape. */
static Ints init_pool_output(Call *call)
{
	Ints kernel = get_ints_attr(call->node, "kernel_shape");

	if (!kernel.count)
		reject_node(call, "attribute kernel_shape is missing");
	*call->out = require_input_rank(call, 0, kernel.count + 2);
	return kernel;
}

void infer_pool(Call *call)
{
	Ints kernel = init_pool_output(call);
	Dim *spatial_dims = call->out->dims + 2;

	for (int axis = 0; axis < kernel.count; axis++)
		spatial_dims[axis] = infer_pooled_dim(call, spatial_dims[axis],
		                                      read_window(call, axis, kernel.count, kernel.at[axis]));
	call->out[1] = call->out[0];
	call->out[1].dtype = DTYPE_INT64;
}

void infer_global_pool(Call *call)
{
	get_common_rank(call, 2);
	infer_identity(call);
	for (int axis = 2; axis < call->out->rank; axis++)
		call->out->dims[axis] = 1;
}

void infer_unpool(Call *call)
{
	Ints kernel = init_pool_output(call);
	Ints requested = get_input(call->node, 2) ? require_list_length(call, 2, nullptr, kernel.count + 2) : NO_INTS;
	Dim *spatial_dims = call->out->dims + 2;

	for (int axis = 0; axis < kernel.count; axis++)
		spatial_dims[axis] =
		        requested.count
		                ? require_min_dim(call, requested.at[axis + 2], 0)
		                : infer_transposed_dim(call, spatial_dims[axis],
		                                       read_window(call, axis, kernel.count, kernel.at[axis]), 0);
}

void infer_col2im(Call *call)
{
	Type x = require_input_rank(call, 0, 3);
	Ints image = get_list_operand(call, 1, nullptr);

	if (image.count == UNKNOWN_COUNT)
		return;
	Dim block = require_min_dim(call,
	                            dim_product(call->symbols, require_list_length(call, 2, nullptr, image.count)), 1);

	*call->out = make_type(x.dtype, INTS(x.dims[0], divide_exactly(call, x.dims[1], block)));
	for (int axis = 0; axis < image.count; axis++)
		append_dim(call->out, require_min_dim(call, image.at[axis], 0));
}
