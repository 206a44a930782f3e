/* Lazy constants: large tensors that are computed from weights only when they are written, which bounds memory use. */
#pragma once

#include "onnx/ir/weight.h"

/*
 * The tensor of a constant, a weight or a lazy constant, valid as long as `arena`. nullptr if an evaluator returns
 * false.
 */
const Tensor *compute_tensor(WeightReader *reader, int opset, const Value *value, Arena *arena);
