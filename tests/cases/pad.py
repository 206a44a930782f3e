import numpy as np
import paddle
import paddle.nn.functional as F

from harness import N, case, f32, f64, i32, i64, property_test

from ._images import LAYOUTS, generate_dims, generate_ints, make_image

MODES = ["constant", "reflect", "replicate", "circular"]

for mode in MODES:
    for layout in LAYOUTS[2]:
        case("pad3d", lambda x: F.pad(x, [1, 2, 3, 0], mode, 1.5, layout), make_image(2, ((4, 6), 5), layout))
    case(
        "pad3d", lambda x: F.pad(x, [1, 2, 0, 1, 2, 1], mode, data_format="NCDHW"), make_image(2, (3, 4, 5), dtype=i64)
    )
    case("pad3d", lambda x, n: F.pad(x, n, mode, data_format="NCDHW"), make_image(2, (3, 4, 5)), i32(6, lo=-1, hi=2))
    case("pad3d", lambda x: F.pad(x, [-2, 3, 2, -1], mode), make_image(2, (4, 5)))

case("pad3d", lambda x: F.pad(x, [7, 9], "circular", data_format="NCL"), f32(N, 2, (3, 4)))
case("pad3d", lambda x: F.pad(x, [-1, 2, 1, -2]), make_image(2, (4, (5, 6))))
case("pad3d", lambda x: F.pad(x, [1, 1, 0, 2], value=-np.inf), make_image(2, (4, 5)))
case("pad3d", lambda x: F.pad(x, [0, 0, 0, 0]) * 2, make_image(2, (4, 5)))

for dtype in f32, f64, i32, i64:
    case("pad", lambda x: F.pad(x, [1, 0, 2, 3], value=2.1), dtype(N, 3))
case("pad", lambda x: F.pad(x, [0, 0, 0, 1, 0, 1, 0, 0]), f32(N, (3, 4), 3, 2))
case("pad", lambda x: F.pad(x, [1, 2]), f32((2, 0)))
case("pad", lambda x, value: paddle._C_ops.pad(x, [1, 0, 2, 3], value), f32(N, 3), f32())


@property_test
def paddings(rng):
    rank, mode, dtype = rng.randint(1, 3), rng.choice(MODES), rng.choice([f32, f64, i32, i64])
    layout, amounts = rng.choice(LAYOUTS[rank]), generate_ints(rng, 2 * rank, 0, 2)
    case(
        "pad3d",
        lambda x: F.pad(x, amounts, mode, 3, layout),
        make_image(2, generate_dims(rng, [3] * rank), layout, dtype),
    )


case(
    "pad3d",
    lambda x, paddings: F.pad(x, paddings, mode="replicate", data_format="NDHWC"),
    f32(1, 2, 2, 2, 1),
    i32.of([1, 0, 0, 2, 0, 0], [0, 1, 1, 0, 2, 0], dynamic=True),
)
