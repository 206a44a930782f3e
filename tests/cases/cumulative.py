"""Cumulative sums, products, minimums and maximums."""

from math import inf, nan

import paddle
from paddle import _C_ops

from harness import N, case, f32, f64, i32, i64, property_test

from ._numbers import make_nan_matrices

for exclusive, reverse, size in (False, False, 5), (True, False, (7, 1)), (False, True, (4, 9)), (True, True, 3):
    case("cumsum", lambda x: _C_ops.cumsum(x, -2, False, exclusive, reverse), f32(N, size, 2))
    case("cumprod", lambda x: _C_ops.cumprod(x, 1, exclusive, reverse), f32(N, size, 2))
    case("logcumsumexp", lambda x: _C_ops.logcumsumexp(x, 1, False, exclusive, reverse).exp(), f32(N, size, 2))
case("cumsum", lambda x: x.cumsum(), i32(N, 3))
case("cumsum", lambda x: x.cumsum(1), i64(2, (5, 0), lo=-(2**60), hi=2**60))
case("cumsum", lambda x, axis: x.cumsum(axis), f64(N, 3, 4), i64.of([0], [-1]))
case("cumsum cumprod logcumsumexp", lambda x: (x.cumsum(0), x.cumsum(), x.cumprod(0), x.logcumsumexp(0)), f32())
case("cumprod", lambda x: x.cumprod(0), i64((6, 3), lo=-(2**20), hi=2**20))
case("logcumsumexp", lambda x: x.logcumsumexp(), f64(N, 3, lo=-900, hi=900))
case("logcumsumexp", lambda x: x.logcumsumexp(0), f32.of([-inf, -inf, 1], [1, -inf, inf]))

for name in "cummax", "cummin":
    case(name, lambda x: getattr(paddle, name)(x, 0), i64((7, 9), 3, lo=0, hi=3))
    case(name, lambda x: getattr(paddle, name)(x, -1, "int32"), f32.of([1, nan, 3, nan, 0], [-inf, -inf, 2, inf, 2]))
case("cummax", lambda x: paddle.cummax(x), f64(N, 3))
case("cummin", lambda x: paddle.cummin(x, 0), f32())

for exclusive in False, True:
    case(
        "logcumsumexp",
        lambda x: _C_ops.logcumsumexp(x, 1, False, exclusive, exclusive).clip(-9),
        make_nan_matrices(f32),
    )
case("logcumsumexp", lambda x: x.logcumsumexp(0), f64.of([1, nan, nan, 2, inf, nan, 1], [0, inf, 1, inf, 2]))


@property_test
def scans(rng):
    shape = [rng.choice([1, 2, 9, (3, 1), (2, 8)]) for _ in range(rng.randint(1, 3))]
    name, axis = rng.choice(["cumsum", "cumprod", "cummax", "cummin"]), rng.randrange(-len(shape), len(shape))
    case(name, lambda x: getattr(paddle, name)(x, axis), rng.choice([f32, f64, i32, i64])(*shape, lo=-2, hi=2))
