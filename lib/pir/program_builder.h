/* Builds and validates a Program, one op stream line at a time. Both the reader and the OpWriter use it. */
#pragma once

#include "base/id_table.h"
#include "base/limits.h"
#include "pir/writer.h"

typedef struct {
	Program *program;
	int64_t line; /* the current line number, which the caller sets */
	Block *open_blocks[MAX_BODY_DEPTH + 1];
	int depth;
	IdTable definitions, weight_files;
	const char *last_scope;
} ProgramBuilder;

/* `name` identifies the input in messages. */
ProgramBuilder create_program_builder(const char *name);
/* Raises an error that names the current line. */
[[gnu::format(printf, 2, 3), noreturn]] void raise_line_error(const ProgramBuilder *builder, const char *pattern, ...);

/* These copy their arguments, except that the Program refers to the `attrs` and `float_attr_names` of `spec`. */
PirOp *build_op(ProgramBuilder *builder, const OpSpec *spec);
/* Begins the next body of the last op. */
Block *build_block_begin(ProgramBuilder *builder, ValueSpecs arguments);
Block *build_block_end(ProgramBuilder *builder);
const SourceFile *build_weight_file(ProgramBuilder *builder, int64_t file_number, const SourceFile *file);
/* Returns the copy of `name`. */
const char *build_weight_location(ProgramBuilder *builder, const char *name, int64_t file_number, int64_t offset);
void build_side_file(ProgramBuilder *builder, const SourceFile *file);
void build_metadata(ProgramBuilder *builder, Metadata entry);
void build_end(const ProgramBuilder *builder);
