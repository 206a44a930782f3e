/* The handover between two stages in one process. */
#pragma once

#include "onnx/ir/graph.h"

/*
 * Returns what read_model() would read from the stream that write_model() would write, without encoding it. So a stage
 * gives the same result in either case. The result shares tensors and names with `model`, which must not be used again.
 */
Model *reload_model(Model *model);
