/* xz decompression with a memory limit, which libarchive doesn't offer. */
#pragma once

#include <lzma.h>

typedef struct XzReader XzReader;

/* Reads from the start of `fd`. */
XzReader *xz_open(int fd);
/* Returns the byte count, or 0 at the end. `status` is LZMA_OK on success, and LZMA_PROG_ERROR if errno is set. */
size_t xz_read(XzReader *reader, void *bytes, size_t size, lzma_ret *status);
void xz_close(XzReader *reader);
