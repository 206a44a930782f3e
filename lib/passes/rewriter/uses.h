/*
 * Updates the use counts during a pass, so that a pattern can tell whether a fusion saves a node. A wrong count costs
 * nodes, and never changes results. The uses in the bodies of a dead node stay counted.
 */
#pragma once

#include "onnx/ir/graph.h"

/* Transfers the uses of `old` to `new`, and updates the operands of each node that becomes live or dead. */
void move_uses(UseCounts *counts, Value *old, Value *new);
