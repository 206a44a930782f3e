#include "storage/file_type.h"

#include <stdlib.h>

typedef struct {
	const char *bytes;
	size_t size;
} Bytes;

#define BYTES(literal) ((Bytes){ (literal), sizeof(literal) - 1 })

static bool has_bytes_at(Bytes start, size_t offset, Bytes signature)
{
	return start.size >= offset + signature.size &&
	       memcmp(start.bytes + offset, signature.bytes, signature.size) == 0;
}

static bool contains_bytes(Bytes start, Bytes signature)
{
	return memmem(start.bytes, start.size, signature.bytes, signature.size) != nullptr;
}

Compression detect_compression(const void *bytes, size_t size)
{
	Bytes start = { bytes, size };

	if (has_bytes_at(start, 0, BYTES("\x1f\x8b")))
		return COMPRESSION_GZIP;
	/* The second is a frame to be skipped. */
	if (has_bytes_at(start, 0, BYTES("\x28\xb5\x2f\xfd")) || has_bytes_at(start, 1, BYTES("\x2a\x4d\x18")))
		return COMPRESSION_ZSTD;
	if (has_bytes_at(start, 0, BYTES("\3757zXZ")))
		return COMPRESSION_XZ;
	return has_bytes_at(start, 4, BYTES("1AY&SY")) ? COMPRESSION_BZIP2 : COMPRESSION_NONE;
}

/* A v7 header has no magic number. Its checksum is the sum of its bytes, with spaces in place of that field. */
static bool has_tar_checksum(Bytes start)
{
	constexpr int HEADER_BYTES = 512;
	constexpr int CHECKSUM_OFFSET = 148;
	constexpr int CHECKSUM_BYTES = 8;
	char field[CHECKSUM_BYTES + 1] = "";
	long sum = CHECKSUM_BYTES * ' ';

	if (start.size < HEADER_BYTES || start.bytes[HEADER_BYTES - 1])
		return false;
	memcpy(field, start.bytes + CHECKSUM_OFFSET, CHECKSUM_BYTES);
	for (int index = 0; index < HEADER_BYTES; index++)
		if (index < CHECKSUM_OFFSET || index >= CHECKSUM_OFFSET + CHECKSUM_BYTES)
			sum += (unsigned char)start.bytes[index];
	return strtol(field, nullptr, 8) == sum;
}

static bool is_archive(Bytes start)
{
	return has_tar_checksum(start) || detect_compression(start.bytes, start.size) != COMPRESSION_NONE ||
	       has_bytes_at(start, 0, BYTES("PK\3\4")) || has_bytes_at(start, 0, BYTES("PK\5\6")) ||
	       has_bytes_at(start, 257, BYTES("ustar\0")) || has_bytes_at(start, 257, BYTES("ustar  \0"));
}

/* A ProgramDesc starts with its first block: a tag, a length, index 0 and parent -1. */
static bool is_legacy_program(Bytes start)
{
	size_t last = 1;

	while (last < start.size && start.bytes[last] & 0x80)
		last++;
	return start.bytes[0] == '\n' && has_bytes_at(start, last + 1, BYTES("\x08\x00\x10\xff"));
}

static FileKind detect_binary_type(Bytes start)
{
	if (has_bytes_at(start, 0, BYTES("\0\0\0\0")))
		return FILE_WEIGHTS;
	if (is_archive(start))
		return FILE_ARCHIVE;
	if (is_legacy_program(start))
		return FILE_LEGACY_PROGRAM;
	if (has_bytes_at(start, 4, BYTES("\0\0\0\0{")))
		return FILE_SAFETENSORS;
	if (has_bytes_at(start, 0, BYTES("\xff\xfe")) || has_bytes_at(start, 0, BYTES("\xfe\xff")))
		return FILE_UTF16;
	/* A ModelProto starts with its IR version, which is small, and then a later field. */
	if (start.size > 2 && start.bytes[0] == 8 && start.bytes[1] > 0 && start.bytes[1] < 32 && start.bytes[2] > 8)
		return FILE_ONNX;
	/* The domain field of a NodeProto. */
	if (contains_bytes(start, BYTES("\x3a\x08pir2onnx")))
		return FILE_NODE_STREAM;
	if (start.size > 1 && start.bytes[0] == '\x80' && start.bytes[1] >= 2 && start.bytes[1] <= 5)
		return FILE_CHECKPOINT;
	return FILE_UNKNOWN;
}

static FileKind detect_json_type(Bytes start)
{
	if (contains_bytes(start, BYTES("\"pir-ops\"")) || contains_bytes(start, BYTES("\"shown_on\"")) ||
	    has_bytes_at(start, 0, BYTES("{\"op\":")) || has_bytes_at(start, 0, BYTES("{\"failed\":")))
		return FILE_OP_STREAM;
	if (contains_bytes(start, BYTES("\"base_code\"")) ||
	    (contains_bytes(start, BYTES("\"program\"")) && contains_bytes(start, BYTES("\"regions\""))))
		return FILE_PROGRAM;
	return FILE_JSON;
}

