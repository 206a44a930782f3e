/* Viterbi decoding and CTC loss: dynamic programming over the time steps of padded sequences. */
#include "ops/reduction.h"

typedef struct {
	Value *potentials;  /* [batch, steps, tags] */
	Value *transitions; /* [from, to] */
	Value *lengths;     /* [batch, 1] */
	Value *max_length;
	Value *backpointers; /* [steps, batch, tags] */
} Viterbi;

/* scores[to] = max(scores[from] + transitions[from, to]) + potentials[to]. After its end, a sequence keeps its tag. */
static void emit_viterbi_step(Builder *builder, Iteration *iteration, void *context)
{
	const Viterbi *viterbi = context;
	Value *scores = iteration->carried.at[0];
	Value *is_first = emit_equal(builder, iteration->index, emit_int_scalar(builder, DTYPE_INT64, 0));
	Value *path_scores = emit_add(builder, emit_unsqueeze(builder, scores, INTS(2)), viterbi->transitions);
	Value *best_scores = emit_where(builder, is_first, scores,
	                                emit_reduce(builder, ONNX_REDUCE_MAX, path_scores, INTS(1), false));
	Value *next_scores =
	        emit_add(builder, best_scores, emit_gather(builder, viterbi->potentials, iteration->index, 1));
	Value *is_in_sequence = emit_less(builder, iteration->index, viterbi->lengths);
	Value *previous_tags =
	        emit_where(builder, is_in_sequence, emit_arg_reduce(builder, ONNX_ARG_MAX, path_scores, 1, false),
	                   emit_axis_indices(builder, scores, 1));

	next_scores = emit_where(builder, emit_or(builder, is_in_sequence, is_first), next_scores, scores);
	iteration->carried.at[0] = assume_dims(builder, next_scores, get_dims(&scores->type));
	iteration->scan_outputs = copy_values(VALUES(previous_tags));
}

/* Follows one backpointer. The path is 0 after the end of a sequence. */
static void emit_backtrack_step(Builder *builder, Iteration *iteration, void *context)
{
	const Viterbi *viterbi = context;
	Value *tags = iteration->carried.at[0];
	Value *step = emit_sub(builder, emit_add_scalar(builder, viterbi->max_length, -1), iteration->index);
	Value *masked_tags = emit_where(builder, emit_less(builder, step, viterbi->lengths), tags,
	                                emit_scalar_like(builder, tags, 0));

	iteration->carried.at[0] =
	        emit_gather_elements(builder, emit_gather(builder, viterbi->backpointers, step, 0), tags, 1);
	iteration->scan_outputs = copy_values(VALUES(emit_squeeze(builder, masked_tags, INTS(1))));
}

/* With include_bos_eos_tag, the last row of the transitions is the start tag, and the row before it the stop tag. */
static Value *lower_viterbi_decode(Builder *builder, Op *op)
{
	Value *potentials = get_operand(op, "potentials"), *transitions = get_operand(op, "transition_params");
	Value *lengths = emit_align_to_axis(builder, emit_cast(builder, get_operand(op, "lengths"), DTYPE_INT64), 0, 2);
	Value *zero = emit_scalar_like(builder, potentials, 0);
	Viterbi viterbi = { potentials, transitions, lengths,
		            emit_reduce(builder, ONNX_REDUCE_MAX, lengths, INTS(0, 1), false), nullptr };
	bool has_bos_eos = get_bool_arg(op, "include_bos_eos_tag");
	Value *initial_scores = emit_expand(builder, has_bos_eos ? emit_select(builder, transitions, 0, -1) : zero,
	                                    emit_dims(builder, potentials, INTS(0, 2)));
	Values forward =
	        emit_loop(builder, viterbi.max_length, nullptr, VALUES(initial_scores), emit_viterbi_step, &viterbi);
	Value *scores = forward.at[0];

	if (has_bos_eos) {
		Value *stop_scores = emit_where(builder, emit_greater_scalar(builder, lengths, 0),
		                                emit_select(builder, transitions, 0, -2), zero);

		scores = emit_add(builder, scores, stop_scores);
	}
	viterbi.backpointers = forward.at[1];

	Value *last_tags = emit_arg_reduce(builder, ONNX_ARG_MAX, scores, 1, true);
	Value *reversed_paths =
	        emit_loop(builder, viterbi.max_length, nullptr, VALUES(last_tags), emit_backtrack_step, &viterbi).at[1];

	set_result(op, 1, emit_transpose(builder, emit_flip(builder, reversed_paths, INTS(0)), INTS(1, 0)));
	return emit_reduce(builder, ONNX_REDUCE_MAX, scores, INTS(1), false);
}

/* Replaces log(0), because the difference of two infinities is NaN. */
constexpr double LOG_ZERO = -1e30;

