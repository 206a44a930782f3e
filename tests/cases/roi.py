from itertools import product

import numpy as np
from paddle import _C_ops
from paddle.vision.ops import psroi_pool, roi_align, roi_pool

from harness import case, f32, f64, i32, property_test

from ._boxes import make_box_input

# Inside, over each edge, outside, thinner than a pixel, with bins of integer size, and with corners that round.
BOXES = [
    [1.2, 2.3, 9.1, 7.7],
    [-6, -4.4, 5, 6],
    [8, 7, 25.2, 19],
    [40, 40, 50, 50],
    [3.1, 1, 3.5, 12],
    [4.2, 5.1, 4.9, 5.4],
    [0.7, 0.3, 12.7, 8.3],
    [2.5, -0.5, 9, 6.5],
]
COUNTS = i32.of([3, 0, 5], [2], [0, 0])


def make_roi_inputs(dtype, channels=2):
    return dtype((3, 1, 2), channels, (7, 5), (8, 9)), dtype.of(BOXES, BOXES[:2], np.zeros((0, 4))), COUNTS


for aligned, samples in product([True, False], [-1, 1, 2]):
    case("roi_align", lambda x, b, n: roi_align(x, b, n, (2, 3), 0.5, samples, aligned), *make_roi_inputs(f32))
case("roi_align", lambda x, b, n: roi_align(x, b, n, 2), *make_roi_inputs(f64))
case("roi_align", lambda x, b, n: roi_align(x, b, n, 3), f32(1, 2, 9, 9), f32.of(BOXES), i32.of([8]))
case(
    "roi_align", lambda x, b: _C_ops.roi_align(x, b, None, 2, 2, 1.0, 2, True), *make_roi_inputs(f32)[:2], refused="LoD"
)

DEGENERATE = f32(1, 2, 7, 8), f32.of([[2, 2, 2, 2], [3, 1, 3, 5], [4, 4, 3.5, 6], [1, 1, 4, 4]]), i32.of([4])
for aligned, samples in product([True, False], [-1, 2]):
    case("roi_align", lambda x, b, n: roi_align(x, b, n, 2, 1.0, samples, aligned), *DEGENERATE)

for size, scale in ((2, 3), 0.5), ((1, 1), 1.0), ((3, 3), 0.3):
    case("roi_pool", lambda x, b, n: roi_pool(x, b, n, size, scale), *make_roi_inputs(f32))
    case("psroi_pool", lambda x, b, n: psroi_pool(x, b, n, size, scale), *make_roi_inputs(f32, 2 * size[0] * size[1]))
case("roi_pool", lambda x, b, n: roi_pool(x, b, n, 2), *DEGENERATE)
case("roi_pool", lambda x, b, n: roi_pool(x, b, n, 2), *make_roi_inputs(f64))
case("psroi_pool", lambda x, b, n: psroi_pool(x, b, n, 1), *DEGENERATE)
case("psroi_pool", lambda x, b, n: psroi_pool(x, b, n, 2), *make_roi_inputs(f64, 8))


@property_test
def pooled_regions(rng):
    size, scale = (rng.randint(1, 7), rng.randint(1, 7)), rng.choice([1.0, 0.5, 0.25, 0.0625])
    name, pool = rng.choice([("roi_align", roi_align)] * 2 + [("roi_pool", roi_pool), ("psroi_pool", psroi_pool)])
    align_options = (rng.choice([-1, 0, 1, 3]), rng.random() < 0.7) if name == "roi_align" else ()
    boxes = make_box_input(
        f32, (9,), (4,), seed=rng.randrange(1000), size=rng.choice([8, 40]), rounded=rng.random() < 0.5
    )
    x = f32((2, 1), 2 * size[0] * size[1] if name == "psroi_pool" else 2, rng.randint(1, 12), rng.randint(1, 12))
    case(name, lambda x, b, n: pool(x, b, n, size, scale, *align_options), x, boxes, i32.of([4, 5], [4]))
