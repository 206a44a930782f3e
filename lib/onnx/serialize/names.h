/* What a model needs before it can be written: unique names, and outputs that ONNX accepts. */
#pragma once

#include "onnx/ir/graph.h"

/* The arrays and the map are stb_ds's. */
typedef struct {
	Value **initializers; /* in the order of their first use */
	const char **domains; /* of the custom ops, each once */
	struct DimName {
		Dim key;
		const char *value;
	} *dim_names; /* for the dynamic dims of the model's inputs and outputs */
} Names;

/* Removes dead nodes, gives each graph outputs of its own, and names everything. A name is kept unless it is taken. */
Names name_model(Model *model);
/* The length of the scope that name_model() puts before a node's name. */
size_t get_scope_length(const char *node_name);
/* Returns `text`. Invalid UTF-8 is an error. */
const char *require_utf8(const char *text);
