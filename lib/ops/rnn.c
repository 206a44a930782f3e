/* Multi-layer LSTM, GRU and simple RNN. */
#include "decompose/rnn.h"
#include "lower/op.h"

/* For each gate in ONNX's order, its index in Paddle's. */
static Ints get_gate_order(Cell cell)
{
	static const int64_t lstm[] = { 0, 3, 1, 2 }, gru[] = { 1, 0, 2 };

	return cell == CELL_LSTM ? (Ints){ lstm, 4 } : cell == CELL_GRU ? (Ints){ gru, 3 } : ints_range(0, 1);
}

/*
 * Concatenates every `stride`th of a layer's 2 * directions parameters as [directions, dims...], in ONNX's gate order.
 */
static Value *emit_gate_parameters(Builder *builder, const RnnLayer *layer, Value **first, int stride, Ints dims)
{
	Values parts = values_new(2 * layer->directions / stride);
	Ints order = get_gate_order(layer->cell);

	for (int i = 0; i < parts.count; i++, first += stride)
		parts.at[i] = *first;

	Value *concatenated = emit_concat(builder, parts, 0);

	if (order.count > 1)
		concatenated = emit_gather(
		        builder,
		        emit_reshape(builder, concatenated, emit_ints(builder, INTS(parts.count, order.count, -1))),
		        emit_ints(builder, order), 1);
	return emit_reshape(builder, concatenated, emit_ints(builder, ints_concat(INTS(layer->directions), dims)));
}

/*
 * `parameters` has the weights of all layers, then their biases. Each direction has one for the input and one for the
 * state.
 */
static void set_parameters(Builder *builder, RnnLayer *layer, Values parameters, int first_index)
{
	int64_t row_count = checked_mul(get_gate_order(layer->cell).count, layer->hidden_size);

	layer->input_weights =
	        emit_gate_parameters(builder, layer, parameters.at + first_index, 2, INTS(row_count, -1));
	layer->state_weights = emit_gate_parameters(builder, layer, parameters.at + first_index + 1, 2,
	                                            INTS(row_count, layer->hidden_size));
	layer->biases = emit_gate_parameters(builder, layer, parameters.at + parameters.count / 2 + first_index, 1,
	                                     INTS(checked_mul(2, row_count)));
}

static Value *lower_rnn(Builder *builder, Op *op)
{
	Value *x = get_operand(op, "x");
	Values initial_states = get_operand_list(op, "pre_state"), parameters = get_operand_list(op, "weight_list");
	RnnLayer layer = { .cell = get_enum_arg(op, "mode", "LSTM GRU RNN_TANH RNN_RELU"),
		           .directions = 1 + get_bool_arg(op, "is_bidirec"),
		           .hidden_size = get_int_arg(op, "hidden_size"),
		           .lengths = get_operand(op, "sequence_length") };
	int64_t layer_count = get_int_arg(op, "num_layers");
	Values final_states = values_new(layer.cell == CELL_LSTM ? 2 : 1);

	if (!get_bool_arg(op, "is_test") && layer_count > 1 && get_float_arg(op, "dropout_prob") != 0)
		refuse_op("is_test is false and dropout_prob is not 0; call eval() before exporting");
	if (layer_count < 1 || layer.hidden_size < 1 || initial_states.count != final_states.count ||
	    parameters.count != checked_mul(layer_count, INT64_C(4) * layer.directions))
		refuse_op("pre_state and weight_list do not match mode, num_layers and hidden_size");
	for (int state_index = 0; state_index < layer_count * layer.directions; state_index += layer.directions) {
		layer.states = copy_values(initial_states);
		for (int i = 0; layer_count > 1 && i < final_states.count; i++)
			layer.states.at[i] = emit_slice_axis(builder, initial_states.at[i], 0, state_index,
			                                     state_index + layer.directions);
		set_parameters(builder, &layer, parameters, 2 * state_index);
		x = emit_rnn(builder, x, &layer);
		for (int i = 0; i < final_states.count; i++)
			final_states.at[i] = state_index
			                             ? CONCAT_VECTORS(builder, final_states.at[i], layer.states.at[i])
			                             : layer.states.at[i];
	}
	set_result_list(op, 2, final_states);
	return x;
}

const PaddleOpDef rnn_ops[] = {
	{ "rnn", "x pre_state weight_list sequence_length? dropout_state_in?", .lower = lower_rnn, .in_place = "-",
	  .ignored_args = "dropout_state_in dropout_prob input_size seed",
	  .note = "With float64, the op becomes a Loop." },
	{},
};
