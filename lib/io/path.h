/* Paths in the default arena. A directory from get_directory() is "" or ends in a separator. */
#pragma once

#include "base/base.h"

bool is_directory(const char *path);
/* Both are from get_directory(). */
bool is_same_directory(const char *a, const char *b);
/* Returns `name` itself if it is absolute. */
const char *join_path(const char *directory, const char *name);
/* Keeps symbolic links: a download cache links a model's files to blobs with other names. */
const char *make_absolute_path(const char *path);
/* Whether make_absolute_path() can return `path` on any system: a stream may come from another one. */
bool is_stored_path_absolute(const char *path);
/* With all symbolic links resolved; "" if the file is missing. */
const char *resolve_path(const char *path);

/* Ignores case. */
bool has_extension(const char *name, const char *extension);
const char *strip_extension(const char *name, const char *extension);
