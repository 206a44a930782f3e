"""Small models for the tests of pir-verify. `python -m paddle_models DIRECTORY` exports them all."""

import sys
from pathlib import Path

import paddle
from paddle.static import InputSpec


class Detector(paddle.nn.Layer):
    """Has the inputs, the post-processing and the outputs of a PaddleDetection model."""

    inputs = (
        InputSpec([None, 3, 64, 64], name="image"),
        InputSpec([None, 2], name="im_shape"),
        InputSpec([None, 2], name="scale_factor"),
    )

    def __init__(self, score_threshold=0.1):
        super().__init__()
        self.score_threshold = score_threshold
        self.stem = paddle.nn.Conv2D(3, 8, 3, stride=2, padding=1)
        self.norm = paddle.nn.BatchNorm2D(8)
        self.norm.weight.set_value(paddle.uniform([8], min=0.5, max=1.5))
        self.head = paddle.nn.Conv2D(8, 7, 2, stride=2)

    def forward(self, image, im_shape, scale_factor):
        features = paddle.nn.functional.hardswish(self.norm(self.stem(image)))
        cells = self.head(features).flatten(2).sigmoid()
        centers, sizes = cells[:, :2].transpose([0, 2, 1]), 0.1 * cells[:, 2:4].transpose([0, 2, 1])
        original_size = (im_shape / scale_factor).flip(1).tile([1, 2]).unsqueeze(1)
        boxes = paddle.concat([centers - sizes, centers + sizes], 2) * original_size
        options = (self.score_threshold, 1000, 100, 0.6, True, 1.0, -1)
        rows, _, row_counts = paddle._C_ops.multiclass_nms3(boxes, cells[:, 4:], None, *options)
        return rows, row_counts


class Encoder(paddle.nn.Layer):
    """Attention with a padding mask."""

    inputs = (InputSpec([None, None, 8], name="x"), InputSpec([None, None], name="attention_mask"))

    def __init__(self):
        super().__init__()
        self.query, self.key = paddle.nn.Linear(8, 8), paddle.nn.Linear(8, 8)

    def forward(self, x, attention_mask):
        logits = paddle.matmul(self.query(x), self.key(x), transpose_y=True) + 100 * (attention_mask.unsqueeze(1) - 1)
        y = paddle.tanh(x + paddle.matmul(paddle.nn.functional.softmax(logits), x))
        return (y * attention_mask.unsqueeze(2)).sum(1)


class Amplifier(paddle.nn.Layer):
    """Its intermediate values exceed 65504, while its weights and results are small."""

    inputs = (InputSpec([None, 8], name="x"),)

    def __init__(self):
        super().__init__()
        self.first, self.second = paddle.nn.Linear(8, 8), paddle.nn.Linear(8, 8)
        for layer in self.first, self.second:
            layer.weight.set_value(1000 * layer.weight)

    def forward(self, x):
        return paddle.nn.functional.layer_norm(self.second(self.first(x).abs()), [8])


class Attenuator(paddle.nn.Layer):
    """Its intermediate values underflow in float16, while its weights and results don't."""

    inputs = (InputSpec([None, 8], name="x"),)

    def __init__(self):
        super().__init__()
        self.layers = paddle.nn.LayerList(paddle.nn.Linear(8, 8, bias_attr=False) for _ in range(6))
        for layer, gain in zip(self.layers, [1e-3] * 3 + [1e3] * 3, strict=True):
            layer.weight.set_value(gain * layer.weight)

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x


class InPlace(paddle.nn.Layer):
    """Has no weights, and overwrites the result of exp."""

    inputs = (InputSpec([None, 4], name="x"),)

    def forward(self, x):
        y = x.exp()
        z = y.sin()
        return paddle._C_ops.scale_(y, 3.0, 1.0, True) * z + y


def export_models(output_directory):
    paddle.seed(0)
    layers = {
        "detector": Detector(),
        "empty_detector": Detector(score_threshold=1.0),
        "encoder": Encoder(),
        "amplifier": Amplifier(),
        "attenuator": Attenuator(),
        "in_place": InPlace(),
    }
    for name, layer in layers.items():
        layer.eval()
        static_layer = paddle.jit.to_static(layer, list(layer.inputs), full_graph=True)
        paddle.jit.save(static_layer, str(output_directory / name / "inference"))
    paddle.jit.save(layers["encoder"], str(output_directory / "separate/inference"), separate_parameters=True)


if __name__ == "__main__":
    export_models(Path(sys.argv[1]))
