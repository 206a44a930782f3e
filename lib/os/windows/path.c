#include "os/path.h"

#include <ctype.h>
#include <errno.h>
#include <stdcountof.h>
#include <stdlib.h>
#include <string.h>

#include "os/file.h"
#include "os/windows/system.h"

struct DirectoryReader {
	HANDLE search;
	WIN32_FIND_DATAW entry;
	bool is_entry_unread;
	char name[MAX_PATH_BYTES];
};

static bool has_drive_letter(const char *path)
{
	return isalpha((unsigned char)*path) && path[1] == ':';
}

bool is_path_separator(char character)
{
	return character == '/' || character == '\\';
}

const char *get_basename(const char *path)
{
	const char *name = has_drive_letter(path) ? path + 2 : path;

	for (; *path; path++)
		if (is_path_separator(*path))
			name = path + 1;
	return name;
}

bool is_absolute_path(const char *path)
{
	return is_path_separator(*path) || has_drive_letter(path);
}

/* A device's name is reserved with any extension, as in "nul.txt", and with spaces before that. */
static bool is_device_name(const char *name)
{
	static const char *const devices[] = { "CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$" };
	size_t length = strcspn(name, ".");

	while (length && name[length - 1] == ' ')
		length--;
	for (size_t index = 0; index < countof(devices); index++)
		if (length == strlen(devices[index]) && _strnicmp(name, devices[index], length) == 0)
			return true;
	if (_strnicmp(name, "COM", 3) != 0 && _strnicmp(name, "LPT", 3) != 0)
		return false;
	/* The superscripts of 1, 2 and 3 count as digits. */
	return (length == 4 && isdigit((unsigned char)name[3])) ||
	       (length == 5 && name[3] == '\xc2' && strchr("\xb9\xb2\xb3", name[4]));
}

/* Windows ignores the dots and spaces at the end of a name. */
bool is_plain_file_name(const char *name)
{
	return *name && !strpbrk(name, "/\\:") && !strchr(". ", name[strlen(name) - 1]) && !is_device_name(name);
}

/* `length` is the result of a system call that fills `wide`: 0 on failure, and the required size if it is too small. */
static bool narrow_result(const wchar_t *wide, DWORD length, char path[MAX_PATH_BYTES])
{
	if (length >= MAX_PATH_BYTES)
		SetLastError(ERROR_FILENAME_EXCED_RANGE);
	return check_result(length && length < MAX_PATH_BYTES) && narrow_path(wide, path);
}

bool os_get_temporary_directory(char path[MAX_PATH_BYTES])
{
	wchar_t wide[MAX_PATH_BYTES];
	DWORD length = GetEnvironmentVariableW(L"TMPDIR", wide, MAX_PATH_BYTES);

	return narrow_result(wide, length ? length : GetTempPathW(MAX_PATH_BYTES, wide), path);
}

bool os_get_absolute_path(const char *path, char absolute[MAX_PATH_BYTES])
{
	wchar_t wide[MAX_PATH_BYTES];

	return widen_path(path, wide) && narrow_path(wide, absolute);
}

bool os_resolve_path(const char *path, char resolved[MAX_PATH_BYTES])
{
	wchar_t wide[MAX_PATH_BYTES];
	HANDLE handle = open_handle(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);

	if (!handle)
		return false;

	bool is_resolved = narrow_result(wide, GetFinalPathNameByHandleW(handle, wide, MAX_PATH_BYTES, 0), resolved);

	CloseHandle(handle);
	return is_resolved;
}

/* The target is that of the last link in a chain. A broken link has none. */
bool os_read_link(const char *path, char target[MAX_PATH_BYTES])
{
	return os_get_link_status(path).kind == ENTRY_LINK && os_resolve_path(path, target);
}

bool os_has_fd_links(const char *)
{
	return false;
}

/* Opening the file checks its ACL, and whether another process denies the access. */
bool os_can_access(const char *path, Access access_type)
{
	static const DWORD accesses[] = { [ACCESS_READ] = GENERIC_READ,
		                          [ACCESS_WRITE] = GENERIC_WRITE,
		                          [ACCESS_EXECUTE] = GENERIC_EXECUTE };
	HANDLE handle = open_handle(path, accesses[access_type], OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);

	return handle && CloseHandle(handle);
}

bool os_link(const char *existing_path, const char *path)
{
	wchar_t existing_wide[MAX_PATH_BYTES], wide[MAX_PATH_BYTES];

	return widen_path(existing_path, existing_wide) && widen_path(path, wide) &&
	       check_result(CreateHardLinkW(wide, existing_wide, nullptr));
}

bool os_link_fd(int, const char *)
{
	errno = ENOTSUP;
	return false;
}

/* A virus scanner or the search indexer opens a new file for a moment, which prevents a rename. */
bool os_rename(const char *old_path, const char *path)
{
	constexpr DWORD MAX_DELAY_MS = 512;
	wchar_t old_wide[MAX_PATH_BYTES], wide[MAX_PATH_BYTES];

	if (!widen_path(old_path, old_wide) || !widen_path(path, wide))
		return false;
	for (DWORD delay_ms = 1; !check_result(MoveFileExW(old_wide, wide, MOVEFILE_REPLACE_EXISTING)); delay_ms *= 2) {
		if ((errno != EACCES && errno != EBUSY) || delay_ms > MAX_DELAY_MS)
			return false;
		Sleep(delay_ms);
	}
	return true;
}

bool os_exchange(const char *, const char *)
{
	errno = ENOTSUP;
	return false;
}

bool os_remove_file(const char *path)
{
	wchar_t wide[MAX_PATH_BYTES];

	return widen_path(path, wide) && check_result(DeleteFileW(wide));
}

bool os_remove_directory(const char *path)
{
	wchar_t wide[MAX_PATH_BYTES];

	return widen_path(path, wide) && check_result(RemoveDirectoryW(wide));
}

bool os_create_directory(const char *path)
{
	wchar_t wide[MAX_PATH_BYTES];

	return widen_path(path, wide) && check_result(CreateDirectoryW(wide, nullptr));
}

DirectoryReader *os_open_directory(const char *path)
{
	char pattern[MAX_PATH_BYTES + sizeof "/*"];
	wchar_t wide[MAX_PATH_BYTES];

	snprintf(pattern, sizeof pattern, "%s%s*", path, *get_basename(path) ? "/" : "");

	DirectoryReader *reader = widen_path(pattern, wide) ? malloc(sizeof *reader) : nullptr;

	if (!reader)
		return nullptr;
	reader->search = FindFirstFileW(wide, &reader->entry);
	reader->is_entry_unread = true;
	if (check_result(reader->search != INVALID_HANDLE_VALUE))
		return reader;
	free(reader);
	return nullptr;
}

const char *os_read_directory(DirectoryReader *reader, bool *is_directory)
{
	const WIN32_FIND_DATAW *entry = &reader->entry;

	if (!reader->is_entry_unread && !FindNextFileW(reader->search, &reader->entry))
		return nullptr;
	reader->is_entry_unread = false;
	*is_directory = entry->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY &&
	                !is_link(entry->dwFileAttributes, entry->dwReserved0);
	return narrow_path(entry->cFileName, reader->name) ? reader->name : nullptr;
}

void os_close_directory(DirectoryReader *reader)
{
	FindClose(reader->search);
	free(reader);
}
