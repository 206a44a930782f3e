/* Preserves a stream's type annotations across a pass. They can be more specific than type inference. */
#pragma once

#include "passes/rewriter/rewriter.h"

/* Removes the annotations from the outputs of `node` and returns them, one per output. nullptr means none. */
const Type **take_annotations(Node *node);
/* Merges `annotation`, which `old` had, into the type of its replacement `new`. Returns `new` or a copy of it. */
Value *apply_annotation(Rewriter *rewriter, Value *old, Value *new, const Type *annotation);

/* Marks the output types of all graphs, bodies included, as annotations. Returns the types of the model's outputs. */
Type *annotate_outputs(Model *model);
/* Restores the dim names of the model's outputs from `types`, and unmarks the annotations of all graph outputs. */
void restore_output_types(Model *model, const Type *types);
