import numpy as np
import paddle
from paddle import _C_ops, _legacy_C_ops, nn
from paddle.nn.quant.format import LinearDequanter, LinearQuanter
from paddle.quantization import PTQ, QAT, BaseQuanter, QuantConfig, observers, quanters

from harness import N, case, f32, i8, rename_op, set_attributes

from ._cuda import add_cuda_case

PAIR = "quantize_linear dequantize_linear"
IMAGE = f32(3, 2, 5, 5)  # Paddle exports these layers only with static shapes.


def build_network():
    bias = paddle.ParamAttr(initializer=nn.initializer.Uniform())
    return nn.Sequential(nn.Conv2D(2, 8, 3, bias_attr=bias), nn.ReLU(), nn.Flatten(), nn.Linear(72, 4, bias_attr=bias))


def build_calibrated_network(method, quanter, converts=True, **options):
    quantizer = method(QuantConfig(activation=quanter, weight=quanter))
    model = build_network()
    model.train() if method is QAT else model.eval()
    model = quantizer.quantize(model)
    model(paddle.uniform([8, 2, 5, 5], min=-2, max=2))
    for layer in model.sublayers():
        if isinstance(layer, BaseQuanter):
            layer.zero_points = lambda: 0.0  # Paddle can't convert the None that its quanters give.
    return quantizer.convert(model, **options) if converts else model


def build_round_trip(scales, **options):
    zeros = np.zeros_like(scales)
    return nn.Sequential(LinearQuanter(scales, zeros, **options), LinearDequanter(scales, zeros, **options))


case(PAIR, lambda: build_calibrated_network(PTQ, observers.AbsmaxObserver()), IMAGE, quantised=True)
case(PAIR, lambda: build_calibrated_network(PTQ, observers.AbsmaxObserver(), remain_weight=True), IMAGE, quantised=True)
for bits in 8, 4:
    case(
        PAIR,
        lambda: build_calibrated_network(QAT, quanters.FakeQuanterWithAbsMaxObserver(bit_length=bits)),
        IMAGE,
        quantised=True,
    )
case(
    "fake_quantize_dequantize_moving_average_abs_max",
    lambda: build_calibrated_network(QAT, quanters.FakeQuanterWithAbsMaxObserver(), converts=False),
    IMAGE,
    quantised=True,
)

for bits in 8, 3, 12, (4, 3), (5, 2):
    case(PAIR, lambda: build_round_trip([2.0], bit_length=bits), f32(2, 40), quantised=True)
for bits, axis in (8, 0), (8, 1), (4, 1):
    case(
        PAIR, lambda: build_round_trip([2.0, 0.0, 3.5], quant_axis=axis, bit_length=bits), f32(3, 3, 4), quantised=True
    )
TIES = f32.of([0.5, 1.5, -0.5, -2.5, 200], [-200, 2.5, 0.49999997, -1.5, 126.5])
case("quantize_linear", lambda: LinearQuanter([127.0], [0.0]), TIES, quantised=True)


def call_linear_op(op, x, scale, axis=-1, rounding=0, observes=False):
    operands = x, scale, paddle.zeros_like(scale)
    if paddle.in_dynamic_mode():
        options = "quant_axis", axis, "round_type", rounding, "only_observer", observes
        return getattr(_legacy_C_ops, op)(*operands, *options)
    return getattr(_C_ops, op)(*operands, scale, scale, axis, 8, -128, 127, rounding, True, observes)[0]


SCALE, SCALES = f32(1, lo=1, hi=2).weight(), f32(3, lo=1, hi=2).weight()
case(
    "quantize_linear",
    lambda x, s: call_linear_op("quantize_linear", x, s, rounding=1),
    TIES,
    f32.of([127]),
    quantised=True,
)
case(
    "quantize_linear",
    lambda x, s: call_linear_op("quantize_linear", x, s, observes=True),
    f32(N),
    SCALE,
    quantised=True,
)
# Quantised values as int8, as floats that are int8 values, and as floats that are not.
for quantized_values in i8(2, 3), f32.of([[1, -128, 127], [0, 5, -6]]), f32(2, 3), f32.of([[1, 128, 2], [0, 5, -6]]):
    case(
        "dequantize_linear",
        lambda x, w, s: x * call_linear_op("dequantize_linear", w.astype("float32"), s, axis=1),
        f32(N, 2, 3),
        quantized_values.weight(),
        SCALES,
        quantised=True,
    )

X = f32(3, 3, (4, 5))
for rounding in 0, 1:
    for op in "fake_quantize_abs_max", "fake_quantize_dequantize_abs_max":
        case(op, lambda x: getattr(_C_ops, op)(x, 8, rounding), X)
    op = "fake_channel_wise_quantize_abs_max"
    case(op, lambda x: getattr(_C_ops, op)(x, 6, rounding, rounding, False), X, edit=set_attributes(op, is_test=False))
    op = "fake_channel_wise_quantize_dequantize_abs_max"
    case(op, lambda x: getattr(_C_ops, op)(x, 8, rounding, 1 - rounding), X)
    for op in "fake_quantize_moving_average_abs_max", "fake_quantize_dequantize_moving_average_abs_max":
        case(op, lambda x, s: getattr(_C_ops, op)(x, s, s, s, 0.9, 8, True, rounding)[0], X, SCALE)
