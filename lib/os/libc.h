/* The GNU and POSIX functions that the C library of a system lacks. */
#pragma once

#include <stdio.h>
#include <string.h>

#if defined _WIN32 || defined __APPLE__
/* macOS has strchrnul() only from version 15.4, and MinGW declares mempcpy(). */
#define mempcpy os_mempcpy
#define strchrnul os_strchrnul

static inline void *mempcpy(void *destination, const void *source, size_t size)
{
	return (char *)memcpy(destination, source, size) + size;
}

static inline char *strchrnul(const char *string, int character)
{
	return (char *)string + strcspn(string, (char[]){ (char)character, '\0' });
}
#endif

#ifdef _WIN32
#define getc_unlocked _getc_nolock

void *memmem(const void *bytes, size_t size, const void *pattern, size_t pattern_size);
char *stpcpy(char *destination, const char *source);
char *strcasestr(const char *string, const char *pattern);
char *strsep(char **rest, const char *separators);
#endif
