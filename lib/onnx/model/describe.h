/* The parts of an ONNX model as text. Control characters are escaped. */
#pragma once

#include "onnx/serialize/wire.h"

/* As in "float32[batch,3,?,320]". */
void print_type(FILE *out, const TypeProto *type);
void print_tensor_type(FILE *out, int64_t dtype, const int64_t *dims, size_t rank);
/* As in "[1,-1]". nullptr if the tensor is large or has no data that can be shown. */
const char *format_elements(const TensorProto *tensor);
/* The type, and the elements if they can be shown. */
void print_tensor(FILE *out, const TensorProto *tensor);
/* In quotes, and shortened if it is long. */
void print_text(FILE *out, Bytes text);
/* nullptr is printed as "". */
void print_name(FILE *out, const char *name);
/* The value of an attribute that is not a graph. */
void print_attribute(FILE *out, const AttributeProto *attribute);
