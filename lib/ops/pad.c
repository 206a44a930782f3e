/* Constant, reflect, replicate and circular padding. */
#include "ops/spatial.h"

/* `amounts` has a (before, after) pair for each of `axes`. Additional pairs are ignored. */
static Value *emit_pad_pairs(Builder *builder, Value *x, Ints axes, Value *amounts, PadMode mode, Value *pad_value)
{
	Value *even_indices = emit_mul_scalar(builder, emit_ints(builder, ints_range(0, axes.count)), 2);

	return emit_pad(builder, x, axes, emit_gather(builder, amounts, even_indices, 0),
	                emit_gather(builder, amounts, emit_add_scalar(builder, even_indices, 1), 0), mode, pad_value);
}

static Value *lower_pad(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	Value *amounts = emit_sized_ints_arg(builder, op, "paddings", 2 * get_rank(x));
	Value *pad_value = emit_scalar_arg(builder, op, "pad_value", get_dtype(x));

	return emit_pad_pairs(builder, x, get_all_axes(x), amounts, PAD_CONSTANT, pad_value);
}

static bool is_zero_at(const Value *amounts, int index)
{
	return amounts->constant ? tensor_get_int(amounts->constant, index) == 0
	                         : amounts->elements && amounts->elements[index] == 0;
}

/* Paddle pads a 2-D image as a volume of depth 1. Many runtimes cannot pad rank 5, so that axis is squeezed. */
static Value *lower_pad3d(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	Value *amounts = emit_sized_ints_arg(builder, op, "paddings", 6);
	Value *pad_value = emit_scalar_arg(builder, op, "pad_value", get_dtype(x));
	PadMode mode = get_enum_arg(op, "mode", "constant reflect replicate circular");
	int depth_axis = has_channels_last(op) ? 1 : 2;

	if (get_rank(x) != 5)
		refuse_op("operand 'x' is %s, but must have rank 5", format_type(&x->type));
	if (get_dim(x, depth_axis) != 1 || !is_zero_at(amounts, 4) || !is_zero_at(amounts, 5))
		return emit_pad_pairs(builder, x, INTS(depth_axis + 2, depth_axis + 1, depth_axis), amounts, mode,
		                      pad_value);

	Value *image = emit_squeeze(builder, x, INTS(depth_axis));
	Value *padded = emit_pad_pairs(builder, image, INTS(depth_axis + 1, depth_axis), amounts, mode, pad_value);

	return emit_unsqueeze(builder, padded, INTS(depth_axis));
}

const PaddleOpDef pad_ops[] = {
	{ "pad", "x pad_value?", .lower = lower_pad },
	{ "pad3d", "x paddings?", .lower = lower_pad3d },
	{},
};
