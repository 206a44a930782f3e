/* pir-annotate: adds the inferred type of each value to the op stream. */
#pragma once

#include "pir/program.h"

/* NAME=1,3,h,w: each dim is a number, a name, or -1 to keep the declared dim. */
typedef struct {
	const char *name;
	Json shape;
} InputShape;

/* Parses the arguments of --input, and raises a usage error for an invalid one. All lists here are stb_ds arrays. */
InputShape *parse_input_shapes(const char **arguments);
/* Changes the shapes of inputs, and raises an error if an op contradicts them. Accepts any Program. */
void set_input_shapes(Program *program, InputShape *shapes);
/* set_input_shapes(), and the annotations. `program` is from read_program_to_edit(). */
void annotate_program(Program *program, InputShape *shapes);
