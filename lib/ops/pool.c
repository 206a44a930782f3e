/* Pooling. Uses an ONNX pooling op where it matches Paddle, and pool_generic.h otherwise. */
#include <float.h>
#include <math.h>

#include "builder/kernels.h"
#include "builder/reduce.h"
#include "builder/window_guard.h"
#include "decompose/math_functions.h"
#include "ops/pool_generic.h"

constexpr int MAX_PAD_DISTANCE = 8;

typedef struct {
	Value *x;
	Value *kernel; /* equal to window.kernel if it is constant */
	Window window;
	Value *output_dims; /* the output dims, if the op specifies them */
	bool is_adaptive;   /* `output_dims` alone determines the windows */
	bool ceil_mode, count_include_pad;
} Pool;

static Window make_unpadded_window(Ints kernel, Ints strides)
{
	Ints zeros = ints_repeat(0, kernel.count);

	return (Window){ kernel.count, kernel, strides, ints_repeat(1, kernel.count), zeros, zeros, false };
}

/* Adaptive pooling equals ordinary pooling if each input dim modulo its output dim is at most 1. */
static Pool make_adaptive_pool(Builder *builder, Value *x, Value *output_dims)
{
	Pool pool = { .x = x, .output_dims = output_dims, .is_adaptive = true };
	int rank = get_length(output_dims);
	int64_t *kernel = NEW_ARRAY(int64_t, rank), *strides = NEW_ARRAY(int64_t, rank);
	Ints static_dims;

	if (!try_get_ints(output_dims, &static_dims))
		return pool;
	check_sizes(static_dims, "output size", rank, 1);
	for (int axis = 0; axis < rank; axis++) {
		int64_t dim = get_dim(x, FIRST_SPATIAL_AXIS + axis);

		if (dim < static_dims.at[axis] || dim > INT32_MAX || dim % static_dims.at[axis] > 1 ||
		    ints_all(static_dims, 1))
			return pool;
		strides[axis] = dim / static_dims.at[axis];
		kernel[axis] = strides[axis] + dim % static_dims.at[axis];
	}

	Ints kernel_dims = { kernel, rank };

	return (Pool){ .x = x,
		       .kernel = emit_ints(builder, kernel_dims),
		       .window = make_unpadded_window(kernel_dims, (Ints){ strides, rank }) };
}

static Pool read_pool_args(Builder *builder, Op *op, bool supports_adaptive)
{
	Value *x = emit_image_operand(builder, op, "x", 0), *kernel = emit_ints_arg(builder, op, "kernel_size");
	int rank = get_rank(x) - FIRST_SPATIAL_AXIS;
	Ints kernel_dims = ints_repeat(1, rank);
	bool is_global = get_flag_arg(op, "global_pooling"), is_adaptive = get_flag_arg(op, "adaptive");
	Pool pool = { .x = x, .kernel = kernel, .ceil_mode = get_flag_arg(op, "ceil_mode") };

	pool.count_include_pad = has_arg(op, "exclusive") && !get_bool_arg(op, "exclusive");
	if (has_arg(op, "dilations") && !ints_all(get_ints_arg(op, "dilations"), 1))
		refuse_op("dilations is not 1, and dilated pooling is not supported");
	if (is_global && is_adaptive)
		refuse_op("global_pooling and adaptive cannot both be true");
	if (!is_global)
		pool.kernel = kernel = emit_sized_ints_arg(builder, op, "kernel_size", rank);
	if (is_global || (is_adaptive && supports_adaptive)) {
		ignore_args(op, "strides paddings padding_algorithm");
		return make_adaptive_pool(builder, x, is_global ? emit_ints(builder, kernel_dims) : kernel);
	}
	try_get_ints(kernel, &kernel_dims);
	pool.window = get_window_args(op, kernel_dims);
	if (is_adaptive) {
		/* Paddle's adaptive max pool2d uses ordinary windows, with kernel_size as the output dims. */
		pool.window = make_unpadded_window(kernel_dims, pool.window.strides);
		pool.output_dims = kernel;
	} else if (kernel->constant) {
		pool.window = resolve_same_padding(pool.window, x);
	}
	return pool;
}

/* Paddle keeps a last window that is entirely in the padding, and its division truncates towards zero. */
static Value *emit_output_dims(Builder *builder, const Pool *pool, Values padding)
{
	Value *strides = emit_ints(builder, pool->window.strides);
	Value *margin = emit_sub(builder, emit_add(builder, padding.at[0], padding.at[1]), pool->kernel);

	if (pool->ceil_mode)
		margin = emit_add(builder, margin, emit_add_scalar(builder, strides, -1));

	Value *span = emit_add(builder, emit_spatial_dims(builder, pool->x), margin);

	return emit_add_scalar(builder, emit_div(builder, span, strides), 1);
}

