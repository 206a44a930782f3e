"""Ops that read elements at the indices in a tensor."""

import numpy as np
import paddle
import paddle.nn.functional as F
from numpy import s_
from paddle import nn

from harness import N, boolean, case, f16, f32, f64, i32, i64, property_test, u8

for index in i64.of([2, 0], [-1, 1, 1]), i32.of(1, -2), i64.of([[1], [2]], [[0], [0]]):
    case("gather", lambda x, i: x.gather(i, 1), f32(N, (3, 4), 2), index)
case("gather", lambda x: x.gather(paddle.to_tensor([-1, 0])), boolean((3, 4), 5))
case("gather", lambda x, i: x.gather(i), f32(N, 2), i64.of([1], []))
case("index_select", lambda x, i: x.index_select(i, -1), f32(N, 4), i32.of([3, -1, 0], [1]))
case("index_sample", lambda x, i: x.index_sample(i), f32(N, 4), i32(N, 6, lo=0, hi=3))

for depth in 0, 1, 2, 3:
    case("gather_nd", lambda x, i: x.gather_nd(i), f32((3, 4), 3, (5, 3)), i64((2, 1), 2, depth, lo=-3, hi=2))
case("gather_nd", lambda x, i: x.gather_nd(i), i64(3, 3), i32(2, lo=-3, hi=2))
case("gather_nd", lambda x, i: x.gather_nd(i), f32(3, 3, 2), i64((0, 2), 2, lo=0, hi=2))
for index in s_[[1, 0]], s_[:, [2, -1], 1:], s_[[0, 1], :, [1, 2]], s_[:, [[0], [2]], None], s_[True]:
    case("gather_nd", lambda x: x[index], f32(N, 4, 3))
case("gather_nd", lambda x, i, j: x[i[:, None], j], f32(3, 4, 2), i64(N, lo=-3, hi=2), i64(4, lo=0, hi=3))
case("nonzero gather_nd", lambda x, m: x[m], f32(2, 2, 3), boolean.of([[1, 0], [1, 1]], [[0, 0], [0, 0]]))

for axis in 0, -1:
    case("take_along_axis", lambda x, i: x.take_along_axis(i, axis), f32(3, 3), i64(3, 3, lo=-3, hi=2))
case("take_along_axis", lambda x, i: x.take_along_axis(i, 1), i64(3, 4, 2), i32(1, 5, 1, lo=0, hi=3))
case("take_along_axis", lambda x, i: x.take_along_axis(i, 1, False), f64(3, 4, 3), i64(2, (5, 2), 2, lo=0, hi=3))

case("embedding", lambda: nn.Embedding(6, 3), i64(N, 4, lo=0, hi=5))
case("embedding", lambda w, i: F.embedding(i, w, padding_idx=-2), f32(3, 2).weight(), i32(N, 5, 1, lo=0, hi=2))
case("embedding", lambda w, i: F.embedding(i, w, padding_idx=0), f16(3, 2), i64.of(0, 2))
case("one_hot", lambda x: F.one_hot(x, 4), i32(N, 3, lo=0, hi=3))
case("one_hot", lambda x, n: F.one_hot(x, n), i64.of(1, 2), i32.of([3], [5]))

case("masked_select", lambda x, m: x.masked_select(m), f32(N, 3), boolean.of([1, 0, 1], [0, 0, 0]))
case("masked_select", lambda x: x[x > 0], i64(N, 3, 2))
case("masked_select", lambda x, m: x.masked_select(m), f32(), boolean.of(True, False))
case("gather_nd where", lambda x, m, v: x.masked_scatter(m, v), f32(2, 3), boolean(2, 3), f32(6))
case("nonzero", lambda x: x.nonzero(), f64.of([[0, np.nan], [1e-300, -0.0]], [[0, 0], [0, 0]]))
case("nonzero", lambda x: x.nonzero(as_tuple=True), i64(N, 3, 2, lo=0, hi=1))

case("multiplex", lambda x, y, i: paddle.multiplex([x, y], i), f32(N, 3), f32(N, 3), i32(N, 1, lo=0, hi=1))
for dtype in i32, i64:
    case("gather_tree", F.gather_tree, dtype((4, 1), N, 3), dtype((4, 1), N, 3, lo=0, hi=2))
case("sequence_mask", lambda x: F.sequence_mask(x), i64(N, 2, lo=1, hi=6))
case("sequence_mask", lambda x: F.sequence_mask(x, 4, "float32"), f32(N, lo=0, hi=5))
case("sequence_mask", lambda x, n: F.sequence_mask(x, n, "bool"), i32(3, lo=1, hi=6), i32.of([4], [2]))
case("shard_index", lambda x: paddle.shard_index(x, 7, 2, 1, -3), i64(9, 1, lo=0, hi=6))

for axis in 1, -1:
    case("gather", lambda x, i: x.gather(i, axis), f32(3, 2, 4), i64((3, 0), lo=0, hi=1))
case("gather", lambda x, i: x.gather(i, 1), f32(N, (2, 5)), i64((3, 0), 1, lo=0, hi=1))
case("gather", lambda x, i: x.gather(i, 1), f32(3, 2, (4, 0)), i64(5, lo=0, hi=1))
case("gather", lambda x, i: x.gather(i, 1), f32(3, 2, (4, 0)), i64(lo=0, hi=1))


@property_test
def take_along_axis_shapes(rng):
    dims = rng.choices([2, 3, N], k=rng.randint(1, 4))
    axis = rng.randrange(len(dims))
    index_dims = [rng.choice([1, 2, size]) for size in dims]
    index_dims[axis] = rng.choice([1, 4, (5, 2)])
    spec, index = rng.choice([f32, f64, u8, i32, i64])(*dims), rng.choice([i32, i64])(*index_dims, lo=-2, hi=1)
    case("take_along_axis", lambda x, i: paddle._C_ops.take_along_axis(x, i, axis), spec, index)
