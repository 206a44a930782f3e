/* Sequential input and output. */
#pragma once

#include "base/base.h"
#include "os/file.h"

/* A stdio stream, or an input that a callback reads. */
typedef struct {
	FILE *file;       /* nullptr if `read` is set */
	const char *name; /* for messages */
	size_t (*read)(void *context, void *bytes, size_t size);
	void *context;
} Stream;

/* It is a fatal error if both paths name one file. "-" is a standard stream, and `input` may be nullptr. */
void protect_input(const char *input, const char *output);
/* nullptr and "-" mean standard input. An output that is the same file is an error. */
Stream open_input(const char *path);
/* Its `file` is nullptr if the file can't be opened. */
Stream try_open_file(const char *path);
/* Does nothing for standard input, or for a callback. The Context closes what is left open. */
void close_input(Stream input);
/* That of a regular file only if the input is one. */
FileStatus get_stream_status(Stream stream);

/* Binary output to a terminal is a usage error. */
void refuse_terminal(int fd);
Stream open_standard_output(bool is_binary);
/* Lets the next stage finish while this process is still exiting. */
void close_standard_output(void);

/* Returns the byte count, which is less than `size` only at the end of the input. */
size_t read_bytes(Stream input, void *bytes, size_t size);
/* The next byte, which stays unread, or EOF. Not for a callback. */
int peek_byte(Stream input);
void write_bytes(Stream output, const void *bytes, size_t size);
void flush_output(Stream output);
