/* Files by descriptor. Throughout os/, false, -1 and nullptr mean a failure whose cause is in errno. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

constexpr int STDIN_FD = 0;
constexpr int STDOUT_FD = 1;
constexpr int STDERR_FD = 2;

typedef enum { ENTRY_MISSING, ENTRY_FILE, ENTRY_DIRECTORY, ENTRY_LINK, ENTRY_SPECIAL } EntryKind;

typedef struct {
	EntryKind kind;
	int64_t size;
	int64_t modified_ns;
	int64_t changed_seconds, changed_ns; /* of the last change to the data or the metadata */
	uint64_t device;                     /* 0 if unknown, as for a file that Wine has inherited from a Unix shell */
	uint64_t inode;
} FileStatus;

/* On failure the status is zeroed, so its kind is ENTRY_MISSING. Only os_get_link_status() doesn't follow links. */
FileStatus os_get_status(const char *path);
FileStatus os_get_link_status(const char *path);
FileStatus os_get_fd_status(int fd);

/* Compares at the resolution of this system: `stored_ns` may have been read by another one, such as WSL. */
bool os_is_same_time(int64_t time_ns, int64_t stored_ns);

static inline bool is_same_file(FileStatus a, FileStatus b)
{
	return a.kind != ENTRY_MISSING && a.kind == b.kind && a.inode == b.inode &&
	       (a.device == b.device || !a.device || !b.device);
}

typedef enum {
	OPEN_READ,    /* doesn't block on a pipe */
	OPEN_UPDATE,  /* an existing file, for reading and writing */
	OPEN_APPEND,  /* an existing file, pipe or device */
	OPEN_CREATE,  /* a new file, for writing */
	OPEN_UNNAMED, /* a new file in the directory `path`, for os_link_fd(). Not every file system has these */
} OpenMode;

int os_open(const char *path, OpenMode mode);
/* A private file that is deleted when it is closed. `path_template` ends in "XXXXXX", and is overwritten. */
int os_open_temporary(char *path_template);
/* For reading. It may be a pipe. */
FILE *os_open_stream(const char *path);
/* Makes a stream binary and buffered, for use by one thread. Call it before any I/O on the stream. */
void os_prepare_stream(FILE *stream);
int os_get_stream_fd(FILE *stream);
int os_duplicate(int fd);
/* Async-signal-safe. */
bool os_close(int fd);

/* Each transfers `size` bytes. A read returns the byte count, which is smaller only at the end of the file. */
int64_t os_read_at(int fd, void *bytes, size_t size, int64_t offset);
bool os_write_at(int fd, const void *bytes, size_t size, int64_t offset);
bool os_write(int fd, const void *bytes, size_t size);
bool os_rewind(int fd);
/* Call it after a write to a FILE has failed: it has the effect of SIGPIPE where there is no such signal. */
void os_detect_closed_pipe(void);
/* Fails for a pipe. */
bool os_skip(FILE *stream, int64_t size);
/* Whether the next write extends the file. */
bool os_is_appending(int fd);
/* Also moves the file offset to the new end. Async-signal-safe. */
bool os_truncate(int fd, int64_t size);
/* Allocates disk space without changing the size. Fails only if there is not enough. */
bool os_reserve(int fd, int64_t offset, int64_t size);
/* Reports the write errors that network file systems delay until a close. */
bool os_check_writes(int fd);

/* Writes one line of UTF-8 to standard error, which may be a console with another encoding. */
void os_print_error(const char *program_name, const char *message);
bool os_is_terminal(int fd);
/* Does nothing unless `fd` is a pipe. */
void os_enlarge_pipe(int fd);
