/*
 * A record is a version, a count of LoD levels, each level after its length in bytes, a second version, the length
 * of a protobuf descriptor, the descriptor and the data. Both versions are 0, and numbers are little-endian.
 */
#include "paddle/record.h"

#include "tensor_desc.pb-c.h"

constexpr int WINDOW_BYTES = 256;
constexpr int MAX_LOD_LEVELS = 64;

static const DType dtypes_by_code[] = {
	[0] = DTYPE_BOOL,           [1] = DTYPE_INT16,        [2] = DTYPE_INT32,      [3] = DTYPE_INT64,
	[4] = DTYPE_FLOAT16,        [5] = DTYPE_FLOAT32,      [6] = DTYPE_FLOAT64,    [20] = DTYPE_UINT8,
	[21] = DTYPE_INT8,          [22] = DTYPE_BFLOAT16,    [23] = DTYPE_COMPLEX64, [24] = DTYPE_COMPLEX128,
	[32] = DTYPE_FLOAT8_E4M3FN, [33] = DTYPE_FLOAT8_E5M2,
};

/* Reads through a window, so that a header costs one system call. */
typedef struct {
	Source source;
	int64_t record, next;
	int64_t window_start, window_end;
	uint8_t window[WINDOW_BYTES];
} Cursor;

[[noreturn]] static void raise_record_error(const Cursor *cursor)
{
	raise_error("%s: byte %" PRId64
	            " is not the start of a tensor record; if the file is corrupt, download it again",
	            cursor->source.name, cursor->record);
}

static void skip_bytes(Cursor *cursor, uint64_t size)
{
	if (size > (uint64_t)(cursor->source.size - cursor->next))
		raise_error("%s: is truncated within the tensor record at byte %" PRId64 "; download or copy it again",
		            cursor->source.name, cursor->record);
	cursor->next += (int64_t)size;
}

static const uint8_t *consume_bytes(Cursor *cursor, uint64_t size)
{
	int64_t start = cursor->next;

	if (size > WINDOW_BYTES)
		raise_record_error(cursor);
	skip_bytes(cursor, size);
	if (cursor->next > cursor->window_end) {
		int64_t length = min_int(WINDOW_BYTES, cursor->source.size - start);

		source_read(cursor->source, start, cursor->window, (size_t)length);
		cursor->window_start = start;
		cursor->window_end = start + length;
	}
	return cursor->window + (start - cursor->window_start);
}

static uint64_t read_integer(Cursor *cursor, size_t size)
{
	uint64_t number = 0;

	memcpy(&number, consume_bytes(cursor, size), size);
	return number;
}

/* Returns the size of the data, or -1 if the descriptor is invalid. */
static int64_t read_descriptor(const Paddle__TensorDesc *descriptor, Type *type)
{
	if (descriptor->data_type < 0 || descriptor->data_type >= (int)countof(dtypes_by_code) ||
	    descriptor->n_dims > MAX_RANK)
		return -1;
	*type = make_type(dtypes_by_code[descriptor->data_type], (Ints){ descriptor->dims, (int)descriptor->n_dims });

	int64_t size = get_dtype_size(type->dtype);

	for (int axis = 0; axis < type->rank; axis++)
		if (type->dims[axis] < 0 || ckd_mul(&size, size, type->dims[axis]))
			return -1;
	return type->dtype ? size : -1;
}

static int64_t read_record_header(Source source, int64_t offset, Type *type)
{
	Cursor cursor = { .source = source, .record = offset, .next = offset };

	if (offset < 0 || offset >= source.size || read_integer(&cursor, 4) != 0)
		raise_record_error(&cursor);
	uint64_t levels = read_integer(&cursor, 8);

	if (levels > MAX_LOD_LEVELS)
		raise_record_error(&cursor);
	for (; levels > 0; levels--)
		skip_bytes(&cursor, read_integer(&cursor, 8));
	if (read_integer(&cursor, 4) != 0)
		raise_record_error(&cursor);

	uint64_t length = read_integer(&cursor, 4);
	Paddle__TensorDesc *descriptor = paddle__tensor_desc__unpack(nullptr, length, consume_bytes(&cursor, length));
	int64_t data = cursor.next, size = descriptor ? read_descriptor(descriptor, type) : -1;

	paddle__tensor_desc__free_unpacked(descriptor, nullptr);
	if (size < 0)
		raise_record_error(&cursor);
	skip_bytes(&cursor, (uint64_t)size);
	return data;
}

const TensorFormat paddle_record_format = { read_record_header };
