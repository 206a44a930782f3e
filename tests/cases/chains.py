"""Short random programs, in which each op gets the shapes, constants and shared values that other ops produce."""

import paddle
import paddle.nn.functional as F

from harness import N, case, f32, property_test

# Each takes two tensors of rank 3 and an axis, and gives a tensor of rank 3 with no empty axis.
STEPS = {
    "scale": lambda x, y, axis: x * 0.5 - 1,
    "tanh": lambda x, y, axis: x.tanh(),
    "hardswish": lambda x, y, axis: F.hardswish(x),
    "softmax": lambda x, y, axis: F.softmax(x, axis),
    "transpose": lambda x, y, axis: x.transpose([axis, (axis + 2) % 3, (axis + 1) % 3]),
    "concat": lambda x, y, axis: paddle.concat([x, x.abs() + 0.3], axis),
    "flip": lambda x, y, axis: x.flip(axis),
    "roll": lambda x, y, axis: x.roll(1, axis),
    "strided_slice": lambda x, y, axis: paddle.strided_slice(x, [axis], [0], [99], [2]),
    "slice": lambda x, y, axis: paddle.slice(x, [axis], [-2], [99]),
    "tile": lambda x, y, axis: x.tile([1, 2, 1]),
    "pad3d": lambda x, y, axis: F.pad(x, [1, axis], "replicate", data_format="NCL"),
    "reshape": lambda x, y, axis: x.reshape([0, -1, 1]),
    "flatten": lambda x, y, axis: x.flatten(0, 1).unsqueeze(axis),
    "expand": lambda x, y, axis: y.mean().expand(paddle.shape(x)) * x,
    "max": lambda x, y, axis: x - x.max(axis, keepdim=True) * 0.5,
    "sum": lambda x, y, axis: x.sum(axis).unsqueeze(0),
    "cumsum": lambda x, y, axis: x.cumsum(axis),
    "argsort": lambda x, y, axis: x.sort(axis),
    "matmul": lambda x, y, axis: paddle.matmul(x, x.tanh(), transpose_y=True),
    "maximum": lambda x, y, axis: paddle.maximum(x, y.mean()),
    "gather": lambda x, y, axis: paddle.gather(x, paddle.arange(paddle.shape(x)[axis]) // 2, axis),
    "set_value_with_tensor": lambda x, y, axis: paddle.static.setitem(x * 1.5, (slice(None), 0), y.mean()),
    "tril": lambda x, y, axis: x.tril(axis),
    "cast": lambda x, y, axis: x.astype("float64").square().astype("float32").clip(0, 4),
    "pool2d": lambda x, y, axis: F.adaptive_avg_pool1d(x, axis + 1),
}


def run_steps(steps, x, y):
    values = [x, y]
    for name, other, axis in steps:
        values.append(STEPS[name](values[-1], values[other], axis))
    return values[-1], values[len(values) // 2] + x.mean()


@property_test
def chains(rng):
    steps = [(rng.choice(sorted(STEPS)), rng.randrange(2 + i), rng.randrange(3)) for i in range(rng.randint(3, 8))]
    x, y = (f32(N, *(rng.choice([1, 2, 4, (3, 1), (2, 5)]) for _ in range(2))) for _ in range(2))
    case(steps[-1][0], lambda x, y: run_steps(steps, x, y), x, y)
