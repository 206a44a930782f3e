/* Translates a Paddle model, with its weight locations and side files, into the op stream. */
#pragma once

#include "paddle/model_files.h"
#include "pir/writer.h"

void flatten_model(const ModelRequest *request, Stream output);
/* Writes all lines, from the header to the end line, for files that are open already. */
void flatten_files(ModelFiles *files, const ModelRequest *request, OpWriter *writer);
