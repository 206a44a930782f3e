/* Which files of a store are programs, and which files belong to them. */
#pragma once

#include "storage/store.h"

/* An stb_ds array of names. `depth` is as for list_store(). */
const char **list_programs(Store *store, int depth);
/* The .pdiparams file of the program whose name without ".json" is `stem`, or nullptr. */
const char *find_weight_file(Store *store, const char *stem);
/* An stb_ds array of the stems of the programs and weight files in `directory`, without that directory. */
const char **list_model_stems(Store *store, const char *directory);
/* Whether a Paddle program is in the same directory as `file`, within its archive if it has one. */
bool is_beside_program(const SourceFile *file);
/*
 * Whether a side file is a symbolic link to a file that is not part of a model. A download cache links the program,
 * the weights and the side files into one directory, and that is accepted.
 */
bool links_outside_model(const SourceFile *side_file);
