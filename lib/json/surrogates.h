/* yajl decodes an unpaired surrogate as '?' or another character, so two different names could become equal. */
#pragma once

#include "base/base.h"

/* The progress through an escape such as \ud83d, which can span blocks. */
typedef struct {
	int index;
	bool starts_with_d, expects_low_surrogate;
} EscapeState;

/* Returns an offset in `block`, or `size` if there is none. Zero `escape` first, and pass the blocks in order. */
size_t find_unpaired_surrogate(EscapeState *escape, const char *block, size_t size);
