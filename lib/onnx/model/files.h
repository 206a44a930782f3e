/* The files that a model refers to: its weights and its side files. `initializers` is what name_model() lists. */
#pragma once

#include "io/output.h"
#include "io/stream.h"
#include "onnx/ir/graph.h"

/* An output that is one of these files, or the node stream `input`, is an error. */
void protect_input_files(const Output *output, Stream input, const Model *model);
/* The stream doesn't say where its program is, so no program or weight file is ever replaced. */
void protect_paddle_file(const char *path);
/* Only a Paddle model's own description may be a side file, so an untrusted stream can't copy other files. */
void check_side_files(const SourceFile *files, Value **initializers);
/* Its name in a tar or an output directory, or nullptr if it is not a side file. */
const char *get_side_file_name(const SourceFile *file);
