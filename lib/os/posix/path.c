#include "os/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_path_separator(char character)
{
	return character == '/';
}

const char *get_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

bool is_absolute_path(const char *path)
{
	return *path == '/';
}

bool is_plain_file_name(const char *name)
{
	return *name && !strchr(name, '/') && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

static bool append_to_path(char path[MAX_PATH_BYTES], const char *suffix)
{
	size_t length = strlen(path), size = strlen(suffix) + 1;

	if (size > MAX_PATH_BYTES - length) {
		errno = ENAMETOOLONG;
		return false;
	}
	memcpy(path + length, suffix, size);
	return true;
}

bool os_get_temporary_directory(char path[MAX_PATH_BYTES])
{
	const char *directory = getenv("TMPDIR");

	*path = '\0';
	return append_to_path(path, directory && *directory ? directory : "/tmp");
}

bool os_get_absolute_path(const char *path, char absolute[MAX_PATH_BYTES])
{
	*absolute = '\0';
	if (is_absolute_path(path))
		return append_to_path(absolute, path);
	while (path[0] == '.' && path[1] == '/')
		path += 1 + strspn(path + 1, "/");
	return getcwd(absolute, MAX_PATH_BYTES) && append_to_path(absolute, *get_basename(absolute) ? "/" : "") &&
	       append_to_path(absolute, path);
}

bool os_resolve_path(const char *path, char resolved[MAX_PATH_BYTES])
{
	return realpath(path, resolved);
}

bool os_read_link(const char *path, char target[MAX_PATH_BYTES])
{
	ssize_t length = readlink(path, target, MAX_PATH_BYTES - 1);

	target[length < 0 ? 0 : length] = 0;
	return length >= 0;
}

bool os_can_access(const char *path, Access access_type)
{
	static const int modes[] = { [ACCESS_READ] = R_OK, [ACCESS_WRITE] = W_OK, [ACCESS_EXECUTE] = X_OK };

	return access(path, modes[access_type]) == 0;
}

bool os_link(const char *existing_path, const char *path)
{
	return linkat(AT_FDCWD, existing_path, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

bool os_rename(const char *old_path, const char *path)
{
	return rename(old_path, path) == 0;
}

bool os_remove_file(const char *path)
{
	return unlink(path) == 0;
}

bool os_remove_directory(const char *path)
{
	return rmdir(path) == 0;
}

bool os_create_directory(const char *path)
{
	return mkdir(path, 0777) == 0;
}

DirectoryReader *os_open_directory(const char *path)
{
	return (DirectoryReader *)opendir(path);
}

const char *os_read_directory(DirectoryReader *reader, bool *is_directory)
{
	const struct dirent *entry = readdir((DIR *)reader);
	struct stat status;

	if (!entry)
		return nullptr;
	*is_directory = entry->d_type == DT_DIR ||
	                (entry->d_type == DT_UNKNOWN &&
	                 fstatat(dirfd((DIR *)reader), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	                 S_ISDIR(status.st_mode));
	return entry->d_name;
}

void os_close_directory(DirectoryReader *reader)
{
	closedir((DIR *)reader);
}

void os_expand_wildcards(const char *, void (*)(void *context, const char *path), void *)
{
}
