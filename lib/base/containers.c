#define STB_DS_IMPLEMENTATION
#include "base/base.h"

void *resize_container(void *old, size_t size)
{
	void *block = arena_alloc_sized(get_default_arena(), size);

	return old ? memcpy(block, old, get_block_size(old) < size ? get_block_size(old) : size) : block;
}
