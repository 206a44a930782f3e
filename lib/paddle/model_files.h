/* Finds the files that make up a model, given its program, its directory or its archive. */
#pragma once

#include "storage/store.h"

/* What the user asked for. Only `path` is needed. */
typedef struct {
	const char *path;      /* "-" is standard input */
	const char *choice;    /* which of several models in a directory or an archive */
	const char *weights;   /* a file or a directory, instead of the weights beside the program */
	const char *unpack_to; /* an empty file, in which a compressed archive becomes a plain tar */
	bool skips_weights, skips_side_files;
} ModelRequest;

typedef struct {
	PeekedInput program;   /* of any kind: the caller decides what it accepts */
	Store *store;          /* contains the program; nullptr if it came through a pipe */
	const char *name;      /* within the store */
	const char *directory; /* its directory within the store: "", or ending in "/" */
	const char *stem;      /* its name without ".json" */

	Store *weight_store;     /* contains the weights that the user named, or is nullptr */
	const char *weight_name; /* nullptr if the user named a directory */
	const char *weight_stem; /* set if those weights are in the directory of the side files */
} ModelFiles;

/* Opens the files, runs `work`, and closes them even if that fails. */
void with_model_files(const ModelRequest *request, void (*work)(ModelFiles *files, void *context), void *context);
