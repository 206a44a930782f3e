/* Replaces nodes that ONNX's checker rejects, or that the target miscompiles, with equivalent nodes. */
#pragma once

#include "builder/builder.h"

/* `node` is typed and not yet in a graph. Returns the replacements of its outputs, or NO_VALUES. */
Values apply_workarounds(Builder *builder, const Node *node);
