/* A node stream or an ONNX model as text, one line a node: the work of onnx-dump. */
#pragma once

#include "io/stream.h"

/* Validates only what printing needs, so that an invalid graph can be inspected. */
void dump_input(Stream input, Stream output);
