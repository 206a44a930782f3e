"""Ops that repeat elements."""

import paddle
from paddle import _C_ops

from harness import N, boolean, case, f16, f32, f64, i32, i64, property_test

for shape in [2, -1, 3], [-1, 0], [1, -1, -1]:
    case("expand", lambda x: x.expand(shape), f32(N, 1))
case("expand", lambda x: _C_ops.expand(x, [2, 3]), boolean.of(True, False))
case("expand", lambda x, y: x.expand([paddle.shape(y)[0], -1, 4]), f16(1, 3, 1), f32((2, 0), 2))
case("expand", lambda x, shape: x.expand(shape), i64(2, 1), i32.of([3, -1, 4], [1, 2, -1]))
case("expand_as", lambda x, y: x.expand_as(y), f32(3, 1), f32(N, 3, (4, 1)))
case("expand_as", lambda x, y: x.expand_as(y), i32(), i32(2, 3))
case(
    "broadcast_tensors", lambda *xs: paddle.broadcast_tensors(xs), f32((2, 1), 1, 3), f32((1, 4), 1), f32((2, 3), 1, 1)
)

for repeats in [2], [2, 1, 3], [1, 1], [0, 2]:
    case("tile", lambda x: x.tile(repeats), f32(N, 2), constant=0 in repeats)
case("tile", lambda x: (x.tile([]), x.tile([3])), i64())
case("tile", lambda x, n: x.tile([n, 2]), i32(2, 3), i32.of(2, 1))
case("tile", lambda x, repeats: x.tile(repeats), f64((2, 0), 3), i64.of([2, 1, 2], [1, 3, 1]))

case("meshgrid", lambda x, y: paddle.meshgrid(x, y), f32(N), f32((4, 1)))
case("meshgrid", lambda x, y, z: paddle.meshgrid(x, y, z), i64(2), i64(), i64(3))

for axis in None, 0, -1:
    case("repeat_interleave", lambda x: x.repeat_interleave(3, axis), f32(N, (2, 4)))
case("repeat_interleave", lambda x: x.repeat_interleave(2, 0, output_size=6), f32(3, N))
for counts in i64.of([2, 0, 1], [0, 0, 3], [1, 0, 0]), i32.of([1, 1, 4], [3, 2, 2]):
    case("repeat_interleave_with_tensor_index", lambda x, n: x.repeat_interleave(n, 1), f32(N, 3, 2), counts)
case("repeat_interleave_with_tensor_index", lambda x, n: x.repeat_interleave(n, 1), i64(N, 1), i64.of([2], [3]))


@property_test
def tiles(rng):
    dims = rng.choices([1, 2, N], k=rng.randint(0, 3))
    repeats = rng.choices([1, 2, 3], k=rng.randint(1, 4))
    case("tile", lambda x: _C_ops.tile(x, repeats), rng.choice([f32, f64, i32, i64, boolean])(*dims))
