"""Sequences of ops that onnx-simplify folds, fuses or must not change."""

from itertools import product

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import nn

from harness import N, case, f32, property_test

IMAGE = f32(N, 4, (6, 9), (7, 5))
TOKENS = f32(N, (3, 5), 8)


class Affine(nn.Layer):
    def __init__(self, *shape):
        super().__init__()
        self.scale = self.create_parameter(shape, default_initializer=nn.initializer.Uniform(-2, 2))
        self.shift = self.create_parameter(shape, is_bias=True)

    def forward(self, x):
        return self.scale * x + self.shift


class SharedFilter(nn.Layer):
    def __init__(self):
        super().__init__()
        self.conv, self.first, self.second = nn.Conv2D(4, 4, 3, padding=1), nn.BatchNorm2D(4), nn.BatchNorm2D(4)

    def forward(self, x):
        return self.second(self.conv(self.first(self.conv(x))))


for layer, groups, padding in product([nn.Conv2D, nn.Conv2DTranspose], [1, 2], [0, 1]):
    case(
        "batch_norm multiply add",
        lambda: nn.Sequential(
            Affine(4, 1, 1), layer(4, 6, 3, stride=2, padding=padding, groups=groups), nn.BatchNorm2D(6), Affine(1)
        ),
        IMAGE,
    )

case(
    "conv2d depthwise_conv2d hardswish",
    lambda: nn.Sequential(
        nn.Conv2D(4, 8, 1), Affine(1), nn.Hardswish(), Affine(1), nn.Conv2D(8, 8, 3, padding=1, groups=8), Affine(1)
    ),
    IMAGE,
)
case("conv2d batch_norm", SharedFilter, IMAGE)
case("conv2d batch_norm", lambda: nn.Sequential(nn.Conv1D(3, 4, 3), nn.BatchNorm1D(4)), f32(N, 3, (8, 11)))
case("conv2d pad3d", lambda: nn.Sequential(nn.ZeroPad2D([1, 2, 0, 1]), nn.Conv2D(4, 2, 3, padding=1)), IMAGE)
for pool in nn.AvgPool2D, nn.MaxPool2D:
    case("pool2d pad3d", lambda: nn.Sequential(nn.ReLU(), nn.ZeroPad2D([1, 2, 0, 1]), pool(3, 2)), IMAGE)
case("matmul batch_norm", lambda: nn.Sequential(Affine(8), nn.Linear(8, 3), nn.BatchNorm1D(3)), f32(N, 8))
case("matmul", lambda: nn.Linear(8, 3), f32((2, 0), 8))
case("matmul layer_norm", lambda: nn.Sequential(nn.LayerNorm(8), Affine(8), nn.Linear(8, 3), Affine(3)), TOKENS)
case("matmul gelu softmax", lambda: nn.TransformerEncoderLayer(8, 2, 16, activation="gelu"), TOKENS)
case("matmul", lambda w, x: paddle.matmul(x, w, transpose_y=True) / 3, f32(200, 8).weight(), TOKENS)
case("relu6 multiply", lambda x: x * F.relu6(x + 3) / 6, TOKENS)
case("rsqrt mean", lambda w, x: x * (x.pow(2).mean(-1, keepdim=True) + 1e-6).rsqrt() * w, f32(8).weight(), TOKENS)
case("where", lambda x: paddle.where(x[:, :1] > 0, x, paddle.full([1], -1.0)), TOKENS)


@property_test
def layer_chains(rng):
    def build_chain():
        factories = [
            lambda: Affine(1),
            lambda: Affine(4, 1, 1),
            lambda: nn.BatchNorm2D(4),
            lambda: nn.ZeroPad2D([1, 0, 2, 1]),
            nn.Hardswish,
            lambda: nn.Conv2D(4, 4, 1, groups=groups),
            lambda: nn.Conv2D(4, 4, 3, padding=1, groups=groups, bias_attr=False),
            lambda: nn.Conv2DTranspose(4, 4, 2, groups=groups),
        ]
        return nn.Sequential(nn.BatchNorm2D(4), *(factories[index]() for index in factory_indices))

    factory_indices, groups = [rng.randrange(8) for _ in range(6)], rng.choice([1, 2, 4])
    case("batch_norm", build_chain, IMAGE)


# Near x = 15, folding the shift into the layer causes catastrophic cancellation.
NEAR_SHIFT = f32(N, 8, lo=15 - 1e-4, hi=15 + 1e-4)
WEIGHT, BIAS = f32(8, 4).weight(), f32(4).weight()
case("matmul", lambda x, w, b: F.linear((x - 15) / 1e-4, w, b), NEAR_SHIFT, WEIGHT, BIAS)
case("matmul", lambda x, w, b: F.linear(x - 15, w * 1e4, b), NEAR_SHIFT, WEIGHT, BIAS)
case("matmul", lambda x, w: F.linear(x - 15, w) * 1e4, NEAR_SHIFT, WEIGHT)
case("matmul layer_norm", lambda x, w: F.layer_norm(F.linear(x - 15, w), 4, epsilon=1e-12), NEAR_SHIFT, WEIGHT)
case(
    "conv2d",
    lambda x, w: F.conv2d((x - 0.5) / 1e-5, w),
    f32(N, 2, 4, 4, lo=0.5 - 1e-5, hi=0.5 + 1e-5),
    f32(3, 2, 3, 3).weight(),
)
case("matmul", lambda x, w: ((x @ w - 15) * 1e4 + 1) * 3, NEAR_SHIFT, f32.of(np.eye(8)).weight())
case(
    "matmul",
    lambda x, w, b: F.linear((x - 15) / 1e-4, w, b)[:, 1:],
    NEAR_SHIFT,
    WEIGHT,
    f32.of([1e5, 0, 0, 0]).weight(),
)
