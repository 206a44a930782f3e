#include "decompose/rnn.h"

#include "builder/kernels.h"

static const Opcode cell_opcodes[] = { ONNX_LSTM, ONNX_GRU, ONNX_RNN, ONNX_RNN };

static bool is_all_zeros(const Value *x)
{
	const Attr *fill_value = has_opcode(x->producer, ONNX_CONSTANT_OF_SHAPE)
	                                 ? find_attr(x->producer, "value", ATTR_TENSOR)
	                                 : nullptr;
	const Tensor *tensor = fill_value ? fill_value->tensor : x->constant;

	if (has_opcode(x->producer, ONNX_SLICE))
		return is_all_zeros(x->producer->inputs.at[0]);
	for (int64_t i = 0; tensor && i < tensor->count; i++)
		if (tensor_get_float(tensor, i) != 0)
			return false;
	return tensor != nullptr;
}

static Attrs make_rnn_attrs(const RnnLayer *layer)
{
	static const char *const relus[] = { "Relu", "Relu" };
	Attr *attrs = nullptr;

	arrput(attrs, INT_ATTR("hidden_size", layer->hidden_size));
	if (layer->directions == 2)
		arrput(attrs, STRING_ATTR("direction", "bidirectional"));
	if (layer->cell == CELL_GRU)
		arrput(attrs, INT_ATTR("linear_before_reset", 1));
	if (layer->cell == CELL_RELU)
		arrput(attrs, STRINGS_ATTR("activations", ((Strings){ relus, layer->directions })));
	return (Attrs){ attrs, (int)arrlen(attrs) };
}

static Value *emit_is_within_length(Builder *builder, const RnnLayer *layer, Value *step)
{
	return emit_unsqueeze(builder,
	                      emit_less(builder, emit_cast(builder, step, get_dtype(layer->lengths)), layer->lengths),
	                      INTS(1));
}

static Value *emit_rnn_node(Builder *builder, Value *x, RnnLayer *layer)
{
	Value *lengths = layer->lengths ? emit_cast(builder, layer->lengths, DTYPE_INT32) : nullptr;
	Values inputs = VALUES(x, layer->input_weights, layer->state_weights, layer->biases, lengths, nullptr, nullptr);
	Value **initial = inputs.at + 5;

	for (int i = 0; i < layer->states.count; i++)
		initial[i] = is_all_zeros(layer->states.at[i]) ? nullptr : layer->states.at[i];

	Values results = emit_multi_output_op(builder, cell_opcodes[layer->cell], inputs, make_rnn_attrs(layer),
	                                      1 + layer->states.count);

	for (int i = 0; i < layer->states.count; i++) {
		Value *last = emit_cast(builder, results.at[1 + i], get_dtype(x));

		/* Runtimes return zeros as the final state of a sequence of length 0. */
		if (lengths && initial[i])
			last = emit_where(
			        builder,
			        emit_is_within_length(builder, layer, emit_int_scalar(builder, DTYPE_INT64, 0)), last,
			        initial[i]);
		layer->states.at[i] = last;
	}
	return results.at[0];
}

static Values emit_lstm_cell(Builder *builder, Value *sums, Value *c)
{
	Values gates = emit_even_split(builder, sums, -1, 4);
	Value *retained = emit_mul(builder, ONNX(builder, ONNX_SIGMOID, gates.at[2]), c);

	c = emit_add(
	        builder, retained,
	        emit_mul(builder, ONNX(builder, ONNX_SIGMOID, gates.at[0]), ONNX(builder, ONNX_TANH, gates.at[3])));
	return copy_values(
	        VALUES(emit_mul(builder, ONNX(builder, ONNX_SIGMOID, gates.at[1]), ONNX(builder, ONNX_TANH, c)), c));
}

static Value *emit_gru_cell(Builder *builder, Value *input_projection, Value *state_projection, Value *h)
{
	Values x = emit_even_split(builder, input_projection, -1, 3),
	       s = emit_even_split(builder, state_projection, -1, 3);
	Value *update = ONNX(builder, ONNX_SIGMOID, emit_add(builder, x.at[0], s.at[0])),
	      *reset = ONNX(builder, ONNX_SIGMOID, emit_add(builder, x.at[1], s.at[1]));
	Value *candidate = ONNX(builder, ONNX_TANH, emit_add(builder, x.at[2], emit_mul(builder, reset, s.at[2])));

	return emit_add(builder, candidate, emit_mul(builder, update, emit_sub(builder, h, candidate)));
}

