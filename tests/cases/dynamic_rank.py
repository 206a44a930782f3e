"""Ops on values whose rank is dynamic."""

import paddle

from harness import N, case, f32, i64

ROWS = f32((2, 1, 3), 1, 4)
case("squeeze stack", lambda *inputs: paddle.stack([x.squeeze() for x in inputs]), *[f32(N, 1, 4)] * 4)
case("squeeze stack", lambda *inputs: paddle.stack([x.squeeze() for x in inputs], -1).reshape([-1]), *[ROWS] * 9)
case("squeeze concat", lambda *inputs: paddle.concat([x.squeeze() for x in inputs], -1).reshape([-1]), *[ROWS] * 9)
case("squeeze add_n", lambda *inputs: paddle.add_n([x.squeeze() for x in inputs]).sum(-1).sum(), *[ROWS] * 9)
case(
    "squeeze einsum",
    lambda *inputs: paddle.einsum("ij,ij,ij,ij->j", *[x.squeeze() for x in inputs]),
    *[f32(N, 1, 4)] * 4,
)
case("squeeze sum", lambda x: x.squeeze().sum(), f32((2, 1), (3, 1), (4, 2), 2))

INDICES = i64.of([[0], [3]], [[4], [1], [2]])
case("squeeze gather_nd", lambda x, indices: x[indices.squeeze()], f32(5, 3), INDICES)
case("squeeze gather_nd", lambda x, indices: paddle.gather_nd(x, indices.squeeze(0)).reshape([-1]), f32(5, 3), INDICES)
case("squeeze unbind", lambda x: x.squeeze().unbind(-1), f32(N, 1, 2))
