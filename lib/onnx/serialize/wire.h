/* ONNX's protobuf messages as bytes, and the framing of the node stream. */
#pragma once

#include "io/stream.h"
#include "onnx.pb-c.h"

typedef ProtobufCBinaryData Bytes;
typedef Onnx__AttributeProto AttributeProto;
typedef Onnx__FunctionProto FunctionProto;
typedef Onnx__GraphProto GraphProto;
typedef Onnx__ModelProto ModelProto;
typedef Onnx__NodeProto NodeProto;
typedef Onnx__OperatorSetIdProto OpsetProto;
typedef Onnx__StringStringEntryProto EntryProto;
typedef Onnx__TensorProto TensorProto;
typedef Onnx__TensorShapeProto ShapeProto;
typedef Onnx__TensorShapeProto__Dimension DimProto;
typedef Onnx__TypeProto TypeProto;
typedef Onnx__ValueInfoProto ValueInfoProto;

#define ATTRIBUTE_TYPE(name) ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__##name

/* Records of the stream that are not nodes are in this domain. */
#define STREAM_DOMAIN "pir2onnx"
/* The name of the first record, which gives every stream the same first bytes after the first. */
#define STREAM_MAGIC "pir2onnx nodes"
constexpr int STREAM_VERSION = 1;
constexpr int MAX_VARINT_BYTES = 10;

/* `kind` is the message's name as protobuf-c writes it, such as node_proto. */
#define NEW_MESSAGE(arena, kind) new_message(arena, &onnx__##kind##__descriptor)
#define UNPACK(arena, kind, bytes) unpack_message(arena, &onnx__##kind##__descriptor, bytes, false)
#define UNPACK_FOR_DISPLAY(arena, kind, bytes) unpack_message(arena, &onnx__##kind##__descriptor, bytes, true)

void *new_message(Arena *arena, const ProtobufCMessageDescriptor *descriptor);
/* An invalid message is an error. So is a NUL in a string, which for display is escaped instead. */
void *unpack_message(Arena *arena, const ProtobufCMessageDescriptor *descriptor, Bytes bytes, bool is_for_display);
Bytes pack_message(Arena *arena, const ProtobufCMessage *message);

size_t encode_varint(uint64_t number, uint8_t bytes[MAX_VARINT_BYTES]);
/* Returns the bytes that the number took, or 0 at the end of the input. */
int read_varint(Stream input, uint64_t *number);
/* Reads exactly `size` bytes, but allocates memory only as they arrive. */
Bytes read_exactly(Arena *arena, Stream input, uint64_t size);

/* Reads the first record of a stream, or says what the input is instead. Its errors alone name the input. */
NodeProto *read_header_record(Stream input);
/* The end of the input is an error, since a stream ends with its end record. */
Bytes read_record(Arena *arena, Stream input);
void expect_end_of_stream(Stream input);
void write_record(Stream output, Bytes record);
/* A value that would be ignored, such as `i` in a FLOAT, is an error. */
void check_value_field(const AttributeProto *attribute);
/* nullptr if the node has no attribute of this name. */
const AttributeProto *find_attribute_proto(const NodeProto *node, const char *name);

/* protobuf-c leaves an absent string nullptr. */
static inline const char *get_string_or_empty(const char *text)
{
	return text ? text : "";
}

static inline Bytes wrap_string(const char *text)
{
	return (Bytes){ strlen(text), (uint8_t *)text };
}