case(
    "fake_quantize_range_abs_max",
    lambda x, s: _C_ops.fake_quantize_range_abs_max(x, s, None, 9, 8, True, 1)[0],
    X,
    SCALE,
)
case("fake_dequantize_max_abs", lambda x, s: _C_ops.fake_dequantize_max_abs(x, s, 127.0), X, SCALE)
case("dequantize_abs_max", lambda x, s: _C_ops.dequantize_abs_max(x, s, 127.0), i8(N, 3), SCALE)
op = "fake_channel_wise_dequantize_max_abs"
case(op, lambda x, s: getattr(_C_ops, op)(x, [s], [8], 0, 1), X, SCALES)
case(op, lambda x, s, t: getattr(_C_ops, op)(x, [s, t], [8, 4], 0, 1), X, SCALES, SCALE)
case(
    "moving_average_abs_max_scale",
    paddle.tanh,
    X,
    edit=rename_op("tanh", "moving_average_abs_max_scale"),
    same_as=paddle.assign,
)
add_cuda_case(
    "dequantize_linear",
    "0 1 1 - -",
    lambda x, scales: x.astype("float32") * scales / 127,
    i8(N, 3, lo=-128, hi=127),
    f32(3, lo=1, hi=2),
    quant_axis=1,
    bit_length=8,
    only_observer=False,
)


# ONNX Runtime replaces these patterns with integer kernels, which must not saturate or round more than Paddle does.
def calibrate_layers(build_layers, shape, activations):
    observer = observers.AbsmaxObserver()
    quantizer = PTQ(QuantConfig(activation=observer if activations else None, weight=observer))
    model = nn.Sequential(*build_layers())
    for parameter in model.parameters():
        parameter.set_value(paddle.uniform(parameter.shape, min=-0.2, max=0.2))
    model.eval()
    model = quantizer.quantize(model)
    model(paddle.uniform(shape, min=-3, max=3))
    return quantizer.convert(model)


class BetweenRoundTrips(nn.Layer):
    def __init__(self, function, scale):
        super().__init__()
        self.first, self.function, self.second = build_round_trip([3.0]), function, build_round_trip([scale])

    def forward(self, x):
        return self.second(self.function(self.first(x)))


NETWORKS = {
    "linear": (lambda: [nn.Linear(256, 64)], [2, 4, 256]),
    "matrix": (lambda: [nn.Linear(256, 64)], [8, 256]),
    "no bias": (lambda: [nn.Linear(256, 64, bias_attr=False)], [8, 256]),
    "two layers": (lambda: [nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 8)], [2, 8, 64]),
    "two matrices": (lambda: [nn.Linear(64, 32), nn.Linear(32, 8)], [16, 64]),
    "convolutions": (lambda: [nn.Conv2D(8, 8, 3, bias_attr=False), nn.ReLU(), nn.Conv2D(8, 4, 1)], [2, 8, 6, 6]),
    "biases": (lambda: [nn.Conv2D(8, 8, 3), nn.MaxPool2D(2), nn.Conv2D(8, 4, 1)], [2, 8, 6, 6]),
}
for build_layers, shape in NETWORKS.values():
    for activations in True, False:
        case(
            "dequantize_linear", lambda: calibrate_layers(build_layers, shape, activations), f32(*shape), quantised=True
        )
    # Only the activations are quantised.
    case(PAIR, lambda: BetweenRoundTrips(nn.Sequential(*build_layers()), 4.0), f32(*shape), quantised=True)
case(
    PAIR,
    lambda: nn.Sequential(build_round_trip([127.0]), nn.Unflatten(0, [2, 2])),
    f32.of([-3, -1, 2, 4], [5, -6, 7, -8]),
    quantised=True,
)
for function, scale in (
    (lambda x: x, 1.7),
    (lambda x: x.reshape([-1]), 1.7),
    (nn.functional.softmax, 0.9),
    (lambda x: nn.functional.interpolate(x, [7, 11], mode="bilinear", align_corners=True), 2.9371),
    (lambda x: x @ x.transpose([0, 1, 3, 2]), 31.0),
):
    case(PAIR, lambda: BetweenRoundTrips(function, scale), f32(2, 2, 4, 6), quantised=True)


class QuantisedBinaryOp(nn.Layer):
    """`axes` says how x, y and the result are quantised: along that axis, per tensor for -1, or not for None."""

    def __init__(self, function, axes):
        super().__init__()
        self.function = function
        self.x, self.y, self.result = (
            nn.Identity()
            if axis is None
            else build_round_trip([9.1] if axis < 0 else [2.1, 3.2, 4.3, 9.4], quant_axis=axis)
            for axis in axes
        )

    def forward(self, x, y):
        return self.result(self.function(self.x(x), self.y(y)))


for axes in (-1, 0, None), (-1, 1, None), (-1, 0, -1), (-1, 1, -1), (0, -1, None), (1, -1, -1), (-1, -1, 1):
    for function in paddle.matmul, lambda x, y: x @ y.T, paddle.add:
        case(PAIR, lambda: QuantisedBinaryOp(function, axes), f32(4, 4), f32(4, 4).weight(), quantised=True)
    case(
        PAIR,
        lambda: QuantisedBinaryOp(nn.functional.conv2d, axes),
        f32(4, 4, 4, 4),
        f32(4, 4, 3, 3).weight(),
        quantised=True,
    )
case(
    PAIR,
    lambda: QuantisedBinaryOp(lambda x, y: nn.functional.sigmoid(x), (1, None, -1)),
    f32(4, 4),
    f32(1).weight(),
    quantised=True,
)
