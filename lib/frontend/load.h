/* Loads a Program from files, without op stream text in between. */
#pragma once

#include "paddle/model_files.h"
#include "pir/program.h"

/*
 * Accepts what pir-flatten accepts, and returns the Program that read_program() would return for its output, line
 * numbers included.
 */
Program *load_paddle_model(const ModelRequest *request);
/* Also accepts an op stream. */
Program *load_program(const ModelRequest *request);
