/* pir-cut: changes the inputs and outputs of a program, and removes the ops that are then unused. */
#pragma once

#include "pir/program.h"

/* Each is an stb_ds array of option arguments. All but `renames` are selectors. */
typedef struct {
	const char **before, **after; /* the new outputs */
	const char **added_outputs;
	const char **from;    /* the new inputs */
	const char **renames; /* OLD=NEW */
} CutOptions;

/* Raises a usage error for an argument with invalid syntax. */
void check_cut_options(const CutOptions *options);
/* Accepts any Program. Afterwards its ops have the line numbers of pir-cut's output. */
void cut_program(Program *program, const CutOptions *options);
