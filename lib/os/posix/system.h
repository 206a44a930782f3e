/* What os/posix needs from os/linux or os/macos. */
#pragma once

#include <stdio.h>

#ifdef __APPLE__
#include <xlocale.h>

#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#define UTF8_LOCALE "UTF-8"
#else
#define UTF8_LOCALE "C.UTF-8"
#endif

/* If a standard stream is closed, a new file gets its descriptor, and would receive messages. This moves it. */
int avoid_standard_fds(int fd);
/* Implements OPEN_UNNAMED. */
int open_unnamed_file(const char *directory);
void disable_stream_locking(FILE *stream);
/* Asks for huge pages, if the system has them. */
void advise_huge_pages(void *start, size_t size);

bool has_acl(const char *path);
/* Gives `fd` the ACL of the file at `path`, or removes its own if that file has none. */
bool copy_acl(int fd, const char *path);
