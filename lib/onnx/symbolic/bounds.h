/* Interval arithmetic. INT64_MIN and INT64_MAX represent infinities, and an overflow saturates to them. */
#pragma once

#include "base/base.h"

typedef struct {
	int64_t min, max;
} Bounds;

#define UNBOUNDED ((Bounds){ INT64_MIN, INT64_MAX })

Bounds bounds_add(Bounds a, Bounds b);
Bounds bounds_mul(Bounds a, Bounds b);
Bounds bounds_div(Bounds a, Bounds b);
/* The intersection. */
Bounds bounds_intersect(Bounds a, Bounds b);

/* `b` must not be 0, nor -1 if `a` is INT64_MIN. */
static inline int64_t floor_divide(int64_t a, int64_t b)
{
	return a / b - (a % b != 0 && (a < 0) != (b < 0));
}
