/* Memory pages. */
#pragma once

#include <stddef.h>

constexpr int HUGE_PAGE_BYTES = 2 << 20;

/* Zeroed memory, in a multiple of HUGE_PAGE_BYTES. It is in small pages if the system has no huge ones. */
void *os_map_huge_pages(size_t size);
void os_unmap_pages(void *start, size_t size);
/* Makes malloc() keep freed blocks of a few MiB: page faults for each new tensor cost more than computing it. */
void os_retain_freed_memory(void);
