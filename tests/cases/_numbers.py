"""Inputs that elementwise families share."""

from math import inf, nan

import numpy as np

from harness import f32

SPECIAL_VALUES = [-inf, -1e4, -100, -2.5, -1.5, -1, -0.5, -1e-6, 0, 1e-6, 0.5, 1, 1.5, 2.5, 100, 1e4, inf, nan]


def make_special_values(dtype=f32, max_magnitude=inf):
    """Omits finite values above `max_magnitude`, so that a huge result doesn't mask errors in the others."""
    numbers = [x for x in SPECIAL_VALUES if not max_magnitude < abs(x) < inf]
    return dtype.of(numbers, numbers[::-1][1:])


def make_nan_matrices(dtype):
    """Matrices with a NaN at each index of a row, and rows without one, at lengths around the SIMD width."""
    rng = np.random.default_rng(0)
    return dtype.of(
        *(np.where(np.eye(size + 2, size), nan, rng.uniform(-3, 3, (size + 2, size))) for size in (3, 8, 19))
    )
