/* Ops that concatenate, stack or split tensors. */
#include "lower/op.h"

static Value *lower_concat(Builder *builder, Op *op)
{
	return emit_concat(builder, get_operand_list(op, "x"), get_int_arg(op, "axis"));
}

static Value *lower_stack(Builder *builder, Op *op)
{
	return emit_stack(builder, get_operand_list(op, "x"), get_int_arg(op, "axis"));
}

/* A section of -1 is the dim minus the sum of the other sections. */
static Value *lower_split(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *sections = emit_ints_arg(builder, op, "sections");
	int64_t axis = get_int_arg(op, "axis");

	if (get_dim(sections, 0) < 0 && arrlen(op->pir->results))
		sections = emit_sized_ints_arg(builder, op, "sections", op->pir->results[0]->recorded_type.item_count);

	Value *total = emit_reduce(builder, ONNX_REDUCE_SUM, sections, INTS(0), true);
	Value *remainder = emit_add_scalar(builder, emit_sub(builder, emit_dim(builder, x, axis), total), -1);

	set_result_list(op, 0, emit_split(builder, x, axis, emit_replace_negative(builder, sections, remainder)));
	return nullptr;
}

static Value *lower_split_with_num(Builder *builder, Op *op)
{
	set_result_list(
	        op, 0, emit_even_split(builder, get_operand(op, "x"), get_int_arg(op, "axis"), get_int_arg(op, "num")));
	return nullptr;
}

static Value *lower_unbind(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	int64_t axis = get_int_arg(op, "axis"), count = has_arg(op, "num") ? get_int_arg(op, "num") : 0;

	if (count <= 0)
		count = get_dim(x, axis);
	if (count < 0)
		refuse_op("axis %" PRId64 " has a dynamic dimension, so the number of results is unknown", axis);

	Values items = count ? emit_even_split(builder, x, axis, count) : NO_VALUES;

	for (int i = 0; i < items.count; i++)
		items.at[i] = emit_squeeze(builder, items.at[i], INTS(axis));
	set_result_list(op, 0, items);
	return nullptr;
}

/* x[:, start_index : start_index + length] for each tensor of the list. */
static Values emit_partial_slices(Builder *builder, Op *op)
{
	Values parts = get_operand_list(op, "x");
	int64_t start = get_int_arg(op, "start_index"), length = get_int_arg(op, "length");
	int64_t stop = length < 0 ? INT64_MAX : checked_add(start, length);

	if (!parts.count)
		refuse_op("operand list 'x' is empty");
	for (int i = 0; i < parts.count; i++)
		parts.at[i] =
		        emit_slice_axis(builder, parts.at[i], 1, start, start < 0 && stop == 0 ? INT64_MAX : stop);
	return parts;
}

static Value *lower_partial_concat(Builder *builder, Op *op)
{
	return emit_concat(builder, emit_partial_slices(builder, op), 1);
}

static Value *lower_partial_sum(Builder *builder, Op *op)
{
	Values parts = emit_partial_slices(builder, op);
	Value *sum = parts.at[0];

	for (int i = 1; i < parts.count; i++)
		sum = emit_add(builder, sum, parts.at[i]);
	return sum;
}

const PaddleOpDef concat_split_ops[] = {
	{ "concat", "x axis?", .lower = lower_concat, .has_operands_of_one_rank = true,
	  .note = "The axis must be constant." },
	{ "partial_concat", "x", .lower = lower_partial_concat },
	{ "partial_sum", "x", .lower = lower_partial_sum },
	{ "split", "x sections? axis?", .lower = lower_split, .note = "The axis must be constant." },
	{ "split_with_num", "x axis?", .lower = lower_split_with_num, .note = "The axis must be constant." },
	{ "stack", "x", .lower = lower_stack, .has_operands_of_one_rank = true },
	{ "unbind", "x", .lower = lower_unbind, .note = "The dimension of the axis must be static." },
	{ "unstack", "x", .lower = lower_unbind, .note = "Without num, the dimension of the axis must be static." },
	{},
};
