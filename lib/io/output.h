/* Atomic binary output, written in large aligned blocks. An error or a fatal signal removes it. */
#pragma once

#include "base/base.h"
#include "os/file.h"

typedef struct Output Output;

/*
 * nullptr and "-" mean standard output. A file gets its name only from a commit, and a link is followed. Pipes and
 * devices are written in place.
 */
Output *output_open(const char *path);
/* Creates one directory, unless it exists. An error or a fatal signal removes it again if it is empty. */
void output_create_directory(const char *path);
/* Whether the output is a regular file with a path, so that another can be put beside it. */
bool output_has_path(const Output *output);
/* Whether the output would replace or change `file`. */
bool output_overwrites(const Output *output, FileStatus file);

/* A replaced file keeps its permissions. A new one becomes no more readable than the file at `source_path`. */
void output_limit_access(Output *output, const char *source_path);
/* Makes a companion file no more accessible than `primary`. A new one also gets its owner and group. */
void output_inherit_access(Output *output, const Output *primary);

/* Preallocates: that is faster, and a full disk fails before the copy. */
void output_reserve(Output *output, int64_t size);
void output_write(Output *output, const void *bytes, size_t size);
/* For writing without a copy: at least 16 bytes of the buffer. output_advance() says how many were filled. */
void *output_get_buffer(Output *output, size_t *size);
void output_advance(Output *output, size_t size);

/* Writes what is buffered, so that a write error precedes the commit of another file. Nothing more can be written. */
void output_finish(Output *output);
/* Gives the output its name, and closes it. */
void commit_output(Output *output);

/* Excludes other processes that lock the same path, until the output is closed. */
void output_lock(Output *output);
/* Finishes the file, and links it under a temporary name in its directory. Returns that name. */
const char *output_create_alias(Output *output);
bool is_temporary_name(const char *name);
/*
 * Replaces two files, of which `primary` refers to `companion` by name. No system call renames both, so `interim`, a
 * version of `primary` that refers to the companion's alias, takes the primary path while the companion is replaced.
 * The pair is then consistent whenever the process is killed. The caller holds the lock of `primary`.
 */
void commit_output_pair(Output *primary, Output *companion, Output *interim);

/* For a signal handler, which may run on another thread than the one that owns the Context. */
void remove_uncommitted_outputs(void *context);
