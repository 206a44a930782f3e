#include "storage/fingerprint.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

constexpr int BLOCK_BYTES = 64 << 10;

void extend_fingerprint(const SourceFile *file, ByteRange range, const void *bytes)
{
	Fingerprint *fingerprint = file->fingerprint;

	if (!hmlen(fingerprint->checksums))
		fingerprint->change_stamp = get_change_stamp(file);
	if (hmgeti(fingerprint->checksums, range) < 0)
		hmput(fingerprint->checksums, range, XXH3_64bits(bytes, (size_t)range.size));
}

static bool has_checksum(Source source, ByteRange range, uint64_t expected)
{
	char block[BLOCK_BYTES];
	XXH3_state_t state;

	if (range.offset < 0 || range.size < 0 || range.size > source.size - range.offset)
		return false;
	XXH3_64bits_reset(&state);
	for (int64_t done = 0; done < range.size; done += BLOCK_BYTES) {
		size_t size = (size_t)min_int(range.size - done, BLOCK_BYTES);

		source_read(source, range.offset + done, block, size);
		XXH3_64bits_update(&state, block, size);
	}
	return XXH3_64bits_digest(&state) == expected;
}

void verify_fingerprint(const SourceFile *file)
{
	Fingerprint *fingerprint = file->fingerprint;
	ptrdiff_t count = hmlen(fingerprint->checksums), index = 0;
	uint64_t change_stamp = count ? get_change_stamp(file) : 0;

	if (!count || (change_stamp && change_stamp == fingerprint->change_stamp))
		return;

	Source source = source_open(file);

	while (index < count &&
	       has_checksum(source, fingerprint->checksums[index].key, fingerprint->checksums[index].value))
		index++;
	source_close(source);
	if (index < count)
		raise_io_error("%s: is a different checkpoint than the one that this stream has values from; "
		               "for other weights, convert again from pir-flatten",
		               source.name);
	fingerprint->change_stamp = change_stamp;
}
