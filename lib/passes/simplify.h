#pragma once

#include "onnx/ir/graph.h"

/*
 * Applies the rewrite patterns and the loop passes until nothing changes. Only a weight that has a file is read.
 * `is_tracing` prints each rewrite on stderr.
 */
void simplify_model(Model *model, bool is_tracing);
