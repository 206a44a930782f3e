from itertools import product
from math import inf, nan

import paddle

from harness import N, boolean, case, f16, f32, f64, i8, i16, i32, i64, property_test, u8

BINARY = {
    "add": paddle.add,
    "subtract": paddle.subtract,
    "multiply": paddle.multiply,
    "divide": paddle.divide,
    "floor_divide": paddle.floor_divide,
    "remainder": paddle.remainder,
    "maximum": paddle.maximum,
    "minimum": paddle.minimum,
    "fmax": paddle.fmax,
    "fmin": paddle.fmin,
    "heaviside": paddle.heaviside,
    "copysign": paddle.copysign,
    "atan2": paddle.atan2,
    "trunc_divide": lambda x, y: paddle._C_ops.trunc_divide(x, y),
}
HUGE = 2**62 + 12345


def make_pair_inputs(dtype, numbers, others):
    """Returns two inputs with every pair of `numbers` and `others`, in two orders."""
    left, right = zip(*product(numbers, others), strict=True)
    return dtype.of(left, left[::-1][1:]), dtype.of(right, right[::-1][1:])


for name, function in BINARY.items():
    case(name, lambda x, y: function(x, y), *make_pair_inputs(f32, [-7.5, -3, 0, 0.3, 6], [-3, -0.1, 0.7, 3]))
    case(
        name,
        lambda x, y: function(x, y),
        *make_pair_inputs(f64, [-inf, -2, 0, 2, inf, nan], [-inf, -2, 0, 3, inf, nan]),
    )
    case(name, lambda x, y: function(x, y), *make_pair_inputs(i32, [-7, -6, 0, 6, 7], [-3, -1, 2, 3]))

for name in "add", "subtract", "multiply", "floor_divide", "remainder", "maximum", "minimum":
    case(name, lambda x, y: BINARY[name](x, y), *make_pair_inputs(i64, [-HUGE, HUGE, HUGE + 1], [-3, 1, HUGE]))

for name, dtype in product(["add", "floor_divide"], [u8, i8, i16]):
    case(name, lambda x, y: BINARY[name](x, y), dtype(N, 4, lo=0, hi=127), dtype(4, lo=1, hi=127))
for name in "add", "multiply":
    case(name, lambda x, y: BINARY[name](x, y), boolean(N, 8), boolean(N, 8))

# Paddle promotes between floats, and between a tensor and a 0-D tensor.
for x, y in (f32(N, 3), f64(N, 3)), (f32(N, 3), i64()), (i32(N, 3), i64()), (i64(N, 3), f32()), (f16(N, 3), f32(3)):
    case("add", lambda x, y: x + y, x, y)
    case("less_than", lambda x, y: x < y, x, y)

case("elementwise_pow", lambda x, y: x**y, *make_pair_inputs(f32, [-2, 0, 0.5, 3], [-1, 0, 0.5, 3]))
case("elementwise_pow", lambda x, y: x**y, *make_pair_inputs(i64, [-2, 1, 3], [0, 1, 5, 39]))
case("elementwise_pow", lambda x, y: x**y, *make_pair_inputs(i32, [-2, -1, 1, 3], [-1, 2, 3]))
for exponent in 2, 3, 0.5, -1.5, 1:
    case("pow", lambda x: x.pow(exponent), f32(N, 4))
for exponent in 2, 5, 19:
    case("pow", lambda x: x.pow(exponent), i64(N, 6))

for spec, bias_after_scale in product([f32(N, 3), f64(), i64(N, 3), i8(N, 3)], [True, False]):
    case("scale", lambda x: paddle.scale(x, 2.5, -1.75, bias_after_scale), spec)
case("scale", lambda x, factor: paddle.scale(x, factor, 1.0), f32(N, 3), f32(1))
case("scale", lambda x: x * 3 + 1, i64.of([2**60 + 1], [-(2**60) - 1, 3]))

for low, high in (-1, 2), (None, 1), (0, None):
    case("clip", lambda x: x.clip(low, high), f32.of([-inf, -2, 0.5, 3, inf], [nan, 1]))
    case("clip", lambda x: x.clip(low, high), i64(N, 5))
case("clip", lambda x, low, high: x.clip(low, high), f64(N, 5), f64(1, lo=-2, hi=0), f64(lo=0, hi=2))

for source, target in product(
    [f32(N, 5, lo=0, hi=3), i64(N, 5, lo=-300, hi=300), boolean(N, 5)], ["uint8", "int32", "float16", "float64"]
):
    case("cast", lambda x: x.astype(target), source)
case("cast", lambda x: x.astype("bool"), f32.of([0, -0.5, nan], [0.25, 0]))
case("cast", lambda x: x.astype("int64"), f64(N, 5))
case("cast", lambda x: x.astype("bfloat16").astype("float32"), f32(N, 5), since=13)

for dtype in f32, i64, boolean:
    case("where", lambda c, x, y: paddle.where(c, x, y), boolean(N, 6), dtype(N, 6), dtype(6))
case("add_n", lambda x, y: paddle.add_n([x, y, x]), i64(N, 3), i64(N, 3))
case("increment", lambda x: paddle._C_ops.increment(x, 2.5), f32(1))
case("lerp", lambda x, y, weight: paddle.lerp(x, y, weight), f32(N, 3), f32(3), f32(N, 1))


@property_test
def broadcasts(rng):
    name = rng.choice(["add", "subtract", "multiply", "floor_divide", "remainder", "maximum", "minimum"])
    dtype = rng.choice([f32, f64, i32, i64])
    dims = [rng.choice([1, 2, 3, (2, 3)]) for _ in range(rng.randint(0, 4))]
    x, y = ([size if rng.random() < 0.7 else 1 for size in dims[rng.randint(0, len(dims)) :]] for _ in range(2))
    low = rng.choice([-5, 1])
    case(name, lambda x, y: BINARY[name](x, y), dtype(*x), dtype(*y, lo=low, hi=low + 4))
