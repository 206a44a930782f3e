/* Control flow, aliasing and mutation in Paddle's ops: the helpers that the passes of convert_to_ssa() share. */
#pragma once

#include "pir/ssa/ssa.h"

typedef struct {
	Var *const *at;
	int count;
} Vars;

#define VARS(...) LIST_OF(Vars, Var *, __VA_ARGS__)
#define NO_VARS ((Vars){})

bool is_named(const PirOp *op, const char *name);
bool has_prefix(const PirOp *op, const char *prefix);
bool is_loop(const PirOp *op);
/* Whether the op runs one of its bodies once, and returns what that body yields. */
bool is_branch(const PirOp *op);
/* The op that ends a body. Only a branch with no results may lack it; the result is then nullptr. */
PirOp *get_yield(const Block *body);
bool has_in_place_name(const PirOp *op);
/* Whether the op's result aliases its first operand. Each keeps its own shape. */
bool is_view(const PirOp *op);
/* The variable that the op overwrites and returns as its first result, or nullptr. */
Var *get_written_operand(const InPlaceRule *rules, const PirOp *op);

/* Copies the op and its arrays, but not its bodies. */
PirOp *copy_op(const PirOp *op);
/* An empty block with the same arguments. */
Block *create_empty_copy(const Block *block);
/* Adds an op without attributes, whose location in messages is that of `origin`. */
PirOp *append_op(Block *block, const PirOp *origin, const char *name, Vars operands, Vars results);
Var *append_value(Program *program, Block *block, const PirOp *origin, const char *name, Vars operands);
/* Adds an op that creates the int64 scalar 1. */
Var *append_constant_one(Program *program, Block *block, const PirOp *origin);

/* By Var.index, the alias set of each value: a Var.index that is equal for any two values that may alias. */
const int *find_alias_sets(const Program *program, const InPlaceRule *rules);

/* The passes, in order. Between the last two, ssa.c renames the uses. */
const Block *run_paddle_dce(const Program *program);
/* After each write to a variable, inserts writes to its aliases. */
const Block *make_aliasing_explicit(Program *program, const Block *top, const InPlaceRule *rules);
/* Edits blocks, loops, branches and yields in place. Sets the side arrays of `ssa`. */
void eliminate_dead_code(const Program *program, SsaProgram *ssa);
