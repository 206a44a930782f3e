#include "onnx/serialize/wire.h"

#include <errno.h>

#include "base/limits.h"
#include "storage/file_type.h"

#define TRUNCATED "ends too early: it is truncated, or the program that wrote it failed"

#define ESCAPED_NUL "\\x00"

constexpr int FIRST_READ_BYTES = 1 << 20;
constexpr int BASE_BUDGET = 1 << 20;
constexpr int BUDGET_PER_BYTE = 64;

void *new_message(Arena *arena, const ProtobufCMessageDescriptor *descriptor)
{
	void *message = arena_alloc(arena, 1, descriptor->sizeof_message);

	protobuf_c_message_init(descriptor, message);
	return message;
}

/* Two bytes of input can expand to a structure of 200, and merging is quadratic, so a message gets a budget. */
typedef struct {
	Arena *arena;
	size_t budget;
} BudgetedAllocator;

/* Only the block size gives the real length of a string that contains a NUL. */
static void *allocate_block(void *context, size_t size)
{
	BudgetedAllocator *state = context;

	if (size > state->budget)
		raise_error("a protobuf message has too many parts");
	state->budget -= size;
	return arena_alloc_sized(state->arena, size);
}

static void ignore_free(void *, void *)
{
}

static char *escape_nuls(Arena *arena, const char *text, size_t length)
{
	char *escaped = arena_alloc(arena, length + 1, strlen(ESCAPED_NUL)), *end = escaped;

	for (size_t i = 0; i < length; i++)
		end = text[i] ? mempcpy(end, text + i, 1) : stpcpy(end, ESCAPED_NUL);
	return escaped;
}

/* A NUL would end its string early, and so make it another name. Returns a string that had one, or nullptr. */
static const char *escape_message_nuls(Arena *arena, ProtobufCMessage *message)
{
	const ProtobufCMessageDescriptor *descriptor = message->descriptor;
	const char *escaped_string = nullptr;

	for (const ProtobufCFieldDescriptor *field = descriptor->fields;
	     field < descriptor->fields + descriptor->n_fields; field++) {
		if (field->type != PROTOBUF_C_TYPE_STRING && field->type != PROTOBUF_C_TYPE_MESSAGE)
			continue;
		void **items = (void **)((char *)message + field->offset);
		size_t count = *items != nullptr;

		if (field->label == PROTOBUF_C_LABEL_REPEATED) {
			count = *(size_t *)((char *)message + field->quantifier_offset);
			items = *items;
		}
		for (; count > 0; count--, items++) {
			size_t size = get_block_size(*items);

			if (field->type == PROTOBUF_C_TYPE_MESSAGE)
				escaped_string = escape_message_nuls(arena, *items) ?: escaped_string;
			else if (strlen(*items) + 1 < size)
				escaped_string = *items = escape_nuls(arena, *items, size - 1);
		}
	}
	return escaped_string;
}

void *unpack_message(Arena *arena, const ProtobufCMessageDescriptor *descriptor, Bytes bytes, bool is_for_display)
{
	size_t proportional_budget = BASE_BUDGET + BUDGET_PER_BYTE * bytes.len,
	       max_budget = MAX_RECORD_BYTES + bytes.len;
	BudgetedAllocator state = { arena, proportional_budget < max_budget ? proportional_budget : max_budget };
	ProtobufCAllocator allocator = { allocate_block, ignore_free, &state };
	void *message = protobuf_c_message_unpack(descriptor, &allocator, bytes.len, bytes.data);

	if (!message)
		raise_error("a %s is corrupt", descriptor->short_name);

	const char *escaped_name =
	        bytes.len && memchr(bytes.data, 0, bytes.len) ? escape_message_nuls(arena, message) : nullptr;

	if (escaped_name && !is_for_display)
		raise_error("the name '%.200s' contains a NUL byte; change it", escaped_name);
	return message;
}

Bytes pack_message(Arena *arena, const ProtobufCMessage *message)
{
	size_t size = protobuf_c_message_get_packed_size(message);

	if (size > MAX_RECORD_BYTES)
		raise_error("a node exceeds the limit of %d MiB", MAX_RECORD_BYTES >> 20);
	Bytes bytes = { size, arena_alloc(arena, 1, size) };

	protobuf_c_message_pack(message, bytes.data);
	return bytes;
}

size_t encode_varint(uint64_t number, uint8_t bytes[MAX_VARINT_BYTES])
{
	size_t size = 0;

	for (; number >= 0x80; number >>= 7)
		bytes[size++] = (uint8_t)(number | 0x80);
	bytes[size++] = (uint8_t)number;
	return size;
}

