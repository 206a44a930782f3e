"""Ops on the diagonals and triangles of matrices."""

import numpy as np
import paddle
from paddle import _C_ops

from harness import N, boolean, case, f16, f32, f64, i32, i64, property_test

for diagonal, dtype in (0, f32), (1, i64), (-1, boolean), (9, f16):
    case("tril", lambda x: x.tril(diagonal), dtype(N, (3, 4), (4, 2)))
    case("triu", lambda x: x.triu(-diagonal), dtype((3, 4), 3))
case("triu", lambda x: x.triu(1), f32.of([[np.nan, np.inf], [-np.inf, 1]], [[1, 2], [3, 4]]))
for rows, columns, offset in (3, 4, 0), (4, 2, -1), (2, 3, 5), (40, 50, 2):
    case("tril_indices", lambda: paddle.tril_indices(rows, columns, offset), constant=True)
    case("triu_indices", lambda: paddle.triu_indices(rows, columns, -offset, "int32"), constant=True)

for offset in 0, 2, -1:
    case("diag", lambda x: x.diag(offset), f32((3, 1), (4, 2)))
    case("diag", lambda x: x.diag(offset, 1.7), i64(N))
    case("diagonal", lambda x: x.diagonal(offset, -1, 0), f32((4, 2), 2, 3))
    case("diag_embed", lambda x: x.diag_embed(offset, 2, 0), f64(N, (3, 1)))
    case("trace", lambda x: x.trace(offset, 1, 2), f32(N, 3, (4, 2)))
case("diag", lambda x: x.diag(1), f32())
case("diagonal", lambda x: x.diagonal(), boolean(5, 6))
case("diag_embed", lambda x: x.diag_embed(), f32(3))
case("trace", lambda x: x.trace(), i32(3, 3))

for offset, wrap in (0, False), (1, True), (-1, True), (-1, False):
    case("fill_diagonal", lambda x: _C_ops.fill_diagonal(x, 9.5, offset, wrap), f32((7, 2), (3, 4)))
case("fill_diagonal", lambda x: _C_ops.fill_diagonal(x, 20.0, 0, True), i64(3, 3, 3))
case("fill_diagonal_tensor", lambda x, y: _C_ops.fill_diagonal_tensor(x, y, 1, 0, 1), f32(2, 3, 4), f32(4, 2))
case("fill_diagonal_tensor", lambda x, y: _C_ops.fill_diagonal_tensor(x, y, 1, 2, 0), i64(2, 3, 4), i64(3, 1))
case("fill_diagonal_tensor", lambda x, y: paddle.diagonal_scatter(x, y, -1), f32(4, 3), f32(3))


@property_test
def diagonals(rng):
    dims = rng.choices([1, 3, 4, N], k=rng.randint(2, 4))
    offset, axes = rng.randint(-3, 3), rng.sample(range(len(dims)), 2)
    case("diagonal", lambda x: x.diagonal(offset, *axes), rng.choice([f32, f64, i32, i64, boolean])(*dims))
