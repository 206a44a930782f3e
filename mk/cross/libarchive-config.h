/* libarchive's configuration, for every target. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#define LIBARCHIVE_STATIC
#define LZMA_API_STATIC
#define BZ_NO_STDIO
#include <archive.h>
#include <archive_entry.h>
#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#define __LIBARCHIVE_CONFIG_H_INCLUDED 1
#define HAVE_BZLIB_H 1
#define HAVE_LIBLZMA 1
#define HAVE_LIBZSTD 1
#define HAVE_LZMA_H 1
#define HAVE_ZLIB_H 1
#define HAVE_ZSTD_H 1

#define HAVE_DECL_INT32_MAX 1
#define HAVE_DECL_INT32_MIN 1
#define HAVE_DECL_INT64_MAX 1
#define HAVE_DECL_INT64_MIN 1
#define HAVE_DECL_INTMAX_MAX 1
#define HAVE_DECL_INTMAX_MIN 1
#define HAVE_DECL_SIZE_MAX 1
#define HAVE_DECL_SSIZE_MAX 1
#define HAVE_DECL_UINT32_MAX 1
#define HAVE_DECL_UINT64_MAX 1
#define HAVE_DECL_UINTMAX_MAX 1
#define HAVE_EILSEQ 1
#define HAVE_INTTYPES_H 1
#define HAVE_MBRTOWC 1
#define HAVE_WCRTOMB 1
#define HAVE_WCSCPY 1
#define HAVE_WCSLEN 1
#define HAVE_WMEMCMP 1
#define HAVE_WMEMCPY 1
#define HAVE_WMEMMOVE 1

/* Member names are UTF-8, whatever the locale. */
#define HAVE_NL_LANGINFO 1
#define nl_langinfo(item) "UTF-8"

#ifdef _WIN32
#define O_CLOEXEC O_NOINHERIT
#define fcntl(...) (-1)
#define FD_CLOEXEC 1
#define uid_t int
#endif

/*
 * libarchive's code for Windows converts member names to a code page, and that for macOS decomposes their accents.
 * The portable code keeps them, so that a stream names the same members on every system.
 */
#undef _WIN32
#undef __WIN32
#undef __WIN32__
#undef __APPLE__
