/* The layout of an ONNX file, computed before any byte is written. */
#pragma once

#include "onnx/ir/weight.h"
#include "onnx/serialize/pack.h"

/* The data of an initializer. */
typedef struct {
	const Value *value;
	TensorProto *proto; /* if it holds a weight, its raw_data points to this structure instead of the bytes */
	int64_t size;
	int64_t start;  /* of a weight's data in its file */
	int64_t offset; /* in the external data, or -1 */
} Payload;

typedef struct {
	ModelProto *proto;
	Names names;
	Payload *payloads; /* an stb_ds array, in the order of the initializers */
	int64_t model_size, data_size;
	EntryProto *data_location; /* shared by all external tensors */
} Layout;

/* Protobuf counts a message's bytes in a signed 32-bit number, and its readers keep a margin. */
constexpr int MAX_MODEL_BYTES = INT32_MAX - 1024;
/* A page, so that a runtime can map each external tensor. */
constexpr int EXTERNAL_ALIGNMENT = 4096;

/* Lays out a named model as one file, and checks every weight against its file. */
Layout compute_layout(const Model *model, Names names, WeightReader *weights);
/* Moves all but the small tensors to the file that has this name and is beside the model. */
void use_external_data(Layout *layout, const char *name);
void rename_external_data(Layout *layout, const char *name);
