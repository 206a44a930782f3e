#include "io/output.h"

#include <errno.h>

#include "io/async_writer.h"
#include "io/path.h"
#include "io/stream.h"
#include "os/file_lock.h"
#include "os/permissions.h"
#include "os/process.h"

/* Every program that writes a model must recognize the files that another has left. */
#define TEMPORARY_PREFIX ".onnx-assemble-"

constexpr int MAX_LINKS = 40;
constexpr int OVERFLOW_BYTES = 16;

struct Output {
	Output *next; /* in the Context */
	int fd;
	const char *name; /* for messages */
	/* Each path is nullptr if it doesn't apply. */
	const char *path;           /* after the commit; nullptr if the output is written in place */
	const char *temporary_path; /* before the commit */
	const char *alias_path;     /* from output_create_alias() */
	const char *lock_path;      /* while `lock_fd` is held */
	const char *new_directory;  /* from output_create_directory(), which opens no file */
	int lock_fd;
	bool is_finished;
	bool is_swapped;  /* the file is at `path`, and the old one at `temporary_path` */
	FileStatus old;   /* what is replaced or written in place */
	FileMode mode;    /* of the committed file, which is private until then */
	int64_t old_size; /* of a regular file that is extended in place, or -1 */
	AsyncWriter writer;
	size_t buffered_bytes;
};

/* The path by which a directory can be opened. */
static const char *get_parent_path(const char *path)
{
	return format("%s.", get_directory(path));
}

/* Async-signal-safe. */
static void roll_back(Output *output)
{
	if (output->alias_path)
		os_remove_file(output->alias_path);
	if (output->temporary_path)
		os_remove_file(output->temporary_path);
	if (output->lock_path)
		os_release_lock(output->lock_fd, output->lock_path);
	/* This fails, as it should, if a file was committed to it. */
	if (output->new_directory)
		os_remove_directory(output->new_directory);
	if (output->old_size >= 0) {
		async_writer_cancel(&output->writer);
		os_truncate(output->fd, output->old_size);
	}
	output->lock_path = nullptr;
}

void remove_uncommitted_outputs(void *context)
{
	for (Output *output = ((Context *)context)->outputs; output; output = output->next)
		roll_back(output);
}

static void release_output(void *resource)
{
	Output *output = resource, *volatile *link = &thread_context.outputs;

	async_writer_close(&output->writer);
	roll_back(output);
	while (*link != output)
		link = &(*link)->next;
	*link = output->next;
	if (output->fd > STDOUT_FD)
		os_close(output->fd);
}

/* Also follows a link to a file that doesn't exist yet. Returns nullptr for a link such as /dev/stdout. */
static const char *follow_links(const Output *output, const char *path)
{
	for (int count = 0; count < MAX_LINKS; count++) {
		char target[MAX_PATH_BYTES];

		if (!os_read_link(path, target))
			return path;
		if (os_has_fd_links(get_parent_path(path)))
			return nullptr;
		path = join_path(get_directory(path), format("%s", target));
	}
	errno = ELOOP;
	raise_os_error(output->name);
}

static void open_in_place(Output *output, int fd)
{
	output->fd = fd;
	if (fd < 0 || (output->old = os_get_fd_status(fd)).kind == ENTRY_MISSING)
		raise_os_error(output->name);
	refuse_terminal(fd);
}

/* Not done on opening, since messages may go to the same file until the first write. */
static void record_old_size(Output *output)
{
	if (output->old_size < 0 && !output->path && output->old.kind == ENTRY_FILE && os_is_appending(output->fd))
		output->old_size = os_get_fd_status(output->fd).size;
}

static bool link_output(const Output *output, const char *path)
{
	return output->alias_path ? os_link(output->alias_path, path) : os_link_fd(output->fd, path);
}

bool is_temporary_name(const char *name)
{
	return strstr(name, TEMPORARY_PREFIX) == name && is_plain_file_name(name);
}

