from itertools import product
from math import inf, nan

import paddle
import paddle.nn.functional as F
from paddle import nn

from harness import N, case, f32, f64

from ._numbers import make_special_values

FUNCTIONS = {
    "celu": [lambda x: F.celu(x, 0.7), lambda x: F.celu(x, -2.0)],
    "elu": [lambda x: F.elu(x, 0.7)],
    "gelu": [lambda x: F.gelu(x), lambda x: F.gelu(x, True)],
    "hardshrink": [lambda x: F.hardshrink(x, 1.0)],
    "hardsigmoid": [lambda x: F.hardsigmoid(x, 0.3, 0.4)],
    "hardswish": [lambda x: F.hardswish(x)],
    "hardtanh": [lambda x: F.hardtanh(x, -1.25, 0.5)],
    "leaky_relu": [lambda x: F.leaky_relu(x, 0.1), lambda x: F.leaky_relu(x, 1.5)],
    "logsigmoid": [lambda x: F.log_sigmoid(x)],
    "mish": [lambda x: F.mish(x), lambda x: paddle._C_ops.mish(x, 1.25)],
    "relu": [lambda x: F.relu(x)],
    "relu6": [lambda x: F.relu6(x * 3)],
    "rrelu": [lambda x: F.rrelu(x, 0.1, 0.4, training=False)],
    "selu": [lambda x: F.selu(x), lambda x: F.selu(x, 1.5, 0.5)],
    "sigmoid": [lambda x: F.sigmoid(x)],
    "silu": [lambda x: F.silu(x)],
    "softplus": [lambda x: F.softplus(x * 20), lambda x: F.softplus(x, 2, 1.5)],
    "softshrink": [lambda x: F.softshrink(x, 1.0)],
    "softsign": [lambda x: F.softsign(x)],
    "stanh": [lambda x: paddle.stanh(x, 0.5, 2.0)],
    "swish": [lambda x: F.swish(x)],
    "tanh_shrink": [lambda x: F.tanhshrink(x)],
    "thresholded_relu": [lambda x: F.thresholded_relu(x, 0.5, -2.0)],
}
POINTS = [-4, -3, -2.5, -1.5, -1, -0.5, -1e-6, 0, 1e-6, 0.5, 1, 1.5, 2.5, 3, 4]

for name, functions in FUNCTIONS.items():
    for function, dtype in product(functions, [f32, f64]):
        case(name, function, dtype.of(POINTS, [-100, 100, 7]))

case("relu", lambda x: F.relu(x), f32.of([-inf, inf, 0], [1]))
case("sigmoid", lambda x: F.sigmoid(x), make_special_values())

for name, axis, spec in product(["softmax", "log_softmax"], [0, 1, -1], [f32(N, 3, (4, 2)), f64(2, 3, 1)]):
    case(name, lambda x: getattr(F, name)(x, axis), spec, constant=spec.dims[axis] == 1)
case("softmax", lambda x: F.softmax(x), f32(), constant=True)
case("log_softmax", lambda x: F.log_softmax(x), f32.of([[0, 1, -inf, -70]], [[200, 100, 199, 140]]))

for layout, spec in ("NCHW", f32(N, 3, 4, 2)), ("NHWC", f32(N, 4, 2, 3)), ("NCHW", f32(N, 3)), ("NLC", f32(N, 2, 3)):
    case("prelu", lambda: nn.PReLU(3, data_format=layout), spec)
case("prelu", lambda: nn.PReLU(), f32(N, 3))
case("prelu", lambda x, slope: F.prelu(x, slope), f64(N, 3, 2), f64(3))
case("prelu", lambda x, slope: paddle._C_ops.prelu(x, slope, "NCHW", "element"), f32(N, 3, 2), f32(1, 3, 2))

for mode in "upscale_in_train", "downscale_in_infer":
    case("dropout", lambda: nn.Dropout(0.2, mode=mode), f32(N, 3))
case("dropout", lambda x: F.dropout(x, 0.3, training=True), f32(N, 3))

case("swiglu", lambda x, y: paddle._C_ops.swiglu(x, y), f32(N, 3), f32(N, 3))
case("swiglu", lambda x: paddle._C_ops.swiglu(x, None), f32(N, 6))
case("relu", F.relu, f32.of([nan] * 19, [-inf, nan, 1]))
case(
    "relu conv2d",
    lambda image, w, x: (F.relu(F.conv2d(image, w)), F.relu(x + image.shape[0])),
    f32(N, 1, 3, 3),
    f32(1, 1, 2, 2).weight(),
    f32.of([nan] * 19, [-inf, nan, 1]),
)