/* The states of a CTC alignment are the labels, with a blank before each and after the last. */
typedef struct {
	Value *log_probabilities; /* [steps, batch, classes] */
	Value *states, *may_skip; /* [batch, states] */
	Value *lengths;           /* [batch, 1] */
} CtcAlignment;

/* Shifts each row by one column towards its end, and inserts `pad_value`. */
static Value *emit_shift_columns(Builder *builder, Value *rows, Value *pad_value)
{
	return assume_dims(builder, emit_slice_axis(builder, emit_prepend(builder, pad_value, rows, 1), 1, 0, -1),
	                   get_dims(&rows->type));
}

/* The forward recursion: alpha[s] = logsumexp(alpha[s], alpha[s - 1], alpha[s - 2] if may_skip) + emissions[s]. */
static void emit_ctc_step(Builder *builder, Iteration *iteration, void *context)
{
	const CtcAlignment *alignment = context;
	Value *alpha = iteration->carried.at[0], *log_zero = emit_scalar_like(builder, alpha, LOG_ZERO);
	Value *from_previous = emit_shift_columns(builder, alpha, log_zero);
	Value *from_skip = emit_where(builder, alignment->may_skip,
	                              emit_shift_columns(builder, from_previous, log_zero), log_zero);
	Value *log_probabilities = emit_gather(builder, alignment->log_probabilities, iteration->index, 0);
	Value *emissions = emit_gather_elements(builder, log_probabilities, alignment->states, 1);
	Value *next =
	        emit_add(builder, emit_log_add_exp(builder, emit_log_add_exp(builder, alpha, from_previous), from_skip),
	                 emissions);

	next = emit_where(builder, emit_less(builder, iteration->index, alignment->lengths),
	                  emit_max(builder, next, log_zero), alpha);
	iteration->carried.at[0] = assume_dims(builder, next, get_dims(&alpha->type));
}

/* The operand as int64 [batch, 1]. */
static Value *emit_lengths_operand(Builder *builder, Op *op, const char *name)
{
	if (!get_operand(op, name))
		refuse_op("without %s the op needs LoD, and ONNX has no LoD; pass padded tensors and their lengths",
		          name);
	return emit_align_to_axis(
	        builder, emit_cast(builder, emit_reshape_to_vector(builder, get_operand(op, name)), DTYPE_INT64), 0, 2);
}

/* loss = -log P(labels | logits). Paddle returns 0 if no alignment exists. */
static Value *lower_warpctc(Builder *builder, Op *op)
{
	Value *logits = get_operand(op, "logits"), *labels = emit_cast(builder, get_operand(op, "label"), DTYPE_INT64);
	Value *label_counts = emit_lengths_operand(builder, op, "labels_length");
	Value *blank = emit_scalar_arg(builder, op, "blank", DTYPE_INT64);
	Value *log_zero = emit_scalar_like(builder, logits, LOG_ZERO), *zero = emit_scalar_like(builder, logits, 0);

	labels = emit_where(builder, emit_less(builder, emit_axis_indices(builder, labels, 1), label_counts), labels,
	                    blank);

	Value *pairs = emit_stack(builder, VALUES(labels, emit_expand(builder, blank, emit_shape(builder, labels))), 2);
	Value *states = emit_prepend(builder, blank, emit_flatten_axes(builder, pairs, 1, 3), 1);
	Value *state_indices = emit_axis_indices(builder, states, 1);
	Value *may_skip = emit_not_equal(
	        builder, states, emit_shift_columns(builder, emit_shift_columns(builder, states, blank), blank));
	CtcAlignment alignment = { emit_softmax(builder, ONNX_LOG_SOFTMAX, logits, 2), states, may_skip,
		                   emit_lengths_operand(builder, op, "logits_length") };
	Value *initial_alpha = emit_expand(
	        builder, emit_where(builder, emit_greater_scalar(builder, state_indices, 0), log_zero, zero),
	        emit_shape(builder, states));
	Value *step_count = emit_reshape_to_scalar(builder, emit_dim(builder, logits, 0));
	Value *alpha = emit_loop(builder, step_count, nullptr, VALUES(initial_alpha), emit_ctc_step, &alignment).at[0];
	Value *log_likelihoods = emit_log_add_exp(builder, alpha, emit_shift_columns(builder, alpha, log_zero));
	Value *loss = emit_neg(
	        builder, emit_gather_elements(builder, log_likelihoods, emit_mul_scalar(builder, label_counts, 2), 1));

	return emit_where(builder, emit_greater_scalar(builder, loss, -LOG_ZERO / 2), zero, loss);
}

const PaddleOpDef ctc_viterbi_ops[] = {
	{ "viterbi_decode", "potentials transition_params lengths", .lower = lower_viterbi_decode },
	{ "warpctc", "logits label logits_length? labels_length?", .lower = lower_warpctc,
	  .ignored_args = "norm_by_times",
	  .note = "It needs logits_length and labels_length, because ONNX has no LoD." },
	{},
};