/* Links the open file under a hidden name beside its path, or creates it there. */
static bool assign_temporary_path(Output *output)
{
	for (int count = 0;; count++) {
		const char *path =
		        format("%s" TEMPORARY_PREFIX "%d-%d", get_directory(output->path), os_get_process_id(), count);

		if (output->fd < 0 ? (output->fd = os_open(path, OPEN_CREATE)) >= 0 : link_output(output, path)) {
			output->temporary_path = path;
			return true;
		}
		if (errno != EEXIST)
			return false;
	}
}

/* An unnamed file leaves nothing behind, even after SIGKILL. */
static void create_temporary_file(Output *output, const char *path)
{
	bool replaces_file = output->old.kind != ENTRY_MISSING;

	output->path = path;
	if (replaces_file && !os_can_access(path, ACCESS_WRITE))
		raise_os_error(output->name);
	output->fd = os_open(get_parent_path(path), OPEN_UNNAMED);
	if (output->fd < 0 && !assign_temporary_path(output))
		raise_os_error(output->name);
	/* The umask or the directory's default ACL has decided the mode of a new file. */
	output->mode = os_get_mode(output->fd);
	os_set_mode(output->fd, MODE_PRIVATE);
	if (replaces_file)
		output->mode = os_copy_ownership(output->fd, path);
}

static void open_path(Output *output, const char *path)
{
	output->old = os_get_status(path);
	if (output->old.kind == ENTRY_MISSING && (errno != ENOENT || !*path))
		raise_os_error(output->name);
	const char *target = output->old.kind == ENTRY_MISSING || output->old.kind == ENTRY_FILE
	                             ? follow_links(output, path)
	                             : nullptr;

	if (target)
		create_temporary_file(output, target);
	else
		open_in_place(output, os_open(path, OPEN_APPEND));
}

/* From here on, an error or a signal rolls the output back. */
static Output *register_output(const char *name)
{
	Output *output = NEW(Output);

	*output = (Output){ thread_context.outputs, -1, name, .old_size = -1 };
	atomic_signal_fence(memory_order_release);
	thread_context.outputs = output;
	add_cleanup(release_output, output);
	return output;
}

void output_create_directory(const char *path)
{
	Output *output = register_output(path);

	output->new_directory = path;
	if (os_create_directory(path))
		return;
	output->new_directory = nullptr;
	if (errno != EEXIST)
		raise_os_error(path);
}

Output *output_open(const char *path)
{
	bool is_standard = !path || is_same_string(path, "-");
	Output *output = register_output(is_standard ? "standard output" : path);

	if (is_standard)
		open_in_place(output, os_get_stream_fd(open_standard_output(true).file));
	else
		open_path(output, path);
	async_writer_open(&output->writer, output->fd);
	return output;
}

bool output_has_path(const Output *output)
{
	return output->path;
}

bool output_overwrites(const Output *output, FileStatus file)
{
	return output->old.kind == ENTRY_FILE && is_same_file(output->old, file);
}

void output_limit_access(Output *output, const char *source_path)
{
	if (output->path && output->old.kind == ENTRY_MISSING)
		output->mode &= os_get_shareable_mode(output->fd, source_path);
}

void output_inherit_access(Output *output, const Output *primary)
{
	if (output->old.kind == ENTRY_MISSING && primary->old.kind != ENTRY_MISSING)
		output->mode = os_copy_ownership(output->fd, primary->path);
	output->mode &= primary->mode | MODE_OWNER_BITS;
}

void output_reserve(Output *output, int64_t size)
{
	record_old_size(output);
	if (size && (output->path || output->old_size >= 0) &&
	    !os_reserve(output->fd, max_int(output->old_size, 0), size))
		raise_io_error("%s: %s for %" PRId64 " bytes", output->name, strerror(errno), size);
}

void *output_get_buffer(Output *output, size_t *size)
{
	*size = WRITER_BLOCK_BYTES + OVERFLOW_BYTES - output->buffered_bytes;
	return async_writer_get_block(&output->writer) + output->buffered_bytes;
}

/* The last byte waits for the commit, so that the reader of a pipe never has a complete output too early. */
void output_advance(Output *output, size_t size)
{
	output->buffered_bytes += size;
	if (output->buffered_bytes <= WRITER_BLOCK_BYTES)
		return;
	const char *overflow = async_writer_get_block(&output->writer) + WRITER_BLOCK_BYTES;

	record_old_size(output);
	if ((errno = async_writer_submit(&output->writer)))
		raise_os_error(output->name);
	output->buffered_bytes -= WRITER_BLOCK_BYTES;
	memcpy(async_writer_get_block(&output->writer), overflow, output->buffered_bytes);
}

