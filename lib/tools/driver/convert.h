/* A whole conversion in one process: the work of pir2onnx. */
#pragma once

#include "onnx/model/assemble.h"
#include "passes/precision/fp16.h"
#include "tools/cut.h"
#include "tools/lower_options.h"

/* The options of each stage, as the user wrote them. The lists are stb_ds arrays. */
typedef struct {
	const char *model, *choice, *weights, *output;
	const char **inputs;
	CutOptions cut;
	LowerArguments lowering;
	bool skips_simplify;
	bool uses_fp16;
	Fp16Options fp16;
	const char **metadata;
	bool uses_external_data, writes_tar, forces_overwrite;
	bool creates_directory; /* of the output, if it is missing */
	bool prints_pipeline, is_verbose, is_quiet;
} Conversion;

void convert_model(const Conversion *conversion);
/* The directory that the conversion has to create, or nullptr. */
const char *get_missing_directory(const Conversion *conversion);