static PoolRanges emit_pool_ranges(Builder *builder, const Pool *pool)
{
	if (pool->is_adaptive)
		return emit_adaptive_ranges(builder, pool->x, pool->output_dims);

	Values padding = emit_window_padding(builder, pool->x, &pool->window, pool->kernel);
	Value *output_dims = pool->output_dims ? pool->output_dims : emit_output_dims(builder, pool, padding);
	PoolRanges ranges = {};

	for (int axis = 0; axis < pool->window.rank; axis++) {
		Value *dim = emit_dim(builder, pool->x, FIRST_SPATIAL_AXIS + axis);
		Value *before = emit_slice_element(builder, padding.at[0], axis);
		Value *width = emit_slice_element(builder, pool->kernel, axis);
		Value *indices = emit_iota(builder, emit_slice_element(builder, output_dims, axis));
		Value *starts = emit_sub(
		        builder, emit_mul_scalar(builder, indices, (double)pool->window.strides.at[axis]), before);
		Value *stops = emit_add(builder, starts, width);

		ranges.axes[axis] =
		        make_axis_ranges(builder, emit_max(builder, starts, emit_scalar_like(builder, starts, 0)),
		                         emit_min(builder, stops, dim), width);
		/* For the divisor, Paddle uses the leading padding on both sides. */
		if (pool->count_include_pad)
			ranges.axes[axis].divisors =
			        emit_sub(builder, emit_min(builder, stops, emit_add(builder, dim, before)), starts);
	}
	return ranges;
}

/* The maximum number of elements by which the last window extends past the end of `axis`. */
static int64_t get_overhang(const Pool *pool, int axis)
{
	const Window *window = &pool->window;
	int64_t dim = get_dim(pool->x, FIRST_SPATIAL_AXIS + axis), stride = window->strides.at[axis];
	int64_t max_overhang = window->after.at[axis] + (pool->ceil_mode ? stride - 1 : 0);

	if (dim < 0)
		return max_overhang;

	int64_t span = checked_add(dim, window->before.at[axis] + max_overhang - window->kernel.at[axis]);

	return max_overhang - span % stride;
}

/* Whether the padded dim may be smaller than the kernel at run time, and still have one window. */
static bool may_be_too_short(const Pool *pool, int axis)
{
	const Window *window = &pool->window;

	return get_dim(pool->x, FIRST_SPATIAL_AXIS + axis) < 0 && window->strides.at[axis] > 1 &&
	       window->before.at[axis] + 1 + get_overhang(pool, axis) < window->kernel.at[axis];
}

/* ONNX Runtime's pooling ops fail if there are no channels. */
static bool may_lack_channels(const Builder *builder, const Pool *pool)
{
	return has_bug(builder, BUG_POOL_WITHOUT_CHANNELS) && (builder->guards_windows || get_dim(pool->x, 1) == 0) &&
	       may_be_empty(builder, pool->x, INTS(1));
}

/*
 * Sets the padding with which `opcode` matches Paddle, or returns false if there is none. ceil_mode becomes padding,
 * because runtimes implement it differently.
 */
static bool try_convert_to_onnx_padding(const Builder *builder, Pool *pool, Opcode opcode)
{
	Window *window = &pool->window;
	int64_t *after = NEW_ARRAY(int64_t, window->rank);

	if (pool->output_dims || !pool->kernel->constant || !has_kernel(builder, opcode, get_dtype(pool->x)) ||
	    may_lack_channels(builder, pool))
		return false;
	if (window->is_same_padding)
		return can_pad_by_attribute(window) && !pool->ceil_mode && !pool->count_include_pad;
	pool->count_include_pad &= !ints_all(window->before, 0);
	for (int axis = 0; axis < window->rank; axis++) {
		int64_t overhang = get_overhang(pool, axis), before = window->before.at[axis];

		after[axis] = max_int(overhang, window->after.at[axis]);
		if (max_int(before, after[axis]) >= window->kernel.at[axis])
			return false;
		if (pool->count_include_pad && (overhang > before || may_be_too_short(pool, axis)))
			return false;
	}
	window->after = (Ints){ after, window->rank };
	return true;
}

static Values emit_pool(Builder *builder, Opcode opcode, const Pool *pool, int output_count)
{
	Attrs attrs = make_window_attrs(&pool->window,
	                                pool->count_include_pad ? ATTRS(INT_ATTR("count_include_pad", 1)) : NO_ATTRS);

	return emit_multi_output_op(builder, opcode, VALUES(pool->x), attrs, output_count);
}

