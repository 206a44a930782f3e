"""Generates boxes that often overlap."""

import numpy as np


def generate_boxes(seed, *shape, size=20, rounded=False):
    rng = np.random.default_rng([seed, *shape])
    low = rng.uniform(0, size * 0.4, (*shape, 2))
    boxes = np.concatenate([low, low + rng.uniform(size * 0.2, size * 0.6, (*shape, 2))], -1)
    return np.round(boxes) if rounded else boxes


def make_box_input(dtype, *shapes, seed=0, **options):
    """Returns an input with one set of boxes for each of `shapes`."""
    return dtype.of(*(generate_boxes(seed + index, *shape, **options) for index, shape in enumerate(shapes)))


def make_tied_scores(dtype, *shapes, seed=0):
    """Returns multiples of 1/8, which tie with each other and with thresholds."""
    rng = np.random.default_rng(seed)
    return dtype.of(*(rng.integers(0, 9, shape) / 8 for shape in shapes))
