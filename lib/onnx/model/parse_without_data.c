/* protobuf-c copies all that it unpacks, so it is given a copy of the file without the tensor data. */
#include "onnx/model/parse_without_data.h"

#include "base/limits.h"

constexpr int WIRE_VARINT = 0;
constexpr int WIRE_64_BITS = 1;
constexpr int WIRE_BYTES = 2;
constexpr int WIRE_32_BITS = 5;

constexpr int SHORT_FIELD_BYTES = 1024;
constexpr int LENGTH_BYTES = 5;
/* A body takes three levels: the attribute, the graph and the node. */
constexpr int MAX_LEVELS = 3 * MAX_BODY_DEPTH + 8;

typedef struct {
	Stream input;
	uint64_t offset;
	uint8_t *copy; /* an stb_ds array */
} Scanner;

[[noreturn]] static void raise_corruption_error(const Scanner *scanner)
{
	raise_error("is corrupt near byte %" PRIu64 ", or is not an ONNX model", scanner->offset);
}

[[noreturn]] static void raise_truncation_error(void)
{
	raise_error("is truncated; download or copy it again");
}

static uint64_t scan_varint(Scanner *scanner)
{
	uint64_t number;
	int size = read_varint(scanner->input, &number);

	if (!size)
		raise_truncation_error();
	scanner->offset += (uint64_t)size;
	return number;
}

static void append_bytes(Scanner *scanner, const uint8_t *bytes, size_t size)
{
	if (arrlenu(scanner->copy) + size > MAX_RECORD_BYTES)
		raise_error("holds more than %d MiB that are not tensor data", MAX_RECORD_BYTES >> 20);
	memcpy(arraddnptr(scanner->copy, size), bytes, size);
}

static void append_varint(Scanner *scanner, uint64_t number)
{
	uint8_t bytes[MAX_VARINT_BYTES];

	append_bytes(scanner, bytes, encode_varint(number, bytes));
}

static void scan_bytes(Scanner *scanner, uint64_t size, bool is_copied)
{
	uint8_t block[16 << 10];

	scanner->offset += size;
	/* A seek can pass the end of the file, so the last byte is read. */
	if (!is_copied && size > sizeof block && os_skip(scanner->input.file, (int64_t)size - 1))
		size = 1;
	for (size_t length_read; size > 0; size -= length_read) {
		length_read = size < sizeof block ? size : sizeof block;
		if (read_bytes(scanner->input, block, length_read) < length_read)
			raise_truncation_error();
		if (is_copied)
			append_bytes(scanner, block, length_read);
	}
}

static void scan_field(Scanner *scanner, const ProtobufCMessageDescriptor *descriptor, int level);

/* The new length is known last, so it takes a fixed number of bytes, as a varint may. */
static void scan_message(Scanner *scanner, const ProtobufCMessageDescriptor *descriptor, uint64_t size, int level)
{
	uint64_t end = scanner->offset + size;
	size_t start = arraddnindex(scanner->copy, LENGTH_BYTES);

	if (level > MAX_LEVELS)
		raise_error("loops and branches are nested more than %d deep", MAX_BODY_DEPTH);
	while (scanner->offset < end)
		scan_field(scanner, descriptor, level);
	if (scanner->offset > end)
		raise_corruption_error(scanner);

	size_t length = arrlenu(scanner->copy) - start - LENGTH_BYTES;

	for (int i = 0; i < LENGTH_BYTES; i++, length >>= 7)
		scanner->copy[start + i] = (uint8_t)((length & 0x7f) | (i + 1 < LENGTH_BYTES ? 0x80 : 0));
}

static void scan_bytes_field(Scanner *scanner, const ProtobufCMessageDescriptor *descriptor, uint64_t tag, int level)
{
	const ProtobufCFieldDescriptor *field =
	        protobuf_c_message_descriptor_get_field(descriptor, (unsigned)(tag >> 3));
	uint64_t size = scan_varint(scanner);
	bool is_long = size > SHORT_FIELD_BYTES;

	if (size > INT64_MAX / 2)
		raise_corruption_error(scanner);
	if (!field ||
	    (is_long && descriptor == &onnx__tensor_proto__descriptor && !is_same_string(field->name, "name"))) {
		scan_bytes(scanner, size, false);
		return;
	}
	append_varint(scanner, tag);
	if (is_long && field->type == PROTOBUF_C_TYPE_MESSAGE) {
		scan_message(scanner, field->descriptor, size, level + 1);
	} else if (is_long && is_same_string(field->name, "node")) {
		scan_message(scanner, &onnx__node_proto__descriptor, size, level + 1);
	} else {
		append_varint(scanner, size);
		scan_bytes(scanner, size, true);
	}
}

static void scan_field(Scanner *scanner, const ProtobufCMessageDescriptor *descriptor, int level)
{
	uint64_t tag = scan_varint(scanner), wire_type = tag & 7;

	if (tag >> 3 == 0 || tag > UINT32_MAX)
		raise_corruption_error(scanner);
	if (wire_type == WIRE_BYTES) {
		scan_bytes_field(scanner, descriptor, tag, level);
		return;
	}
	append_varint(scanner, tag);
	if (wire_type == WIRE_VARINT)
		append_varint(scanner, scan_varint(scanner));
	else if (wire_type == WIRE_32_BITS || wire_type == WIRE_64_BITS)
		scan_bytes(scanner, wire_type == WIRE_32_BITS ? 4 : 8, true);
	else
		raise_corruption_error(scanner);
}

ModelProto *parse_without_data(Stream input)
{
	Scanner scanner = { .input = input };

	while (peek_byte(input) != EOF)
		scan_field(&scanner, &onnx__model_proto__descriptor, 0);

	ModelProto *model =
	        UNPACK_FOR_DISPLAY(get_default_arena(), model_proto, ((Bytes){ arrlenu(scanner.copy), scanner.copy }));

	if (!model->graph)
		raise_error("has no graph: it is truncated, or is not an ONNX model");
	return model;
}
