"""Ops that group, count and look up values."""

from math import inf, nan

import paddle

from harness import N, case, f32, f64, i32, i64, property_test

case("unique", lambda x: x.unique(True, True, True), i64(N, 9, lo=2**60, hi=2**60 + 9))
case("unique", lambda x: x.unique(True, True, True, dtype="int32"), f32.of([2, -1, 2, inf, -1], [7]))
case("unique", lambda x: x.unique(), f32.of([2, nan, 1, nan, 2], []))
case("unique", lambda x: x.unique(return_counts=True), i32())
for axis in 0, -1:
    case("unique", lambda x: x.unique(True, True, True, axis), i32((9, 5), 1, (3, 8), lo=0, hi=1))
    case("unique_consecutive", lambda x: x.unique_consecutive(True, True, axis), i64((9, 2), (2, 9), lo=0, hi=1))
case("unique_consecutive", lambda x: x.unique_consecutive(True, True, dtype="int32"), i32(N, 7, lo=0, hi=2))
case("unique_consecutive", lambda x: x.unique_consecutive(), f64.of([1, 1, nan, nan, 2], [3], []))

case("bincount", lambda x: paddle.bincount(x, minlength=4), i64.of([1, 6, 1], [2], []))
case("bincount", lambda x, n: paddle.bincount(x, minlength=n), i32(7, lo=0, hi=5), i32.of([9], [0]))
for weights in f32, i64:
    case("bincount", lambda x, w: paddle.bincount(x, w), i32((9, 4), lo=0, hi=4), weights((9, 4)))

case("histogram", lambda x: paddle.histogram(x, 4), f32.of([0, 1, 2.5, 4, 4], [3, 3]))
case("histogram", lambda x: paddle.histogram(x, 5, -1.5, 2), f32.of([nan, -1.5, 2, 2.1, 0, inf], [9]))
case("histogram", lambda x: paddle.histogram(x, 3, -4, 6), i32(N, 20))
case("histogram", lambda x: paddle.histogram(x, 3, density=True), i64(N, 20))
for density in False, True:
    case("histogram", lambda x, w: paddle.histogram(x, 4, -2, 2, w, density), f64(N, 9), f64(N, 9, lo=1))

for right in False, True:
    case("searchsorted", lambda x, v: paddle.searchsorted(x.sort(), v, right=right), i64(N, (8, 3)), i64(N, 12))
    case(
        "searchsorted",
        lambda v, x: paddle.bucketize(v, x, True, right),
        f32.of([[nan, inf, -inf], [2, 0, 9]], [[1, 3, 2.5]]),
        f32.of([1, 2, 2, 3]),
    )
case("unique", lambda x: x.unique(axis=2), i64(3, (3, 2), 8, lo=0, hi=1))
case("searchsorted", lambda x, v: paddle.searchsorted(x, v), i32.of([-1, 0, 2], [1]), f64(7))


@property_test
def unique_options(rng):
    shape = [rng.choice([1, 2, 7, (3, 1), (2, 8)]) for _ in range(rng.randint(1, 3))]
    name, axis = rng.choice(["unique", "unique_consecutive"]), rng.choice([None, *range(len(shape))])
    case(
        name,
        lambda x: getattr(x.astype("float32"), name)(return_inverse=True, return_counts=True, axis=axis),
        i64(*shape, lo=0, hi=1),
    )
