import paddle.nn.functional as F

from harness import N, case, f32, f64, i64, property_test

from ._images import generate_dims, generate_ints, make_image
from ._numbers import make_nan_matrices

for kernel in None, 2:
    case(
        "fractional_max_pool2d",
        lambda x: F.fractional_max_pool2d(x, (3, 4), kernel, 0.3, True),
        make_image(2, ((7, 11), 9)),
    )
    case("fractional_max_pool3d", lambda x: F.fractional_max_pool3d(x, 3, kernel, 0.8), make_image(2, (5, 7, 8)))
case("fractional_max_pool2d", lambda x: F.fractional_max_pool2d(x, 3), make_image(2, (7, 9)), refused="random_u")

case("maxout", lambda x: F.maxout(x, 2), f32(N, 6, (3, 4), 2))
case("maxout", lambda x: F.maxout(x, 3, -1), f64(N, 2, (3, 4), 6))

case("unpool", lambda x: F.max_unpool1d(*F.max_pool1d(x, 2, return_mask=True), 2), f32(N, 2, 8))
case("unpool", lambda x: F.max_unpool2d(*F.max_pool2d(x, 2, return_mask=True), 2), f32(N, 2, 4, 6))
case("unpool", lambda x: F.max_unpool2d(*F.max_pool2d(x, 3, 2, 1, True), 3, 2, 1, output_size=[6, 7]), f64(N, 2, 6, 7))
case("unpool", lambda x, indices: F.max_unpool2d(x, indices, 2), f32(N, 2, 2, 3), i64(N, 2, 2, 3, lo=0, hi=23))
case("unpool3d", lambda x: F.max_unpool3d(*F.max_pool3d(x, 2, return_mask=True), 2), f32(N, 2, 4, 2, 6))

case(
    "fractional_max_pool2d",
    lambda x: F.fractional_max_pool2d(x[None, None], 2, random_u=0.3, return_mask=True),
    make_nan_matrices(f32),
)


@property_test
def fractional_pools(rng):
    counts, kernel, seed = generate_ints(rng, 2, 2, 6), rng.choice([None, 2, 3]), rng.uniform(0.01, 0.99)
    x = make_image(2, generate_dims(rng, [count + (kernel or 1) for count in counts], 20))
    case("fractional_max_pool2d", lambda x: F.fractional_max_pool2d(x, counts, kernel, seed, True), x)
