#include "json/surrogates.h"

/* Returns false at a byte that leaves a surrogate unpaired. yajl checks the rest of the syntax. */
static bool advance_escape(EscapeState *escape, char byte)
{
	bool expects_low = escape->expects_low_surrogate;

	switch (escape->index++) {
	case 0:
		return byte == '\\';
	case 1:
		if (byte != 'u')
			escape->index = 0;
		return byte == 'u' || !expects_low;
	case 2:
		escape->starts_with_d = byte == 'd' || byte == 'D';
		return true;
	case 3:
		escape->expects_low_surrogate = escape->starts_with_d && strchr("89abAB", byte);
		return expects_low == (escape->starts_with_d && strchr("cdefCDEF", byte));
	default:
		escape->index %= 6;
		return true;
	}
}

/* The next \u, or a backslash that ends the block. Programs have few backslashes, and dictionaries few 'u'. */
static const char *find_escape(const char *next, const char *end)
{
	while ((next = memchr(next, '\\', (size_t)(end - next)))) {
		const char *match = memchr(next, 'u', (size_t)(end - next)), *escaped = match ? match : end;
		const char *backslashes = escaped;

		while (backslashes > next && backslashes[-1] == '\\')
			backslashes--;
		if ((escaped - backslashes) % 2)
			return escaped - 1;
		next = escaped;
	}
	return nullptr;
}

size_t find_unpaired_surrogate(EscapeState *escape, const char *block, size_t size)
{
	for (const char *next = block, *end = block + size; next < end; next++) {
		if (!escape->index && !escape->expects_low_surrogate)
			next = find_escape(next, end);
		if (!next)
			break;
		if (!advance_escape(escape, *next))
			return (size_t)(next - block);
	}
	return size;
}