int read_varint(Stream input, uint64_t *number)
{
	*number = 0;
	for (int size = 0; size < MAX_VARINT_BYTES; size++) {
		int byte = getc_unlocked(input.file);

		if (byte == EOF) {
			if (ferror(input.file))
				raise_io_error("%s", strerror(errno));
			if (size)
				raise_error(TRUNCATED);
			return 0;
		}
		*number |= (uint64_t)(byte & 0x7f) << (7 * size);
		if (byte < 0x80)
			return size + 1;
	}
	raise_error("a length is corrupt");
}

Bytes read_exactly(Arena *arena, Stream input, uint64_t size)
{
	Bytes bytes = {};

	if (size > MAX_RECORD_BYTES)
		raise_error("a record of %" PRIu64 " bytes exceeds the limit of %d MiB", size, MAX_RECORD_BYTES >> 20);
	do {
		size_t capacity = (size_t)min_int((int64_t)size, max_int(FIRST_READ_BYTES, 8 * (int64_t)bytes.len));
		uint8_t *data = arena_alloc(arena, 1, capacity);

		if (bytes.len)
			memcpy(data, bytes.data, bytes.len);
		if (read_bytes(input, data + bytes.len, capacity - bytes.len) < capacity - bytes.len)
			raise_error(TRUNCATED);
		bytes = (Bytes){ capacity, data };
	} while (bytes.len < size);
	return bytes;
}

[[noreturn]] static void reject_start(Stream input, uint8_t *start, size_t size)
{
	FileKind kind = detect_file_type(start, size + read_bytes(input, start + size, FILE_PREFIX_BYTES - size));

	if (kind == FILE_NODE_STREAM)
		raise_error("%s: does not start with the header record; a stage must pass on every record", input.name);
	raise_file_type_error(input.name, kind, FILE_NODE_STREAM);
}

/* The header is short, so its length takes one byte. Its name comes next. */
NodeProto *read_header_record(Stream input)
{
	static const char magic[] = "\x1a\x0e" STREAM_MAGIC;
	uint8_t start[FILE_PREFIX_BYTES];
	size_t size = read_bytes(input, start, sizeof magic);

	if (size < 2 || start[0] < sizeof magic || start[0] >= 0x80 || memcmp(start + 1, magic, size - 1) != 0)
		reject_start(input, start, size);
	if (size + read_bytes(input, start + size, 1 + start[0] - size) <= start[0])
		raise_error("%s: " TRUNCATED, input.name);
	return UNPACK(get_default_arena(), node_proto, ((Bytes){ start[0], start + 1 }));
}

Bytes read_record(Arena *arena, Stream input)
{
	uint64_t size;

	if (!read_varint(input, &size))
		raise_error(TRUNCATED);
	return read_exactly(arena, input, size);
}

void expect_end_of_stream(Stream input)
{
	if (peek_byte(input) != EOF)
		raise_error("more follows the end record, but a stream holds one model");
}

void write_record(Stream output, Bytes record)
{
	uint8_t length[MAX_VARINT_BYTES];

	write_bytes(output, length, encode_varint(record.len, length));
	write_bytes(output, record.data, record.len);
}

void check_value_field(const AttributeProto *attribute)
{
#define IF_SET(is_set, type) ((is_set) ? 1U << ATTRIBUTE_TYPE(type) : 0)
	unsigned fields = IF_SET(attribute->has_f, FLOAT) | IF_SET(attribute->has_i, INT) |
	                  IF_SET(attribute->has_s, STRING) | IF_SET(attribute->t, TENSOR) |
	                  IF_SET(attribute->g, GRAPH) | IF_SET(attribute->n_floats, FLOATS) |
	                  IF_SET(attribute->n_ints, INTS) | IF_SET(attribute->n_strings, STRINGS) |
	                  IF_SET(attribute->tp, TYPE_PROTO);

	if (fields && ((unsigned)attribute->type > ATTRIBUTE_TYPE(TYPE_PROTO) || fields != 1U << attribute->type))
		raise_error("attribute %s has a value in a field that is not its type's",
		            get_string_or_empty(attribute->name));
}

const AttributeProto *find_attribute_proto(const NodeProto *node, const char *name)
{
	for (size_t i = 0; i < node->n_attribute; i++)
		if (is_same_string(get_string_or_empty(node->attribute[i]->name), name))
			return node->attribute[i];
	return nullptr;
}
