from itertools import product
from math import inf, nan

import numpy as np
import paddle.nn.functional as F

from harness import N, case, f16, f32, f64, i32, property_test, set_attributes

from ._images import LAYOUTS, generate_dims, generate_ints, make_image
from ._numbers import make_nan_matrices

STATIC, DYNAMIC = (7, 8), ((7, 10, 9), (8, 5, 6))

# The last window of (2, 2, 1) and of (1, 3, 0) can be entirely in the padding.
for sizes, (kernel, stride, padding), ceil_mode in product([STATIC, DYNAMIC], [(3, 2, 1), (2, 2, 1)], [False, True]):
    case("pool2d", lambda x: F.max_pool2d(x, kernel, stride, padding, ceil_mode=ceil_mode), make_image(2, sizes))
    for exclusive in False, True:
        case("pool2d", lambda x: F.avg_pool2d(x, kernel, stride, padding, ceil_mode, exclusive), make_image(2, sizes))

for sizes in STATIC, DYNAMIC:
    case("pool2d", lambda x: F.avg_pool2d(x, 2, 2, ceil_mode=True), make_image(2, sizes))
    case("pool2d", lambda x: F.max_pool2d(x, 1, 3, ceil_mode=True), make_image(2, sizes))
    case("pool2d", lambda x: F.max_pool2d(x, 2, 1, "SAME", ceil_mode=True), make_image(2, sizes))
    case("pool2d", lambda x: F.max_pool2d(x, 3, 2, "SAME"), make_image(2, sizes))
    case("pool2d", lambda x: F.avg_pool2d(x, 4, 2, "SAME", exclusive=False), make_image(2, sizes))
    case("pool2d", lambda x: F.avg_pool2d(x, 2, 4, "SAME"), make_image(2, sizes))
    case("pool2d", lambda x: F.avg_pool2d(x, 3, 2, [0, 2, 1, 0], exclusive=False), make_image(2, sizes))
    for output_size in 1, (3, 4), (5, 3), (9, 2):
        case("pool2d", lambda x: F.adaptive_avg_pool2d(x, output_size), make_image(2, sizes))
    case("max_pool2d_with_index", lambda x: F.adaptive_max_pool2d(x, (3, 4)), make_image(2, sizes))
    case("max_pool2d_with_index", lambda x: F.adaptive_max_pool2d(x, (4, 3), True), make_image(2, sizes))
    case("max_pool2d_with_index", lambda x: F.max_pool2d(x, 3, 2, 1, True), make_image(2, sizes))
    case("max_pool2d_with_index", lambda x: F.max_pool2d(x, 2, 2, 1, True, True), make_image(2, sizes))

# An image that is shorter than the kernel still gives one row, as in text recognisers.
for height in 2, (3, 2):
    case("pool2d", lambda x: F.avg_pool2d(x, (3, 2)), make_image(2, (height, 6)))
    case("pool2d", lambda x: F.max_pool2d(x, (3, 2)), make_image(2, (height, 6)))
    case("pool2d", lambda x: F.avg_pool2d(x, (5, 2), (3, 2), (1, 0), exclusive=False), make_image(2, (height, 6)))

case("pool2d", lambda x: F.avg_pool1d(x, 3, 2, 1), f32(N, 2, (7, 8)))
case("pool2d", lambda x: F.adaptive_avg_pool1d(x, 3), f32(N, 2, (7, 8)))
case("pool2d", lambda x: F.max_pool2d(x, 3, 2, "VALID", data_format="NHWC"), make_image(2, DYNAMIC, "NHWC"))
case("pool2d", lambda x: F.adaptive_avg_pool2d(x, 3, "NHWC"), make_image(2, DYNAMIC, "NHWC"))
case("pool2d", lambda x, n: F.adaptive_avg_pool2d(x, [n, 2]), make_image(2, STATIC), i32.of([3], [5]))
case("pool2d", lambda x: F.adaptive_avg_pool2d(x, [None, 1]), make_image(2, (7, (8, 5))))
case("pool2d", lambda x: F.max_pool2d(x, 2), make_image(2, DYNAMIC), edit=set_attributes("pool2d", global_pooling=True))
case(
    "pool2d",
    lambda x: F.adaptive_avg_pool2d(x, 2),
    make_image(2, STATIC),
    edit=set_attributes("pool2d", pooling_type="max"),
)
case("pool2d", lambda x: F.max_pool2d(x, 2), f32((2, 0), 2, 4, 4))
case(
    "max_pool2d_with_index",
    lambda x: F.max_pool2d(x, 2, return_mask=True),
    make_image(2, STATIC),
    edit=set_attributes("max_pool2d_with_index", dilations=[2, 2]),
    refused="dilated",
)

for dtype in f16, f64:
    case("pool2d", lambda x: F.avg_pool2d(x, 3, 2, 1), make_image(2, DYNAMIC, dtype=dtype))
    case("pool2d", lambda x: F.max_pool2d(x, 3, 2, 1), make_image(2, DYNAMIC, dtype=dtype))
    case(
        "pool2d",
        lambda x: (F.adaptive_avg_pool2d(x, 1), F.adaptive_avg_pool2d(x, 3)),
        make_image(2, DYNAMIC, dtype=dtype),
    )

