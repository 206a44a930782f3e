/*
 * Editing a Program. A filter reads it with read_program_to_edit() and writes it to open_op_output(): unchanged lines
 * are copied, and so are unknown keys and lines. Any other Program can be edited too, but not written.
 *
 * write_program() follows the `ops` arrays of the blocks, so change those to remove, move or add an op. Make all other
 * changes through these functions, which update both the op and its source line.
 */
#pragma once

#include "pir/program.h"

/* read_program(), retaining the source lines. `edits_most_lines` affects only time and memory. */
Program *read_program_to_edit(Stream input, bool edits_most_lines);
/* Omits the locations of removed parameters, and the weight files that no parameter uses. */
void write_program(Program *program, Stream output);

void set_op_attr(PirOp *op, const char *name, Json value);
/* nullptr makes the operand absent. */
void set_operand(PirOp *op, int index, Var *var);
/* These set a key of the source line that the reader ignores: on the op, on a result, or on a block argument. */
void set_op_key(PirOp *op, const char *key, Json value);
void set_result_key(PirOp *op, int index, const char *key, Json value);
void set_argument_key(Block *block, int index, const char *key, Json value);
/* Gives each op the line number that it has in a stream whose other lines, except the header, follow the ops. */
void renumber_lines(Program *program);

/* create_var(), with an unused id. */
Var *create_stream_var(Program *program, VarType type);
/* An op without attributes, in no block yet. The lists are stb_ds arrays, and their values must have ids. */
PirOp *create_op(const char *name, Var **operands, Var **results);
/* An stb_ds array with one item. */
Var **create_var_list(Var *var);
/* An input that defines `var`, with its recorded dtype and shape. No other op may define `var`. */
PirOp *create_data_op(const char *name, Var *var);
/* An output, whose index is `column`. */
PirOp *create_fetch_op(Program *program, const char *name, int column, Var *var);