/* Whether each spatial axis is either reduced to 1 or unchanged. `axes` receives the reduced ones. */
static bool try_get_global_axes(Builder *builder, const Pool *pool, Ints *axes)
{
	*axes = NO_INTS;
	for (int axis = FIRST_SPATIAL_AXIS; pool->is_adaptive && axis < get_rank(pool->x); axis++) {
		Value *output_dim = emit_slice_element(builder, pool->output_dims, axis - FIRST_SPATIAL_AXIS);
		int64_t static_dim = -1;

		if (try_get_int(output_dim, &static_dim) && static_dim == 1)
			*axes = ints_concat(*axes, INTS(axis));
		else if ((output_dim->elements ? output_dim->elements[0] : static_dim) != get_dim(pool->x, axis))
			return false;
	}
	return pool->is_adaptive;
}

/* ONNX Runtime fuses a Pad into an AveragePool, and then divides a partial window by the full kernel size. */
static bool may_fuse_pad(const Builder *builder, const Value *x)
{
	if (!has_bug(builder, BUG_PAD_POOL_FUSION))
		return false;
	for (int distance = 0; x && x->producer && distance < MAX_PAD_DISTANCE; distance++) {
		if (has_any_opcode(x->producer, ONNX_CONV, ONNX_CONV_TRANSPOSE, ONNX_MATMUL, ONNX_PAD))
			return has_opcode(x->producer, ONNX_PAD);
		x = get_input(x->producer, 0);
	}
	return false;
}

/* The mean includes the zeros that the guard added, so multiply it by padded size / input size. */
static Value *emit_guard_correction(Builder *builder, const Pool *pool, const WindowGuard *guard, Value *means)
{
	const Window *window = &pool->window;
	bool may_overhang = false;

	for (int axis = 0; axis < window->rank && !window->is_same_padding; axis++)
		may_overhang |= window->strides.at[axis] > 1 &&
		                window->before.at[axis] + 1 + window->after.at[axis] < window->kernel.at[axis];
	if (!may_overhang || !guard->padded_dims || pool->count_include_pad)
		return means;

	Value *sizes = emit_max(builder, guard->input_dims, emit_ints(builder, INTS(1)));
	Value *ratios = emit_div(builder, emit_cast(builder, guard->padded_dims, DTYPE_FLOAT32),
	                         emit_cast(builder, sizes, DTYPE_FLOAT32));
	Value *factor = emit_reduce(builder, ONNX_REDUCE_PROD, ratios, INTS(0), false);

	return emit_mul(builder, means, emit_cast(builder, factor, get_dtype(means)));
}

static Value *emit_guarded_pool(Builder *builder, Pool pool, bool is_max, double empty_value)
{
	OutputDimFormula sizes[MAX_SPATIAL_RANK];

	get_output_dim_formulas(&pool.window, sizes);

	Value *image = pool.x;
	WindowGuard guard = emit_window_guard(builder, image, sizes, is_max ? -FLT_MAX : 0,
	                                      !is_max && may_fuse_pad(builder, image));

	pool.x = guard.input;

	Value *y = emit_pool(builder, is_max ? ONNX_MAX_POOL : ONNX_AVERAGE_POOL, &pool, 1).at[0];

	y = emit_guard_crop(builder, &guard, is_max ? y : emit_guard_correction(builder, &pool, &guard, y));
	return emit_replace_if_empty(builder, image, guard.empty_axes, empty_value, y);
}

/* Pads each empty spatial axis with a zero. The caller replaces the result for an empty input. */
static Value *emit_nonempty_image(Builder *builder, const Pool *pool)
{
	return emit_pad_empty_axes(builder, pool->x, get_spatial_axes(pool->x));
}

static Value *emit_global_pool(Builder *builder, const Pool *pool, Ints axes, bool is_max, double empty_value)
{
	Opcode opcode = is_max ? ONNX_GLOBAL_MAX_POOL : ONNX_GLOBAL_AVERAGE_POOL;
	Value *x = is_max ? emit_pad_empty_axes(builder, pool->x, axes) : pool->x, *y;

	if (ints_equal(axes, get_spatial_axes(x)) && has_kernel(builder, opcode, get_dtype(x)) &&
	    !may_be_empty(builder, x, axes) && !may_lack_channels(builder, pool))
		y = ONNX(builder, opcode, x);
	else
		y = is_max ? emit_reduce(builder, ONNX_REDUCE_MAX, x, axes, true)
		           : emit_exact_reduce(builder, ONNX_REDUCE_MEAN, x, axes, true);
	/* For an empty input, y is already 0 (maximum) or NaN (mean). */
	return is_max == !isnan(empty_value) ? y : emit_replace_if_empty(builder, pool->x, axes, empty_value, y);
}