static FileKind detect_text_type(Bytes start)
{
	size_t first = has_bytes_at(start, 0, BYTES("\xef\xbb\xbf")) ? 3 : 0;

	while (first < start.size && start.bytes[first] && strchr(" \t\r\n", start.bytes[first]))
		first++;
	Bytes text = { start.bytes + first, start.size - first };

	if (!text.size)
		return start.size < FILE_PREFIX_BYTES ? FILE_EMPTY : FILE_JSON;
	if (text.bytes[0] == '{')
		return detect_json_type(text);
	/* YAML can start with a merge key. */
	if (text.bytes[0] == '<' && !has_bytes_at(text, 0, BYTES("<<")))
		return FILE_WEB_PAGE;
	if (has_bytes_at(text, 0, BYTES("version https://git-lfs")))
		return FILE_LFS_POINTER;
	if (contains_bytes(text, BYTES("Global:")) || contains_bytes(text, BYTES("Deploy:")) ||
	    contains_bytes(text, BYTES("mode: paddle")))
		return FILE_CONFIGURATION;
	return FILE_UNKNOWN;
}

FileKind detect_file_type(const void *start, size_t size)
{
	if (!size)
		return FILE_EMPTY;
	Bytes bytes = { start, size < FILE_PREFIX_BYTES ? size : FILE_PREFIX_BYTES };
	FileKind kind = detect_binary_type(bytes);

	return kind == FILE_UNKNOWN ? detect_text_type(bytes) : kind;
}

PeekedInput peek_input(Stream input)
{
	PeekedInput peeked = { .stream = input };

	peeked.size = read_bytes(input, peeked.start, sizeof peeked.start);
	peeked.kind = detect_file_type(peeked.start, peeked.size);
	return peeked;
}

static const struct {
	const char *description, *advice;
} kinds[] = {
	[FILE_PROGRAM] = { "a Paddle 3 .json program", "give the model's .json file, its directory or its archive" },
	[FILE_WEIGHTS] = { "a Paddle weight file", "give the model's .pdiparams file" },
	[FILE_ARCHIVE] = { "an archive", nullptr },
	[FILE_OP_STREAM] = { "an op stream", "pir-flatten writes one" },
	[FILE_NODE_STREAM] = { "a node stream", "pir2onnx-nodes writes one" },
	[FILE_ONNX] = { "an ONNX model", "onnx-assemble writes one" },
	[FILE_JSON] = { "JSON of another kind", nullptr },
	[FILE_EMPTY] = { "empty", "download or export the model again" },
	[FILE_LEGACY_PROGRAM] = { "a legacy .pdmodel program", "export the model again with Paddle 3, which writes a "
	                                                       ".json, or convert it with Paddle2ONNX 1.x" },
	[FILE_CHECKPOINT] = { "a Python pickle, such as a .pdparams checkpoint",
	                      "load it into its network and export that with paddle.jit.save" },
	[FILE_SAFETENSORS] = { "a safetensors file",
	                       "download the model's Paddle inference files, or export them with paddle.jit.save" },
	[FILE_LFS_POINTER] = { "a Git LFS pointer", "run 'git lfs pull' to fetch the real file" },
	[FILE_WEB_PAGE] = { "an HTML or XML page", "the download failed, so check its address and try again" },
	[FILE_UTF16] = { "UTF-16 text", "save it as UTF-8" },
	[FILE_CONFIGURATION] = { "a model's YAML configuration", nullptr },
};

static const char *get_advice(FileKind actual, FileKind expected)
{
	bool is_model = actual == FILE_PROGRAM || actual == FILE_ARCHIVE;

	if ((actual == FILE_WEIGHTS && expected == FILE_PROGRAM) ||
	    (actual == FILE_PROGRAM && expected == FILE_WEIGHTS))
		return "the .json is the model and the .pdiparams its weights: are the arguments swapped?";
	if (actual == FILE_ARCHIVE && expected == FILE_WEIGHTS)
		return "give the archive as the model, and no weights";
	if (is_model && expected == FILE_OP_STREAM)
		return "put it through pir-flatten first";
	if (is_model && expected == FILE_NODE_STREAM)
		return "put it through pir-flatten and pir2onnx-nodes first";
	if (actual == FILE_OP_STREAM && (expected == FILE_NODE_STREAM || expected == FILE_PROGRAM))
		return "put it through pir2onnx-nodes first";
	if (actual == FILE_NODE_STREAM && expected != FILE_WEIGHTS)
		return "pir2onnx-nodes has run already, so go on with onnx-simplify, onnx-dump or onnx-assemble";
	if (actual == FILE_ONNX && expected != FILE_WEIGHTS)
		return "it is converted already, and onnx-dump shows it; "
		       "if it is the output, check the order of the arguments";
	if (actual == FILE_EMPTY && (expected == FILE_OP_STREAM || expected == FILE_NODE_STREAM))
		return "the stage before wrote nothing";
	return actual >= FILE_EMPTY && kinds[actual].advice ? kinds[actual].advice : kinds[expected].advice;
}

const char *format_file_type_error(FileKind actual, FileKind expected)
{
	const char *description = kinds[actual].description;

	return format("is %s%snot %s; %s", description ? description : "", description ? ", " : "",
	              kinds[expected].description, get_advice(actual, expected));
}

void raise_file_type_error(const char *name, FileKind actual, FileKind expected)
{
	raise_error("%s: %s", name, format_file_type_error(actual, expected));
}
