#include <stdio.h>
#include <string.h>

#include "os/file.h"
#include "os/windows/system.h"

/* No file name can contain a wildcard, but the prefix of a long path has a question mark. */
static const char *find_wildcard(const char *pattern)
{
	return strpbrk(strncmp(pattern, "\\\\?\\", 4) == 0 ? pattern + 4 : pattern, "*?");
}

/* Expands the first component that has a wildcard, and recurses for the others. */
void os_expand_wildcards(const char *pattern, void (*add_path)(void *context, const char *path), void *context)
{
	const char *wildcard = find_wildcard(pattern), *rest = wildcard ? wildcard + strcspn(wildcard, "/\\") : nullptr;
	char prefix[MAX_PATH_BYTES], name[MAX_PATH_BYTES], path[MAX_PATH_BYTES];
	wchar_t wide[MAX_PATH_BYTES];
	WIN32_FIND_DATAW entry;

	if (!wildcard || snprintf(prefix, sizeof prefix, "%.*s", (int)(rest - pattern), pattern) >= MAX_PATH_BYTES)
		return;

	const char *component = get_basename(prefix);
	HANDLE search = widen_path(prefix, wide) ? FindFirstFileW(wide, &entry) : INVALID_HANDLE_VALUE;

	if (search == INVALID_HANDLE_VALUE)
		return;
	do {
		/* As in a POSIX shell, a wildcard doesn't match the dot that starts a name. */
		if (!narrow_path(entry.cFileName, name) || (*name == '.' && *component != '.') ||
		    !is_plain_file_name(name) ||
		    snprintf(path, sizeof path, "%.*s%s%s", (int)(component - prefix), prefix, name, rest) >=
		            MAX_PATH_BYTES)
			continue;
		if (find_wildcard(path))
			os_expand_wildcards(path, add_path, context);
		else if (os_get_link_status(path).kind != ENTRY_MISSING)
			add_path(context, path);
	} while (FindNextFileW(search, &entry));
	FindClose(search);
}
