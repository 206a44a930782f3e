/* Finds the contradictions between the types that a stream declares and those that its nodes compute. */
#pragma once

#include "onnx/ir/graph.h"

/* A contradiction is an error. Only a model with a Loop or an If is checked: others declare few types. */
void check_declared_types(Model *model);
