"""Vector norms, and scaling by them."""

from math import inf, nan

import paddle
import paddle.nn.functional as F
from paddle import _C_ops

from harness import N, case, f32, f64

ZEROS = f32.of([[0, 0, 0], [1, 0, -2]], [[3, -4, 1]])

for p in 0, 1, 2, 2.5, -1, inf, -inf:
    case("p_norm", lambda x: _C_ops.p_norm(x, p, -1, 1e-3, p > 1, False), ZEROS)
for p in 1, 3, inf:
    case("dist", lambda x, y: paddle.dist(x, y, p), f32(N, 1), f32(4))
case("p_norm", lambda x: paddle.linalg.vector_norm(x, 2, keepdim=True), f64(N, 3))
case("p_norm", lambda x: F.normalize(x), ZEROS)
case("p_norm", lambda x, y: (F.pairwise_distance(x, y), paddle.cdist(x, y)), f32(3, 4), f32(3, 4))
case("frobenius_norm", lambda x: paddle.linalg.norm(x, "fro", [0, -1], True), f32(N, 2, 3))
case("frobenius_norm", lambda x: _C_ops.frobenius_norm(x, [0], False, True), f64(N, 2))
case("l1_norm", lambda x: _C_ops.l1_norm(x), f32(N, 3))
case("squared_l2_norm", lambda x: _C_ops.squared_l2_norm(x), f32(N, 3))
case("norm", lambda x: _C_ops.norm(x, -2, 0.5, False)[0], f32(N, 3, 2))
case("clip_by_norm", lambda x: _C_ops.clip_by_norm(x, 2.0), f32.of([3, -4], [0.1, 1], [0, 0], [nan, 1]))
for p, axis in (2, 0), (1.5, -1):
    case("renorm", lambda x: paddle.renorm(x, p, axis, 2.5), ZEROS)
case("renorm", lambda x: paddle.renorm(x, 1, 0, 1.5), f64((5, 3)))

for p in 0, 2, 3, -1, inf, -inf:
    case("p_norm dist", lambda x: (paddle.linalg.vector_norm(x, p, 1), paddle.dist(x, x * 2, p)), f32(2, (3, 0)))
