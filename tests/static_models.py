"""Exports models whose input x is declared as [2, 3, 8, 12]: `python -m static_models DIRECTORY`."""

import sys

import paddle
import paddle.nn.functional as F
from paddle import nn


def make_classifier():
    return nn.Sequential(
        nn.Conv2D(3, 4, 3, 2, "SAME"), nn.BatchNorm2D(4), nn.AdaptiveAvgPool2D(2), nn.Flatten(), nn.Linear(16, 2)
    )


def use_exported_dims(x):
    """The export converts each static dim to a constant."""
    height, width = x.shape[2:]
    resized = F.interpolate(x, [2 * height, 2 * width]), F.interpolate(x, scale_factor=2)
    return x.reshape([-1, width]), x[:, :, : height // 2], paddle.shape(x), paddle.zeros_like(x) + x.mean(), *resized


def read_earlier_item(x):
    """The first use of the array is a read, before any write gives its items a type."""
    array = paddle.tensor.create_array("float32")
    index, total = paddle.zeros([1], "int64"), x
    while index < 3:
        if index > 0:
            total = total + paddle.tensor.array_read(array, index - 1)
        paddle.tensor.array_write(total * 2, index, array)
        index += 1
    return total, paddle.stack(array)


def flatten_image(x):
    return x.reshape([2, 3, x.shape[2] * x.shape[3]])


def unbind_rows(x):
    return paddle.unbind(x, 2)


def unstack_rows(x):
    return paddle.unstack(x, 2)


def split_rows(x):
    return paddle.split(x, [3, 5], 2)


if __name__ == "__main__":
    paddle.seed(0)
    layers = {"classifier": make_classifier(), "linear": nn.Sequential(nn.Flatten(), nn.Linear(3 * 8 * 12, 2))}
    for layer in layers.values():
        layer.eval()
    functions = use_exported_dims, read_earlier_item, flatten_image, unbind_rows, unstack_rows, split_rows
    for name, model in (layers | {function.__name__: function for function in functions}).items():
        input_spec = [paddle.static.InputSpec([2, 3, 8, 12], "float32", "x")]
        model = paddle.jit.to_static(model, input_spec, full_graph=True)
        paddle.jit.save(model, f"{sys.argv[1]}/{name}/inference")
