#include "onnx/ir/weight.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "storage/fingerprint.h"

constexpr int BATCH_ELEMENTS = 16 << 10;

typedef float UnalignedFloat __attribute__((aligned(1), may_alias));

#ifdef __x86_64__
/* Returns the number of elements converted. */
[[gnu::target("avx,f16c")]] static int64_t convert_with_f16c(const UnalignedFloat *floats, char *halves, int64_t count)
{
	constexpr int LANES = 8;
	int64_t offset = 0;

	for (; offset + LANES <= count; offset += LANES) {
		__m128i converted =
		        _mm256_cvtps_ph(_mm256_loadu_ps((const void *)(floats + offset)), _MM_FROUND_TO_NEAREST_INT);

		memcpy(halves + 2 * offset, &converted, sizeof converted);
	}
	return offset;
}
#endif

void convert_to_float16(const void *floats, void *halves, int64_t count)
{
	uint16_t half;
	Tensor scalar = { { .dtype = DTYPE_FLOAT16 }, 1, &half };
	int64_t offset = 0;

#ifdef __x86_64__
	if (__builtin_cpu_supports("avx") && __builtin_cpu_supports("f16c"))
		offset = convert_with_f16c(floats, halves, count);
#endif
	for (; offset < count; offset++) {
		tensor_set_float(&scalar, 0, ((const UnalignedFloat *)floats)[offset]);
		memcpy((char *)halves + 2 * offset, &half, sizeof half);
	}
}

static void multiply_by_scalar(UnalignedFloat *numbers, int64_t count, float factor)
{
	for (int64_t i = 0; i < count; i++)
		numbers[i] *= factor;
}

static void multiply_elementwise(UnalignedFloat *restrict numbers, int64_t count, const float *restrict factors)
{
	for (int64_t i = 0; i < count; i++)
		numbers[i] *= factors[i];
}

static void apply_scale(const Weight *weight, UnalignedFloat *numbers, int64_t first, int64_t count)
{
	const float *factors = weight->scale->data;
	int64_t factor_count = weight->scale->count, run = factor_count == 1 ? INT64_MAX : weight->scale_run;
	int64_t factor = first / run % factor_count, rest_of_run = run - first % run;

	for (int64_t length; count > 0; numbers += length, count -= length) {
		if (run == 1) {
			length = min_int(count, factor_count - factor);
			multiply_elementwise(numbers, length, factors + factor);
			factor = 0;
		} else {
			length = min_int(count, rest_of_run);
			multiply_by_scalar(numbers, length, factors[factor]);
			factor = factor + 1 < factor_count ? factor + 1 : 0;
			rest_of_run = run;
		}
	}
}

void check_weight_transform(const Value *value)
{
	const Weight *weight = value->weight;
	const Tensor *scale = weight->scale;
	DType stored = weight->stored.dtype, dtype = value->type.dtype;

	if (count_elements(&weight->stored) != count_elements(&value->type) ||
	    (stored != dtype && (stored != DTYPE_FLOAT32 || dtype != DTYPE_FLOAT16)))
		raise_error("a weight of type %s can't be computed from a tensor of type %s", format_type(&value->type),
		            format_type(&weight->stored));
	if (scale && (stored != DTYPE_FLOAT32 || scale->type.dtype != DTYPE_FLOAT32 || scale->count < 1 ||
	              weight->scale_run < 1))
		raise_error("a weight of type %s can't be scaled by %s in runs of %" PRId64,
		            format_type(&weight->stored), format_type(&scale->type), weight->scale_run);
}

bool is_same_source_file(const SourceFile *a, const SourceFile *b)
{
	if (!a || !b || a == b)
		return a == b;
	return is_same_string(a->path, b->path) && a->size == b->size && a->modified_ns == b->modified_ns &&
	       (a->member && b->member ? is_same_string(a->member, b->member) : a->member == b->member);
}

void close_weights(WeightReader *reader)
{
	const SourceFile *file = reader->file;

	if (!file)
		return;
	reader->file = nullptr;
	source_close(reader->source);
	/* Opening compares size and time. A member was unpacked to a private file. */
	if (!file->member)
		source_close(source_open(file));
}

static Source open_weight_source(WeightReader *reader, const Value *value)
{
	const SourceFile *file = value->weight->location.file;

	if (!file)
		raise_error("weight '%s' has no file: put the .pdiparams file beside the program, or name it with "
		            "'pir-flatten --weights FILE'",
		            value->name ? value->name : "");
	if (!is_same_source_file(file, reader->file)) {
		close_weights(reader);
		verify_fingerprint(file);
		reader->source = source_open(file);
		reader->file = file;
	}
	return reader->source;
}

typedef struct {
	Source source;
	const TensorFormat *format;
	int64_t offset, start;
	Type type;
} HeaderRead;

static void read_tensor_header(void *context)
{
	HeaderRead *header = context;

	header->start = header->format->read_header(header->source, header->offset, &header->type);
}

int64_t locate_weight(WeightReader *reader, const Value *value)
{
	const Weight *weight = value->weight;
	const char *name = value->name ? value->name : "";
	Source source = open_weight_source(reader, value);
	HeaderRead header = { source, weight->location.file->format, .offset = weight->location.offset };
	const Error *error = try_call(ERROR_ANY, read_tensor_header, &header);

	if (error)
		raise_io_error("weight '%s': %s", name, error->message);

	Type actual = get_real_type(header.type);

	if (!is_same_type(&actual, &weight->stored))
		raise_io_error("%s: the tensor at byte %" PRId64 " is %s, but weight '%s' is %s", header.source.name,
		               header.offset, format_type(&actual), name, format_type(&weight->stored));
	check_weight_transform(value);
	return header.start;
}

static void read_scaled(WeightReader *reader, const Value *value, int64_t start, int64_t first, int64_t count,
                        void *elements)
{
	const Weight *weight = value->weight;
	int64_t size = get_dtype_size(weight->stored.dtype);
	ByteRange range = { start + first * size, count * size };

	source_read(open_weight_source(reader, value), range.offset, elements, (size_t)range.size);
	if (!reader->skips_fingerprint)
		extend_fingerprint(weight->location.file, range, elements);
	if (weight->scale)
		apply_scale(weight, elements, first, count);
}

void read_weight(WeightReader *reader, const Value *value, int64_t start, int64_t first, int64_t count, void *elements)
{
	if (value->type.dtype == value->weight->stored.dtype) {
		read_scaled(reader, value, start, first, count, elements);
		return;
	}
	for (int64_t offset = 0; offset < count; offset += BATCH_ELEMENTS) {
		float batch[BATCH_ELEMENTS];
		int64_t length = min_int(count - offset, BATCH_ELEMENTS);

		read_scaled(reader, value, start, first + offset, length, batch);
		convert_to_float16(batch, (char *)elements + 2 * offset, length);
	}
}

const Tensor *load_weight(WeightReader *reader, const Value *value, Arena *arena)
{
	int64_t start = locate_weight(reader, value), size = count_bytes(&value->type);

	if (size > MAX_CONSTANT_BYTES)
		raise_error("a weight of type %s exceeds the limit of %d MiB for a tensor in memory",
		            format_type(&value->type), MAX_CONSTANT_BYTES >> 20);
	Tensor *tensor = arena_alloc(arena, 1, sizeof *tensor);

	*tensor = (Tensor){ value->type, count_elements(&value->type), arena_alloc(arena, 1, (size_t)size) };
	read_weight(reader, value, start, 0, tensor->count, tensor->data);
	return tensor;
}
