/*
 * Checksums of the byte ranges that stages have read from a weight file. A stream depends on the file only through
 * those bytes, so it is valid with exactly the files that have them, and no other byte needs hashing.
 */
#pragma once

#include "storage/source.h"

typedef struct {
	int64_t offset, size;
} ByteRange;

struct Fingerprint {
	struct {
		ByteRange key;
		uint64_t value;
	} *checksums;          /* an stb_ds map, in the order of reading */
	uint64_t change_stamp; /* of the file when it had these bytes; 0 if unknown */
};

/* Records that the output of this stage depends on `bytes`, which were read from `range` of `file`. */
void extend_fingerprint(const SourceFile *file, ByteRange range, const void *bytes);
/* A file that differs from its fingerprint is an error. It is read only if its change stamp differs. */
void verify_fingerprint(const SourceFile *file);
