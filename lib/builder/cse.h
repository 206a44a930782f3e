/* Common subexpression elimination (CSE) over the current graph and the graphs that enclose it. */
#pragma once

#include "builder/builder.h"

size_t hash_node(const Node *node);
/* Returns nullptr if no equal node is in scope. */
const Node *find_equal_node(Builder *builder, const Node *node, size_t hash);
void record_node(Builder *builder, const Node *node, size_t hash);
/* Returns an earlier value that has the same symbolic elements as `value`, or else `value`. */
Value *intern_symbolic_value(Builder *builder, Value *value);
