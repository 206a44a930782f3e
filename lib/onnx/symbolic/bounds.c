#include "onnx/symbolic/bounds.h"

static bool is_infinite(int64_t bound)
{
	return bound == INT64_MIN || bound == INT64_MAX;
}

static int64_t add_bound(int64_t a, int64_t b, int64_t infinity)
{
	int64_t sum;

	return a == infinity || b == infinity || ckd_add(&sum, a, b) ? infinity : sum;
}

Bounds bounds_add(Bounds a, Bounds b)
{
	return (Bounds){ add_bound(a.min, b.min, INT64_MIN), add_bound(a.max, b.max, INT64_MAX) };
}

static int64_t multiply_bound(int64_t a, int64_t b)
{
	int64_t product;

	if (!a || !b)
		return 0;
	if (is_infinite(a) || is_infinite(b) || ckd_mul(&product, a, b))
		return (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
	return product;
}

Bounds bounds_mul(Bounds a, Bounds b)
{
	int64_t low_low = multiply_bound(a.min, b.min), low_high = multiply_bound(a.min, b.max);
	int64_t high_low = multiply_bound(a.max, b.min), high_high = multiply_bound(a.max, b.max);

	return (Bounds){ min_int(min_int(low_low, low_high), min_int(high_low, high_high)),
		         max_int(max_int(low_low, low_high), max_int(high_low, high_high)) };
}

/* Floor division. A divisor of 0 is excluded, since it fails at run time. */
Bounds bounds_div(Bounds a, Bounds b)
{
	if (b.min < 0 || b.max < 1)
		return UNBOUNDED;
	b.min = max_int(b.min, 1);
	if (a.min != INT64_MIN)
		a.min = a.min >= 0 && b.max == INT64_MAX ? 0 : floor_divide(a.min, a.min < 0 ? b.min : b.max);
	if (a.max != INT64_MAX)
		a.max = floor_divide(a.max, a.max < 0 ? b.max : b.min);
	return a;
}

Bounds bounds_intersect(Bounds a, Bounds b)
{
	return (Bounds){ max_int(a.min, b.min), min_int(a.max, b.max) };
}
