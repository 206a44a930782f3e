#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/posix/system.h"

static FileStatus convert_status(int result, const struct stat *status)
{
	if (result != 0)
		return (FileStatus){};
	return (FileStatus){
		.kind = S_ISREG(status->st_mode)   ? ENTRY_FILE
		        : S_ISDIR(status->st_mode) ? ENTRY_DIRECTORY
		        : S_ISLNK(status->st_mode) ? ENTRY_LINK
		                                   : ENTRY_SPECIAL,
		.size = status->st_size,
		/* Times are only compared, so one that overflows 64 bits may wrap. */
		.modified_ns =
		        (int64_t)((uint64_t)status->st_mtim.tv_sec * 1'000'000'000 + (uint64_t)status->st_mtim.tv_nsec),
		.changed_seconds = status->st_ctim.tv_sec,
		.changed_ns = status->st_ctim.tv_nsec,
		.device = status->st_dev,
		.inode = status->st_ino,
	};
}

FileStatus os_get_status(const char *path)
{
	struct stat status;

	return convert_status(stat(path, &status), &status);
}

FileStatus os_get_link_status(const char *path)
{
	struct stat status;

	return convert_status(lstat(path, &status), &status);
}

FileStatus os_get_fd_status(int fd)
{
	struct stat status;

	return convert_status(fstat(fd, &status), &status);
}

bool os_is_same_time(int64_t time_ns, int64_t stored_ns)
{
	return time_ns == stored_ns;
}

int avoid_standard_fds(int fd)
{
	if (fd < 0 || fd > STDERR_FD)
		return fd;
	int copy = os_duplicate(fd);

	close(fd);
	return copy;
}

int os_open(const char *path, OpenMode mode)
{
	static const int flags[] = {
		[OPEN_READ] = O_RDONLY | O_NONBLOCK,
		[OPEN_UPDATE] = O_RDWR,
		[OPEN_APPEND] = O_WRONLY | O_APPEND,
		[OPEN_CREATE] = O_WRONLY | O_CREAT | O_EXCL,
	};

	if (mode == OPEN_UNNAMED)
		return avoid_standard_fds(open_unnamed_file(path));
	return avoid_standard_fds(open(path, flags[mode] | O_CLOEXEC | O_NOCTTY, 0666));
}

int os_open_temporary(char *path_template)
{
	int fd = mkostemp(path_template, O_CLOEXEC);

	if (fd >= 0)
		unlink(path_template);
	return avoid_standard_fds(fd);
}

FILE *os_open_stream(const char *path)
{
	int fd = avoid_standard_fds(open(path, O_RDONLY | O_CLOEXEC));
	FILE *stream = fd < 0 ? nullptr : fdopen(fd, "r");

	if (fd >= 0 && !stream)
		close(fd);
	return stream;
}

void os_prepare_stream(FILE *stream)
{
	/* With small buffers, the next stage starts early and has little left to do at the end. */
	static char buffers[2][16 << 10];

	if (stream == stdin || stream == stdout)
		setvbuf(stream, buffers[stream == stdout], _IOFBF, sizeof buffers[0]);
	disable_stream_locking(stream);
}

int os_get_stream_fd(FILE *stream)
{
	return fileno(stream);
}

int os_duplicate(int fd)
{
	return fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FD + 1);
}

bool os_close(int fd)
{
	return close(fd) == 0;
}

int64_t os_read_at(int fd, void *bytes, size_t size, int64_t offset)
{
	size_t total = 0;

	while (total < size) {
		ssize_t count = pread(fd, (char *)bytes + total, size - total, offset + (int64_t)total);

		if (count == 0)
			break;
		if (count > 0)
			total += (size_t)count;
		else if (errno != EINTR)
			return -1;
	}
	return (int64_t)total;
}

/* A negative `offset` means the file's own. */
bool os_write_at(int fd, const void *bytes, size_t size, int64_t offset)
{
	for (size_t total = 0; total < size;) {
		const char *rest = (const char *)bytes + total;
		ssize_t count = offset < 0 ? write(fd, rest, size - total)
		                           : pwrite(fd, rest, size - total, offset + (int64_t)total);

		if (count >= 0)
			total += (size_t)count;
		else if (errno != EINTR)
			return false;
	}
	return true;
}

bool os_write(int fd, const void *bytes, size_t size)
{
	return os_write_at(fd, bytes, size, -1);
}

bool os_rewind(int fd)
{
	return lseek(fd, 0, SEEK_SET) == 0;
}

void os_detect_closed_pipe(void)
{
}

bool os_skip(FILE *stream, int64_t size)
{
	return fseeko(stream, size, SEEK_CUR) == 0;
}

bool os_is_appending(int fd)
{
	return fcntl(fd, F_GETFL) & O_APPEND || lseek(fd, 0, SEEK_CUR) == os_get_fd_status(fd).size;
}

bool os_truncate(int fd, int64_t size)
{
	return ftruncate(fd, size) == 0 && lseek(fd, size, SEEK_SET) == size;
}

bool os_check_writes(int fd)
{
	int copy = os_duplicate(fd);

	return copy >= 0 && os_close(copy);
}

void os_print_error(const char *program_name, const char *message)
{
	fprintf(stderr, "%s: %s\n", program_name, message);
}

bool os_is_terminal(int fd)
{
	return isatty(fd);
}
