/* Files that the streams refer to, and the one way to open them. */
#pragma once

#include "io/path.h"

typedef struct Fingerprint Fingerprint;
typedef struct TensorFormat TensorFormat;

/*
 * A regular file, or a member of an archive, as it was when pir-flatten read it. A member that ends in "/" is a
 * directory, and stands for the concatenation of the files in it.
 */
typedef struct {
	const char *path;   /* absolute */
	const char *member; /* set if the bytes must be unpacked from the archive at `path` */
	int64_t size;       /* of the file at `path`, as is the time */
	int64_t modified_ns;
	/* The stream readers set these for a weight file. */
	const TensorFormat *format;
	Fingerprint *fingerprint;
} SourceFile;

/* The bytes of a SourceFile. An archive member is unpacked to a temporary file. The Context closes what is left open.
 */
typedef struct {
	int fd;
	int64_t size;
	const char *name; /* for messages */
	int64_t start;    /* of the bytes in `fd`; offsets are relative to it */
} Source;

/* Describes the regular file at `path` as it is now. */
SourceFile describe_source_file(const char *path);
/*
 * Differs after the file is written or replaced, even if its size and modification time are restored. It is 0 if the
 * file is missing.
 */
uint64_t get_change_stamp(const SourceFile *file);
/* A file that has changed since it was described is an error. */
Source source_open(const SourceFile *file);
/* Reads exactly `size` bytes. */
void source_read(Source source, int64_t offset, void *bytes, size_t size);
Source source_duplicate(Source source);
void source_close(Source source);
/* An empty temporary file. */
Source source_create(const char *name);
/* The file at `path`, for source_append(). One that is missing or not empty is an error. */
Source source_open_empty(const char *path);
void source_append(Source *source, const void *bytes, size_t size);

/* A key and its value, for the model's metadata. */
typedef struct {
	const char *key, *value;
} Metadata;
