/* Resolves the selectors of pir-cut to tensors. pir-cut(1) describes the syntax. */
#pragma once

#include "pir/program.h"

/* A tensor of the top block with its content just before the op at `op_index`. A later op may overwrite it. */
typedef struct {
	Var *var;
	ptrdiff_t op_index;
	const char *name; /* if it is an input or an output; else nullptr */
} TensorRef;

typedef struct {
	Program *program;
	ptrdiff_t *producer_indices; /* by Var.index: the index of its op in the top block, or -1 */
	bool *depends_on_input;      /* by Var.index */
} Selection;

Selection create_selection(Program *program);
/* The tensors that enter the selected ops, and those that leave them. Both return a non-empty stb_ds array. */
TensorRef *select_operands(const Selection *selection, const char *selector);
TensorRef *select_results(const Selection *selection, const char *selector);
/* Calls `visit` for each operand of the op, and of the ops in its bodies. */
void visit_operands(PirOp *op, void (*visit)(PirOp *user, int operand_index, void *context), void *context);
