/* A cache of small parsed objects, keyed by their source text, so that yajl parses a frequent object only once. */
#pragma once

#include "json/json.h"

typedef struct {
	uint64_t hash;
	size_t size;      /* of `text` */
	const char *text; /* nullptr until fill_cache_entry() */
	Json value;
	int64_t value_count; /* nested in `value` */
} CacheEntry;

typedef struct {
	CacheEntry entries[2048];
} ObjectCache;

/*
 * Looks up the object that starts at `text`, a NUL-terminated string. Returns nullptr if the object is too long or
 * occurs for the first time. If the entry has no `text`, its `size` is an estimate and the caller should fill it.
 */
CacheEntry *find_cache_entry(ObjectCache *cache, const char *text);
void fill_cache_entry(CacheEntry *entry, const char *text, const Json *value, int64_t value_count);
