from itertools import product

import paddle.nn.functional as F
from paddle import _C_ops, nn

from harness import N, case, f32, f64, i32, property_test

from ._images import LAYOUTS, generate_dims, generate_ints, make_image

STATIC, DYNAMIC = (8, 9), ((8, 11, 9), (9, 6, 7))

case("conv2d", lambda: nn.Conv1D(3, 4, 3, stride=2, padding=1), f32(N, 3, (8, 11)))
case("conv2d", lambda: nn.Conv2D(4, 6, (3, 2), (2, 1), [1, 0, 2, 3], (1, 2), groups=2), make_image(4, DYNAMIC))
case("conv2d", lambda: nn.Conv2D(3, 4, 3, padding=1, data_format="NHWC"), make_image(3, DYNAMIC, "NHWC"))
case("conv2d", lambda: nn.Conv2D(3, 4, 3, 2, "VALID", 2), make_image(3, DYNAMIC))
case("conv2d", lambda x, w: F.conv2d(x, w), make_image(3, STATIC), f32(2, 3, 2, 2))
case("conv2d", lambda x, w: F.conv2d(x, w), f32((2, 0), 3, 4, 4), f32(2, 3, 2, 2))
case("conv2d", lambda x, w: F.conv2d(x, w), make_image(3, STATIC), f32(2, 3, (2, 3), 2))
case(
    "conv2d",
    lambda x, w: F.conv2d(x, w, padding="SAME"),
    make_image(3, STATIC),
    f32(2, 3, (2, 3), 2),
    refused="size of its kernel",
)
case("depthwise_conv2d", lambda: nn.Conv2D(3, 6, 3, padding=1, groups=3), make_image(3, DYNAMIC))

for sizes, (kernel, stride, dilation) in product([STATIC, DYNAMIC], [(4, 1, 2), (3, 2, 1), (2, 4, 1)]):
    case("conv2d", lambda: nn.Conv2D(2, 3, kernel, stride, "SAME", dilation), make_image(2, sizes))
    case(
        "conv2d_transpose",
        lambda: nn.Conv2DTranspose(2, 3, kernel, stride, "SAME", dilation=dilation),
        make_image(2, sizes),
    )

for layout in LAYOUTS[3]:
    volume = make_image(2, (4, (5, 6), 6), layout)
    case("conv3d", lambda: nn.Conv3D(2, 4, (2, 3, 2), (1, 2, 1), [1, 0, 2], data_format=layout), volume)
    case("conv3d_transpose", lambda: nn.Conv3DTranspose(2, 3, 3, 2, 1, 1, data_format=layout), volume)

case("conv2d_transpose", lambda: nn.Conv1DTranspose(2, 3, 3, 2, 1), f32(N, 2, (4, 5)))
case("conv2d_transpose", lambda: nn.Conv2DTranspose(4, 6, 3, 2, [1, 0, 0, 2], 1, groups=2), make_image(4, DYNAMIC))
case("conv2d_transpose", lambda: nn.Conv2DTranspose(2, 3, 2, 2, data_format="NHWC"), make_image(2, DYNAMIC, "NHWC"))
case("depthwise_conv2d_transpose", lambda: nn.Conv2DTranspose(3, 3, 4, 2, 1, groups=3), make_image(3, DYNAMIC))

filters = f32(2, 3, 3, 3).weight()
for sizes in (4, 5), ((4, 4), (5, 5)):
    case(
        "conv2d_transpose",
        lambda x, w: F.conv2d_transpose(x, w, stride=2, output_size=[10, 11]),
        make_image(2, sizes),
        filters,
    )
case(
    "conv2d_transpose",
    lambda x, w, size: F.conv2d_transpose(x, w, stride=3, padding=1, output_size=size),
    make_image(2, (4, 5)),
    filters,
    i32.of([10, 15], [12, 13]),
)

float64_image = make_image(4, DYNAMIC, dtype=f64)
for padding in [1, 0, 2, 1], "SAME":
    case("conv2d", lambda x, w: F.conv2d(x, w, None, (2, 1), padding, (1, 2), 2), float64_image, f64(6, 2, 3, 2))
    case(
        "conv2d_transpose",
        lambda x, w: F.conv2d_transpose(x, w, None, (2, 3), padding, groups=2, dilation=2),
        float64_image,
        f64(4, 3, 3, 2),
    )
case("conv3d", lambda x, w: F.conv3d(x, w, padding=1), f64(N, 2, 3, 4, 5), f64(3, 2, 2, 2, 3))

case("unfold", lambda x: F.unfold(x, 2), make_image(3, STATIC))
case("unfold", lambda x: F.unfold(x, [3, 2], [2, 1], [1, 0, 2, 3], [1, 2]), make_image(3, DYNAMIC))
for dtype in f32, f64:
    case("fold", lambda x: F.fold(x, [4, 5], 2), dtype(2, 12, 12))
    case("fold", lambda x: _C_ops.fold(x, [7, 6], [3, 2], [2, 1], [1, 2, 1, 2], [1, 2]), dtype(N, 12, 32))


@property_test
def convolutions(rng):
    rank, groups, dtype = rng.choice([2, 2, 3]), rng.randint(1, 2), rng.choice([f32, f32, f64])
    kernel, stride, dilation = (generate_ints(rng, rank, 1, maximum) for maximum in (3, 3, 2))
    padding = rng.choice(["SAME", "VALID", generate_ints(rng, rank, 0, 2), generate_ints(rng, 2 * rank, 0, 2)])
    layout, suffix = rng.choice(LAYOUTS[rank]), rng.choice(["", "_transpose"])
    name = f"conv{rank}d{suffix}"
    options = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups, "data_format": layout}
    if suffix and rng.random() < 0.5:
        options["output_padding"] = [rng.randrange(step) for step in stride]
    weights = dtype(2 * groups, 2, *kernel).weight()
    x = make_image(2 * groups, generate_dims(rng, [5] * rank, 4), layout, dtype)
    case(name, lambda x, w: getattr(F, name)(x, w, **options), x, weights)
