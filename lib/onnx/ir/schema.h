/* The schemas of the standard ops: inputs, outputs and attributes. The shape rules check the types. */
#pragma once

#include "onnx/ir/graph.h"

/* Raises an error unless `node` is valid at `opset`. An op of another domain has no schema. */
void check_node(const Node *node, int opset);
/* The part of that check which covers the inputs and outputs of a standard op. */
void check_arity(const Node *node, int opset);
/* The first opset, from MIN_OPSET on, that has the op. */
int get_first_opset(Opcode opcode);
