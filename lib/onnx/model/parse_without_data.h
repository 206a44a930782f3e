/* Reading an ONNX file of any size for its structure. */
#pragma once

#include "onnx/serialize/wire.h"

/* The first byte of every model: the tag of ir_version. */
constexpr int FIRST_MODEL_BYTE = 0x08;

/* Large tensors come without their data, which is never read. */
ModelProto *parse_without_data(Stream input);
