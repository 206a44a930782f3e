from itertools import product

import numpy as np
import paddle.nn.functional as F
from paddle.vision.ops import deform_conv2d

from harness import N, case, f32, f64, i32, property_test

from ._images import generate_dims, generate_ints, make_image

MODES, PADDING_MODES = ["bilinear", "nearest"], ["zeros", "border", "reflection"]

for mode, padding_mode, align_corners in product(MODES, PADDING_MODES, [False, True]):

    def sample_grid(x, grid):
        return F.grid_sample(x, grid, mode, padding_mode, align_corners)

    case("grid_sample", sample_grid, make_image(2, ((4, 6, 1), 5)), f32(N, 3, (7, 4), 2, lo=-2.5, hi=2.5))
    case("grid_sample", sample_grid, make_image(2, (3, (4, 1), 5)), f32(N, 2, 3, 4, 3, lo=-1.5, hi=1.5))

infinite_corner = f32.of([[[[np.inf, 1], [2, 3]]]], [[[[np.inf, 4], [5, 6]]]])
case("grid_sample", lambda x, grid: F.grid_sample(x, grid), infinite_corner, f32(1, 3, 3, 2, lo=1.1, hi=4))

halfway = f32.of(np.stack([np.arange(-1.25, 1.3, 0.25)] * 2, -1)[None, None])
case("grid_sample", lambda x, grid: F.grid_sample(x, grid, "nearest"), f32(1, 2, 5, 5), halfway)
case("grid_sample", lambda x, grid: F.grid_sample(x, grid), f64(N, 2, 4, 5), f64(N, 3, 3, 2, lo=-1.2, hi=1.2))

for align_corners in False, True:
    case("affine_grid", lambda theta: F.affine_grid(theta, [2, 1, 3, 4], align_corners), f32(2, 2, 3))
    case("affine_grid", lambda theta: F.affine_grid(theta, [2, 1, 2, 3, 4], align_corners), f64(2, 3, 4))
    case(
        "affine_grid",
        lambda theta, shape: F.affine_grid(theta, shape, align_corners),
        f32(N, 2, 3),
        i32.of([2, 1, 3, 4], [3, 1, 5, 1]),
    )

for dtype in f32, f64:
    case(
        "deformable_conv",
        lambda x, offset, w, mask: deform_conv2d(x, offset, w, padding=1, mask=mask),
        dtype(N, 2, (4, 6), 5),
        dtype(N, 18, (4, 6), 5),
        dtype(3, 2, 3, 3).weight(),
        dtype(N, 9, (4, 6), 5),
    )
case(
    "deformable_conv",
    lambda x, offset, w: deform_conv2d(x, offset, w, None, (2, 1), (1, 0), (1, 2), 2, 3),
    f32(N, 6, 7, 6),
    f32(N, 24, 4, 4),
    f32(6, 2, 3, 2).weight(),
)


@property_test
def grids(rng):
    rank, options = rng.choice([2, 3]), (rng.choice(MODES), rng.choice(PADDING_MODES), rng.random() < 0.5)
    grid = f32(N, *generate_ints(rng, rank, 1, 5), rank, lo=-4, hi=4)
    case(
        "grid_sample",
        lambda x, grid: F.grid_sample(x, grid, *options),
        make_image(2, generate_dims(rng, [1] * rank)),
        grid,
    )


case("affine_grid", F.affine_grid, f32(2, 2, 3), i32.of([2, 1, 3, 4], [2, 1, 2, 5], dynamic=True))
