/* Shape inference and constant folding for ONNX nodes. */
#pragma once

#include "onnx/ir/schema.h"

constexpr int MAX_SYMBOLIC_ELEMENTS = 64; /* the limit on the length of Value.elements */

/*
 * Whether two runs on the same inputs can differ. That includes bodies, and is assumed for an op without a shape rule.
 * Such a node is never folded or deduplicated.
 */
bool is_random(const Node *node);

/* An error message if a dim or the byte size of `type` exceeds its limit, and otherwise nullptr. */
const char *find_size_error(const Type *type);

/*
 * Infers the output types of `node`, at any opset, and sets their `elements` where possible. An output whose value is
 * known, such as the Shape of a static tensor, gets `constant`. The bodies of If and Loop must already be typed. An op
 * without a shape rule gets outputs of unknown type, and a declared type is only refined. Invalid input types raise an
 * error.
 *
 * Set `node->graph` first: only a node of the main graph always runs, so only such a node can prove a bound, for
 * example that the output of a convolution is not empty.
 *
 * A symbol in the type of a sequence means only that the dim is unknown: it may differ between the items.
 */
void infer_node(Model *model, Node *node);

/*
 * Sets the `constant` of each output of a typed `node`, if all inputs are constants and the op has an evaluator.
 * Integer arithmetic is exact in int64. Returns false if the node would fail at run time, as for a division by zero.
 * The caller must first check the size of the outputs. They are allocated in `arena`, or share the data of an input.
 */
bool evaluate_node(const Model *model, Node *node, Arena *arena);
bool has_evaluator(const Node *node);

/* The most specific type that includes both. Different dims become new unknowns, and different ranks UNKNOWN_RANK. */
Type join_types(Symbols *symbols, const Type *a, const Type *b);
/* The inductive step for a loop-carried shape: a bit for each axis of `assumed` whose dim `next` does not preserve. */
unsigned find_changed_axes(const Type *assumed, const Type *next);
/* Whether no tensor can have both types. An unknown dtype, rank or dim matches any other. */
bool are_types_contradictory(const Type *a, const Type *b);
/* Fills in the unknown dtype, rank and dims of `declared` from `inferred`. */
void refine_declared_type(Type *declared, const Type *inferred);
