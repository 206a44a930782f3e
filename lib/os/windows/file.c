#include "os/file.h"

#include <errno.h>
#include <io.h>
#include <stdcountof.h>
#include <stdlib.h>
#include <string.h>

#include "os/windows/system.h"

/* Windows counts time in units of 100 ns from 1601. */
constexpr int64_t TICK_NS = 100;
constexpr int64_t TICKS_PER_SECOND = 1'000'000'000 / TICK_NS;
constexpr int64_t UNIX_EPOCH_TICKS = 11'644'473'600 * TICKS_PER_SECOND;
constexpr size_t MAX_TRANSFER_BYTES = 1 << 24;
constexpr uint64_t HASH_MULTIPLIER = 0x100000001b3;

/* Some network file systems give every file the index 0. */
static uint64_t hash_final_path(HANDLE handle)
{
	wchar_t path[MAX_PATH_BYTES];
	DWORD length = GetFinalPathNameByHandleW(handle, path, MAX_PATH_BYTES, VOLUME_NAME_NT | FILE_NAME_OPENED);
	uint64_t hash = 0;

	for (DWORD index = 0; length < MAX_PATH_BYTES && index < length; index++)
		hash = (hash ^ path[index]) * HASH_MULTIPLIER;
	return hash;
}

/* ReFS has identifiers of 128 bits, and FAT has only the older kind. */
static void identify_file(HANDLE handle, FileStatus *status)
{
	FILE_ID_INFO id;
	BY_HANDLE_FILE_INFORMATION file;
	uint64_t halves[2];

	if (GetFileInformationByHandleEx(handle, FileIdInfo, &id, sizeof id)) {
		memcpy(halves, &id.FileId, sizeof halves);
		status->device = id.VolumeSerialNumber;
		status->inode = halves[0] ^ halves[1] * HASH_MULTIPLIER;
	} else if (GetFileInformationByHandle(handle, &file)) {
		status->device = file.dwVolumeSerialNumber;
		status->inode = (uint64_t)file.nFileIndexHigh << 32 | file.nFileIndexLow;
	}
	if (!status->inode)
		status->inode = hash_final_path(handle);
}

static FileStatus get_handle_status(HANDLE handle)
{
	FILE_BASIC_INFO basic;
	FILE_STANDARD_INFO standard;
	FILE_ATTRIBUTE_TAG_INFO tag = {};
	DWORD type = GetFileType(handle);

	if (type == FILE_TYPE_CHAR || type == FILE_TYPE_PIPE)
		return (FileStatus){ .kind = ENTRY_SPECIAL, .device = type };
	if (!check_result(GetFileInformationByHandleEx(handle, FileBasicInfo, &basic, sizeof basic) &&
	                  GetFileInformationByHandleEx(handle, FileStandardInfo, &standard, sizeof standard)))
		return (FileStatus){};
	if (basic.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT)
		GetFileInformationByHandleEx(handle, FileAttributeTagInfo, &tag, sizeof tag);

	FileStatus status = {
		.kind = is_link(basic.FileAttributes, tag.ReparseTag) ? ENTRY_LINK
		        : standard.Directory                          ? ENTRY_DIRECTORY
		                                                      : ENTRY_FILE,
		.size = standard.EndOfFile.QuadPart,
		.modified_ns = (int64_t)(((uint64_t)basic.LastWriteTime.QuadPart - UNIX_EPOCH_TICKS) * TICK_NS),
		.changed_seconds = (basic.ChangeTime.QuadPart - UNIX_EPOCH_TICKS) / TICKS_PER_SECOND,
		.changed_ns = basic.ChangeTime.QuadPart % TICKS_PER_SECOND * TICK_NS,
	};

	identify_file(handle, &status);
	return status;
}

