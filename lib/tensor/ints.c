#include "tensor/tensor.h"

Ints ints_range(int64_t start, int64_t stop)
{
	int64_t count = max_int(checked_add(stop, -start), 0);

	if (count > MAX_CONSTANT_BYTES / 8)
		raise_error("a list of %" PRId64 " numbers is too long", count);
	int64_t *numbers = NEW_ARRAY(int64_t, count);

	for (int i = 0; i < count; i++)
		numbers[i] = start + i;
	return (Ints){ numbers, (int)count };
}

Ints ints_repeat(int64_t number, int count)
{
	int64_t *numbers = NEW_ARRAY(int64_t, count);

	for (int i = 0; i < count; i++)
		numbers[i] = number;
	return (Ints){ numbers, count };
}

Ints ints_concat(Ints first, Ints second)
{
	int count = first.count + second.count;
	int64_t *numbers = NEW_ARRAY(int64_t, count);

	for (int i = 0; i < count; i++)
		numbers[i] = i < first.count ? first.at[i] : second.at[i - first.count];
	return (Ints){ numbers, count };
}

Ints ints_slice(Ints list, int start, int stop)
{
	if (start < 0 || stop < start || stop > list.count)
		raise_error("the range from %d to %d is outside a list of %d integers", start, stop, list.count);
	return start == stop ? NO_INTS : (Ints){ list.at + start, stop - start };
}

int ints_find(Ints list, int64_t number)
{
	for (int i = 0; i < list.count; i++)
		if (list.at[i] == number)
			return i;
	return -1;
}

bool ints_equal(Ints a, Ints b)
{
	return a.count == b.count && (a.count == 0 || memcmp(a.at, b.at, a.count * sizeof *a.at) == 0);
}

bool ints_all(Ints list, int64_t number)
{
	for (int i = 0; i < list.count; i++)
		if (list.at[i] != number)
			return false;
	return true;
}