static Values emit_next_states(Builder *builder, Cell cell, Value *input_projection, Value *state_projection,
                               Values states)
{
	if (cell == CELL_LSTM)
		return emit_lstm_cell(builder, emit_add(builder, input_projection, state_projection), states.at[1]);
	if (cell == CELL_GRU)
		return copy_values(VALUES(emit_gru_cell(builder, input_projection, state_projection, states.at[0])));

	Value *sum = emit_add(builder, input_projection, state_projection);

	if (cell != CELL_RELU)
		return copy_values(VALUES(ONNX(builder, ONNX_TANH, sum)));
	/* Like Paddle and the RNN kernel, this maps NaN to 0, so that it does not reach all later steps. */
	return copy_values(VALUES(
	        emit_where(builder, emit_greater_scalar(builder, sum, 0), sum, emit_scalar_like(builder, sum, 0))));
}

typedef struct {
	const RnnLayer *layer;
	Value *input_projections; /* [iterations, directions, batch, gates * hidden] */
	Value *steps;             /* [iterations, directions, 1]: the time step of each direction */
	Value *weights, *biases;
} RnnLoop;

static void emit_rnn_iteration(Builder *builder, Iteration *iteration, void *context)
{
	const RnnLoop *loop = context;
	Value *state_projection =
	        emit_add(builder, emit_matmul(builder, iteration->carried.at[0], loop->weights), loop->biases);
	Values next = emit_next_states(builder, loop->layer->cell,
	                               emit_gather(builder, loop->input_projections, iteration->index, 0),
	                               state_projection, iteration->carried);
	Value *output = next.at[0];

	if (loop->layer->lengths) {
		Value *is_active = emit_is_within_length(builder, loop->layer,
		                                         emit_gather(builder, loop->steps, iteration->index, 0));

		is_active = emit_transpose(builder, is_active, INTS(0, 2, 1));
		output = emit_where(builder, is_active, output, emit_scalar_like(builder, output, 0));
		for (int i = 0; i < next.count; i++)
			next.at[i] = emit_where(builder, is_active, next.at[i], iteration->carried.at[i]);
	}
	iteration->carried = next;
	iteration->scan_outputs = copy_values(VALUES(output));
}

/* Reverses time, on axis 0, for the second direction, on axis 1. */
static Value *emit_reverse_backward_direction(Builder *builder, Value *x, int directions)
{
	if (directions == 1)
		return x;

	Values halves = emit_even_split(builder, x, 1, 2);

	return emit_concat(builder, VALUES(halves.at[0], emit_flip(builder, halves.at[1], INTS(0))), 1);
}

static Value *emit_rnn_as_loop(Builder *builder, Value *x, RnnLayer *layer)
{
	Values biases = emit_even_split(builder, emit_unsqueeze(builder, layer->biases, INTS(1)), -1, 2);
	Value *count = emit_dim(builder, x, 0), *weights = emit_matrix_transpose(builder, layer->input_weights);
	Value *input_projections =
	        emit_add(builder, emit_matmul(builder, emit_unsqueeze(builder, x, INTS(1)), weights), biases.at[0]);
	Value *steps = emit_expand(builder, emit_unsqueeze(builder, emit_iota(builder, count), INTS(1, 2)),
	                           emit_ints(builder, INTS(1, layer->directions, 1)));
	RnnLoop loop = { layer, emit_reverse_backward_direction(builder, input_projections, layer->directions),
		         emit_reverse_backward_direction(builder, steps, layer->directions),
		         emit_matrix_transpose(builder, layer->state_weights), biases.at[1] };
	Values results = emit_loop(builder, emit_reshape_to_scalar(builder, count), nullptr, layer->states,
	                           emit_rnn_iteration, &loop);

	layer->states.at = results.at;
	return emit_reverse_backward_direction(builder, results.at[layer->states.count], layer->directions);
}

Value *emit_rnn(Builder *builder, Value *x, RnnLayer *layer)
{
	bool has_node = has_kernel(builder, cell_opcodes[layer->cell], get_dtype(x));
	Value *y = (has_node ? emit_rnn_node : emit_rnn_as_loop)(builder, x, layer);

	return layer->directions == 1 ? emit_squeeze(builder, y, INTS(1))
	                              : emit_flatten_axes(builder, emit_move_axis(builder, y, 1, 2), 2, 4);
}