static FileStatus get_path_status(const char *path, DWORD flags)
{
	wchar_t wide[MAX_PATH_BYTES];

	/* Opening a named pipe would use up its connection. */
	if (widen_path(path, wide) && is_device_path(wide))
		return (FileStatus){ .kind = ENTRY_SPECIAL };

	HANDLE handle = open_handle(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS | flags);

	if (!handle)
		return (FileStatus){};

	FileStatus status = get_handle_status(handle);

	CloseHandle(handle);
	return status;
}

FileStatus os_get_status(const char *path)
{
	return get_path_status(path, 0);
}

FileStatus os_get_link_status(const char *path)
{
	return get_path_status(path, FILE_FLAG_OPEN_REPARSE_POINT);
}

FileStatus os_get_fd_status(int fd)
{
	return get_handle_status(get_handle(fd));
}

bool os_is_same_time(int64_t time_ns, int64_t stored_ns)
{
	return time_ns / TICK_NS == stored_ns / TICK_NS;
}

static bool seek(int fd, int64_t offset, DWORD origin, int64_t *position)
{
	LARGE_INTEGER result = {};
	bool succeeded = SetFilePointerEx(get_handle(fd), (LARGE_INTEGER){ .QuadPart = offset }, &result, origin);

	if (position)
		*position = result.QuadPart;
	return check_result(succeeded);
}

static bool is_seekable(int fd)
{
	return GetFileType(get_handle(fd)) == FILE_TYPE_DISK;
}

int os_open(const char *path, OpenMode mode)
{
	static const DWORD accesses[] = {
		[OPEN_READ] = GENERIC_READ,
		[OPEN_UPDATE] = GENERIC_READ | GENERIC_WRITE,
		[OPEN_APPEND] = GENERIC_WRITE | FILE_READ_ATTRIBUTES,
		[OPEN_CREATE] = GENERIC_WRITE | FILE_READ_ATTRIBUTES,
	};

	if (mode == OPEN_UNNAMED) {
		errno = ENOTSUP;
		return -1;
	}

	int fd = create_fd(open_handle(path, accesses[mode], mode == OPEN_CREATE ? CREATE_NEW : OPEN_EXISTING, 0));

	if (fd >= 0 && mode == OPEN_APPEND && is_seekable(fd))
		seek(fd, 0, FILE_END, nullptr);
	return fd;
}

int os_open_temporary(char *path_template)
{
	constexpr int SUFFIX_LENGTH = 6;
	char *suffix = path_template + strlen(path_template) - SUFFIX_LENGTH;

	for (DWORD number = GetCurrentThreadId() << 6;; number++) {
		snprintf(suffix, SUFFIX_LENGTH + 1, "%06lx", number % (1 << 4 * SUFFIX_LENGTH));

		int fd = create_fd(open_handle(path_template, GENERIC_READ | GENERIC_WRITE, CREATE_NEW,
		                               FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE));

		if (fd >= 0 || errno != EEXIST)
			return fd;
	}
}

FILE *os_open_stream(const char *path)
{
	int fd = os_open(path, OPEN_READ);
	FILE *stream = fd < 0 ? nullptr : _fdopen(fd, "rb");

	if (fd >= 0 && !stream)
		os_close(fd);
	return stream;
}

void os_prepare_stream(FILE *stream)
{
	/* The default of 4 KiB would mean a system call, and a context switch, for every few ops. */
	setvbuf(stream, nullptr, _IOFBF, 16 << 10);
}

int os_get_stream_fd(FILE *stream)
{
	return _fileno(stream);
}

int os_duplicate(int fd)
{
	HANDLE process = GetCurrentProcess(), copy;

	if (!check_result(DuplicateHandle(process, get_handle(fd), process, &copy, 0, false, DUPLICATE_SAME_ACCESS)))
		return -1;
	return create_fd(copy);
}

bool os_close(int fd)
{
	return _close(fd) == 0;
}

static DWORD limit_transfer(size_t size)
{
	return (DWORD)(size < MAX_TRANSFER_BYTES ? size : MAX_TRANSFER_BYTES);
}

