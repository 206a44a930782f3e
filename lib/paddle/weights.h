/* Pairs a program's parameters with their records. */
#pragma once

#include "paddle/model_files.h"

typedef struct {
	const char *name;
	DType dtype;
	Ints dims;
	TensorLocation location;
} Parameter;

/*
 * Takes the persistable parameters of the top block, as an stb_ds array. Returns one for each name, sorted and with
 * its location, or none if the model came without its weights.
 */
Parameter *locate_weights(const ModelFiles *files, Parameter *parameters);