void output_write(Output *output, const void *bytes, size_t size)
{
	for (size_t offset = 0, count; offset < size; offset += count) {
		void *buffer = output_get_buffer(output, &count);

		count = count < size - offset ? count : size - offset;
		memcpy(buffer, (const char *)bytes + offset, count);
		output_advance(output, count);
	}
}

/* A link can't replace a file, so that needs a temporary name. A swap keeps the old file, for restore_old_file(). */
static bool move_to_path(Output *output, bool keeps_old_file)
{
	if (!output->temporary_path && link_output(output, output->path))
		return true;
	if (!output->temporary_path && !assign_temporary_path(output))
		return false;
	output->is_swapped = keeps_old_file && os_exchange(output->temporary_path, output->path);
	if (!output->is_swapped && !os_rename(output->temporary_path, output->path))
		return false;
	/* Another thread of this process can now take the same temporary name. */
	if (!output->is_swapped)
		output->temporary_path = nullptr;
	return true;
}

static bool restore_old_file(const Output *output)
{
	if (output->is_swapped)
		return os_exchange(output->temporary_path, output->path);
	return output->old.kind == ENTRY_MISSING && os_remove_file(output->path);
}

void output_finish(Output *output)
{
	if (output->is_finished)
		return;
	output->is_finished = true;
	record_old_size(output);
	if ((errno = async_writer_finish(&output->writer, output->buffered_bytes)))
		raise_os_error(output->name);
	if (output->path)
		os_set_mode(output->fd, output->mode);
	if (!os_check_writes(output->fd))
		raise_os_error(output->name);
}

void output_lock(Output *output)
{
	/* A hash, since the name may be too long for a suffix. */
	const char *path = format("%s" TEMPORARY_PREFIX "lock-%zx", get_directory(output->path),
	                          stbds_hash_string((char *)get_basename(output->path), 0));

	output->lock_fd = os_acquire_lock(path);
	if (output->lock_fd < 0)
		raise_os_error(path);
	output->lock_path = path;
}

const char *output_create_alias(Output *output)
{
	output_finish(output);
	if (!output->temporary_path && !assign_temporary_path(output))
		raise_os_error(output->name);
	output->alias_path = output->temporary_path;
	output->temporary_path = nullptr;
	return get_basename(output->alias_path);
}

static void begin_commit(void)
{
	if (thread_context.before_commit)
		thread_context.before_commit();
}

void commit_output(Output *output)
{
	output_finish(output);
	if (output->path || output->old.kind == ENTRY_FILE)
		begin_commit();
	if (output->path && !move_to_path(output, false))
		raise_os_error(output->name);
	output->old_size = -1;
	run_cleanup(release_output, output);
}

/* The alias must outlive the process, because the file at the primary path refers to it. */
[[noreturn]] static void fail_keeping_alias(const Output *failed, Output *companion)
{
	companion->alias_path = nullptr;
	raise_os_error(failed->name);
}

void commit_output_pair(Output *primary, Output *companion, Output *interim)
{
	output_finish(primary);
	output_finish(interim);
	begin_commit();
	if (!move_to_path(interim, true))
		raise_os_error(interim->name);
	/* Windows can't replace a file that is open. */
	os_close(interim->fd);
	interim->fd = -1;
	/* Without hard links, `interim` briefly refers to a missing file, but never to the wrong one. */
	if (!move_to_path(companion, true) && !os_rename(companion->alias_path, companion->path)) {
		int error = errno;
		bool is_restored = restore_old_file(interim);

		errno = error;
		if (is_restored)
			raise_os_error(companion->name);
		fail_keeping_alias(companion, companion);
	}
	if (!move_to_path(primary, false))
		fail_keeping_alias(primary, companion);
	/* Only old files and the alias are left under temporary names. The lock is released last. */
	run_cleanup(release_output, interim);
	run_cleanup(release_output, companion);
	run_cleanup(release_output, primary);
}
