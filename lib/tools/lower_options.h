/* The command-line options of the lowering, which pir2onnx-nodes and pir2onnx share. */
#pragma once

#include "lower/lower.h"

/* As the user wrote them. nullptr means the default. */
typedef struct {
	const char *opset, *sampling;
	const char **custom_ops; /* an stb_ds array */
	bool raises_opset;
} LowerArguments;

/* An invalid value is a usage error. */
LowerOptions parse_lower_options(const LowerArguments *arguments);
