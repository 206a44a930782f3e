#include "json/object_cache.h"

constexpr int MAX_CACHED_BYTES = 320;

/* Returns 0 for a long or truncated object. Braces in strings give a wrong size, which only prevents caching. */
static size_t estimate_object_size(const char *text)
{
	const char *brace = text;

	for (int depth = 1; depth > 0; depth += *brace == '{' ? 1 : -1) {
		brace = strpbrk(brace + 1, "{}");
		if (!brace || brace - text >= MAX_CACHED_BYTES)
			return 0;
	}
	return (size_t)(brace + 1 - text);
}

/* Ignores the last `size % 8` bytes, which seldom distinguish two objects. */
static uint64_t hash_text(const char *text, size_t size)
{
	uint64_t hash = size, word;

	for (size_t offset = 0; offset + sizeof word <= size; offset += sizeof word) {
		memcpy(&word, text + offset, sizeof word);
		hash = mix_hash(hash, word);
	}
	return hash;
}

/* An entry keeps the first object that hashes to it twice in succession. It is never evicted, so memory is bounded. */
CacheEntry *find_cache_entry(ObjectCache *cache, const char *text)
{
	size_t size = estimate_object_size(text);
	uint64_t hash = hash_text(text, size);
	CacheEntry *entry = &cache->entries[hash % countof(cache->entries)];

	if (size && entry->hash == hash && entry->size == size)
		return !entry->text || memcmp(entry->text, text, size) == 0 ? entry : nullptr;
	if (!entry->text)
		*entry = (CacheEntry){ .hash = hash, .size = size };
	return nullptr;
}

void fill_cache_entry(CacheEntry *entry, const char *text, const Json *value, int64_t value_count)
{
	entry->text = copy_string(text, entry->size);
	entry->value = json_copy(value, get_default_arena());
	entry->value_count = value_count;
}
