/* The files, mostly YAML, that Paddle's toolkits export beside a model. */
#pragma once

#include "paddle/model_files.h"

/* Both are stb_ds arrays. */
typedef struct {
	SourceFile *files;
	Metadata *metadata;
} SideFiles;

typedef struct {
	const char *stem, *extension;
	const char *program_stem; /* that the same toolkit exports */
	bool is_opaque;           /* not YAML: it is copied, and never parsed */
} SideFileKind;

/* Ends with {}. */
extern const SideFileKind side_file_kinds[];
/* `name` in lower case, or nullptr if it is not the name of a side file. */
const char *normalize_side_file_name(const char *name);

/*
 * Looks beside the program or, if that came through a pipe, beside the weights. What can't be read, or belongs to
 * another model, is left out with a notice. `class_counts` is an stb_ds array of the last dim of each output.
 */
SideFiles read_side_files(const ModelFiles *files, const int64_t *class_counts);
