/* The parts of the op stream format that both the reader and the writers use. */
#pragma once

#include "pir/program.h"

#define OP_STREAM_NAME "pir-ops"
/* The version that is written. The reader accepts it and all earlier ones. */
constexpr int OP_STREAM_VERSION = 1;

/* A line of the stream, retained for write_program(). */
struct SourceLine {
	int64_t number;
	Json tree;               /* null until the line is edited, unless trees are retained */
	const char *text;        /* as it was read; nullptr if the line is new or edited */
	const char *tensor_name; /* set on a "tensor" line */
	const SourceFile *file;  /* set on a "weight_file" line */
};

/* The object for a type, allocated in `arena`. If `id` is not nullptr, it is the first member. */
Json encode_type(const VarType *type, const int64_t *id, Arena *arena);

/* Adds the members that describe `file`. */
void encode_file(Json *line, const SourceFile *file);
/* Returns false if a member is missing or invalid. */
bool decode_file(const Json *line, SourceFile *file);
