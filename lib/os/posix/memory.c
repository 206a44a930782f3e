#include "os/memory.h"

#include <stdint.h>
#include <sys/mman.h>

#include "os/posix/system.h"

void *os_map_huge_pages(size_t size)
{
	char *start = mmap(nullptr, size + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (start == MAP_FAILED)
		return nullptr;
	size_t padding = -(uintptr_t)start % HUGE_PAGE_BYTES;

	if (padding)
		munmap(start, padding);
	munmap(start + padding + size, HUGE_PAGE_BYTES - padding);
	advise_huge_pages(start + padding, size);
	return start + padding;
}

void os_unmap_pages(void *start, size_t size)
{
	munmap(start, size);
}
