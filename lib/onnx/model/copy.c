#include "onnx/model/copy.h"

constexpr int TAR_BLOCK_BYTES = 64 << 10;

static void copy_bytes(Copier *copier, const void *bytes, size_t size)
{
	if (copier->tar)
		tar_write(copier->tar, bytes, size);
	else
		output_write(copier->output, bytes, size);
	progress_add(copier->progress, (int64_t)size);
}

/* Without a tar, a weight is read straight into the output's buffer. */
static void copy_weight(Copier *copier, const Payload *payload)
{
	char block[TAR_BLOCK_BYTES];
	int64_t element_size = get_dtype_size(payload->value->type.dtype), count = payload->size / element_size;

	for (int64_t first = 0, length; first < count; first += length) {
		size_t size = sizeof block;
		void *buffer = copier->tar ? block : output_get_buffer(copier->output, &size);

		length = min_int(count - first, (int64_t)size / element_size);
		size = (size_t)(length * element_size);
		read_weight(&copier->weights, payload->value, payload->start, first, length, buffer);
		if (copier->tar)
			tar_write(copier->tar, buffer, size);
		else
			output_advance(copier->output, size);
		progress_add(copier->progress, (int64_t)size);
	}
}

/* protobuf-c passes each raw_data pointer here unread, so a pointer to a Payload is replaced by its bytes. */
typedef struct {
	ProtobufCBuffer base;
	Copier *copier;
	const Payload *payloads;
} ModelSink;

static void append_to_model(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes)
{
	const ModelSink *sink = (const ModelSink *)buffer;

	if ((uintptr_t)bytes - (uintptr_t)sink->payloads < arrlenu(sink->payloads) * sizeof *sink->payloads)
		copy_weight(sink->copier, (const Payload *)bytes);
	else
		copy_bytes(sink->copier, bytes, size);
}

void copy_model(Copier *copier, const Layout *layout)
{
	ModelSink sink = { { append_to_model }, copier, layout->payloads };

	protobuf_c_message_pack_to_buffer(&layout->proto->base, &sink.base);
}

void copy_external_data(Copier *copier, const Layout *layout)
{
	static const char padding[EXTERNAL_ALIGNMENT];
	int64_t end = 0;

	for_each(payload, layout->payloads) {
		if (payload->offset < 0)
			continue;
		copy_bytes(copier, padding, (size_t)(payload->offset - end));
		if (payload->value->constant)
			copy_bytes(copier, payload->value->constant->data, (size_t)payload->size);
		else
			copy_weight(copier, payload);
		end = payload->offset + payload->size;
	}
}

void copy_file(Copier *copier, Source source)
{
	char block[TAR_BLOCK_BYTES];

	for (int64_t offset = 0; offset < source.size; offset += TAR_BLOCK_BYTES) {
		size_t size = (size_t)min_int(source.size - offset, TAR_BLOCK_BYTES);

		source_read(source, offset, block, size);
		copy_bytes(copier, block, size);
	}
}
