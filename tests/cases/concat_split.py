"""Ops that concatenate or split tensors."""

import paddle
from paddle import _C_ops

from harness import N, boolean, case, f16, f32, f64, i8, i32, i64, property_test

case("concat", lambda x, y: paddle.concat([x, y, x], -1), f32(N, (0, 2)), f32(N, 3))
case("concat", lambda x, y: paddle.concat([x, y]), boolean(0, 3), boolean(N, 3))
case("concat", lambda x: paddle.concat([x], 1), i8(N, 3))
case("concat", lambda x, axis: paddle.concat([x, x], axis), f32(2, 3), i64.of([0]), refused="computed at run time")
for axis in 0, -1:
    case("stack", lambda x, y: paddle.stack([x, y], axis), f16((2, 0), 3), f16((2, 0), 3))
case("stack", lambda x, y: paddle.stack([x, y]), i64(), i64())

case("split", lambda x: x.split([1, -1, 2], -1), f32(N, 7))
case("split", lambda x: x.split([-1, 0, 2], 0), i64((5, 3), 2))
case("split", lambda x, n: x.split([n, -1, 1], 1), f64(2, 6), i64.of([2], [4]))
case("split", lambda x, n: x.split([n, 1], 1), f32(2, 6), i64.of([-1], [5]))
case("split_with_num", lambda x: x.chunk(3, 1), boolean(N, 6))
case("split_with_num", lambda x: x.split(2), f32((4, 2, 0), 3))
case("unbind", lambda x: x.unbind(-1), f32(N, 3))
case("unbind", lambda x: x.unbind(), i32(2))
case("unstack", lambda x: paddle.unstack(x, 1), f32(N, 1, 2))
case("unstack", lambda x: _C_ops.unstack(x, 0, 2), f32((2, 2), 3))


def make_partial_op_edit(name, start, length):
    """Only translated legacy programs have these ops, so the edit replaces a concat."""

    def edit(program):
        op = next(op for op in program["program"]["regions"][0]["blocks"][0]["ops"] if op["#"] == "1.concat")
        op["#"], op["I"] = f"1.partial_{name}", op["I"][:1]
        op["A"] = [
            {"AT": {"#": "0.a_i32", "D": n}, "N": key} for key, n in [("start_index", start), ("length", length)]
        ]

    return edit


for start, length in (1, 2), (2, -1), (-2, 2):
    case(
        "partial_concat",
        lambda x, y: paddle.concat([x, y]),
        f32(N, 5),
        f32(N, 5),
        edit=make_partial_op_edit("concat", start, length),
    )
for start, length in (1, 2), (2, -1):
    case(
        "partial_sum",
        lambda x, y: paddle.concat([x, y, x]),
        f32(N, 5),
        f32(N, 5),
        edit=make_partial_op_edit("sum", start, length),
    )


@property_test
def splits(rng):
    sections = rng.choices([1, 2, 3], k=rng.randint(2, 4))
    dims = rng.choices([1, 2, N], k=rng.randint(1, 3))
    axis = rng.randrange(-len(dims), len(dims))
    dims[axis] = rng.choice([sum(sections), (sum(sections), sum(sections) + 2)])
    sections[rng.randrange(len(sections))] = -1
    dtype = rng.choice([f16, f32, f64, i8, i32, i64, boolean])
    case("split concat", lambda x: paddle.concat(x.split(sections, axis)[::-1], axis), dtype(*dims))


# The axis is a parameter.
case("concat", lambda x, y, axis: paddle.concat([x, y], axis), f32(2, 3), f32(2, 3), i64.of([1]).weight())
case("concat", lambda x, y, axis: paddle.concat([x, y], axis - 1), f32(2, 3), f32(2, 3), i32.of([1]).weight())
case("split_with_num", lambda x, axis: paddle.split(x, 2, axis), f32(2, 4), i32.of([1]).weight())
