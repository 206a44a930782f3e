/* The node stream, which onnx-nodes(5) describes. */
#pragma once

#include "io/stream.h"
#include "onnx/ir/graph.h"

/* Standard output, set up so that a failure of this program reaches the next stage. Call it before reading. */
Stream open_node_output(void);
/* Removes dead nodes, names all nodes and values, and writes it with its end record. */
void write_model(Model *model, Stream output);
/*
 * Reads a whole stream and checks each node's form, and that every value is defined once, before its use. Inputs,
 * outputs, initializers and declared values have their types; other values have none until infer_node() has seen their
 * producer. A node's scope is its name up to the last slash.
 */
Model *read_model(Stream input);
