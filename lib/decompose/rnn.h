/* Recurrent layers, in the layout of ONNX's RNN, GRU and LSTM. */
#pragma once

#include "builder/builder.h"

typedef enum { CELL_LSTM, CELL_GRU, CELL_TANH, CELL_RELU } Cell;

typedef struct {
	Cell cell;
	int directions;
	int64_t hidden_size;
	Value *input_weights, *state_weights; /* [directions, gates * hidden, inputs or hidden] */
	Value *biases;                        /* [directions, 2 * gates * hidden]: the input's, then the state's */
	Values states;                        /* h, and an LSTM's c: each [directions, batch, hidden] */
	Value *lengths; /* can be nullptr. After its length, a sequence outputs zeros and keeps its states */
} RnnLayer;

/* Maps [steps, batch, inputs] to [steps, batch, directions * hidden], and sets `layer->states` to the final states. */
Value *emit_rnn(Builder *builder, Value *x, RnnLayer *layer);
