/* YAML, read with libyaml's events into the trees of json/json.h. */
#pragma once

#include "json/json.h"

/* An unquoted scalar: text as it was written, which YAML may resolve to a number, a boolean or null. */
#define YAML_PLAIN JSON_NUMBER

/*
 * Reads the only document, or returns nullptr if there is none. An alias shares its anchor's items. To save memory,
 * a mapping under the key `skipped_key` is left empty.
 */
const Json *read_yaml(Stream input, const char *skipped_key);
bool yaml_is_null(const Json *node);
/* Resolves each unquoted scalar. Aliases can expand a small file to a huge tree, so one over `limit` is an error. */
Json resolve_yaml(const Json *node, int limit);
