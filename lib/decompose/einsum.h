/* Einstein summation. */
#pragma once

#include "builder/builder.h"

/* `equation` must be explicit: it has "->" and the output subscripts. */
Value *emit_einsum(Builder *builder, const char *equation, Values operands);
