/* The structural invariants of the IR. */
#pragma once

#include "onnx/ir/graph.h"

/*
 * Raises an internal error that names `pass` unless each value is defined once, before its uses and in their scope,
 * and the links from values to nodes, from nodes to graphs and from bodies to their parents are consistent.
 */
void verify_model(const Model *model, const char *pass);
/* In the sanitized build, eliminates dead nodes and verifies the rest. In other builds, does nothing. */
void verify_after_pass(Model *model, const char *pass);
