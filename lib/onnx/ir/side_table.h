/* The state of a pass, outside the IR: an array that is indexed by the id of a value, or by that of a node. */
#pragma once

#include "base/base.h"

constexpr int SIDE_PAGE_ENTRIES = 512;

/* Pages are allocated on first use, because the ids of a model need not start at 0. */
typedef struct {
	char **pages;
	size_t first_page, page_count;
} SidePages;

/* A table of entries of `type`. A zeroed table is empty, and each entry starts zeroed. */
#define SIDE_TABLE(type)                                                                                               \
	union {                                                                                                        \
		SidePages pages;                                                                                       \
		typeof(type) *entry_type;                                                                              \
	}

/* The entry of a Value or a Node, as an lvalue. It stays valid while the table grows. */
#define SIDE_ENTRY(table, item)                                                                                        \
	(*(typeof((table)->entry_type))get_side_entry(&(table)->pages, (item)->id, sizeof *(table)->entry_type))
#define CLEAR_SIDE_TABLE(table) clear_side_pages(&(table)->pages, sizeof *(table)->entry_type)

char *add_side_page(SidePages *table, size_t page, size_t entry_size);
void clear_side_pages(SidePages *table, size_t entry_size);

static inline void *get_side_entry(SidePages *table, size_t id, size_t entry_size)
{
	size_t page = id / SIDE_PAGE_ENTRIES, index = page - table->first_page;
	char *entries = index < table->page_count ? table->pages[index] : nullptr;

	return (entries ? entries : add_side_page(table, page, entry_size)) + id % SIDE_PAGE_ENTRIES * entry_size;
}
