"""Ops that rearrange the pixels, channels and frames of images and signals."""

import paddle
import paddle.nn.functional as F
from paddle import signal

from harness import N, case, f32, f64, i64, property_test


def make_image(layout, channels, height, width, dtype=f32, batch=N):
    return dtype(batch, channels, height, width) if layout == "NCHW" else dtype(batch, height, width, channels)


for layout in "NCHW", "NHWC":
    case("pixel_shuffle", lambda x: F.pixel_shuffle(x, 2, layout), make_image(layout, 8, (2, 3), (3, 1)))
    case("pixel_unshuffle", lambda x: F.pixel_unshuffle(x, 2, layout), make_image(layout, 3, 4, 6))
    case("channel_shuffle", lambda x: F.channel_shuffle(x, 3, layout), make_image(layout, 6, (2, 3), (3, 1)))
    case(
        "temporal_shift",
        lambda x: F.temporal_shift(x, 3, 0.25, data_format=layout),
        make_image(layout, 7, 2, N, batch=(3, 6)),
    )
case("pixel_shuffle", lambda x: F.pixel_shuffle(x, 3), f64(1, 9, 2, 2))
case("shuffle_channel", lambda x: paddle._C_ops.shuffle_channel(x, 2), f32(N, 6, 2, 2))
case("temporal_shift", lambda x: F.temporal_shift(x, 2, 0.3), f32(4, (3, 10), 1, 2))

case("frame", lambda x: signal.frame(x, 3, 2), f32(N, (8, 3)))
case("frame", lambda x: signal.frame(x, 2, 3, 0), i64(9, 2))
case("frame", lambda x: signal.frame(x, 3, 1, 0), f32((4, 6)))
case("overlap_add", lambda x: signal.overlap_add(x, 2), f32(N, 5, (3, 1)))
case("overlap_add", lambda x: signal.overlap_add(x, 1, 0), i64(4, 3, 2))
case("overlap_add", lambda x: signal.overlap_add(x, 3, 0), f64(N, 3))


@property_test
def shifts(rng):
    layout, frames, ratio = rng.choice(["NCHW", "NHWC"]), rng.randint(1, 3), rng.choice([0.1, 0.125, 0.2, 0.35, 0.49])
    spec = make_image(layout, rng.randint(1, 20), 2, 1, batch=(frames, 2 * frames))
    case("temporal_shift", lambda x: F.temporal_shift(x, frames, ratio, data_format=layout), spec)
