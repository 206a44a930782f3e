"""Reductions: sum, mean, product, minimum and maximum."""

from math import inf, nan

import paddle
from paddle import _C_ops

from harness import N, boolean, case, f16, f32, f64, i16, i32, i64, property_test, u8

from ._numbers import make_nan_matrices

HUGE = 2**60

for name in "sum", "mean", "max", "min", "prod", "amax", "amin", "logsumexp":
    for axis, keep in (None, False), ([-1, 0], True):
        case(name, lambda x: getattr(paddle, name)(x, axis=axis, keepdim=keep), f32(N, 2, (4, 3)))
for name in "sum", "mean", "max", "prod", "logsumexp":
    case(name, lambda x: getattr(paddle, name)(x, axis=0), f64())
for name in "sum", "mean", "prod", "logsumexp":
    case(name, lambda x: getattr(paddle, name)(x[x > 0], axis=0), f32.of([1, -2, 3], [-1, -2]))
case("mean", lambda x: x.mean(1), f32(N, 0))
case("sum", lambda x: x.sum(1), i64(N, (3, 0)))

for name, keep, spec in ("sum", False, i64), ("mean", True, f32), ("max", False, f32), ("prod", True, f32):
    case(
        name,
        lambda x, axes: getattr(paddle, name)(x, axis=axes, keepdim=keep),
        spec(N, 4, 2),
        i64.of([0, 2], [-1, 1]),
    )
case("mean", lambda x, axis: x.mean([axis, 0]), i32(N, 4, 3), i64.of(1, -1))
case("min", lambda x, axis: x.min(axis), f32(N, 4), i32.of(1, 0))

for spec in boolean, i32, i16, u8:
    case("sum", lambda x: x.sum(-1), spec(N, (5, 4)))
for dtype in "int32", "float64", "bool":
    case("sum", lambda x: _C_ops.sum(x, [1], paddle.framework.convert_np_dtype_to_dtype_(dtype), False), f32(N, 4))
case("sum", lambda x: x.sum(0), f16(3, N))
case("sum", lambda x: x.sum(1, dtype="int32"), i32(N, 4, lo=2**29, hi=2**30))
case("sum", lambda x: x.sum([0, 2]), i64(N, 2, 3, lo=-HUGE, hi=HUGE))
case("mean", lambda x: x.mean(1), i64(N, 2, lo=-HUGE, hi=HUGE))
case("mean", lambda x: x.mean(1), boolean.of([[0, 0], [0, 1]], [[1, 1]]))
case("max", lambda x: x.max(1), i64(N, 9, lo=-HUGE, hi=HUGE))
case("min", lambda x: x.min(0), i64((9, 17), 9, lo=HUGE, hi=HUGE + 2**33))
case("max", lambda x: x.max(), i64((9, 37), lo=0, hi=2**32))
case("max", lambda x: x.max(1), f32.of([[-inf, -inf], [1, inf]], [[0, -inf]]))
case("prod", lambda x: x.prod(1), i64(N, (3, 5), lo=-(2**20), hi=2**20))
case("prod", lambda x: x.prod(), i32(7, lo=-99, hi=99))
case("prod", lambda x: x.reshape([paddle.shape(x).prod()]), f32(N, 3))
case("logsumexp", lambda x: x.logsumexp(1), f32.of([[1000, 999], [-inf, 2]], [[-1000, -999], [-inf, -inf], [inf, 0]]))

for name in "any", "all":
    case(name, lambda x: getattr(paddle, name)(x, 1, True), boolean(6, (2, 0)))
    case(name, lambda x: getattr(paddle, name)(x), f32.of([0, 0], [0.5, nan], [0, -1]))

case("mean_all", lambda x: _C_ops.mean_all(x), f32(N, 3))
case("nansum", lambda x: _C_ops.nansum(x, [1], paddle.float32, True), f32.of([[1, nan, 2]], [[nan] * 3, [inf, 1, nan]]))
for correction in 0, 1, 2.5:
    case("var", lambda x: _C_ops.var(x, [0, -1], False, True, correction), f32((1, 3), 4, 2))
case("std", lambda x: _C_ops.std(x, [], True, False, 1), f64(N, 4))
case("sum", lambda x: (x.var(1), x.std(0, unbiased=False), x.nansum(), x.nanmean(1), x.count_nonzero(1)), f32(N, 4))
case("reduce_as", lambda x, y: paddle.reduce_as(x, y), f32(2, N, 4), f32(1, 4))
case("reduce_as", lambda x, y: paddle.reduce_as(x, y), i32(N, 4), i32((2, 1), 1))

for name in "mean", "var", "std", "nanmean", "logsumexp", "prod":
    case("", lambda x: (getattr(paddle, name)(x, 1), getattr(paddle, name)(x)), f32(2, (3, 0)))
case("mean", lambda x: paddle.nn.functional.mse_loss(x, x * 3), f64((3, 0), 2))
case("mean_all", lambda x: _C_ops.mean_all(x), f32((3, 0), 3))
for correction in -1, 1:
    case("std", lambda x: _C_ops.std(x, [1], False, True, correction), f32(2, (3, 0)))
for name in "max", "min", "amax", "amin":
    case(name, lambda x: [getattr(paddle, name)(x, axis) for axis in (0, 1, None)], make_nan_matrices(f32))
case("max", lambda x: x.max(1, True), make_nan_matrices(f64))
case("min", lambda x: x.min(1), f32.of([[inf, inf], [-inf, inf], [3e38, 3e38]], [[nan, -inf], [inf, nan]]))
case("max", lambda x: ((x > 0).astype("float32") * paddle.to_tensor([1, inf])).max(1), f32.of([[1, 1]], [[1, -1]]))
case("min", lambda x: ((x.astype("float32") * 1e38 * 1e38) * 0).min(), i32.of([0, 0], [0, 1]))


@property_test
def reductions(rng):
    shape = [rng.choice([1, 2, 5, (3, 1), (2, 4)]) for _ in range(rng.randint(1, 4))]
    axes = [axis - rng.choice([0, len(shape)]) for axis in rng.sample(range(len(shape)), rng.randint(1, len(shape)))]
    name, keep = rng.choice(["sum", "mean", "max", "min", "prod", "amax"]), rng.random() < 0.5
    spec = rng.choice([f32, f64, i32, i64])
    case(name, lambda x: getattr(paddle, name)(x, axis=axes, keepdim=keep), spec(*shape, lo=-2, hi=2))
