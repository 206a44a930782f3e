/* Graph neural networks: message passing along edges, and segment reductions. */
#include "decompose/scatter.h"
#include "lower/op.h"

/* Reduces the rows that have the same segment id. An empty segment is zero. */
static Value *emit_segment_reduce(Builder *builder, Op *op, const char *reduction_arg, Value *rows, Value *segment_ids,
                                  Value *segment_count)
{
	enum { SUM, MEAN, MAX, MIN };
	static const ScatterMode modes[] = {
		[SUM] = SCATTER_ADD, [MEAN] = SCATTER_ADD, [MAX] = SCATTER_MAX, [MIN] = SCATTER_MIN
	};
	int reduction = get_enum_arg(op, reduction_arg, "SUM MEAN MAX MIN");
	Value *zero = emit_scalar_like(builder, rows, 0), *indices = emit_expand_indices(builder, segment_ids, 0, rows);
	Value *reduced = emit_fill(
	        builder,
	        CONCAT_VECTORS(builder, segment_count, emit_dims(builder, rows, ints_range(1, get_rank(rows)))), zero);

	reduced = (reduction >= MAX ? emit_scatter_excluding_self : emit_scatter_elements)(builder, reduced, indices,
	                                                                                   rows, 0, modes[reduction]);
	if (reduction != MEAN)
		return reduced;

	Value *one = emit_scalar_like(builder, rows, 1), *ones = emit_fill(builder, emit_dim(builder, rows, 0), one);
	Value *row_counts =
	        emit_scatter_along(builder, emit_fill(builder, segment_count, zero), segment_ids, ones, 0, SCATTER_ADD);

	return emit_div(builder, reduced,
	                emit_align_to_axis(builder, emit_max(builder, row_counts, one), 0, get_rank(rows)));
}

/* The ids are sorted, so the number of segments is the last id + 1. */
static Value *lower_segment_pool(Builder *builder, Op *op)
{
	Value *ids = emit_reshape_to_vector(builder, get_operand(op, "segment_ids"));
	Value *last_id = emit_gather(builder, ids, emit_ints(builder, INTS(-1)), 0);
	Value *segment_count = emit_add_scalar(builder, emit_cast(builder, last_id, DTYPE_INT64), 1);

	return emit_segment_reduce(builder, op, "pooltype", get_operand(op, "x"), ids, segment_count);
}

static Value *emit_node_features(Builder *builder, Op *op, const char *features_arg, const char *index_arg)
{
	return emit_gather(builder, get_operand(op, features_arg),
	                   emit_reshape_to_vector(builder, get_operand(op, index_arg)), 0);
}

static Value *emit_message(Builder *builder, Op *op, Value *x, Value *y)
{
	if (get_rank(x) != get_rank(y))
		refuse_op("x and y must have the same rank, but have %d and %d", get_rank(x), get_rank(y));
	return get_enum_arg(op, "message_op", "ADD MUL") ? emit_mul(builder, x, y) : emit_add(builder, x, y);
}

/* Reduces the messages by `dst_index`. An out_size below 1 means the number of rows of x. */
static Value *emit_aggregation(Builder *builder, Op *op, Value *messages)
{
	Value *out_size = emit_ints_arg(builder, op, "out_size");
	Value *node_count = emit_dim(builder, get_operand(op, "x"), 0);
	Value *has_out_size = emit_greater_scalar(builder, out_size, 0);
	int64_t static_has_out_size;
	Value *row_count = try_get_int(has_out_size, &static_has_out_size)
	                           ? (static_has_out_size ? out_size : node_count)
	                           : emit_where(builder, has_out_size, out_size, node_count);

	return emit_segment_reduce(builder, op, "reduce_op", messages, get_operand(op, "dst_index"), row_count);
}

static Value *lower_send_u_recv(Builder *builder, Op *op)
{
	return emit_aggregation(builder, op, emit_node_features(builder, op, "x", "src_index"));
}

static Value *lower_send_ue_recv(Builder *builder, Op *op)
{
	Value *sources = emit_node_features(builder, op, "x", "src_index");

	return emit_aggregation(builder, op, emit_message(builder, op, sources, get_operand(op, "y")));
}

static Value *lower_send_uv(Builder *builder, Op *op)
{
	Value *sources = emit_node_features(builder, op, "x", "src_index");

	return emit_message(builder, op, sources, emit_node_features(builder, op, "y", "dst_index"));
}

const PaddleOpDef graph_nn_ops[] = {
	{ "segment_pool", "x segment_ids", .lower = lower_segment_pool },
	{ "send_u_recv", "x src_index dst_index out_size?", .lower = lower_send_u_recv },
	{ "send_ue_recv", "x y src_index dst_index out_size?", .lower = lower_send_ue_recv },
	{ "send_uv", "x y src_index dst_index", .lower = lower_send_uv },
	{},
};
