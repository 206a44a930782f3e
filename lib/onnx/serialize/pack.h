/* Converts a named model to protobuf messages. They point into the model, and live in the given arena. */
#pragma once

#include "onnx/ir/weight.h"
#include "onnx/serialize/names.h"
#include "onnx/serialize/wire.h"

typedef struct {
	Names names;
	Arena scratch[MAX_BODY_DEPTH + 1]; /* one for each level of bodies */
	int depth;
	bool has_float8; /* in anything that has been packed */
} Packer;

/* Whether the type of a node's output is written. */
static inline bool has_type_annotation(const Value *value)
{
	return value->is_declared && value->type.dtype;
}

/* The inputs that are written: absent ones at the end are not. */
Values trim_absent_inputs(const Node *node);
/* The data of an initializer, or nullptr if it is written as a reference to a weight file. */
const Tensor *compute_inline_tensor(WeightReader *weights, int opset, const Value *value, Arena *arena);

void packer_free(Packer *packer);
Bytes pack_node(Arena *arena, Packer *packer, const Node *node);
/* All of a graph but its initializers. */
GraphProto *create_graph_proto(Arena *arena, Packer *packer, const Graph *graph, const char *name);
/* Dynamic dims are named by `dim_names`, which may be nullptr. */
TypeProto *create_type_proto(Arena *arena, const Type *type, struct DimName *dim_names);
/* Without data, if `data` is nullptr. */
TensorProto *create_tensor_proto(Arena *arena, const Type *type, const void *data);
/* For any kind but ATTR_GRAPH. */
AttributeProto *create_attribute_proto(Arena *arena, const Attr *attr);
