/* Ops that read elements by index or by mask. */
#include "builder/reduce.h"
#include "lower/op.h"

/* Paddle Inference first computes the result shape as if `axis` were 0. If that shape is empty, it keeps it. */
static Value *emit_empty_gather_shape(Builder *builder, Value *result, Value *x, Value *index, int axis)
{
	Ints other_axes = ints_concat(ints_range(1, axis), ints_range(axis + 1, get_rank(x)));

	if (!may_be_empty(builder, index, get_all_axes(index)) && !may_be_empty(builder, x, other_axes))
		return result;

	Value *axis0_shape =
	        CONCAT_VECTORS(builder, emit_shape(builder, index), emit_dims(builder, x, ints_range(1, get_rank(x))));
	Value *is_empty =
	        emit_equal_scalar(builder, emit_reduce(builder, ONNX_REDUCE_PROD, axis0_shape, INTS(0), true), 0);
	Ints leading_axes = ints_range(0, axis + get_rank(index));
	Value *leading_dims = emit_where(builder, is_empty, emit_gather_vector(builder, axis0_shape, leading_axes),
	                                 emit_dims(builder, result, leading_axes));
	Value *trailing_dims = emit_dims(builder, result, ints_range(leading_axes.count, get_rank(result)));

	return emit_reshape(builder, result, CONCAT_VECTORS(builder, leading_dims, trailing_dims));
}

/* Paddle treats an index of shape [n, 1] as [n]. */
static Value *lower_gather(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *index = get_operand(op, "index");
	int axis = normalize_axis(get_int_arg(op, "axis"), get_rank(x));

	index = get_rank(index) == 2 ? emit_squeeze(builder, index, INTS(1)) : index;

	Value *result = emit_gather(builder, x, index, axis);

	return axis && get_rank(index) < 2 ? emit_empty_gather_shape(builder, result, x, index, axis) : result;
}

static Value *lower_index_select(Builder *builder, Op *op)
{
	return emit_gather(builder, get_operand(op, "x"), emit_reshape_to_vector(builder, get_operand(op, "index")),
	                   get_int_arg(op, "axis"));
}

static Value *lower_gather_nd(Builder *builder, Op *op)
{
	return emit_gather_nd(builder, get_operand(op, "x"), get_operand(op, "index"));
}

static Value *lower_take_along_axis(Builder *builder, Op *op)
{
	return emit_gather_elements(builder, get_operand(op, "x"), get_operand(op, "index"), get_int_arg(op, "axis"));
}

static Value *lower_index_sample(Builder *builder, Op *op)
{
	return emit_gather_elements(builder, get_operand(op, "x"), get_operand(op, "index"), 1);
}

/* weight[ids], with zeros where an id equals padding_idx. A padding_idx of -1 means none. */
static Value *lower_embedding(Builder *builder, Op *op)
{
	Value *ids = get_operand(op, "ids"), *rows = emit_gather(builder, get_operand(op, "weight"), ids, 0);
	int64_t padding_index = get_int_arg(op, "padding_idx");

	if (padding_index == -1)
		return rows;

	Value *is_padding = emit_equal(builder, emit_cast(builder, ids, DTYPE_INT64),
	                               emit_int_scalar(builder, DTYPE_INT64, padding_index));

	return emit_where(builder, emit_unsqueeze(builder, is_padding, INTS(-1)), emit_scalar_like(builder, rows, 0),
	                  rows);
}

static Value *lower_one_hot(Builder *builder, Op *op)
{
	Value *classes = emit_iota(builder, emit_scalar_arg(builder, op, "num_classes", DTYPE_INT64));
	Value *labels = emit_unsqueeze(builder, emit_cast(builder, get_operand(op, "x"), DTYPE_INT64), INTS(-1));

	return emit_cast(builder, emit_equal(builder, labels, classes), DTYPE_FLOAT32);
}

static Value *lower_masked_select(Builder *builder, Op *op)
{
	Values operands = emit_broadcast_tensors(builder, VALUES(get_operand(op, "x"), get_operand(op, "mask")));

	return emit_compress(builder, emit_reshape_to_vector(builder, operands.at[0]),
	                     emit_reshape_to_vector(builder, operands.at[1]), 0);
}

static Value *lower_nonzero(Builder *builder, Op *op)
{
	return emit_nonzero(builder, emit_cast(builder, get_operand(op, "x"), DTYPE_BOOL));
}

/* y[i] = inputs[index[i]][i]. */
static Value *lower_multiplex(Builder *builder, Op *op)
{
	Value *input_indices =
	        emit_cast(builder, emit_reshape_to_vector(builder, get_operand(op, "index")), DTYPE_INT64);
	Value *indices =
	        emit_stack(builder, VALUES(input_indices, emit_iota(builder, emit_shape(builder, input_indices))), 1);

	return emit_gather_nd(builder, emit_stack(builder, get_operand_list(op, "inputs"), 0), indices);
}

