#include "onnx/ir/side_table.h"

/* Extends the directory to `page`, and on that side by its old length, so that growth takes amortized constant time. */
static void grow_directory(SidePages *table, size_t page)
{
	size_t first = table->first_page, end = first + table->page_count;

	if (page < first)
		first = page > table->page_count ? page - table->page_count : 0;
	else
		end = page + 1 + table->page_count;

	char **pages = NEW_ARRAY(char *, end - first);

	for (size_t i = 0; i < table->page_count; i++)
		pages[table->first_page - first + i] = table->pages[i];
	*table = (SidePages){ pages, first, end - first };
}

char *add_side_page(SidePages *table, size_t page, size_t entry_size)
{
	if (!table->page_count)
		table->first_page = page;
	if (page - table->first_page >= table->page_count)
		grow_directory(table, page);
	return table->pages[page - table->first_page] = NEW_ARRAY(char, SIDE_PAGE_ENTRIES *entry_size);
}

void clear_side_pages(SidePages *table, size_t entry_size)
{
	for (size_t i = 0; i < table->page_count; i++)
		if (table->pages[i])
			memset(table->pages[i], 0, SIDE_PAGE_ENTRIES * entry_size);
}
