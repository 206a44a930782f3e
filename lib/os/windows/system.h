/* What the files of os/windows share. Nothing here allocates memory, so a Ctrl-C handler may call it. */
#pragma once

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include "os/path.h"

constexpr DWORD SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

/* Returns `succeeded`. If it is false, sets errno from GetLastError(). */
bool check_result(bool succeeded);
/* An absolute UTF-16 path, with the prefix \\?\ if it is too long without. */
bool widen_path(const char *path, wchar_t wide[MAX_PATH_BYTES]);
/* A UTF-8 path, with "/" as its separator and without that prefix. */
bool narrow_path(const wchar_t *wide, char path[MAX_PATH_BYTES]);
/* Whether a path from widen_path() names a device or a named pipe. */
bool is_device_path(const wchar_t *wide);

/* Other processes may read, write, rename and delete the file, as under POSIX. Returns nullptr on failure. */
HANDLE open_handle(const char *path, DWORD access, DWORD disposition, DWORD flags);
/* The descriptor owns `handle`, which may be nullptr. */
int create_fd(HANDLE handle);
HANDLE get_handle(int fd);
/* Symbolic links and junctions, but not the other reparse points, such as OneDrive's files. */
bool is_link(DWORD attributes, DWORD reparse_tag);

/* Ends the process, as SIGPIPE does, unless os_ignore_closed_pipes() was called. */
void handle_closed_pipe(void);
