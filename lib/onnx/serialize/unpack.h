/* Converts protobuf messages to a model, checking that every value is defined once, before its use. */
#pragma once

#include "onnx/ir/graph.h"
#include "onnx/serialize/name_map.h"
#include "onnx/serialize/wire.h"

typedef struct {
	Model *model;
	Graph *graph;     /* that is being read */
	const Node *node; /* that is being read, for messages */
	NameMap definitions;
	const char *scope;                 /* of the latest node that had one */
	Arena scratch[MAX_BODY_DEPTH + 1]; /* one for each level of bodies */
	int depth;
} Unpacker;

void unpacker_free(Unpacker *unpacker);

/* These build the model, from messages or from another model. They keep the names that they are given. */
void define_value(Unpacker *unpacker, const char *name, Value *value);
/* Sets the opcode of a standard op, or else copies the names. */
void set_node_op(Node *node, const char *domain, const char *op_type);
/* A name that is not in scope is an error. */
Value *find_value(Unpacker *unpacker, const char *name);
void add_input(Unpacker *unpacker, const char *name, Type type);
/* Returns whether the value takes the type that is declared for the output. */
bool add_output(Unpacker *unpacker, Value *value);
void append_checked_node(Unpacker *unpacker, Node *node);
void begin_unpacked_body(Unpacker *unpacker);
Graph *end_unpacked_body(Unpacker *unpacker);
/* A new symbol, if `name` is nullptr or empty. */
Dim make_dynamic_dim(Unpacker *unpacker, const char *name);

/* A copy in the default arena; "" for nullptr. */
const char *copy_name(const char *name);
Type unpack_type(Unpacker *unpacker, const TypeProto *proto);
void unpack_output(Unpacker *unpacker, const char *name, const TypeProto *type);
void unpack_node(Unpacker *unpacker, const NodeProto *proto);
void declare_type(Unpacker *unpacker, const char *name, const TypeProto *type);

/* The type of a tensor whose dims must all be static. */
Type make_static_type(int64_t dtype, const int64_t *dims, size_t rank);
Tensor *unpack_tensor(const TensorProto *proto);
const char *unpack_string(Bytes bytes);
