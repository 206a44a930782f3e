"""Inputs for ops on images."""

from harness import N, f32

LAYOUTS = {1: ("NCL", "NLC"), 2: ("NCHW", "NHWC"), 3: ("NCDHW", "NDHWC")}


def make_image(channels, sizes, layout="NCHW", dtype=f32, **limits):
    dims = (channels, *sizes) if layout[1] == "C" else (*sizes, channels)
    return dtype(N, *dims, **limits)


def generate_dims(rng, minimums, value_count=7):
    """Returns a dim of at least `minimums[i]` for each axis: all static, or each with several values at run time."""
    if rng.random() < 0.5:
        return [low + rng.randrange(value_count) for low in minimums]
    return [tuple(low + offset for offset in rng.sample(range(value_count), 4)) for low in minimums]


def generate_ints(rng, count, low, high):
    return [rng.randint(low, high) for _ in range(count)]