/* Paddle fills the result with `empty_value` if the input is empty. */
static Value *emit_paddle_pool(Builder *builder, Pool pool, bool is_max, double empty_value)
{
	Ints axes;

	pool.count_include_pad &= !is_max;
	if (try_get_global_axes(builder, &pool, &axes))
		return emit_global_pool(builder, &pool, axes, is_max, empty_value);

	Pool onnx_pool = pool;

	if (try_convert_to_onnx_padding(builder, &onnx_pool, is_max ? ONNX_MAX_POOL : ONNX_AVERAGE_POOL))
		return emit_guarded_pool(builder, onnx_pool, is_max, empty_value);

	PoolRanges ranges = emit_pool_ranges(builder, &pool);

	return emit_replace_if_empty(
	        builder, pool.x, get_spatial_axes(pool.x), empty_value,
	        (is_max ? emit_range_max : emit_range_mean)(builder, emit_nonempty_image(builder, &pool), &ranges));
}

static Value *lower_pool(Builder *builder, Op *op)
{
	bool is_max = get_enum_arg(op, "pooling_type", "avg max");
	bool is_zero_if_empty = is_max || (is_same_string(op->def->name, "pool3d") && !get_flag_arg(op, "adaptive"));
	Pool pool = read_pool_args(builder, op, !is_max);
	Value *result = emit_paddle_pool(builder, pool, is_max, is_zero_if_empty ? 0 : NAN);

	return emit_op_layout(builder, op,
	                      is_max && may_be_negative_infinity(builder, pool.x) ? emit_clip_to_lowest(builder, result)
	                                                                          : result);
}

/* y = sum(x^p) ^ (1 / p) over each window. */
static Value *lower_lp_pool(Builder *builder, Op *op)
{
	double p = get_float_arg(op, "norm_type");
	Pool pool = read_pool_args(builder, op, p != INFINITY);

	get_enum_arg(op, "pooling_type", "lp");
	if (p == 0)
		refuse_op("norm_type must not be 0");
	if (p == INFINITY)
		return emit_op_layout(builder, op, emit_paddle_pool(builder, pool, true, 0));

	/* Unlike LpPool, Paddle does not take the absolute value of x. */
	PoolRanges ranges = emit_pool_ranges(builder, &pool);
	Value *powers =
	        ONNX(builder, ONNX_POW, emit_nonempty_image(builder, &pool), emit_scalar_like(builder, pool.x, p));
	Value *sums = emit_range_sum(builder, powers, &ranges);
	Value *norms = ONNX(builder, ONNX_POW, sums, emit_scalar_like(builder, sums, 1 / p));

	return emit_op_layout(builder, op, emit_replace_if_empty(builder, pool.x, get_spatial_axes(pool.x), 0, norms));
}

static Values emit_max_with_indices(Builder *builder, Pool pool)
{
	Pool onnx_pool = pool;
	OutputDimFormula sizes[MAX_SPATIAL_RANK];

	if (try_convert_to_onnx_padding(builder, &onnx_pool, ONNX_MAX_POOL)) {
		get_output_dim_formulas(&onnx_pool.window, sizes);
		/* The padding of a guard would change the indices. */
		if (!needs_window_guard(builder, pool.x, sizes, false)) {
			/* ONNX's indices refer to the whole tensor, and Paddle's to one channel of one image. */
			Values results = emit_pool(builder, ONNX_MAX_POOL, &onnx_pool, 2);
			Value *area = emit_dim_product(builder, pool.x, FIRST_SPATIAL_AXIS, get_rank(pool.x));

			return copy_values(
			        VALUES(results.at[0],
			               emit_cast(builder, emit_mod(builder, results.at[1], area), DTYPE_INT32)));
		}
	}

	PoolRanges ranges = emit_pool_ranges(builder, &pool);
	Value *x = emit_nonempty_image(builder, &pool), *indices = emit_range_argmax(builder, x, &ranges);

	return copy_values(VALUES(emit_range_max(builder, x, &ranges), indices));
}

static Value *lower_max_pool_with_index(Builder *builder, Op *op)
{
	Pool pool = read_pool_args(builder, op, true);
	Value *image = pool.x;

	pool.x = emit_comparable_pixels(builder, image);
	if (!is_result_used(op, 1))
		return emit_paddle_pool(builder, pool, true, NAN);

	Values results = emit_max_with_indices(builder, pool);
	Value *indices = emit_masked_indices(builder, results.at[0], results.at[1]);

	set_result(op, 1, emit_replace_if_empty(builder, image, get_spatial_axes(image), 0, indices));
	return emit_replace_if_empty(builder, image, get_spatial_axes(image), NAN, results.at[0]);
}

const PaddleOpDef pool_ops[] = {
	{ "lp_pool2d", "x", .lower = lower_lp_pool },
	{ "max_pool2d_with_index", "x", .lower = lower_max_pool_with_index, .note = "Dilated pooling is refused." },
	{ "max_pool3d_with_index", "x", .lower = lower_max_pool_with_index, .note = "Dilated pooling is refused." },
	{ "pool2d", "x kernel_size?", .lower = lower_pool },
	{ "pool3d", "x", .lower = lower_pool },
	{},
};