/* `context` holds the ids and the parents in reverse time order. The loop carries the beam index of each path. */
static void emit_gather_tree_step(Builder *builder, Iteration *iteration, void *context)
{
	Value **ids_and_parents = context, *beams = iteration->carried.at[0];
	Value *ids = emit_gather(builder, ids_and_parents[0], iteration->index, 0);

	iteration->scan_outputs = copy_values(VALUES(emit_gather_elements(builder, ids, beams, 1)));

	Value *parents = emit_gather(builder, ids_and_parents[1], iteration->index, 0);

	iteration->carried.at[0] = emit_gather_elements(builder, parents, beams, 1);
}

/* Backtracks the paths of a beam search from the last time step. */
static Value *lower_gather_tree(Builder *builder, Op *op)
{
	Value *ids = get_operand(op, "ids");
	Value *ids_and_parents[] = { emit_flip(builder, ids, INTS(0)),
		                     emit_flip(builder, emit_cast(builder, get_operand(op, "parents"), DTYPE_INT64),
		                               INTS(0)) };
	Value *beams = emit_expand(builder, emit_iota(builder, emit_dim(builder, ids, 2)),
	                           emit_dims(builder, ids, INTS(1, 2)));
	Value *step_count = emit_reshape_to_scalar(builder, emit_dim(builder, ids, 0));
	Value *paths =
	        emit_loop(builder, step_count, nullptr, VALUES(beams), emit_gather_tree_step, ids_and_parents).at[1];

	return emit_flip(builder, emit_reshape(builder, paths, emit_shape(builder, ids)), INTS(0));
}

/* y[..., j] = j < x. A negative max_len means max(x). */
static Value *lower_sequence_mask(Builder *builder, Op *op)
{
	Value *lengths = get_operand(op, "x"), *max_length = emit_scalar_arg(builder, op, "max_len", DTYPE_INT64);

	if (!is_never_negative(builder, max_length)) {
		Value *data_max = emit_reduce(builder, ONNX_REDUCE_MAX, lengths, get_all_axes(lengths), false);

		max_length = emit_replace_negative(builder, max_length, emit_cast(builder, data_max, DTYPE_INT64));
	}

	Value *mask = emit_less(builder, emit_typed_iota(builder, max_length, get_dtype(lengths)),
	                        emit_unsqueeze(builder, lengths, INTS(-1)));

	return emit_cast(builder, mask, get_dtype_arg(op, "out_dtype", DTYPE_INT64));
}

/* y = x / shard_size == shard_id ? x % shard_size : ignore_value. */
static Value *lower_shard_index(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	int64_t index_count = get_int_arg(op, "index_num"), shard_count = get_int_arg(op, "nshards");

	if (index_count < 1 || shard_count < 1)
		refuse_op("index_num (%" PRId64 ") and nshards (%" PRId64 ") must be positive", index_count,
		          shard_count);

	Value *shard_size = emit_int_scalar(builder, get_dtype(x), (index_count - 1) / shard_count + 1);
	Value *is_in_shard = emit_equal(builder, emit_div(builder, x, shard_size),
	                                emit_scalar_arg(builder, op, "shard_id", get_dtype(x)));

	return emit_where(builder, is_in_shard, emit_mod(builder, x, shard_size),
	                  emit_scalar_arg(builder, op, "ignore_value", get_dtype(x)));
}

const PaddleOpDef gather_ops[] = {
	{ "embedding", "ids weight", .lower = lower_embedding, .ignored_args = "sparse" },
	{ "embedding_with_scaled_gradient", "ids weight", .lower = lower_embedding },
	{ "gather", "x index axis?", .lower = lower_gather, .note = "The axis must be constant." },
	{ "gather_nd", "x index", .lower = lower_gather_nd },
	{ "gather_tree", "ids parents", .lower = lower_gather_tree },
	{ "index_sample", "x index", .lower = lower_index_sample },
	{ "index_select", "x index", .lower = lower_index_select },
	{ "masked_select", "x mask", .lower = lower_masked_select },
	{ "multiplex", "inputs index", .lower = lower_multiplex },
	{ "nonzero", "x", .lower = lower_nonzero },
	{ "one_hot", "x num_classes?", .lower = lower_one_hot },
	{ "restrict_nonzero", "x", .lower = lower_nonzero, .ignored_args = "total_true_num" },
	{ "sequence_mask", "x max_len?", .lower = lower_sequence_mask },
	{ "shard_index", "x", .lower = lower_shard_index },
	{ "take_along_axis", "x index", .lower = lower_take_along_axis },
	{},
};
