/* Owners, groups, modes and ACLs. */
#pragma once

/* POSIX permission bits. */
typedef unsigned FileMode;

constexpr FileMode MODE_OWNER_BITS = 0700;
constexpr FileMode MODE_PRIVATE = 0600;

FileMode os_get_mode(int fd);
void os_set_mode(int fd, FileMode mode);
/*
 * Gives `fd` the owner, group and ACL of the file at `path`, as far as this process may. Returns that file's mode,
 * without the bits that would now apply to other users.
 */
FileMode os_copy_ownership(int fd, const char *path);
/* The mode bits that `fd` can have without giving access to a user who can't read the file at `path`. */
FileMode os_get_shareable_mode(int fd, const char *path);
