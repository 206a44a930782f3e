#include "io/stream.h"

static FileStatus get_path_status(const char *path, int standard_fd)
{
	return is_same_string(path, "-") ? os_get_fd_status(standard_fd) : os_get_status(path);
}

void protect_input(const char *input, const char *output)
{
	FileStatus output_status = input ? get_path_status(output, STDOUT_FD) : (FileStatus){};

	if (output_status.kind == ENTRY_FILE && is_same_file(output_status, get_path_status(input, STDIN_FD)))
		raise_error_of_kind(ERROR_FATAL, "%s: is both an input and the output; choose another output",
		                    is_same_string(input, "-") ? "standard input" : input);
}

static void close_file(void *file)
{
	fclose(file);
}

Stream try_open_file(const char *path)
{
	Stream input = { .file = os_open_stream(path), .name = path };

	if (input.file) {
		add_cleanup(close_file, input.file);
		os_prepare_stream(input.file);
	}
	return input;
}

Stream open_input(const char *path)
{
	protect_input(path ? path : "-", "-");
	if (path && !is_same_string(path, "-")) {
		Stream input = try_open_file(path);

		if (!input.file)
			raise_os_error(path);
		return input;
	}
	if (os_is_terminal(STDIN_FD))
		raise_usage_error("standard input is a terminal: name a file, or put this program in a pipe");
	os_prepare_stream(stdin);
	return (Stream){ .file = stdin, .name = "standard input" };
}

void close_input(Stream input)
{
	run_cleanup(close_file, input.file);
}

FileStatus get_stream_status(Stream stream)
{
	return stream.file ? os_get_fd_status(os_get_stream_fd(stream.file)) : (FileStatus){};
}

void refuse_terminal(int fd)
{
	if (os_is_terminal(fd))
		raise_usage_error("the output is binary: send it to a file or a pipe, not to a terminal");
}

Stream open_standard_output(bool is_binary)
{
	if (is_binary)
		refuse_terminal(STDOUT_FD);
	/* A larger pipe means fewer context switches between stages. */
	os_enlarge_pipe(STDOUT_FD);
	os_prepare_stream(stdout);
	return (Stream){ .file = stdout, .name = "standard output" };
}

[[noreturn]] static void raise_write_error(const char *name)
{
	os_detect_closed_pipe();
	raise_os_error(name);
}

void close_standard_output(void)
{
	thread_context.forward_failure = nullptr;
	if (fclose(stdout) != 0)
		raise_write_error("standard output");
}

size_t read_bytes(Stream input, void *bytes, size_t size)
{
	if (input.read)
		return input.read(input.context, bytes, size);
	size_t count = fread(bytes, 1, size, input.file);

	if (count < size && ferror(input.file))
		raise_os_error(input.name);
	return count;
}

int peek_byte(Stream input)
{
	unsigned char byte;

	return read_bytes(input, &byte, 1) ? ungetc(byte, input.file) : EOF;
}

void write_bytes(Stream output, const void *bytes, size_t size)
{
	if (size && fwrite(bytes, 1, size, output.file) < size)
		raise_write_error(output.name);
}

void flush_output(Stream output)
{
	if (fflush(output.file) != 0 || ferror(output.file))
		raise_write_error(output.name);
}
