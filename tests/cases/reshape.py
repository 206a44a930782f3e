"""Ops that return or change a shape."""

import numpy as np
import paddle

from harness import N, boolean, case, f16, f32, i32, i64, property_test, u8

MASKS = boolean.of([1, 0, 1], [0, 0, 0])

for shape in [0, -1], [-1, 0, 2, 2], [0, 0, 2, 2], [-1]:
    case("reshape", lambda x: x.reshape(shape), f32(N, 3, 4))
case("reshape", lambda x: (x.reshape([]), x.reshape([]).reshape([1, 1])), i64(1))
case("reshape", lambda x: x.reshape([paddle.shape(x)[1], paddle.shape(x)[0], 2, -1]), f16(N, (3, 1), 4))
case("reshape", lambda x: x.reshape([paddle.shape(x)[1], 2, paddle.shape(x)[0]]), f32((2, 0, 3), (3, 2, 0), 2))
case("reshape", lambda x: x.reshape([paddle.shape(x)[0], -1]), f32((2, 0), 3, 4))
case("reshape", lambda x, s: x.reshape(s), f32((2, 2, 0, 0), 6), i64.of([3, 4], [0, -1], [5, 0], [0, -1]))
case("reshape", lambda x, n: x.reshape([n, 3, -1]), f32(2, 6), i32.of(4, 0))

# A 0 copies the input's dim, unless the tensor is empty.
for shape in [0, 0, 4], [3, 0, -1], [5, 0, 7, 0], [-1, 12]:
    case("reshape", lambda x: x.reshape(shape), f32(0, 3, 4), constant=True)
for shape in [0, -1], [0, 0, 2, 2], [-1, 2]:
    case("reshape", lambda x, keep: x[keep].reshape(shape), f32(3, 3, 4), MASKS)


def reshape_masked_rows(x, keep):
    kept = x[keep]
    count = paddle.shape(kept)[0]
    return kept.reshape([count, -1]), kept.reshape([-1, count, 2]), kept.flatten(0, 1)


case("reshape", reshape_masked_rows, f32(3, (2, 4), (3, 1)), MASKS)
case("reshape", lambda x: x.reshape([0, -1]), f32((3, 0), (2, 4), (3, 1)))

for start, stop in (0, -1), (1, -1), (0, 1), (1, 2), (-2, -1), (2, 2):
    case("flatten", lambda x: x.flatten(start, stop), f32((2, 0, 3), (3, 2, 0), 2, (1, 4)))
case("flatten", lambda x: x.flatten(), boolean.of(True, False))

for axis in None, 0, [1, -1], [0, -4, 2]:
    case("squeeze", lambda x: x.squeeze(axis), f32(1, 3, 1, 1))
case("squeeze", lambda x: x.squeeze(0), f32((1, 1), N))
case("squeeze", lambda x: x.squeeze(-1), f32())

case("squeeze", lambda x: x.squeeze().sum(0).reshape([-1]), f32((1, 2), 1, (3, 4, 1), 2))
for axis in 0, -1, [0, 0], [2, 0, -2], [-1, -1, 1]:
    case("unsqueeze", lambda x: x.unsqueeze(axis), u8(N, 3))
case("unsqueeze", lambda x: x.unsqueeze([0, 1]), f32())
case("unsqueeze", lambda x, axis: x.unsqueeze(axis), f32(2, 3), i64.of([0]), refused="computed at run time")

case("transpose", lambda x: x.transpose([-1, 0, 1]), boolean((2, 0), 3, 4))
case("trans_layout", lambda x: paddle._C_ops.trans_layout(x, [1, 0]), f32(N, 3))
case("shape64", lambda x: paddle.shape(x), f32(N, 3, (0, 5)))
case("shape64", lambda x: paddle.shape(x), f32(), constant=True)
case("shape", lambda x: paddle._C_ops.shape(x), f32(N, 3))
case("numel", lambda x: x.numel(), f32((2, 0), 3))
case("is_empty", lambda x: paddle.is_empty(x), f32((2, 0), 3))


def flatten_with_shape(x):
    """An ONNX output declares one rank, and ONNX Runtime warns about any other."""
    return x.reshape([-1]), paddle.shape(x)


