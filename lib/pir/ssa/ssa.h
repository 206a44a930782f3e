/* SSA conversion. Paddle's ops overwrite their operands, and its bodies overwrite outer values. ONNX does neither. */
#pragma once

#include "pir/program.h"

/*
 * By default, an op whose name ends in "_" overwrites its first operand, and no other op overwrites any. The caller
 * lists the exceptions, in an stb_ds array.
 */
typedef struct {
	const char *op_name;
	int operand_index; /* of the operand that the first result overwrites, or -1 */
} InPlaceRule;

/*
 * A program in which no value changes. An in-place op keeps its name, but only defines its results. Every `if` has two
 * bodies, every body ends with a yield, and an unused loop argument is nullptr.
 */
typedef struct {
	Block *top;
	int var_count;       /* the length of the next two arrays, which are indexed by Var.index */
	const bool *is_used; /* by an op of this program */
	Var **replacements;  /* of a result or an argument that only duplicated another value; else nullptr */
	/* The ops that overwrite a parameter, which a later run would see. They must be refused. */
	const PirOp **parameter_writes;
} SsaProgram;

/* Also eliminates dead code. It adds Vars to `program`, but doesn't change its ops, many of which are shared. */
SsaProgram convert_to_ssa(Program *program, const InPlaceRule *rules);

/* For each op of the top block, with its bodies: whether an output depends on its results or on its writes. */
const bool *compute_backward_slice(const Program *program, const InPlaceRule *rules);
/* Raises an error unless the bodies, arguments and yields of each loop and branch match its operands and results. */
void check_control_flow(const Block *block);
