/* Writes a model and its weights as an ONNX file. */
#pragma once

#include "base/progress.h"
#include "io/stream.h"
#include "onnx/ir/graph.h"

typedef struct {
	Stream input;        /* the node stream, if there is one: the output must not replace it */
	const char *output;  /* a file, a directory, or nullptr for standard output */
	const char *weights; /* where the weights are now, if they have moved */
	Metadata *metadata;  /* an stb_ds array */
	bool uses_external_data, writes_tar, forces_overwrite, is_verbose;
} AssembleOptions;

typedef struct Assembly Assembly;

/* Opens the output, so that a wrong path is reported before the conversion. */
Assembly *begin_assembly(const AssembleOptions *options);
/* `model` is as read_model() returns it. Stops `progress`, which may be nullptr. */
void finish_assembly(Assembly *assembly, Model *model, Progress *progress);

/* The value of a --metadata option, or a usage error. */
Metadata parse_metadata(const char *text);
