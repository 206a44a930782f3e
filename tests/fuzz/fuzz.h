/* Shared by the libFuzzer targets. A refusal passes; a crash, hang, huge allocation or broken invariant fails. */
#pragma once

#include "onnx/ir/graph.h"
#include "onnx/serialize/wire.h"
#include "pir/program.h"

/* Each target defines these two. If the mutator raises an error, libFuzzer's default mutator runs instead. */
void fuzz_input(Bytes input);
Bytes mutate_input(Bytes input);

/* common.c */

/* Closes the previous input stream. The last one is closed at the end of the run. */
Stream open_memory_input(Bytes bytes);
Stream open_memory_output(void);
/* Closes that output stream, and returns its contents. */
Bytes get_written_bytes(void);
/* Writes a file in this process's temporary directory, and returns its path. */
const char *write_scratch_file(const char *name, Bytes content);
/* Any error, even a refusal, is a failure. */
void call_or_abort(void (*function)(void *context), void *context);
/* Writes `model` as a node stream and reads it back. A read error is a failure. */
Model *round_trip_model(Model *model);
/* Writes a model as a node stream, and assembles that. */
void assemble_model(Model *model, bool writes_tar);

/* A random integer from 0 to `count` - 1. Only for mutators: libFuzzer supplies their seed. */
size_t generate_index(size_t count);
#define CHOOSE_FROM(array) ((array)[generate_index(arrlenu(array))])
/* A random integer near `number`, near 0, or near the boundary of a type or a limit. */
int64_t generate_int(int64_t number);
double generate_float(void);

/* Mutators that preserve the syntax. `tokens` is an stb_ds array of strings that are meaningful in the format. */

Bytes mutate_json(Bytes input, const char **tokens);
const char **list_paddle_op_names(void);
Bytes mutate_node_stream(Bytes input);
Bytes mutate_onnx(Bytes input);
