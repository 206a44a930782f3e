#include "os/windows/system.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <wchar.h>

#define LONG_PREFIX L"\\\\?\\"
#define LONG_UNC_PREFIX LONG_PREFIX L"UNC\\"

static int convert_error(DWORD error)
{
	switch (error) {
	case ERROR_FILE_NOT_FOUND:
	case ERROR_PATH_NOT_FOUND:
	case ERROR_INVALID_DRIVE:
	case ERROR_INVALID_NAME:
	case ERROR_BAD_PATHNAME:
	case ERROR_BAD_NETPATH:
	case ERROR_BAD_NET_NAME:
		return ENOENT;
	case ERROR_ACCESS_DENIED:
	case ERROR_WRITE_PROTECT:
	case ERROR_PRIVILEGE_NOT_HELD:
		return EACCES;
	case ERROR_SHARING_VIOLATION:
	case ERROR_LOCK_VIOLATION:
	case ERROR_USER_MAPPED_FILE:
		return EBUSY;
	case ERROR_FILE_EXISTS:
	case ERROR_ALREADY_EXISTS:
		return EEXIST;
	case ERROR_DISK_FULL:
	case ERROR_HANDLE_DISK_FULL:
	case ERROR_DISK_QUOTA_EXCEEDED:
		return ENOSPC;
	case ERROR_BROKEN_PIPE:
	case ERROR_NO_DATA:
	case ERROR_PIPE_NOT_CONNECTED:
		return EPIPE;
	case ERROR_NOT_ENOUGH_MEMORY:
	case ERROR_OUTOFMEMORY:
	case ERROR_COMMITMENT_LIMIT:
		return ENOMEM;
	case ERROR_FILENAME_EXCED_RANGE:
	case ERROR_INSUFFICIENT_BUFFER:
		return ENAMETOOLONG;
	case ERROR_FILE_TOO_LARGE:
		return EFBIG;
	case ERROR_DIRECTORY:
		return ENOTDIR;
	case ERROR_DIR_NOT_EMPTY:
		return ENOTEMPTY;
	case ERROR_CANT_RESOLVE_FILENAME:
		return ELOOP;
	case ERROR_TOO_MANY_OPEN_FILES:
		return EMFILE;
	case ERROR_INVALID_HANDLE:
		return EBADF;
	case ERROR_NO_UNICODE_TRANSLATION:
		return EILSEQ;
	default:
		return EIO;
	}
}

bool check_result(bool succeeded)
{
	if (!succeeded)
		errno = convert_error(GetLastError());
	return succeeded;
}

static bool starts_with(const wchar_t *string, const wchar_t *prefix)
{
	return wcsncmp(string, prefix, wcslen(prefix)) == 0;
}

static void replace_prefix(wchar_t *path, size_t old_length, const wchar_t *prefix)
{
	wmemmove(path + wcslen(prefix), path + old_length, wcslen(path + old_length) + 1);
	wmemcpy(path, prefix, wcslen(prefix));
}

bool is_device_path(const wchar_t *wide)
{
	return starts_with(wide, L"\\\\.\\") && !(wide[4] && wide[5] == L':');
}

bool widen_path(const char *path, wchar_t wide[MAX_PATH_BYTES])
{
	/* The limit for a directory leaves room for a name of 12 characters. */
	constexpr DWORD MAX_UNPREFIXED_LENGTH = MAX_PATH - 13;
	constexpr DWORD CAPACITY = MAX_PATH_BYTES - sizeof LONG_UNC_PREFIX;
	wchar_t relative[MAX_PATH_BYTES];

	if (!check_result(MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, relative, MAX_PATH_BYTES)))
		return false;

	/* This also resolves "/", "." and "..", which the system takes literally after the prefix. */
	DWORD length = *path ? GetFullPathNameW(relative, CAPACITY, wide, nullptr) : 0;

	if (!length || length >= CAPACITY) {
		errno = length ? ENAMETOOLONG : ENOENT;
		return false;
	}
	if (length > MAX_UNPREFIXED_LENGTH && !starts_with(wide, LONG_PREFIX) && !starts_with(wide, L"\\\\.\\")) {
		if (starts_with(wide, L"\\\\"))
			replace_prefix(wide, 2, LONG_UNC_PREFIX);
		else
			replace_prefix(wide, 0, LONG_PREFIX);
	}
	return true;
}

bool narrow_path(const wchar_t *wide, char path[MAX_PATH_BYTES])
{
	int start = 0;

	if (starts_with(wide, LONG_UNC_PREFIX)) {
		wide += wcslen(LONG_UNC_PREFIX) - 1;
		path[start++] = '/';
	} else if (starts_with(wide, LONG_PREFIX) && wide[4] && wide[5] == L':') {
		wide += wcslen(LONG_PREFIX);
	}
	if (!check_result(
	            WideCharToMultiByte(CP_UTF8, 0, wide, -1, path + start, MAX_PATH_BYTES - start, nullptr, nullptr)))
		return false;
	for (char *backslash = path; (backslash = strchr(backslash, '\\'));)
		*backslash = '/';
	return true;
}

HANDLE open_handle(const char *path, DWORD access, DWORD disposition, DWORD flags)
{
	wchar_t wide[MAX_PATH_BYTES];

	if (!widen_path(path, wide))
		return nullptr;

	HANDLE handle = CreateFileW(wide, access, SHARE_ALL, nullptr, disposition, flags, nullptr);

	if (check_result(handle != INVALID_HANDLE_VALUE))
		return handle;

	DWORD attributes = errno == EACCES ? GetFileAttributesW(wide) : INVALID_FILE_ATTRIBUTES;

	if (attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_DIRECTORY)
		errno = EISDIR;
	return nullptr;
}

int create_fd(HANDLE handle)
{
	int fd = handle ? _open_osfhandle((intptr_t)handle, _O_BINARY | _O_NOINHERIT) : -1;

	if (handle && fd < 0)
		CloseHandle(handle);
	return fd;
}

HANDLE get_handle(int fd)
{
	return (HANDLE)_get_osfhandle(fd); /* NOLINT(performance-no-int-to-ptr) */
}

bool is_link(DWORD attributes, DWORD reparse_tag)
{
	return attributes & FILE_ATTRIBUTE_REPARSE_POINT && IsReparseTagNameSurrogate(reparse_tag);
}
