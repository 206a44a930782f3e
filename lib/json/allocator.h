/* yajl allocates from the process arena, so an error in a callback leaks nothing. */
#pragma once

#include <yajl/yajl_common.h>

#include "base/base.h"

static inline void *resize_yajl_block(void *, void *old, size_t size)
{
	return resize_container(old, size);
}

static inline void *allocate_yajl_block(void *context, size_t size)
{
	return resize_yajl_block(context, nullptr, size);
}

static inline void free_yajl_block(void *, void *)
{
}

#define YAJL_ARENA (&(yajl_alloc_funcs){ allocate_yajl_block, resize_yajl_block, free_yajl_block, nullptr })
