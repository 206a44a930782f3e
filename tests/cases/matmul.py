"""Products of matrices and tensors."""

from math import nan

import paddle
from paddle import _C_ops, nn

from harness import N, case, f32, f64, i32, i64, property_test

for left, right in (
    ([3], [3]),
    ([N, 2, 3], [3]),
    ([3], [N, 3, 2]),
    ([N, 1, 2, 3], [4, 3, 2]),
    ([N, (3, 0)], [(3, 0), 2]),
):
    case("matmul", lambda x, y: x @ y, f32(*left), f32(*right))
case("matmul", lambda x, y: x @ y, f32((2, 0), 2, 3), f32(3, 2))
case("matmul", lambda x, y: x @ y, f32((2, 0, 2), 1, 2, (3, 3, 0)), f32(5, (3, 3, 0), 4))
case("matmul", lambda x, y: x @ y, f32((5, 0), 2, 3), f32(2, 1, 3, 4))
case("matmul", lambda x, y: paddle.matmul(x, y, True), f32(N, 1, 3, 2), f32(3))
case("matmul", lambda x, y: paddle.matmul(x, y, True, True), f64(N, 3, 2), f64(4, 3).weight())
case("matmul", lambda x, y: paddle.matmul(x, y, True, True), f32(3), f32(N, 3))
case("matmul", lambda x, y: x @ y, i64(N, 1, lo=-(2**30), hi=2**30), i64(1, 2, lo=-(2**30), hi=2**30))
case("matmul", lambda x, y: x @ y, i32(N, 3), i32(3))
for shape in [3, 2], [N, 3, 2]:
    case("matmul", lambda x, y: x.mT @ y, f32(*shape), f32(3))
    case("matmul", lambda x, y: (x.mT * 2) @ y, f32(*shape), f32(3))
    case("matmul", lambda x, y: y @ x.mT, f32(*shape), f32(2))
case("bmm", lambda x, y: paddle.bmm(x, y), f32(N, 2, 3), f32(N, 3, 4))
case("mv", lambda x, y: paddle.mv(x, y), f32(N, 3), f32(3))
case("linear_v2", lambda x, w, b: _C_ops.linear_v2(x, w, b, False), f32(N, 2, 3), f32(3, 4).weight(), f32(4).weight())
case("linear_v2", lambda x, w, b: _C_ops.linear_v2(x, w, b, True), f32(N, 3), f32(4, 3), f32(1))
case("linear_v2", lambda x, w, b: _C_ops.linear_v2(x, w, b, False), f64(3), f64(3, 4), f64(4))

case("addmm", lambda z, x, y: paddle.addmm(z, x, y, 0.5, -2.0), f32(4), f32(N, 3), f32(3, 4))
case("addmm", lambda z, x, y: paddle.addmm(z, x, y, 0.0), f32.of([[nan], [1]]), f32(2, 3), f32(3, 4))
case("baddbmm", lambda z, x, y: paddle.baddbmm(z, x, y, 2.0, 0.5), f64(N, 1, 4), f64(N, 2, 3), f64(N, 3, 4))
case("dot", lambda x, y: paddle.dot(x, y), f32(N, 3), f32(N, 3))
case("dot", lambda x, y: paddle.dot(x, y), i64((4, 2), lo=0, hi=2**30), i64((4, 2), lo=0, hi=2**30))
case("multi_dot", lambda x, y, z: paddle.linalg.multi_dot([x, y, z]), f32(N, 3), f32(3, 4), f32(4))
case("multi_dot", lambda x, y, z: paddle.linalg.multi_dot([x, y, z]), f32(3), f32(3, 4), f32(4))
case("kron", lambda x, y: paddle.kron(x, y), f32(N, 3), f32(2, (4, 1), 2))
case("kron", lambda x, y: paddle.kron(x, y), i64(2, 3), i64())
case("cross", lambda x, y: paddle.cross(x, y), f32(2, 3, 3), f32(2, 3, 3))
case("cross", lambda x, y: paddle.cross(x, y, -1), i64(N, 3), i64(N, 3))
case("cross", lambda x, y: paddle.cross(x, y), f32(N, 3), f32(N, 3), refused="give it an axis")
for bias in None, False:
    case("bilinear", lambda: nn.Bilinear(3, 4, 5, bias_attr=bias), f32(N, 3), f32(N, 4))
case("matmul", lambda x, y: (paddle.tensordot(x, y, 1), paddle.inner(x, x), paddle.outer(x, y)), f32(2, 3), f32(3, 4))


@property_test
def broadcast_products(rng):
    batch = [rng.choice([2, 3, N]) for _ in range(rng.randint(0, 2))]
    transposes = [rng.random() < 0.5 for _ in range(2)]
    spec, shapes = rng.choice([f32, f64, i64]), []
    for matrix, is_transposed in zip([[2, 3], [3, 4]], transposes, strict=True):
        own_batch = [rng.choice([1, size]) for size in batch[rng.randint(0, len(batch)) :]]
        shapes.append([3] if rng.random() < 0.2 else own_batch + (matrix[::-1] if is_transposed else matrix))
    case("matmul", lambda x, y: paddle.matmul(x, y, *transposes), *(spec(*shape) for shape in shapes))