static int64_t read_fully(int fd, char *bytes, size_t size)
{
	size_t total = 0;

	for (DWORD count = 1; total < size && count; total += count)
		if (!check_result(
		            ReadFile(get_handle(fd), bytes + total, limit_transfer(size - total), &count, nullptr)))
			return -1;
	return (int64_t)total;
}

/* Windows has no positional transfer that leaves the file offset alone. */
int64_t os_read_at(int fd, void *bytes, size_t size, int64_t offset)
{
	int64_t position;

	if (!seek(fd, 0, FILE_CURRENT, &position) || !seek(fd, offset, FILE_BEGIN, nullptr))
		return -1;

	int64_t count = read_fully(fd, bytes, size);

	return seek(fd, position, FILE_BEGIN, nullptr) ? count : -1;
}

bool os_write_at(int fd, const void *bytes, size_t size, int64_t offset)
{
	int64_t position;

	return seek(fd, 0, FILE_CURRENT, &position) && seek(fd, offset, FILE_BEGIN, nullptr) &&
	       os_write(fd, bytes, size) && seek(fd, position, FILE_BEGIN, nullptr);
}

bool os_write(int fd, const void *bytes, size_t size)
{
	DWORD count;

	for (size_t total = 0; total < size; total += count) {
		if (check_result(WriteFile(get_handle(fd), (const char *)bytes + total, limit_transfer(size - total),
		                           &count, nullptr)))
			continue;
		if (errno == EPIPE)
			handle_closed_pipe();
		return false;
	}
	return true;
}

bool os_rewind(int fd)
{
	return seek(fd, 0, FILE_BEGIN, nullptr);
}

/* The C library reports a closed pipe as EINVAL. */
void os_detect_closed_pipe(void)
{
	int error = errno;

	SetLastError(_doserrno);
	check_result(false);
	if (errno == EPIPE)
		handle_closed_pipe();
	else
		errno = error;
}

bool os_skip(FILE *stream, int64_t size)
{
	return is_seekable(_fileno(stream)) && _fseeki64(stream, size, SEEK_CUR) == 0;
}

bool os_is_appending(int fd)
{
	int64_t position;

	return seek(fd, 0, FILE_CURRENT, &position) && position == os_get_fd_status(fd).size;
}

bool os_truncate(int fd, int64_t size)
{
	return seek(fd, size, FILE_BEGIN, nullptr) && check_result(SetEndOfFile(get_handle(fd)));
}

bool os_reserve(int fd, int64_t offset, int64_t size)
{
	FILE_ALLOCATION_INFO allocation = { .AllocationSize.QuadPart = offset + size };

	/* An allocation that is smaller than the file would truncate it. */
	return offset + size <= os_get_fd_status(fd).size ||
	       check_result(SetFileInformationByHandle(get_handle(fd), FileAllocationInfo, &allocation,
	                                               sizeof allocation)) ||
	       errno != ENOSPC;
}

/* Closing a handle reports no write errors. */
bool os_check_writes(int)
{
	return true;
}

static bool print_to_console(const char *text)
{
	int capacity = MultiByteToWideChar(CP_UTF8, 0, text, -1, nullptr, 0);
	wchar_t *wide = calloc((size_t)capacity, sizeof *wide);
	bool is_printed = wide && MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, capacity) &&
	                  WriteConsoleW(get_handle(STDERR_FD), wide, (DWORD)capacity - 1, &(DWORD){}, nullptr);

	free(wide);
	return is_printed;
}

void os_print_error(const char *program_name, const char *message)
{
	const char *parts[] = { program_name, ": ", message, "\n" };

	if (!os_is_terminal(STDERR_FD)) {
		fprintf(stderr, "%s: %s\n", program_name, message);
		return;
	}
	for (size_t index = 0; index < countof(parts); index++)
		if (!print_to_console(parts[index]))
			fputs(parts[index], stderr);
}

/* _isatty() is true for NUL too. */
bool os_is_terminal(int fd)
{
	return GetConsoleMode(get_handle(fd), &(DWORD){});
}

/* The process that creates a pipe fixes its size. */
void os_enlarge_pipe(int)
{
}
