/* A front end translates one program file format into calls of an OpWriter. */
#pragma once

#include "paddle/weights.h"
#include "pir/writer.h"

/* What is needed from a program to find its weights and check its side files. Both are stb_ds arrays. */
typedef struct {
	Parameter *parameters; /* the persistable ones of the top block */
	int64_t *class_counts; /* the last dim of each output */
} ProgramInterface;

/* Writes the header, the ops and the blocks of a Paddle 3 .json program. */
ProgramInterface translate_pir_json(const PeekedInput *input, OpWriter *writer);
