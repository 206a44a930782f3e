/* Reading tar and zip archives, and writing tar.  */
#pragma once

#include "storage/source.h"

typedef struct Member {
	const char *name; /* without a leading "./" */
	int64_t size;
	int64_t offset; /* in ArchiveIndex.unpacked if it is unpacked, else in the archive; -1 if it was skipped */
	bool is_unpacked, is_link;
	const char *hard_link_name;            /* of the earlier member that has a hard link's data, or nullptr */
	const struct Member *hard_link_target; /* for the store: that member, if it exists */
} Member;

typedef struct {
	Member *members; /* an stb_ds array of the regular files and links, in the archive's order */
	Source unpacked; /* its fd is -1 if nothing needed unpacking */
} ArchiveIndex;

/*
 * Reads the archive once, and closes it. `is_selected` sees the start of each compressed member, and says
 * which to unpack. They go to a temporary file, or as a plain tar into the empty file `tar_path`.
 */
ArchiveIndex index_archive(Source archive, bool (*is_selected)(const char *name, const void *start, size_t size),
                           const char *tar_path);
/* Lets source_open() use the members that index_archive() has unpacked, and not decompress them again. */
void cache_unpacked_members(const SourceFile *archive, const ArchiveIndex *index);
/* For source_open(). Closes `archive`. Among members with one name the last is used, and a hard link is followed. */
Source unpack_member(Source archive, const char *name);
/* Whether `directory`, which ends in "/" and is "./" at the top, holds the member `name` directly. */
bool is_in_directory(const char *name, const char *directory);

/* A reproducible tar: no times, no owners, one mode. Data goes to `write` as it comes, without a copy. */
typedef struct TarWriter TarWriter;

TarWriter *tar_open(void (*write)(void *context, const void *bytes, size_t size), void *context);
/* Exactly `size` bytes must follow through tar_write(). */
void tar_begin_member(TarWriter *tar, const char *name, int64_t size);
void tar_write(TarWriter *tar, const void *bytes, size_t size);
void tar_close(TarWriter *tar);