for layout in LAYOUTS[3]:
    volume = make_image(2, (4, (5, 6), 7), layout)
    case("pool3d", lambda x: F.max_pool3d(x, 3, 2, 1, data_format=layout), volume)
    case("pool3d", lambda x: F.avg_pool3d(x, 3, 2, 1, True, False, data_format=layout), volume)
    case("pool3d", lambda x: F.adaptive_avg_pool3d(x, (3, 2, 4), layout), volume)

volume = make_image(2, (4, (5, 6), 7))
case("max_pool3d_with_index", lambda x: F.max_pool3d(x, 3, 2, 1, True), volume)
case("max_pool3d_with_index", lambda x: F.adaptive_max_pool3d(x, (3, 2, 4), True), volume)
case("max_pool2d_with_index", lambda x: F.adaptive_max_pool2d(x, 1), make_image(2, DYNAMIC))
case("max_pool2d_with_index", lambda x: F.max_pool1d(x, 2, return_mask=True), f32(N, 2, 7))
# In a tie, the first index is selected.
case("max_pool2d_with_index", lambda x: F.max_pool2d((x > 1).astype("float32"), 3, 2, 1, True), make_image(2, STATIC))
case(
    "max_pool2d_with_index", lambda x: F.adaptive_max_pool2d((x > 1).astype("float32"), 3, True), make_image(2, STATIC)
)

for power in 1.0, 2.0, 3.0, np.inf:
    case("lp_pool2d", lambda x: F.lp_pool2d(x, power, 3, 2, 1, True), make_image(2, DYNAMIC, lo=-1, hi=3))
case("lp_pool2d", lambda x: F.lp_pool2d(x, 2, 2, data_format="NHWC"), make_image(2, STATIC, "NHWC", f64))

SOMETIMES_EMPTY = f32(1, 2, (5, 0, 3), (3, 3, 0))
for size in 1, 2:
    case("pool2d", lambda x: F.adaptive_avg_pool2d(x, size), SOMETIMES_EMPTY)
    for mask in False, True:
        case("max_pool2d_with_index", lambda x: F.adaptive_max_pool2d(x, size, mask), SOMETIMES_EMPTY)
case("pool2d", lambda x: F.max_pool2d(x, 1), SOMETIMES_EMPTY, edit=set_attributes("pool2d", global_pooling=True))
for dtype in f32, f64:
    case(
        "max_pool2d_with_index",
        lambda x: F.max_pool2d(x[None, None], [1, 3], 1, return_mask=True),
        make_nan_matrices(dtype),
    )
for size, mask in (1, False), (2, True):
    case(
        "max_pool2d_with_index",
        lambda x: F.adaptive_max_pool2d(x[:, None, None], [1, size], mask),
        make_nan_matrices(f32),
    )
NAN_AND_NEGATIVE_INFINITY = [[[[nan, nan, -inf, -inf, nan, -inf, 1, 2]]]]
case(
    "max_pool2d_with_index",
    lambda x: F.max_pool2d(x, [1, 2], return_mask=True),
    f32.of(NAN_AND_NEGATIVE_INFINITY, np.flip(NAN_AND_NEGATIVE_INFINITY)),
)
case("pool2d", lambda x: F.max_pool2d(x, [1, 2]), f32.of([[[[-inf, -inf]]]], [[[[-inf, 1]]]]))


@property_test
def sliding_pools(rng):
    rank, dtype = rng.choice([2, 2, 3]), rng.choice([f32, f32, f32, f64])
    kernel, stride = generate_ints(rng, rank, 1, 4), generate_ints(rng, rank, 1, 3)
    symmetric, asymmetric = [rng.randint(0, size // 2) for size in kernel], generate_ints(rng, 2 * rank, 0, 2)
    kind, layout = rng.choice(["avg", "avg", "max", "mask"]), rng.choice(LAYOUTS[rank])
    options = {"padding": rng.choice(["SAME", 0, symmetric, symmetric, asymmetric]), "ceil_mode": rng.random() < 0.5}
    if kind == "avg":
        options["exclusive"] = rng.random() < 0.5
    if kind == "mask":
        options, layout = options | {"padding": symmetric, "return_mask": True}, LAYOUTS[rank][0]
    name = f"{'avg' if kind == 'avg' else 'max'}_pool{rank}d"
    case(
        f"max_pool{rank}d_with_index" if kind == "mask" else f"pool{rank}d",
        lambda x: getattr(F, name)(x, kernel, stride, data_format=layout, **options),
        make_image(2, generate_dims(rng, kernel), layout, dtype),
    )


@property_test
def adaptive_pools(rng):
    rank = rng.choice([2, 3])
    output_size, x = generate_ints(rng, rank, 1, 5), make_image(2, generate_dims(rng, [1] * rank, 12))
    if rng.random() < 0.5:
        case(f"pool{rank}d", lambda x: getattr(F, f"adaptive_avg_pool{rank}d")(x, output_size), x)
    else:
        case(f"max_pool{rank}d_with_index", lambda x: getattr(F, f"adaptive_max_pool{rank}d")(x, output_size, True), x)
