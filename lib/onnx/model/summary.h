/* The summary line after a conversion. */
#pragma once

#include "onnx/model/layout.h"

/* Writes the inputs, outputs, opset and size to stderr. `path` may be nullptr. */
void print_summary(const char *path, const Model *model, const Layout *layout);
