/* The fused attention ops of CUDA builds. Their tensors are [batch, sequence_length, head_count, head_dim]. */
#include <math.h>

#include "decompose/normalize.h"
#include "lower/op.h"

typedef struct {
	Value *query, *key, *value;
	Value *bias;    /* may be nullptr */
	bool is_causal; /* query i attends to keys 0 to i, for any number of keys */
	double scale;   /* negative means 1 / sqrt(head_dim) */
} Attention;

/* Sets scores[..., i, j] to -inf where j > i. */
static Value *emit_causal_mask(Builder *builder, Value *scores)
{
	/* The dims may be equal. The first to be emitted then serves for both, so their order must be fixed. */
	Value *column_count = emit_dim(builder, scores, -1), *row_count = emit_dim(builder, scores, -2);
	Value *diagonals = emit_diagonal_index_matrix(builder, row_count, column_count);

	return emit_where(builder, emit_greater_scalar(builder, diagonals, 0),
	                  emit_scalar_like(builder, scores, -INFINITY), scores);
}

/*
 * Transposes `x` to [batch, head_count, sequence_length, head_dim]. If `query` has more heads, consecutive query heads
 * share one head of `x`.
 */
static Value *emit_heads_first(Builder *builder, Value *x, Value *query)
{
	if (get_rank(x) != 4)
		refuse_op("query, key and value must have rank 4, but one is %s", format_type(&x->type));
	x = emit_move_axis(builder, emit_widen_half(builder, x), 2, 1);
	if (get_dim(x, 1) == get_dim(query, 2) || get_dim(x, 1) == 1)
		return x;

	Value *head_count = emit_dim(builder, query, 2);
	Value *group_size = emit_div(builder, head_count, emit_dim(builder, x, 1));

	return emit_gather(builder, x, emit_div(builder, emit_iota(builder, head_count), group_size), 1);
}

/* softmax(scale * query * transpose(key) + bias) * value. The result is 0 for a query whose keys are all masked. */
static Value *emit_attention(Builder *builder, Attention args)
{
	Value *query = emit_heads_first(builder, args.query, args.query);
	Value *key = emit_heads_first(builder, args.key, args.query);
	Value *head_dim =
	        emit_reshape_to_scalar(builder, emit_cast(builder, emit_dim(builder, query, 3), get_dtype(query)));
	Value *scores = emit_matmul(builder, query, emit_move_axis(builder, key, 2, 3));

	scores = args.scale < 0 ? emit_div(builder, scores, ONNX(builder, ONNX_SQRT, head_dim))
	                        : emit_mul_scalar(builder, scores, args.scale);
	if (args.bias)
		scores = emit_add(builder, scores, emit_cast(builder, args.bias, get_dtype(scores)));
	if (args.is_causal)
		scores = emit_causal_mask(builder, scores);

	Value *output = emit_matmul(builder, emit_softmax(builder, ONNX_SOFTMAX, scores, 3),
	                            emit_heads_first(builder, args.value, args.query));

	if (args.bias) {
		Value *max_scores = emit_reduce(builder, ONNX_REDUCE_MAX, scores, INTS(3), true);

		output = emit_where(builder, emit_equal_scalar(builder, max_scores, -INFINITY),
		                    emit_scalar_like(builder, output, 0), output);
	}
	return emit_cast(builder, emit_move_axis(builder, output, 1, 2), get_dtype(args.query));
}

/*
 * Paddle's causal mask aligns the first query with the first key. The original FlashAttention 2 aligns the last ones.
 */
static Value *emit_flash_attention(Builder *builder, Op *op, Value *query, Value *key, Value *value)
{
	require_no_dropout(op, "dropout");
	if (get_bool_arg(op, "causal") && get_operand(op, "attn_mask"))
		refuse_op(
		        "it has both causal and attn_mask, for which Paddle's result depends on the GPU's block size; "
		        "add the causal mask to attn_mask, and set causal to False");
	return emit_attention(builder, (Attention){ query, key, value, get_operand(op, "attn_mask"),
	                                            get_bool_arg(op, "causal"), -1 });
}

