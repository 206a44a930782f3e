#include "ops/spatial.h"

bool has_channels_last(Op *op)
{
	const char *name = has_arg(op, "data_layout") ? "data_layout" : "data_format";

	return has_arg(op, name) && get_enum_arg(op, name, "NHWC NDHWC NCHW NCDHW AnyLayout") < 2;
}

Value *emit_image_operand(Builder *builder, Op *op, const char *name, int spatial_rank)
{
	Value *x = get_operand(op, name);
	int actual_rank = get_rank(x) - FIRST_SPATIAL_AXIS;

	if (spatial_rank ? actual_rank != spatial_rank : actual_rank < 1 || actual_rank > MAX_SPATIAL_RANK)
		refuse_op("operand '%s' is %s, which has the wrong number of spatial axes", name,
		          format_type(&x->type));
	return has_channels_last(op) ? emit_move_axis(builder, x, -1, 1) : x;
}

Value *emit_op_layout(Builder *builder, Op *op, Value *image)
{
	return has_channels_last(op) ? emit_move_axis(builder, image, 1, -1) : image;
}

Ints check_sizes(Ints sizes, const char *name, int count, int64_t min)
{
	if (sizes.count != count)
		refuse_op("%s has %d elements, expected %d", name, sizes.count, count);
	for (int i = 0; i < count; i++)
		if (sizes.at[i] < min || sizes.at[i] > INT32_MAX)
			refuse_op("%s contains %" PRId64 ", expected %" PRId64 " to %d", name, sizes.at[i], min,
			          INT32_MAX);
	return sizes;
}

Ints get_sizes_arg(Op *op, const char *name, int count, int64_t min)
{
	return check_sizes(get_ints_arg(op, name), name, count, min);
}

int64_t get_positive_arg(Op *op, const char *name)
{
	return get_sizes_arg(op, name, 1, 1).at[0];
}

/* `paddings` has one number per axis, or a (before, after) pair per axis. */
static void read_paddings(Op *op, Window *window)
{
	int stride = get_ints_arg(op, "paddings").count == window->rank ? 1 : 2;
	Ints paddings = get_sizes_arg(op, "paddings", stride * window->rank, 0);
	int64_t *before = NEW_ARRAY(int64_t, window->rank), *after = NEW_ARRAY(int64_t, window->rank);

	for (int axis = 0, index = 0; axis < window->rank; axis++, index += stride) {
		before[axis] = paddings.at[index];
		after[axis] = paddings.at[index + stride - 1];
	}
	window->before = (Ints){ before, window->rank };
	window->after = (Ints){ after, window->rank };
}

Window get_window_args(Op *op, Ints kernel)
{
	enum { EXPLICIT, SAME, VALID };
	int rank = kernel.count;
	int algorithm = has_arg(op, "padding_algorithm") ? get_enum_arg(op, "padding_algorithm", "EXPLICIT SAME VALID")
	                                                 : EXPLICIT;
	Window window = { .rank = rank,
		          .kernel = check_sizes(kernel, "kernel", rank, 1),
		          .is_same_padding = algorithm == SAME };

	window.strides = get_sizes_arg(op, "strides", rank, 1);
	window.before = window.after = ints_repeat(0, rank);
	if (algorithm == EXPLICIT)
		read_paddings(op, &window);
	/* Paddle ignores the dilation under SAME. */
	window.dilations = has_arg(op, "dilations") && algorithm != SAME ? get_sizes_arg(op, "dilations", rank, 1)
	                                                                 : ints_repeat(1, rank);
	ignore_args(op, "paddings dilations");
	return window;
}

bool has_static_kernel(const Value *filter)
{
	for (int axis = FIRST_SPATIAL_AXIS; axis < get_rank(filter); axis++)
		if (get_dim(filter, axis) < 0)
			return false;
	return true;
}

Window get_filter_window(Op *op, const Value *x, const Value *filter)
{
	if (get_rank(filter) != get_rank(x))
		refuse_op("filter (%s) and x (%s) must have the same rank", format_type(&filter->type),
		          format_type(&x->type));
	if (!has_static_kernel(filter))
		refuse_op("the size of its kernel must be static, but filter is %s", format_type(&filter->type));
	return get_window_args(op, ints_slice(get_dims(&filter->type), FIRST_SPATIAL_AXIS, get_rank(filter)));
}
