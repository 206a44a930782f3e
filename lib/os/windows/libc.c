#include "os/libc.h"

void *memmem(const void *bytes, size_t size, const void *pattern, size_t pattern_size)
{
	for (size_t offset = 0; offset + pattern_size <= size; offset++)
		if (memcmp((const char *)bytes + offset, pattern, pattern_size) == 0)
			return (char *)bytes + offset;
	return nullptr;
}

char *stpcpy(char *destination, const char *source)
{
	return (char *)mempcpy(destination, source, strlen(source) + 1) - 1;
}

char *strcasestr(const char *string, const char *pattern)
{
	for (size_t length = strlen(pattern); _strnicmp(string, pattern, length) != 0; string++)
		if (!*string)
			return nullptr;
	return (char *)string;
}

char *strsep(char **rest, const char *separators)
{
	char *token = *rest;

	*rest = token ? strpbrk(token, separators) : nullptr;
	if (*rest)
		*(*rest)++ = '\0';
	return token;
}
