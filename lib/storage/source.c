#include "storage/source.h"

#include <errno.h>

#include "io/path.h"
#include "os/file.h"
#include "storage/archive.h"

typedef struct UnpackedArchive {
	struct UnpackedArchive *next;
	SourceFile file;
	ArchiveIndex index;
} UnpackedArchive;

static void close_fd(void *resource)
{
	os_close((int)(intptr_t)resource);
}

static void *make_fd_resource(int fd)
{
	return (void *)(intptr_t)fd; /* NOLINT(performance-no-int-to-ptr) */
}

static Source register_source(int fd, int64_t size, const char *name)
{
	if (fd < 0)
		raise_os_error(name);
	add_cleanup(close_fd, make_fd_resource(fd));
	return (Source){ .fd = fd, .size = size, .name = name };
}

void source_close(Source source)
{
	run_cleanup(close_fd, make_fd_resource(source.fd));
}

Source source_duplicate(Source source)
{
	source.fd = register_source(os_duplicate(source.fd), source.size, source.name).fd;
	return source;
}

static void require_regular_file(const char *path, FileStatus status)
{
	if (status.kind == ENTRY_MISSING)
		raise_os_error(path);
	if (status.kind != ENTRY_FILE)
		raise_io_error("%s: is %s, where a regular file is needed", path,
		               status.kind == ENTRY_DIRECTORY ? "a directory" : "a pipe or a device");
}

SourceFile describe_source_file(const char *path)
{
	FileStatus status = os_get_status(path);

	require_regular_file(path, status);
	return (SourceFile){ .path = make_absolute_path(path), .size = status.size, .modified_ns = status.modified_ns };
}

uint64_t get_change_stamp(const SourceFile *file)
{
	FileStatus status = os_get_status(file->path);

	if (status.kind == ENTRY_MISSING)
		return 0;
	return mix_hash(mix_hash(mix_hash(0, status.inode), (uint64_t)status.changed_seconds),
	                (uint64_t)status.changed_ns);
}

static Source open_unchanged(const SourceFile *file)
{
	int fd = os_open(file->path, OPEN_READ);

	if (fd < 0 && errno == ENOENT)
		raise_io_error("%s: %s; if the weights have moved, name them with --weights", file->path,
		               strerror(errno));

	Source source = register_source(fd, file->size, file->path);
	FileStatus status = os_get_fd_status(fd);

	require_regular_file(file->path, status);
	if (status.size != file->size || !os_is_same_time(status.modified_ns, file->modified_ns))
		raise_io_error("%s: has changed since the model was read; convert again, or name an identical copy "
		               "with --weights",
		               file->path);
	return source;
}

static void remove_unpacked_archive(void *resource)
{
	thread_context.unpacked_archives = ((UnpackedArchive *)resource)->next;
}

void cache_unpacked_members(const SourceFile *archive, const ArchiveIndex *index)
{
	UnpackedArchive *entry = NEW(UnpackedArchive);

	*entry = (UnpackedArchive){ thread_context.unpacked_archives,
		                    *archive,
		                    { index->members, source_duplicate(index->unpacked) } };
	add_cleanup(remove_unpacked_archive, entry);
	thread_context.unpacked_archives = entry;
}

/* Its `fd` is -1 unless the bytes of the member `name`, which may be a directory, are contiguous in `index`. */
static Source find_unpacked_member(const ArchiveIndex *index, const char *name)
{
	Source range = { .fd = -1 };

	for_each(member, index->members) {
		bool is_named = is_same_string(member->name, name);

		if (!is_named && !is_in_directory(member->name, name))
			continue;
		if (is_named || range.fd < 0)
			range = (Source){ .fd = index->unpacked.fd, .start = member->offset };
		if (!member->is_unpacked || member->offset < 0 || member->offset != range.start + range.size)
			return (Source){ .fd = -1 };
		range.size += member->size;
	}
	return range;
}

Source source_open(const SourceFile *file)
{
	Source source = open_unchanged(file);

	if (!file->member)
		return source;
	for (const UnpackedArchive *entry = thread_context.unpacked_archives; entry; entry = entry->next) {
		if (!is_same_string(entry->file.path, file->path) || entry->file.size != file->size ||
		    entry->file.modified_ns != file->modified_ns)
			continue;
		Source member = find_unpacked_member(&entry->index, file->member);

		if (member.fd >= 0) {
			source_close(source);
			member.name = format("%s: %s", file->path, file->member);
			return source_duplicate(member);
		}
	}
	return unpack_member(source, file->member);
}

void source_read(Source source, int64_t offset, void *bytes, size_t size)
{
	int64_t count = os_read_at(source.fd, bytes, size, source.start + offset);

	if (count < 0)
		raise_os_error(source.name);
	if (count < (int64_t)size)
		raise_io_error("%s: became shorter while it was being read; convert again", source.name);
}

Source source_create(const char *name)
{
	char directory[MAX_PATH_BYTES];

	if (!os_get_temporary_directory(directory))
		raise_os_error("TMPDIR");

	int fd = os_open_temporary(format("%s", join_path(directory, "pir2onnx-XXXXXX")));

	if (fd < 0)
		raise_io_error("%s: can't be unpacked in %s: %s; set TMPDIR to another directory", name, directory,
		               strerror(errno));
	return register_source(fd, 0, name);
}

Source source_open_empty(const char *path)
{
	if (describe_source_file(path).size > 0)
		raise_io_error("%s: is not empty, so nothing is unpacked into it; name a new file from mktemp", path);
	return register_source(os_open(path, OPEN_UPDATE), 0, path);
}

void source_append(Source *source, const void *bytes, size_t size)
{
	if (!os_write_at(source->fd, bytes, size, source->size))
		raise_io_error("%s: can't be unpacked: %s; set TMPDIR to a directory with more free space",
		               source->name, strerror(errno));
	source->size += (int64_t)size;
}
