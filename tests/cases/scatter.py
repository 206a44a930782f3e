"""Ops that write elements at the indices in a tensor."""

import numpy as np
import paddle
from numpy import s_
from paddle import _C_ops
from paddle.static import setitem

from harness import N, boolean, case, f16, f32, f64, i32, i64, property_test, u8

REDUCTIONS = ["assign", "add", "mul", "mean", "amax", "amin"]
MASKS = boolean.of([[1, 0], [1, 1]], [[0, 0], [0, 0]])

case("masked_fill", lambda x, m: x.masked_fill(m, float("-inf")), f32(N, 2, 3), boolean(N, 1, 3))
case("masked_fill", lambda x, m, v: x.masked_fill(m, v), i64(1, 3), boolean(N, 1), i64())
case("masked_fill", lambda x, m: x.masked_fill(m, True), boolean(N, 4), boolean(4))

for accumulate in False, True:
    case("index_put", lambda x, i, v: x.index_put([i], v, accumulate), f32(4, 3), i64.of([1, -1, 1], [0]), f32(3))
    case(
        "index_put",
        lambda x, i, j, v: x.index_put([i, j], v, accumulate),
        i64(N, 3, 2),
        i32(4, 1, lo=-2, hi=1),
        i32(3, lo=0, hi=2),
        i64(4, 3, 2),
    )
    case("index_put", lambda x, m, v: x.index_put([m], v, accumulate), f32(2, 2, 3), MASKS, f32(1, 3))
    case("index_put", lambda x, m: x.index_put([m], x[m] * 2, accumulate), f64(2, 2, 3), MASKS)
case("index_put", lambda x, m, i, v: x.index_put([m, i], v), f32(3, 2), boolean.of([1, 0, 1]), i64.of([1, 0]), f32(2))
case("index_put", lambda x, i, v: x.index_put([i], v, True), boolean(6), i64(8, lo=0, hi=5), boolean(8))
case("index_put", lambda x, i, v: x.index_put([i], v, True), f16(4), i64(6, lo=0, hi=3), f16(6))
case("index_put", lambda x: setitem(x, x > 0, 0.5), f32(N, 4))
case("index_put", lambda x, i: x.index_fill(i, 1, -1), f32(N, 4), i64.of([0, 2], [3]))
for index, value in (s_[:, [2, 0]], f32(1, 2, 3)), (s_[1:, [1, 3], [0, -1]], f32()), (s_[[0], ::2, None], f32()):
    case("index_put", lambda x, v: setitem(x, index, v), f32(N, 4, 3), value)

for reduce in REDUCTIONS:
    for include_self in True, False:
        case(
            "put_along_axis",
            lambda x, i, v: x.put_along_axis(i, v, 1, reduce, include_self, False),
            f32(3, 4),
            i64(2, 6, lo=0, hi=3),
            f32(3, 7),
        )
for reduce in "mean", "multiply", "amax":
    case(
        "put_along_axis", lambda x, i, v: x.put_along_axis(i, v, 0, reduce), i64(3, 2), i64(5, 2, lo=0, hi=2), i64(5, 2)
    )
for include_self in True, False:
    case(
        "put_along_axis",
        lambda x, i, v: x.put_along_axis(i, v, 0, "amin", include_self),
        f32.of([np.nan, 1, 2, 3], [0, 1, 2, 4]),
        i64.of([0, 1, 1, 2, 2]),
        f32.of([1, np.nan, 0, 0, np.nan]),
    )
case(
    "put_along_axis",
    lambda x, i, v: _C_ops.put_along_axis(x, i, v, 0, "amax", True),
    f32(N),
    i64((5, 2), lo=-2, hi=1),
    f32((5, 2)),
)
case("put_along_axis", lambda x, i: x.put_along_axis(i, 7.0, -1), f32(2, 4), i32(2, 1, lo=-4, hi=3))
case("put_along_axis", lambda x, i, v: x.put_along_axis(i, v, 1, "add"), f64(N, 4), i64(N, 1, lo=0, hi=3), f64(N, 1))

for overwrite in True, False:
    case("scatter", lambda x, i, u: x.scatter(i, u, overwrite), f32(4, N), i64.of([1, 1, -1], [2]), f32(3, N))
    case("scatter", lambda x, i, u: x.scatter(i, u, overwrite), i64(4, 2), i32.of(1, 3), i64(2))
    case("scatter", lambda x, i, u: x.scatter(i, u, overwrite), f64(4), i64((5, 0), 1, lo=0, hi=3), f64((5, 0)))
case("scatter_nd_add", paddle.scatter_nd_add, f32(N, 3, 2), i64(4, 2, 2, lo=-2, hi=1), f32(4, 2, 2))
case("scatter_nd_add", paddle.scatter_nd_add, i64(3), i32(1, lo=0, hi=2), i64())
case("scatter_nd_add", paddle.scatter_nd_add, f32(3), i64(2, 0), f32(2, 3))
case("scatter_nd_add", lambda i, u: paddle.scatter_nd(i, u, [3, 2]), i64((5, 0), 1, lo=0, hi=2), f32((5, 0), 2))
for axis, value in (0, f32(4, 3)), (-1, f32(3, 4)):
    case("index_add", lambda x, i, v: paddle.index_add(x, i, axis, v), f32(3, 3), i64(4, lo=-3, hi=2), value)


@property_test
def put_along_axis_options(rng):
    dims = rng.choices([2, 3, N], k=rng.randint(1, 3))
    axis = rng.randrange(len(dims))
    index_dims = [rng.choice([1, 2, size]) for size in dims]
    index_dims[axis] = rng.choice([1, 4, (5, 2)])
    reduce, include_self = rng.choice(REDUCTIONS), rng.random() < 0.5
    dtype = rng.choice([f32, f64, i32, i64, u8])
    case(
        "put_along_axis",
        lambda x, i, v: _C_ops.put_along_axis(x, i, v, axis, reduce, include_self),
        dtype(*dims),
        i64(*index_dims, lo=-2, hi=1),
        dtype(*index_dims),
    )


# These are large enough for a runtime to split between threads. Of the updates to one index, the last applies.
TABLE, ROW_INDICES, ROW_UPDATES = f32(100, 256), i64(1000, lo=0, hi=99), f32(1000, 256)
case("scatter", paddle.scatter, TABLE, ROW_INDICES, ROW_UPDATES)
case("scatter", lambda x, i, u: paddle.scatter(x, i, u, overwrite=False), TABLE, ROW_INDICES, ROW_UPDATES)
case("index_add", lambda x, i, u: paddle.index_add(x, i, 0, u), TABLE, ROW_INDICES, ROW_UPDATES)
case("scatter_nd_add", paddle.scatter_nd_add, TABLE, i64(1000, 1, lo=0, hi=99), ROW_UPDATES)
case("put_along_axis", lambda x, i, u: x.put_along_axis(i, u, 0), TABLE, i64(1000, 256, lo=0, hi=99), ROW_UPDATES)
for accumulate in False, True:
    case("index_put", lambda x, i, u: x.index_put([i], u, accumulate), TABLE, ROW_INDICES, ROW_UPDATES)
    case(
        "index_put",
        lambda x, rows, columns, u: x.index_put([rows, columns], u, accumulate),
        TABLE,
        *[i64(50000, lo=0, hi=99)] * 2,
        f32(50000),
    )
