from itertools import product
from math import inf, nan

import paddle

from harness import N, boolean, case, f32, f64, i8, i16, i32, i64, u8

from ._numbers import make_special_values

for name in "equal", "not_equal", "less_than", "less_equal", "greater_than", "greater_equal":
    case(
        name,
        lambda x, y: getattr(paddle, name)(x, y),
        f32.of([[0], [1], [inf], [nan]], [[1e-9]]),
        f32.of([0, 1, inf, nan]),
    )
    case(
        name,
        lambda x, y: getattr(paddle, name)(x, y),
        i64(N, 9, lo=2**60, hi=2**60 + 1),
        i64(9, lo=2**60, hi=2**60 + 1),
    )
    case(name, lambda x, y: getattr(paddle, name)(x, y), boolean(N, 9), boolean(9))
case("equal", lambda x, y: x == y, f64.of([1e-9, 1, 1], [0, 2]), f64.of([0, 1 + 1e-9, 1], [1e-7, 2]))

for name, dtype in product(["logical_and", "logical_or", "logical_xor"], [boolean, i8]):
    case(name, lambda x, y: getattr(paddle, name)(x, y), dtype(N, 20), dtype(20))
case("logical_not", lambda x: paddle.logical_not(x), make_special_values())

FULL_RANGE = [u8(N, 6, lo=0, hi=255), i8(N, 6, lo=-128, hi=127), i32(N, 6, lo=-(2**31), hi=2**31 - 1)]
FULL_RANGE += [i64(N, 6, lo=-(2**63), hi=2**63 - 1), boolean(N, 6)]
for spec in FULL_RANGE:
    case("bitwise_not", lambda x: ~x, spec)
    case("bitwise_and bitwise_or bitwise_xor", lambda x, y: (x & y, x | y, x ^ y), spec, spec)
case("bitwise_and", lambda x, flag: (x & ~flag.astype("int64"), flag.astype("int64") & x), i64(N, 9), boolean(N, 9))

for arithmetic, (dtype, width) in product([True, False], [(u8, 8), (i16, 16), (i64, 64)]):
    x = dtype.of([[1], [127], [200 if dtype is u8 else -77]], [[6]])
    counts = dtype.of([0, 1, 3, width - 2, width - 1, width, 100])
    case("bitwise_left_shift", lambda x, y: paddle.bitwise_left_shift(x, y, arithmetic), x, counts)
    case("bitwise_right_shift", lambda x, y: paddle.bitwise_right_shift(x, y, arithmetic), x, counts)

for name in "isnan", "isinf", "isfinite":
    case(name, lambda x: getattr(paddle, name)(x), make_special_values())
    case(name, lambda x: getattr(paddle, name)(x), i32(N))

for dtype, equal_nan in product([f32, f64], [False, True]):
    x, y = dtype.of([1, 1, nan, inf, inf, 5, 0], [nan, 2]), dtype.of([1.05, 2, nan, inf, -inf, inf, 0.01], [nan, 2.1])
    case("isclose", lambda x, y: paddle.isclose(x, y, 0.1, 0.02, equal_nan), x, y)
    case("allclose", lambda x, y: paddle.allclose(x, y, 0.1, 0.02, equal_nan), x, y, constant=not equal_nan)
case(
    "equal_all", lambda x, y: paddle.equal_all(x, y), i64.of([1, 2], [1, 2], [1, 2]), i64.of([1, 2], [1, 3], [1, 2, 3])
)
case(
    "equal_all", lambda x, y: paddle.equal_all(x, y), f32.of([1, 2], [1, 1e-9], [1, 2]), f32.of([1, 2], [1, 0], [1, 3])
)
