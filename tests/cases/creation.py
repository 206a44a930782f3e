from math import inf

import numpy as np
import paddle

from harness import N, case, f32, f64, i32, i64

for value, dtype in (
    (-inf, "float32"),
    (0.1, "float64"),
    (0.1, "float16"),
    (2**40, "int64"),
    (True, "bool"),
    (-2.7, "int32"),
):
    case("full", lambda: paddle.full([2, 3], value, dtype), constant=True)
    case("full_like", lambda x: paddle.full_like(x, value, dtype), f32(N, 3))
case("full", lambda x: x + paddle.full([40, 40], 2.0), f32(40))
case("full", lambda: paddle.full([0, 3], 1.0), constant=True)
case("full_with_tensor", lambda x, value: paddle.full([paddle.shape(x)[0], 2], value), f32(N), f32(1))
case("full_with_tensor", lambda value: paddle.full([], value, "int64"), i64())
case("full_with_tensor", lambda shape: paddle.ones(shape), i32.of([2, 3], [1, 0]))
case("full_int_array", lambda x: x.reshape([-1]), f32(N, 2))
case(
    "full_batch_size_like",
    lambda x: paddle._C_ops.full_batch_size_like(x, [4, -1], paddle.int64, 7, 0, 1, paddle.CPUPlace()),
    f32(N, 2),
)
case("fill", lambda x: paddle._C_ops.fill(x, 2.5), f32(N, 2))

for array in np.float32([[1.5, -inf]]), np.int64([2**40, -3]), np.array([True, False]), np.float64([0.1]):
    case("assign_value", lambda: paddle.assign(array), constant=True)
case("assign", lambda x: x.clone() * 2, f32(N, 2))
case("share_data", lambda x: x.detach() * 2, f32(N, 2))


def assert_same_length(inputs, expected, actual):
    assert actual[0].shape[0] == len(inputs[0])


case("empty", lambda x: paddle.empty([paddle.shape(x)[0], 2], "int32"), f32(N), check=assert_same_length)
case(
    "empty_like",
    lambda x: paddle._C_ops.empty_like(x, paddle.float64, paddle.CPUPlace()),
    f32(N),
    check=assert_same_length,
)

case("arange", lambda x: paddle.arange(paddle.shape(x)[0]), f32((2, 0, 5)))
case("arange", lambda a, b, c: paddle.arange(a, b, c), i64.of(1, 9, -3), i64.of(8, -2, -3), i64.of(3, -4, 1))
case("arange", lambda a, b: paddle.arange(a, b, 2, "int32"), i32.of([1], [0]), i32.of([8], [3]))
for dtype in f32, f64:
    case(
        "arange",
        lambda a, b, c: paddle.arange(a, b, c, a.dtype),
        dtype.of(0, 1, 0),
        dtype.of(1, -1, 0.9),
        dtype.of(0.1, -0.3, 0.3),
    )
case("arange", lambda stop: paddle.arange(0, stop, 0.5, "float32"), i64.of(2, 3))
case("eye", lambda: paddle.eye(2, 3, "int64"), constant=True)
case("eye", lambda x: paddle.eye(paddle.shape(x)[0]), f32(N))

for dtype in "float32", "float64", "int64":
    case(
        "linspace", lambda a, b, n: paddle.linspace(a, b, n, dtype), f32(1, lo=-9), f32(1, hi=30), i32.of([7], [1], [2])
    )
case("linspace", lambda x: x + paddle.linspace(-1, 1, 5), f32(N, 5))
case("logspace", lambda a, n: paddle.logspace(a, 2, n, 3.0), f32(1), i32.of([4], [1]))

for dtype, ends in (f32, ([2.0], [1.7])), (i64, ([7], [12])):
    step = 0.5 if dtype is f32 else 3
    case("range_v2", lambda end: paddle.range(1, end, step, dtype.name), dtype.of(*ends))
case("range_v2", lambda end: paddle.range(1, end, -0.1, "float32"), f32.of([0.3], [0.1], [-0.2], [0.0], [1.0]))

# Paddle divides in the dtype to count the elements, and adds the step to each one to get the next.
for bounds in (0, 1, 0.01), (0, 2000, 0.1), (1, 0, -0.01), (0.1, 0.4, 0.1), (0, 20000, 0.1), (0.5, 3, 0.25):
    case("arange", lambda x: paddle.arange(*bounds, dtype="float32") + x, f32(), openvino=bounds[1] < 10)
for dtype in f32, f64:
    case(
        "arange",
        lambda start, stop, step: paddle.arange(start, stop, step, dtype.name),
        dtype.of(0, 0, 1, 1, 0.1),
        dtype.of(1, 2000, 0, 0, 0.4),
        dtype.of(0.01, 0.1, -0.01, 0.5, 0.1),
    )
case("arange", lambda stop: paddle.arange(0.1, stop, 1.0, "float32"), f32.of(3.1, 4.1, 7.1, 0))
case("arange", lambda x: paddle.arange(-1, 1e8, 1e7, dtype="float32") + x, f32(lo=1e6, hi=1e7))
case("arange", lambda start, stop: paddle.arange(start, stop, 1e7, "float32"), i64.of(1, -1), i64.of(10**8 + 8, 10**8))
case(
    "arange",
    lambda start, stop: paddle.arange(start, stop, 1.0, "float32") - start.astype("float32"),
    i64.of(2**24, 3),
    i64.of(2**24 + 10, 9),
)
