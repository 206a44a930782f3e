/* Tensor arrays. Paddle exports a Python list as one if a loop or a branch modifies it. */
#include "lower/array.h"
#include "lower/lower.h"

static const Array *get_array_operand(Op *op, const char *name)
{
	const Array *array = get_operand_at(op, find_operand_index(op->def, name)).array;

	if (!array)
		refuse_op("operand '%s' is not a tensor array", name);
	return array;
}

static Value *set_array_result(Op *op, const Array *array)
{
	bind_result(op, 0, (Binding){ .array = array });
	return nullptr;
}

/*
 * If the item type is unknown, uses the recorded shape: a body can read items that an earlier iteration wrote later in
 * the body.
 */
static const Array *get_readable_array(Op *op)
{
	const Array *array = get_array_operand(op, "array");
	const VarType *recorded = &op->pir->operands[0]->recorded_type;

	if (!array->parts[ARRAY_ELEMENTS] || array->item.rank != UNKNOWN_RANK)
		return array;
	return make_packed_array(array->parts, make_type(get_dtype(array->parts[ARRAY_ELEMENTS]), recorded->dims));
}

/* An index with shape [1]. */
static Value *emit_index_arg(Builder *builder, Op *op, const char *name)
{
	Value *index = emit_ints_arg(builder, op, name);

	if (get_dim(index, 0) != 1)
		index = emit_reshape(builder, index, emit_ints(builder, INTS(1)));
	return index;
}

/* index < 0 ? max(index + length, 0) : index. */
static Value *emit_normalized_index(Builder *builder, Op *op, const char *name, const Array *array)
{
	Value *index = emit_index_arg(builder, op, name), *zero = emit_ints(builder, INTS(0));
	int64_t static_index;

	if (try_get_int(index, &static_index) && static_index >= 0)
		return index;

	Value *from_end = emit_max(builder, emit_add(builder, index, emit_array_length(builder, array)), zero);

	return index->constant ? from_end : emit_where(builder, emit_less(builder, index, zero), from_end, index);
}

/* The `dtype` attribute is set before any item is written, so only the recorded type matches the items. */
static Value *lower_create_array(Builder *, Op *op)
{
	DType dtype = arrlen(op->pir->results) ? op->pir->results[0]->recorded_type.dtype : NO_DTYPE;

	return set_array_result(op, make_empty_array(dtype ? dtype : DTYPE_FLOAT32));
}

static Value *lower_create_array_like(Builder *builder, Op *op)
{
	return set_array_result(op, fill_array_like(builder, get_array_operand(op, "array"), get_float_arg(op, "val")));
}

static Value *lower_array_length(Builder *builder, Op *op)
{
	return emit_array_length(builder, get_array_operand(op, "array"));
}

static Value *lower_array_read(Builder *builder, Op *op)
{
	return read_array(builder, get_readable_array(op), emit_index_arg(builder, op, "i"));
}

static Value *lower_slice_array_dense(Builder *builder, Op *op)
{
	const Array *array = get_readable_array(op);

	return read_array(builder, array, emit_normalized_index(builder, op, "starts", array));
}

static Value *lower_array_write(Builder *builder, Op *op)
{
	return set_array_result(op, write_array(builder, get_array_operand(op, "array"),
	                                        emit_index_arg(builder, op, "i"), get_operand(op, "x")));
}

static Value *lower_array_pop(Builder *builder, Op *op)
{
	const Array *array = get_readable_array(op);
	Value *index = emit_normalized_index(builder, op, "index", array);

	set_result(op, 1, read_array(builder, array, index));
	return set_array_result(op, remove_array_item(builder, array, index));
}

static Value *lower_slice_array(Builder *builder, Op *op)
{
	const Array *array = get_array_operand(op, "array");
	Value *stop =
	        emit_min(builder, emit_normalized_index(builder, op, "ends", array), emit_array_length(builder, array));
	Value *start = emit_min(builder, emit_normalized_index(builder, op, "starts", array), stop);

	return set_array_result(op, slice_array(builder, array, start, stop));
}

static Value *lower_array_to_tensor(Builder *builder, Op *op)
{
	const Array *array = get_readable_array(op);
	int64_t axis = get_int_arg(op, "axis");

	if (is_result_used(op, 1))
		set_result(op, 1, emit_cast(builder, emit_item_dims(builder, array, axis), DTYPE_INT32));
	return (get_bool_arg(op, "use_stack") ? stack_array : concat_array)(builder, array, axis);
}

const PaddleOpDef array_ops[] = {
	{ "array_length", "array", .lower = lower_array_length },
	{ "array_pop", "array", .lower = lower_array_pop, .in_place = "array" },
	{ "array_read", "array i", .lower = lower_array_read },
	{ "array_to_tensor", "array", .lower = lower_array_to_tensor },
	{ "array_write_", "array x i", .lower = lower_array_write,
	  .note = "In a loop or a branch, all items must have the same dtype and rank." },
	{ "assign_array", "array", .lower = lower_copy, .in_place = "-" },
	{ "create_array", "", .lower = lower_create_array, .ignored_args = "dtype" },
	{ "create_array_like", "array", .lower = lower_create_array_like },
	{ "slice_array", "array starts ends", .lower = lower_slice_array },
	{ "slice_array_dense", "array starts", .lower = lower_slice_array_dense },
	{},
};
