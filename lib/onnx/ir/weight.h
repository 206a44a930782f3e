/* The bytes of weights, which stay in their files until a pass or onnx-assemble asks for them. */
#pragma once

#include "onnx/ir/graph.h"

/* Keeps the latest file open between calls. Start with a zeroed one. */
typedef struct {
	const SourceFile *file;
	Source source;
	bool skips_fingerprint; /* for onnx-assemble, which derives nothing from the bytes that it copies */
} WeightReader;

/* The whole weight, with its transform applied and the value's type. One that has no file is an error. */
const Tensor *load_weight(WeightReader *reader, const Value *value, Arena *arena);
/* Checks the reference against its file, and returns where the data starts, for read_weight(). */
int64_t locate_weight(WeightReader *reader, const Value *value);
/* Reads `count` elements from the `first` on, with the transform applied. `elements` needs no alignment. */
void read_weight(WeightReader *reader, const Value *value, int64_t start, int64_t first, int64_t count, void *elements);
/* Call it before trusting what was read: a file that has changed meanwhile is an error. */
void close_weights(WeightReader *reader);

/* A transform scales or narrows only float32, with float32 factors. Any other is an error. */
void check_weight_transform(const Value *value);
/* Either may be nullptr. */
bool is_same_source_file(const SourceFile *a, const SourceFile *b);

/* Rounds to nearest even, and overflows to infinity. Neither array needs alignment. */
void convert_to_float16(const void *floats, void *halves, int64_t count);
