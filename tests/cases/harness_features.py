"""One case for each feature of the case format."""

from itertools import product

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import nn

from harness import (
    N,
    assert_close,
    boolean,
    case,
    f16,
    f32,
    f64,
    i8,
    i16,
    i32,
    i64,
    property_test,
    rename_op,
    set_attributes,
    u8,
)

case("relu data fetch", F.relu, f32(N, 3))
case("sqrt", lambda x: x.sqrt(), f32(lo=0.5, hi=2))
case("batch_norm parameter", lambda: nn.BatchNorm2D(3), f32(N, 3, (4, 5, 1), (6, 2)))
case("matmul", lambda w, x: x @ w, f32(3, 4).weight(), f32(N, 3))
case("add", lambda x, y: x + y, i64.of([1, 2], [3, 4, 5], []), i64.of(2**60 + 1))
case("full", lambda: paddle.full([2], 1.5), constant=True)

for axis, scale in product([0, -1], [1.5, 3]):
    case("softmax scale", lambda x: F.softmax(x * scale, axis), f32(N, 4))

for dtype in f16, f64, i8, u8, i16, i32, boolean:
    case("cast", lambda x: x.astype("float32"), dtype(N, 4))

case("leaky_relu", lambda x: paddle._C_ops.leaky_relu(x, 0.25), f32(N, 3))
case("hardsigmoid", lambda x: F.hardsigmoid(x), f32(N, 3), edit=set_attributes("hardsigmoid", offset=0.25))
case("relu", lambda x: (F.relu(x), F.relu(x)), f32(N, 3))
case("no_such_op", lambda x: F.relu(x), f32(N, 3), edit=rename_op("relu", "no_such_op"), refused="no_such_op")


def assert_sums_to_one(inputs, expected, actual):
    assert_close(actual[0].sum(-1), np.ones(len(inputs[0]), np.float32))


case("softmax", lambda x: F.softmax(x), f32(N, 5), check=assert_sums_to_one)


@property_test
def transposes(rng):
    rank = rng.randint(2, 5)
    order = rng.sample(range(rank), rank)
    case("transpose", lambda x: x.transpose(order), f32(N, *rng.choices([1, 2, 3], k=rank - 1)))
