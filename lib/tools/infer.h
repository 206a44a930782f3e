/* Infers the types of a program's values by lowering it, and encodes them as JSON. */
#pragma once

#include "lower/lower.h"

/* Lowers at the opset that supports most ops. The results of a refused op have the types that Paddle recorded. */
Lowering *infer_program(Program *program);
/* Each dim is a number, a name that the user gave, or -1. */
Json encode_inferred_shape(const Lowering *lowering, const Type *type);
/* The dtype and, if the rank is known, the shape. */
Json encode_inferred_type(const Lowering *lowering, const Type *type);
/* The dtype, the shape and the value if it is known and small; for a list, its items. Null if nothing is known. */
Json encode_inferred_var(const Lowering *lowering, const Var *var);
bool is_input_op(const PirOp *op);
bool is_fetch_op(const PirOp *op);
/* The name of an input, an output or a parameter; "" if it has none. */
const char *get_name_attr(const PirOp *op);
