"""Programs whose direct translation is valid ONNX, but fails or gives other values in ONNX Runtime."""

import paddle
import paddle.nn.functional as F
from paddle import _C_ops

from harness import N, case, f32, f64, i32, i64

from ._programs import add_exact_case, build_counted_loop

# An integer divisor of 0 with an empty dividend.
case("kron", lambda x, y: paddle.kron(x, y), i64(3), i64((2, 0)))
case("remainder", lambda y: y % paddle.shape(y)[0], i64((2, 0)))
for name in "floor_divide", "remainder", "trunc_divide":
    case(name, lambda x, y: getattr(_C_ops, name)(x, y), i32((4, 0), 2), i32.of([3, -2], [0, 1]))

# DivMulFusion.
for dtype in i32, i64:
    DIVISORS = dtype.of([1, -1, 2, -3], [5, 1, -1, 2])
    case("trunc_divide", lambda x, y: _C_ops.trunc_divide(paddle.ones([1], x.dtype), x) * y, DIVISORS, dtype(4))
    case("trunc_divide", lambda w, x, y: y * _C_ops.trunc_divide(w, x), dtype.of([1]).weight(), DIVISORS, dtype(4))
case("floor_divide", lambda x: paddle.ones([], "int64") // paddle.shape(x)[0] * x, i64((1, 3), 2))
case("divide", lambda x, y: (paddle.ones([1, 1]) / x * y).sum(0), f32(4), f32(4))
case("divide", lambda w, x, y: w / x * y, f32.of([[1]]).weight(), f32(4), f32(4))
case("divide", lambda x, y: paddle.ones([1]) / x * y, f32.of([1e-39, 2], [1e-40, 3]), f32.of([1e-39, 2], [0, 1]))


# ExpandElimination.
def assign_to_empty_slice(x, column):
    result = x + 1
    result[:, 3::2] = column * 2
    return result


case("set_value_with_tensor", assign_to_empty_slice, f32(2, 3), f32(2, 1))
case("set_value_with_tensor", assign_to_empty_slice, f32(N, 3), f32(N, 1))
case("expand", lambda x: (x * 2).expand([-1, 0]) + 1, f32(N, 1))
case("expand_as", lambda x, y: (x * 2).expand_as(y) + y, f32(2, 1), f32(2, 0), constant=True)

# FuseReluClip.
case("relu clip", lambda x: F.relu(x).clip(-1, 2), f64(N, 4))

# NoopElimination.
case("add log", lambda x, tiny: (x + tiny).log(), f64.of([0, 1], [2, 0]), f64.of(1e-300).weight())
case("subtract log", lambda x, tiny: (x - tiny).log(), f64.of([0, 1], [2, 0]), f64.of(-1e-300).weight())
case("multiply", lambda x, factor: x * factor - x, f64(N, 3), f64.of(1 + 2**-30).weight())
case("divide", lambda x, factor: x / factor - x, f64(N, 3), f64.of(1 + 2**-30).weight())


def resize_after_loop(x, count):
    """The sizes of the Resize come from the shape of a Loop result, whose rank ONNX does not infer."""
    [rows] = build_counted_loop(count, [x.sum([2, 3])], lambda rows: [rows.sin()])
    return [paddle.shape(rows) * 2, F.interpolate(x, [3, 4], mode="bilinear")]


add_exact_case("while bilinear_interp", resize_after_loop, f32(N, 2, 2, 2), i64.of(1, 2))