for shape in [0, -1], [0, 0, 2, 2], [-1, 0, 4], [0, 3, -1]:
    case("reshape", lambda x: x.reshape(shape), f32((2, 0), 3, 4))
for shape in [0, -1], [0, 0, 2, 2], [0, -1, 2]:
    case("reshape", lambda x: x.reshape(shape), f32((2, 2, 0), (3, 0, 3), 4))
case("reshape", lambda x: x.reshape([0, 0, 2, 2]).reshape([0, 0, 4]) + x, f32((2, 1, 0), (3, 0, 1), 4))
case("reshape", lambda x, y: x.reshape([paddle.shape(y)[0], 0, 2, 2]), f32((2, 2, 0), 3, 4), f32((2, 0, 0)))
case("reshape", lambda x: x.reshape([0, -1, 2]), f32((2, 0), (3, 5), 4))
case("reshape", lambda x: [x.reshape(shape) for shape in ([0, -1], [0, 1, -1], [0, -1, 1], [-1, 1])], f32((2, 0)))
case("reshape", lambda x: [x.flatten().reshape(shape) for shape in ([0, -1], [0, 1, -1])], f32((2, 0, 2), (3, 3, 0)))
case("reshape", lambda x: x.reshape([paddle.shape(x)[0], -1, 6]), f32((2, 0, 2), (3, 6, 0), 4))
case("reshape", lambda x: (x.reshape([0, 2, -1]), paddle.shape(x)[0].astype("bool")), f32((2, 0), 3, 4))
case("squeeze", lambda x: flatten_with_shape(x.squeeze(0)), f32((1, 2, 0), N))
case("squeeze", lambda x: flatten_with_shape(x.squeeze([0, 1, -1]) * 2), f32((1, 2, 1, 2), 1, 3, (1, 1, 4, 4)))
case("squeeze", lambda x: flatten_with_shape(x.squeeze(1).mean(-1).sum(0)), f32(N, (1, 2), 3))
case("squeeze", lambda x: x.squeeze(1).reshape([0, -1, 1]), f32((2, 2, 0), (1, 2, 1), 3))
case("squeeze", lambda x: x.squeeze([2, 3]).transpose([1, 0]), f32(N, 3, (1, 1), (1, 1)))
case(
    "squeeze",
    lambda x: flatten_with_shape(x.squeeze([0, 1, 2, 3, 4, 5])),
    f32((1, 2, 1), (1, 1, 3), 1, *[(1, 2, 1)] * 2, (1, 1, 2)),
)


@property_test
def reshapes(rng):
    factors = rng.choices([1, 2, 3], k=rng.randint(1, 4))
    others = rng.sample(factors, len(factors))
    merged_count = rng.randint(0, len(others))
    shape = [int(np.prod(others[:merged_count])), *others[merged_count:]]
    if rng.random() < 0.5:
        shape[rng.randrange(len(shape))] = -1
    batch_axis = rng.randint(0, len(shape))
    dims = [(2, 0, 3), *[rng.choice([size, (size, size)]) for size in factors]]
    if -1 in shape:
        dims[0] = N
    case("reshape", lambda x: x.reshape([*shape[:batch_axis], paddle.shape(x)[0], *shape[batch_axis:]]), f32(*dims))


def squeeze_optional_cache(x, caches):
    cache = caches[0:1].squeeze(0)
    return x * 2 if paddle.shape(cache)[1] == 0 else paddle.concat([cache, x], 1)


case("squeeze if", squeeze_optional_cache, f32(2, 3), f32((0, 2, 0), (0, 2, 0), (0, 4, 0)))


@property_test
def reshapes_of_empty_inputs(rng):
    dims = [rng.choice([1, 2, (3, 0, 2), (2, 2, 0)]) for _ in range(rng.randint(1, 3))]
    shape = [0] * len(dims) + rng.choice([[2, 2], [4], [1, 4]])
    case("reshape", lambda x: x.reshape(shape), f32(*dims, 4))


case("unsqueeze", lambda x, axis: paddle.unsqueeze(x, axis), f32(N, 3), i64.of([1]).weight())
case("squeeze", lambda x, axis: paddle.squeeze(x, axis), f32(N, 1), i64.of([1]).weight())
