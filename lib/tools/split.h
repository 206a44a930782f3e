/* Comma-separated option arguments. */
#pragma once

#include "base/base.h"

/* An stb_ds array of one item or more, which may be empty strings. */
static inline const char **split_at_commas(const char *list)
{
	const char **items = nullptr;

	do {
		size_t length = strcspn(list, ",");

		arrput(items, copy_string(list, length));
		list += length;
	} while (*list++);
	return items;
}
