#include "io/path.h"

#include <ctype.h>
#include <errno.h>

#include "os/file.h"

bool is_directory(const char *path)
{
	return os_get_status(path).kind == ENTRY_DIRECTORY;
}

bool is_same_directory(const char *a, const char *b)
{
	return is_same_file(os_get_status(format("%s.", a)), os_get_status(format("%s.", b)));
}

const char *join_path(const char *directory, const char *name)
{
	return is_absolute_path(name) ? name : format("%s%s%s", directory, *get_basename(directory) ? "/" : "", name);
}

const char *make_absolute_path(const char *path)
{
	char absolute[MAX_PATH_BYTES];

	if (!os_get_absolute_path(path, absolute))
		raise_io_error("%s: the current directory has no usable path: %s", path, strerror(errno));
	return format("%s", absolute);
}

bool is_stored_path_absolute(const char *path)
{
	return *path == '/' || (isalpha((unsigned char)*path) && path[1] == ':' && path[2] == '/');
}

const char *resolve_path(const char *path)
{
	char resolved[MAX_PATH_BYTES];

	return os_resolve_path(path, resolved) ? format("%s", resolved) : "";
}

bool has_extension(const char *name, const char *extension)
{
	const char *dot = strrchr(name, '.');

	return dot && strcasecmp(dot, extension) == 0;
}

const char *strip_extension(const char *name, const char *extension)
{
	return has_extension(name, extension) ? copy_string(name, strlen(name) - strlen(extension)) : name;
}
