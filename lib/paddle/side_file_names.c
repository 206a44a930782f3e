/* Apart from side_files.c, so that onnx-assemble starts without loading libyaml and yajl. */
#include "paddle/side_files.h"

const SideFileKind side_file_kinds[] = {
	{ "inference", ".yml", .program_stem = "inference" },                 /* PaddleOCR and PaddleX */
	{ "infer_cfg", ".yml", .program_stem = "model" },                     /* PaddleDetection */
	{ "deploy", ".yaml", .program_stem = "model" },                       /* PaddleSeg */
	{ "scaler", ".pkl", .program_stem = "inference", .is_opaque = true }, /* PaddleX's time series models */
	{},
};

const char *normalize_side_file_name(const char *name)
{
	for (const SideFileKind *kind = side_file_kinds; kind->stem; kind++) {
		const char *normalized = format("%s%s", kind->stem, kind->extension);

		if (strcasecmp(name, normalized) == 0)
			return normalized;
	}
	return nullptr;
}
