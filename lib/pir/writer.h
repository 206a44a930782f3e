/*
 * The interface through which a front end emits a program: as op stream text, or directly as a Program. Each call is
 * one line of the stream, and the arguments need to be valid only during the call.
 */
#pragma once

#include "pir/program.h"

/* An op result or a block argument. Ids are unique, except for 0, which is a result that is never used. */
typedef struct {
	int64_t id;
	VarType type;
} ValueSpec;

typedef struct {
	const ValueSpec *at;
	int count;
} ValueSpecs;

typedef struct {
	const char *name;  /* as in PirOp */
	const char *scope; /* can be nullptr */
	Ints operands;     /* value ids, with 0 for an absent operand */
	ValueSpecs results;
	Json attrs; /* an object of plain values, with numbers as json_make_int() and json_make_float() encode them */
	Json float_attr_names; /* an array of the float attributes that look like integers or strings; can be zeroed */
} OpSpec;

typedef struct OpWriter OpWriter;

OpWriter *create_text_writer(Stream output);
/*
 * Builds the Program that read_program() would return for the text, with the same checks and line numbers. It is
 * complete after write_end(). `name` identifies the input in messages.
 */
OpWriter *create_program_writer(const char *name, Program **program);

/* The header is always the first line. Lines that are written before this call are buffered. */
void write_header(OpWriter *writer, int64_t program_version);
void write_op(OpWriter *writer, const OpSpec *op);
/* A "parameter" op. It has a record in a weight file if it is persistable. */
void write_parameter(OpWriter *writer, const char *name, const char *scope, ValueSpec result, bool is_persistable);
/* Begins the next body of the last op. */
void write_block_begin(OpWriter *writer, ValueSpecs arguments);
void write_block_end(OpWriter *writer);
/* Also describes the weight file, if it differs from that of the previous call. */
void write_weight_location(OpWriter *writer, const char *parameter_name, TensorLocation location);
void write_side_file(OpWriter *writer, const SourceFile *file);
void write_metadata(OpWriter *writer, Metadata entry);
/* Passes the lines to the next stage, before slow work. */
void flush_op_writer(OpWriter *writer);
void write_end(OpWriter *writer);
