/* Converts float32 to float16 wherever the only effect is rounding error. onnx-half(1) gives the rules. */
#pragma once

#include "onnx/ir/graph.h"

typedef struct {
	bool has_fp16_io;
	const char **fp32_selectors; /* stb_ds array of op names and scope substrings; each must match a node */
} Fp16Options;

void convert_model_to_fp16(Model *model, const Fp16Options *options);