static Value *lower_flash_attn(Builder *builder, Op *op)
{
	return emit_flash_attention(builder, op, get_operand(op, "q"), get_operand(op, "k"), get_operand(op, "v"));
}

/*
 * `qkv` is [batch, sequence_length, group_count + 2, key_head_count, head_dim]: the query groups, the key, the value.
 */
static Value *lower_flash_attn_qkvpacked(Builder *builder, Op *op)
{
	Value *packed = get_operand(op, "qkv");
	Value *query = emit_flatten_axes(builder, emit_slice_axis(builder, packed, 2, 0, -2), 2, 4);
	Value *key = emit_select(builder, packed, 2, -2);

	return emit_flash_attention(builder, op, query, key, emit_select(builder, packed, 2, -1));
}

static Value *lower_memory_efficient_attention(Builder *builder, Op *op)
{
	if (get_float_arg(op, "dropout_p") != 0)
		refuse_op(
		        "its dropout_p is not 0, and Paddle's kernel applies dropout in eval mode too; export it with "
		        "p=0");
	return emit_attention(builder, (Attention){ get_operand(op, "query"), get_operand(op, "key"),
	                                            get_operand(op, "value"), get_operand(op, "bias"),
	                                            get_bool_arg(op, "causal"), get_float_arg(op, "scale") });
}

/* softmax(x + mask), computed in at least float32. */
static Value *lower_fused_softmax_mask(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x"), *scores = emit_widen_half(builder, x);

	scores = emit_add(builder, scores, emit_cast(builder, get_operand(op, "mask"), get_dtype(scores)));
	return emit_cast(builder, emit_softmax(builder, ONNX_SOFTMAX, scores, -1), get_dtype(x));
}

static Value *emit_causal_softmax(Builder *builder, Value *x)
{
	return emit_softmax(builder, ONNX_SOFTMAX, emit_causal_mask(builder, x), -1);
}

/*
 * Maps each pair (u, v) to (-v, u). A pair is two adjacent elements if `is_interleaved` (which Paddle calls "neox"),
 * else one from each half.
 */
static Value *emit_rotated_pairs(Builder *builder, Value *x, bool is_interleaved)
{
	if (is_interleaved) {
		Value *pairs = emit_unflatten_axis(builder, x, 3, nullptr, emit_ints(builder, INTS(2)));

		return emit_flatten_axes(builder, emit_rotated_pairs(builder, pairs, false), 3, 5);
	}

	Values halves = emit_even_split(builder, x, -1, 2);

	return emit_concat(builder, VALUES(emit_neg(builder, halves.at[1]), halves.at[0]), -1);
}

/* The sin or cos table, as [batch or 1, sequence_length, 1, rotary_dim]. `time_major` swaps the first two axes. */
static Value *emit_rotary_table(Builder *builder, Op *op, const char *name, Opcode opcode)
{
	Value *query = emit_widen_half(builder, get_operand(op, "q"));
	Value *position_ids = get_operand(op, "position_ids");
	Value *table = get_operand(op, name);
	bool is_time_major = get_bool_arg(op, "time_major");
	Value *head_dim = emit_dim(builder, query, 3), *sequence_length = emit_dim(builder, query, !is_time_major);

	if (has_arg(op, "sin") && has_arg(op, "cos")) {
		table = emit_cast(builder, emit_flatten_axes(builder, table, 0, get_rank(table) - 1), get_dtype(query));
		if (position_ids) {
			table = emit_gather(builder, table, position_ids, 0);
		} else {
			table = emit_slice(builder, table, INTS(0), emit_ints(builder, INTS(0)), sequence_length,
			                   nullptr);
			table = emit_unsqueeze(builder, table, INTS(0));
		}
	} else {
		Value *even_indices = emit_mul_scalar(
		        builder, emit_div(builder, emit_iota(builder, head_dim), emit_ints(builder, INTS(2))), -2);
		Value *exponents = emit_div(builder, emit_cast(builder, even_indices, DTYPE_FLOAT32),
		                            emit_cast(builder, head_dim, DTYPE_FLOAT32));
		Value *frequencies = ONNX(builder, ONNX_POW,
		                          emit_scalar_arg(builder, op, "rotary_emb_base", DTYPE_FLOAT32), exponents);

		if (!position_ids)
			position_ids = emit_unsqueeze(builder, emit_iota(builder, sequence_length), INTS(0));

		Value *positions = emit_cast(builder, emit_unsqueeze(builder, position_ids, INTS(2)), DTYPE_FLOAT32);

		table = ONNX(builder, opcode, emit_mul(builder, positions, frequencies));
	}
	return emit_unsqueeze(
	        builder,
	        emit_cast(builder, is_time_major ? emit_move_axis(builder, table, 0, 1) : table, get_dtype(query)),
	        INTS(2));
}

