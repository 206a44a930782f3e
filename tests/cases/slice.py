"""Ops that read or write slices."""

import numpy as np
import paddle
from numpy import s_
from paddle import _C_ops
from paddle.static import setitem

from harness import N, boolean, case, f16, f32, f64, i32, i64, property_test, u8

for index in s_[1], s_[:, -1], s_[-1, 1:3, 0], s_[..., 1:-1], s_[1:9, None, -9:2], s_[:, 3:1], s_[0, 1, 2]:
    case("slice", lambda x: x[index], f32(N, (4, 5), 3))
case("slice", lambda x, i: x[:, i], f32(N, 4), i64.of(2, -1, -4))
case("slice", lambda x, i, j: x[i:j, j], boolean((5, 4), 4), i32.of(1, -3, 3), i32.of(3, -1, 0))
case("slice", lambda x, y: x[: paddle.shape(y)[0]], f32(9, 2).weight(), f32((2, 5)))
case("slice", lambda x, s, e: paddle.slice(x, [1, 0], s, e), i64(3, 4), i64.of([1, 0], [-2, 1]), i64.of([3, 2], [9, 3]))

for index in s_[::2], s_[::-1, 1], s_[:, -2:0:-2], s_[-4::-1], s_[9:-9:-3, ::3], s_[1:3:-1]:
    case("strided_slice", lambda x: x[index], f32((5, 3), (6, 4)))
case(
    "strided_slice",
    lambda x, start, stop, step: paddle.strided_slice(x, [1], start, stop, step),
    f32(2, 5),
    i64.of([0], [4], [-9], [3], [-1]),
    i64.of([9], [-9], [-20], [2**31 - 1], [1]),
    i64.of([2], [-2], [-1], [-1], [-1]),
)

case("crop", lambda x: paddle.crop(x, [-1, 2], [1, 1]), f32((3, 4), 4))
case("crop", lambda x, s, o: paddle.crop(x, s, o), i64(3, 4), i32.of([2, 2], [1, -1]), i32.of([1, 0], [0, 1]))
case("flip", lambda x: x.flip([0, -1]), f32((2, 0), 2, 3))
case("flip", lambda x: x.flip(1), boolean(N, 5))
case("reverse", lambda x: _C_ops.reverse(x, [1]), f32(N, 3))
for shifts, axis in (1, 0), ([-7, 2], [1, -1]), (5, None), ([1, 1], [1, 1]), (0, 1):
    case("roll", lambda x: x.roll(shifts, axis), f32((2, 0, 3), (5, 3), 4))
case("roll", lambda x, shifts: x.roll(shifts, [0, 1]), i64(3, 4), i64.of([1, -1], [-4, 9]))

for index in s_[0], s_[:, -1], s_[1:, :-2, 1], s_[:, ::2], s_[::-1, 3:0:-2], s_[:, 3:1], s_[...], s_[:, -9:9]:
    case("set_value", lambda x: setitem(x, index, 2.5), f32(N, (4, 5), 3))
for dtype, number in (i64, -7), (boolean, True), (f16, 0.1), (f64, 0.1), (f32, float("-inf")):
    case("set_value", lambda x: setitem(x, np.s_[:, 1:3], number), dtype(N, 4))
case("set_value", lambda x: _C_ops.set_value(x, [1], [3], [1], [1], [], [], [2], [8.0, 9.0]), f32(N, 4))
case("set_value", lambda x, i: setitem(x, np.s_[:, i], 1), i32(N, 4), i64.of(2, -2, -1, -4, -5, 4))
case("set_value", lambda x, i: setitem(x, i, True), boolean((4, 5), 4), i32.of(2, -2, -1))

for index, value in [
    (s_[:, 1], f32(N, 3)),
    (s_[:, 1], f32(1, 1, 3)),
    (s_[:, 1:3, -1], f32(N, 1)),
    (s_[:, ::-2, ::2], f32(2, 2)),
    (s_[None, :, 1, None], f32(N, 3, 1)),
    (s_[0, :, None, 1], f32(4, 1)),
    (s_[1:], f32()),
    (s_[...], f32(3)),
]:
    case("set_value_with_tensor", lambda x, v: setitem(x, index, v), f32(N, 4, 3), value)
case(
    "set_value_with_tensor",
    lambda x, i, j, v: setitem(x, (i, j), v),
    f32(3, 4, 2),
    i64.of(0, -2, -1),
    i64.of(3, 1),
    f32(2),
)
case("set_value_with_tensor", lambda x, i, v: setitem(x, np.s_[:, i], v), f32(N, 5, 3), i64.of(0, 4), f32(N, 3))
case(
    "set_value_with_tensor",
    lambda x, v: setitem(x, np.s_[: paddle.shape(v)[0], : paddle.shape(v)[1]], v),
    i32((4, 3), (5, 4)),
    i32((2, 3), (3, 1)),
)
case(
    "set_value_with_tensor",
    lambda x, v, start, stop, step: _C_ops.set_value_with_tensor(x, v, start, stop, step, [1], [], []),
    f32(2, 5),
    f32(2, 1),
    i64.of([0], [4], [-9], [2]),
    i64.of([9], [-9], [-20], [2]),
    i64.of([2], [-3], [-1], [1]),
)


def generate_index(rng, rank):
    def generate_bound():
        return rng.choice([None, rng.randint(-6, 6)])

    index = [slice(generate_bound(), generate_bound(), rng.choice([None, 1, 2, -1, -2])) for _ in range(rank)]
    index[rng.randrange(rank)] = rng.choice([rng.randint(-2, 1), slice(1, None)])
    if rng.random() < 0.3:
        index.insert(rng.randint(0, rank), None)
    return tuple(index)


def generate_input(rng):
    return rng.choice([f32, f64, i32, i64, u8, boolean])(*rng.choices([2, 4, (5, 3), N], k=rng.randint(1, 3)))


@property_test
def reads(rng):
    spec = generate_input(rng)
    index = generate_index(rng, len(spec.dims))
    case("fetch", lambda x: x[index], spec)


@property_test
def writes(rng):
    spec = generate_input(rng)
    index = generate_index(rng, len(spec.dims))
    if all(spec.generate_array(i, np.random.default_rng(0))[index].size for i in range(2)):
        case("set_value_with_tensor", lambda x, y: setitem(x, index, y[index]), spec, spec)
    else:  # Paddle can't assign an empty tensor.
        case("set_value", lambda x: setitem(x, index, 1), spec)
