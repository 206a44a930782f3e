/* Detects a file's type from its first bytes, so that an error can say what was given by mistake. */
#pragma once

#include "io/stream.h"

typedef enum {
	/* Supported inputs. */
	FILE_PROGRAM,
	FILE_WEIGHTS,
	FILE_ARCHIVE,
	FILE_OP_STREAM,
	FILE_NODE_STREAM,
	FILE_ONNX,
	/* Only parsing can tell more about these. */
	FILE_JSON,
	FILE_UNKNOWN,
	/* Unsupported inputs. */
	FILE_EMPTY,
	FILE_LEGACY_PROGRAM,
	FILE_CHECKPOINT,
	FILE_SAFETENSORS,
	FILE_LFS_POINTER,
	FILE_WEB_PAGE,
	FILE_UTF16,
	FILE_CONFIGURATION,
} FileKind;

/* Detection reads at most this many bytes. */
constexpr int FILE_PREFIX_BYTES = 512;

FileKind detect_file_type(const void *start, size_t size);
/* What a file is, what is needed instead, and what to do: "is empty, not an op stream; the stage before...". */
const char *format_file_type_error(FileKind actual, FileKind expected);
/* Raises an error with that description. */
[[noreturn]] void raise_file_type_error(const char *name, FileKind actual, FileKind expected);

/* An input whose first bytes have been read, to detect its type. */
typedef struct {
	Stream stream;
	FileKind kind;
	size_t size;
	char start[FILE_PREFIX_BYTES];
} PeekedInput;

PeekedInput peek_input(Stream input);

typedef enum { COMPRESSION_NONE, COMPRESSION_GZIP, COMPRESSION_BZIP2, COMPRESSION_XZ, COMPRESSION_ZSTD } Compression;

Compression detect_compression(const void *bytes, size_t size);
