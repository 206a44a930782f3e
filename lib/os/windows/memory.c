#include "os/memory.h"

#include "os/windows/system.h"

/* Large pages need a privilege that users don't have. */
void *os_map_huge_pages(size_t size)
{
	return VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void os_unmap_pages(void *start, size_t)
{
	VirtualFree(start, 0, MEM_RELEASE);
}

void os_retain_freed_memory(void)
{
}
