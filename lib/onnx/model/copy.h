/* The one copy of the weights: from their files into a model, its external data or a tar. */
#pragma once

#include "base/progress.h"
#include "io/output.h"
#include "onnx/model/layout.h"
#include "storage/archive.h"

typedef struct {
	Output *output;
	TarWriter *tar; /* if set, the bytes go through it, and it writes to `output` */
	WeightReader weights;
	Progress *progress;
} Copier;

void copy_model(Copier *copier, const Layout *layout);
void copy_external_data(Copier *copier, const Layout *layout);
void copy_file(Copier *copier, Source source);
