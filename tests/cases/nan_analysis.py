"""NaN and infinity that an op produces after a convolution or a matrix product."""

from math import inf, nan

import paddle
import paddle.nn.functional as F

from harness import N, case, f32

IMAGE, FILTER = f32(N, 1, 2, 2), f32(1, 1, 1, 1).weight()
case("conv2d sqrt relu", lambda x, w: F.relu(paddle.sqrt(F.conv2d(x, w))), IMAGE, FILTER)
case(
    "conv2d_transpose acos relu",
    lambda x, w, y: F.relu(F.conv2d_transpose(x, w).mean([2, 3]) * paddle.acos(y)),
    IMAGE,
    f32(1, 4, 1, 1).weight(),
    f32(N, 4, lo=-1.5, hi=1.5),
)

NAN_SOURCES = {
    "log": lambda y, mask: y.log(),
    "divide": lambda y, mask: F.relu(y) / F.relu(y + 1),
    "elementwise_pow": lambda y, mask: y**1.5,
    "rsqrt": lambda y, mask: F.relu(y).rsqrt() * F.relu(y),
    "exp": lambda y, mask: ((y > 0).astype("float32") * 100).exp() * mask.astype("float32"),
    "softmax": lambda y, mask: F.softmax(paddle.where(mask, y, paddle.full_like(y, -inf)), 0),
    "masked_fill": lambda y, mask: y.masked_fill(mask, nan),
    "cast": lambda y, mask: (y * 1e5).astype("float16").astype("float32") * mask.astype("float32"),
}
for name, source in NAN_SOURCES.items():
    for consumer in F.relu, lambda y: y.max(-1), lambda y: y.argmax(-1):
        case(f"matmul {name}", lambda x, w: consumer(source(x @ w, x > 0)), f32((5, 6), 4), f32(4, 4).weight())

# The NaN is in an input or a parameter.
case("matmul relu", lambda x, w, y: F.relu(x @ w + y), f32(N, 3), f32(3, 2).weight(), f32.of([nan, 1], [2, nan]))
case("relu", lambda x, w: F.relu(w * 2) + x, f32(N, 2), f32.of([nan, 1]).weight())
case("relu", lambda x: F.relu(F.relu(x) - F.relu(x)), f32.of([inf, nan, 1], [1, 2, 3, 4]))

WEIGHT = f32(4, 4).weight()
MASK = f32.of([[0, -inf, 0, 0], [-inf] * 4]).weight()
case("softmax relu", lambda x, w, mask: F.relu(F.softmax(x @ w + mask)), f32(2, 4), WEIGHT, MASK)
case("relu", lambda x, w, v: F.relu(F.relu(x @ w) * v), f32(6, 4), WEIGHT, f32.of([1, -inf, -inf, 1]).weight())
case(
    "layer_norm relu",
    lambda x, w: F.relu(F.layer_norm(F.relu(x @ w), 4, epsilon=0.0)),
    f32.of([[0, 0, 0, 0], [1, 2, 3, 4]], [[0, 0, 0, 0], [-1, 2, -3, 4]]),
    WEIGHT,
)
case("sqrt relu", lambda x, w: F.relu((1500 - F.sigmoid(x @ w).sum(0)).sqrt()), f32((4000, 10), 4), WEIGHT)
case("mean relu", lambda x, w: F.relu((x @ w).mean(0)), f32((2, 0), 4), WEIGHT)
