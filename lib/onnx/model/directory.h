/* A directory as the output: it gets the model and copies of the side files, as PaddleOCR expects. */
#pragma once

#include "io/output.h"
#include "io/stream.h"
#include "onnx/ir/graph.h"

/* Whether `path`, which may be nullptr, ends in a separator or is an existing directory. */
bool is_directory_output(const char *path);
/* Also creates missing parents. A new directory is removed again if nothing is committed to it. */
void create_output_directory(const char *path);

typedef struct SideFileCopy SideFileCopy;

/*
 * Writes, without committing, each side file that `directory` doesn't have already. An existing file with other
 * contents is an error unless `forces_overwrite`. Returns an stb_ds array.
 */
SideFileCopy **write_side_files(const Model *model, const char *directory, Stream input, bool forces_overwrite);
/* Call this before the commit of the model: if that fails, these files are removed again. */
void commit_new_side_files(SideFileCopy **copies);
/* Call this after the commit of the model. Replaces existing files, which can't be undone. */
void commit_remaining_side_files(SideFileCopy **copies);
