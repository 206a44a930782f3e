"""Convolutions and pools whose input is smaller than their window, or empty."""

from itertools import product

import paddle
import paddle.nn.functional as F
from paddle import nn

from harness import N, case, f32, f64

# Paddle rounds (size - kernel) / stride towards zero: a kernel that exceeds the input by less than
# one stride gives one output element.
case(
    "conv2d",
    lambda x, w: F.conv2d(x, w, stride=2),
    f32.of([[[[1, 2]]]], [[[[3, 4]]]]),
    f32.of([[[[1, 10, 100]]]]).weight(),
    openvino=True,
)
case("conv2d", lambda: nn.Conv1D(2, 2, 2, stride=2, dilation=3), f32(N, 2, (9, 3, 2)))
case("conv2d", lambda: nn.Conv2D(2, 3, 4, stride=4), f32(N, 2, (8, 3, 1), (9, 2, 5)), openvino=True)
case("conv2d", lambda x, w: F.conv2d(x, w, stride=3), f64(N, 2, (7, 2, 1), 3), f64(3, 2, 4, 4).weight())
case("conv3d", lambda: nn.Conv3D(1, 2, 3, stride=2), f32(N, 1, (4, 2, 1), 3, (5, 2, 2)))
case("conv2d", lambda x, w: F.conv2d(x, w) + 1, f32(N, 1, 2, 4), f32(2, 1, 3, 3).weight())

EMPTY_IMAGE = f32(N, 2, (5, 0, 4, 0), (6, 3, 0, 0))
for kernel, stride, padding in (3, 1, 1), (3, 2, 1), (1, 1, 0), (1, 1, 1), (2, 2, 0), (3, 2, "SAME"), (2, 3, "SAME"):
    case("conv2d", lambda: nn.Conv2D(2, 3, kernel, stride, padding), EMPTY_IMAGE)
    case("conv2d", lambda: nn.Conv2D(2, 3, kernel, stride, padding), f32(2, 2, 0, 4), constant=True)
for kernel, stride, padding in (2, 2, 0), (3, 1, 1), (3, 2, 0):
    case("conv2d_transpose", lambda: nn.Conv2DTranspose(2, 3, kernel, stride, padding), EMPTY_IMAGE)
for pool, window in product([F.max_pool2d, F.avg_pool2d], [(2, 2, 0), (3, 2, 1), (3, 1, 1), (2, 3, 0)]):
    case("pool2d", lambda x: pool(x, *window), EMPTY_IMAGE)
    case("pool2d", lambda x: pool(x, *window, ceil_mode=True), EMPTY_IMAGE)
for pool in F.max_pool2d, F.avg_pool2d:
    case("pool2d", lambda x: pool(x, 4, 4), f32(N, 2, (8, 3, 1), (9, 2, 5)), openvino=True)
    case("pool2d", lambda x: pool(x, 5, 3, 1), f32(N, 2, (8, 2, 1), (9, 1, 5)), openvino=True)
    case("pool2d", lambda x: pool(x, 2), f32(N, (2, 0), 4, 4))
for pool in F.max_pool3d, F.avg_pool3d:
    case("pool3d", lambda x: pool(x, 3, 2, 1), f32(N, 1, (3, 0), 2, (4, 1)))
case("pool2d", lambda x: F.avg_pool2d(x, 3, 2, 1, exclusive=False), EMPTY_IMAGE)
case("lp_pool2d", lambda x: F.lp_pool2d(x, 2, 3, 2, 1), EMPTY_IMAGE)
case("max_pool2d_with_index", lambda x: F.max_pool2d(x, 3, 2, 1, return_mask=True), EMPTY_IMAGE)
case("max_pool2d_with_index", lambda x: F.max_pool2d(x, 4, 4, return_mask=True), f32(N, 2, (8, 3), (9, 2)))


class ResidualNetwork(nn.Layer):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2D(2, 4, 3, padding=1), nn.BatchNorm2D(4), nn.ReLU(), nn.MaxPool2D(2))
        self.left, self.right = nn.Conv2D(4, 4, 3, padding=1), nn.Conv2D(4, 4, 1)
        self.head = nn.Sequential(nn.Conv2DTranspose(8, 2, 2, 2), nn.Hardswish())

    def forward(self, x):
        x = self.stem(x)
        return self.head(paddle.concat([x, F.relu(self.left(x) + self.right(x))], 1))


case("conv2d pool2d conv2d_transpose", ResidualNetwork, f32(N, 2, (5, 0, 4, 1), (6, 3, 0, 1)))


case(
    "conv2d pool2d",
    lambda: nn.Sequential(*[nn.Conv2D(1, 1, 1) for _ in range(3)], nn.Conv2D(1, 1, 2, 2), nn.AdaptiveAvgPool2D(2)),
    f32(1, 1, (4, 1), (6, 1)),
)
case("conv2d", lambda x, w: nn.functional.conv2d(x, w), f32(1, 0, 4, 3), f32(3, 0, 2, 2), constant=True)
case("conv2d", lambda x, w: nn.functional.conv2d(x, w), f32(1, (2, 0), 4, 3), f32(3, (2, 0), 2, 2))


# Past MAX_GUARDED_DEPTH, dims that depend on data and the pools after a Pad are still guarded.
def build_deep_network(*tail):
    return nn.Sequential(*[nn.Conv2D(1, 1, 1) for _ in range(5)], *tail)


class CropByData(nn.Layer):
    def forward(self, x):
        return paddle.index_select(x, paddle.nonzero(x[0, 0, 0] > x[0, 0, 1]).flatten(), 3)


# The divisor of a window that exceeds the input is the padded width, 3. With the Pad fused, it would be 4.
case("pad3d pool2d", lambda: nn.Sequential(nn.Pad2D([0, 1, 0, 0]), nn.AvgPool2D([1, 4], [1, 3])), f32(1, 1, 1, (2, 6)))
case("pad3d pool2d", lambda: nn.Sequential(nn.Pad2D([0, 1, 0, 0]), nn.AvgPool2D([1, 4], [1, 3])), f32(N, 1, 1, 2))
case(
    "pad3d pool2d",
    lambda: build_deep_network(nn.Pad2D([0, 1, 0, 0]), nn.AvgPool2D([1, 4], [1, 3])),
    f32(1, 1, 1, (2, 6)),
)
case(
    "nonzero conv2d",
    lambda: nn.Sequential(CropByData(), build_deep_network(nn.Conv2D(1, 1, 3, padding=1))),
    f32.of([[[[1, 5, 3], [2, 1, 1]]]], [[[[1, 1, 1], [2, 2, 2]]]]),
)
case(
    "conv2d",
    lambda: nn.Sequential(nn.Conv2D(2, 2, 3, padding=1), nn.ReLU(), nn.Conv2D(2, 2, 3, 2, 1), nn.Conv2D(2, 2, 1)),
    EMPTY_IMAGE,
)
case("conv2d", lambda x, w: F.conv2d(x, w, stride=3), f32(1, 1, 2, 4), f32(2, 1, (3, 4, 2), 3))
