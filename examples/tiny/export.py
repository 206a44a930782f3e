"""Exports the example model, a tiny image classifier, into the directory of this script."""

from pathlib import Path

import paddle
from paddle import nn


class Stem(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2D(3, 8, 3, stride=2, padding=1, bias_attr=False)
        self.norm = nn.BatchNorm2D(8)
        self.activation = nn.Hardswish()
        # A new batch norm is almost the identity, which would mask a conversion bug.
        for tensor in self.norm.parameters():
            tensor.set_value(paddle.uniform([8], min=0.5, max=1.5))

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return self.activation(self.norm(self.conv(x)))


class Head(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.pool = nn.AdaptiveAvgPool2D(1)
        self.linear = nn.Linear(8, 4)

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return nn.functional.softmax(self.linear(self.pool(x).flatten(1)))


class Tiny(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.stem = Stem()
        self.head = Head()

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return self.head(self.stem(x))


if __name__ == "__main__":
    paddle.seed(1)
    model = Tiny()
    model.eval()
    image = paddle.static.InputSpec([None, 3, None, None], "float32", "x")
    paddle.jit.save(model, str(Path(__file__).with_name("inference")), input_spec=[image])
