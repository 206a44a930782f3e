/* What the builder's target supports, and the legalization of nodes for it. */
#pragma once

#include "builder/builder.h"

/* Whether the model's opset has `opcode`, and the target has a kernel for it in some dtype. */
bool supports_op(const Builder *builder, Opcode opcode);
bool has_kernel(const Builder *builder, Opcode opcode, DType dtype);
/*
 * Adds a new node, from a lowering or from a pass, in a form that the target runs correctly. If its dtype has no
 * kernel, it is computed in a wider dtype, or refused if none is exact. add_node() then applies the target's
 * workarounds.
 */
Values add_legalized_node(Builder *builder, Node *node);
