"""Ops that compare elements along an axis. Where Paddle's order of ties is unspecified, the inputs have none."""

from math import inf, nan

import paddle
from paddle import _C_ops

from harness import N, case, f32, f64, i16, i32, i64, property_test, rename_op, set_attributes, u8

from ._numbers import make_nan_matrices

NON_FINITE = f32.of([[1, nan, -inf, inf, 0], [5, 4, 3, 2, 1]], [[nan, 2, 1, inf, -1]])

for name in "argmax", "argmin":
    case(name, lambda x: getattr(paddle, name)(x, 1), i64(N, 9, 2, lo=0, hi=2))
    case(name, lambda x: getattr(paddle, name)(x, keepdim=True, dtype="int32"), f32(N, 40))
    case(name, lambda x: getattr(paddle, name)(x, -1, True), f32.of([[1, 3, 3, 1], [2, nan, 0, 5]], [[inf, -inf] * 2]))
case("argmax", lambda x: x.argmax(0), f64(), constant=True)
case("argmax", lambda x: x.argmax(), u8(N, 9))
case("argmin", lambda x: x.argmin(0), i16(5, N))
case("argmax", lambda x: x.argmax(1), i64(N, 9, lo=2**60, hi=2**60 + 99))
case("argmax", lambda x, axis: x.argmax(axis), f32(N, 4, 5), i64.of([0], [-1]))

for flag in False, True:
    case("topk", lambda x: x.topk(2, 1, flag), f32(N, (5, 3), 2))
    case("topk", lambda x: x.topk(4, largest=flag), NON_FINITE)
    case("topk", lambda x, k: x.topk(k, 0, flag), i32(6, N, lo=-(2**30), hi=2**30), i64.of([2], [6]))
    case("argsort", lambda x: x.argsort(0, flag, stable=True), i64((30, 7), 2, lo=0, hi=3))
    case("argsort", lambda x: x.argsort(-1, flag, stable=True), f32.of([nan, 1, inf, nan, 1, -inf], [0.0, -0.0, 0.0]))
    case("argsort", lambda x: x.sort(-1, flag), i64.of([2**60 + 1, -(2**63), 2**60, -1, 2**63 - 1, 2**31], [-2, -3]))
case("topk argsort", lambda x: (*x.topk(1), x.sort(), x.argsort()), f64())
case("argsort", lambda x: x.sort(0), f32((3, 0), 2))


def make_mode_replacement_edit(name, axis):
    """Only a build for GPUs exports these ops."""
    edits = set_attributes("mode", axis=None, dim={"#": "0.a_i64", "D": axis}, flatten=False), rename_op("mode", name)
    return lambda program: [edit(program) for edit in edits]


for axis, keep in (0, True), (-1, False):
    case("kthvalue", lambda x: x.kthvalue(2, axis, keep), f32(N, 5))
    case("mode", lambda x: x.mode(axis, keep), i64((7, 4), 6, lo=0, hi=3))
    for name, largest in ("max_with_index", True), ("min_with_index", False):
        case(
            name,
            lambda x: x.mode(axis, keep),
            f32(N, 5),
            edit=make_mode_replacement_edit(name, axis),
            same_as=lambda x: [part if keep else part.squeeze(axis) for part in x.topk(1, axis, largest)],
        )
case("kthvalue", lambda x: x.kthvalue(5), NON_FINITE)
case("kthvalue mode", lambda x: (*x.kthvalue(1), *x.mode()), f32())
case("mode", lambda x: x.mode(), f32.of([nan, 2, nan, 1, 2], [3, 1, 2]))

for name in "median", "nanmedian":
    case(name, lambda x: getattr(_C_ops, name)(x, [1], False, "min"), f32(N, (4, 5), 2))
    case(name, lambda x: getattr(_C_ops, name)(x, [0, -1], True, "min"), f64(N, 2, 3))
    case(name, lambda x: getattr(_C_ops, name)(x, [1], True, "min"), NON_FINITE)
    case(name, lambda x: getattr(_C_ops, name)(x, [-1], False, "avg")[0], NON_FINITE)
    case(name, lambda x: getattr(_C_ops, name)(x, [], False, "avg")[0], i64(N, 3, lo=-99, hi=99))
case("nanmedian", lambda x: x.nanmedian(0, mode="min"), f32.of([nan, nan], [nan, 1]))
case("nanmedian", lambda x: x.nanmedian(), f32())
case("argsort", lambda x: paddle.quantile(x, [0.3, 0.5], 1), f32(3, 5))

for name in "argmax", "argmin":
    case(name, lambda x: [getattr(paddle, name)(x, axis) for axis in (0, 1, None)], make_nan_matrices(f32))
    case(name, lambda x: getattr(paddle, name)(x, 1), f64.of([[nan, nan], [nan, -inf], [nan, inf]], [[nan, 1]]))
for name in "median", "nanmedian":
    case(name, lambda x: (getattr(paddle, name)(x), *getattr(paddle, name)(x, 1, mode="min")), f32(2, (3, 0)))
case("median", lambda x: x.median(1, mode="min"), i64(2, (3, 0)))


@property_test
def sorting(rng):
    shape = [rng.choice([1, 2, 20, (3, 1), (2, 8)]) for _ in range(rng.randint(1, 3))]
    axis, descending = rng.randrange(-len(shape), len(shape)), rng.random() < 0.5
    case(
        "argsort argmax",
        lambda x: (x.argsort(axis, descending, stable=True), x.argmax(axis, descending), x.kthvalue(1, axis)[0]),
        rng.choice([f32, f64, i32, i64])(*shape),
    )


# ONNX does not specify the order of NaN, or the result for a K of 0.
UNORDERED = f32.of([3, nan, 1, 2, nan, 5, 4], [inf, nan, -inf, 2, 7, nan, 0])
case("nanmedian", paddle.nanmedian, UNORDERED, openvino=True)
case("kthvalue", lambda x: x.kthvalue(5)[0], UNORDERED, openvino=True)
for largest in True, False:
    case("argsort", lambda x: x.sort(descending=largest), UNORDERED, openvino=True)
    case("topk", lambda x: x.topk(3, largest=largest)[0], UNORDERED, openvino=True)
    case("topk", lambda x, k: x.topk(k, largest=largest), f32(N, 4), i32.of([2], [0]), openvino=True)
case("argsort", lambda x: x.argsort(0), f32((3, 0), 2), openvino=True)
case("topk", lambda x, k: x.topk(k), f32(N, 4), i64.of([0]).weight(), options="--half")
