/* Path syntax, and files and directories by name. */
#pragma once

#include <stddef.h>

constexpr int MAX_PATH_BYTES = 4096;
/* The separator is between the directories of $PATH. */
#ifdef _WIN32
#define SEARCH_PATH_SEPARATOR ";"
#define EXECUTABLE_SUFFIX ".exe"
#else
#define SEARCH_PATH_SEPARATOR ":"
#define EXECUTABLE_SUFFIX ""
#endif

bool is_path_separator(char character);
/* The part of `path` after its last separator, or after its drive letter. */
const char *get_basename(const char *path);
/* Whether `path` starts with a separator or a drive letter, so that no directory can be put before it. */
bool is_absolute_path(const char *path);
/* Whether `name` stays within a directory, and is neither a device nor an alias of another name. */
bool is_plain_file_name(const char *name);

/* $TMPDIR, or its default. */
bool os_get_temporary_directory(char path[MAX_PATH_BYTES]);
/* The paths that these three return have "/" as their separator on every system. The first keeps symbolic links. */
bool os_get_absolute_path(const char *path, char absolute[MAX_PATH_BYTES]);
/* The absolute path, without symbolic links. */
bool os_resolve_path(const char *path, char resolved[MAX_PATH_BYTES]);
bool os_read_link(const char *path, char target[MAX_PATH_BYTES]);
/* Whether the links in `directory` stand for open descriptors, as the target of /dev/stdout does. */
bool os_has_fd_links(const char *directory);

typedef enum { ACCESS_READ, ACCESS_WRITE, ACCESS_EXECUTE } Access;

bool os_can_access(const char *path, Access access_type);

/* Hard links. Neither replaces an existing file. */
bool os_link(const char *existing_path, const char *path);
bool os_link_fd(int fd, const char *path);
/* Replaces an existing file atomically. On Windows, that file must not be open. */
bool os_rename(const char *old_path, const char *path);
/* Swaps two files atomically. Not every file system can. */
bool os_exchange(const char *first_path, const char *second_path);
/* Async-signal-safe, as is the next. */
bool os_remove_file(const char *path);
bool os_remove_directory(const char *path);
bool os_create_directory(const char *path);

typedef struct DirectoryReader DirectoryReader;

DirectoryReader *os_open_directory(const char *path);
/* The next name, or nullptr at the end. A link to a directory is not a directory. */
const char *os_read_directory(DirectoryReader *reader, bool *is_directory);
void os_close_directory(DirectoryReader *reader);

/* Calls `add_path` for each match of `pattern`, unless the system's shells expand wildcards. */
void os_expand_wildcards(const char *pattern, void (*add_path)(void *context, const char *path), void *context);