/* y = x * cos + rotate(x) * sin, for each of q, k and v. */
static Value *lower_rotary_embedding(Builder *builder, Op *op)
{
	static const char *const names[] = { "q", "k", "v" };
	Value *sines = emit_rotary_table(builder, op, "sin", ONNX_SIN);
	Value *cosines = emit_rotary_table(builder, op, "cos", ONNX_COS);

	for (size_t i = 0; i < countof(names); i++) {
		Value *x = get_operand(op, names[i]);

		if (!x)
			continue;

		/* Only the first rotary_dim elements of each head are rotated. */
		Value *widened = emit_widen_half(builder, x), *rotary_dim = emit_dim(builder, sines, 3);
		Value *rotary_part =
		        emit_slice(builder, widened, INTS(3), emit_ints(builder, INTS(0)), rotary_dim, nullptr);
		Value *unrotated_part =
		        emit_slice(builder, widened, INTS(3), rotary_dim, emit_ints(builder, INTS(INT64_MAX)), nullptr);
		Value *sine_terms = emit_mul(
		        builder, emit_rotated_pairs(builder, rotary_part, get_bool_arg(op, "use_neox_rotary_style")),
		        sines);
		Value *rotated = emit_add(builder, emit_mul(builder, rotary_part, cosines), sine_terms);
		Value *y = emit_concat(builder, VALUES(rotated, unrotated_part), 3);

		set_result(op, i, emit_cast(builder, assume_dims(builder, y, get_dims(&x->type)), get_dtype(x)));
	}
	return nullptr;
}

static const char flash_note[] = "Using both causal and attn_mask is refused.";
static const char flash_ignored_args[] = "fixed_seed_offset dropout return_softmax rng_name";

const PaddleOpDef attention_ops[] = {
	{ "flash_attn", "q k v fixed_seed_offset? attn_mask?", .lower = lower_flash_attn,
	  .ignored_args = flash_ignored_args, .note = flash_note },
	{ "flash_attn_qkvpacked", "qkv fixed_seed_offset? attn_mask?", .lower = lower_flash_attn_qkvpacked,
	  .ignored_args = flash_ignored_args, .note = flash_note },
	{ "fused_rotary_position_embedding", "q k? v? sin? cos? position_ids?", .lower = lower_rotary_embedding,
	  .ignored_args = "rotary_emb_base" },
	{ "fused_softmax_mask", "x mask", .lower = lower_fused_softmax_mask },
	{ "fused_softmax_mask_upper_triangle", "x", .unary = emit_causal_softmax },
	{ "memory_efficient_attention",
	  "query key value bias? cu_seqlens_q? cu_seqlens_k? causal_diagonal? seqlen_k? max_seqlen_q? max_seqlen_k?",
	  .lower = lower_memory_efficient_attention, .ignored_args = "max_seqlen_q max_seqlen_k is_test",
	  .note = "Block-diagonal masks and dropout are refused." },
	{},
};
