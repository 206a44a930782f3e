from itertools import product

import paddle
from paddle import _C_ops
from paddle.vision.ops import box_coder, prior_box, yolo_box

from harness import N, case, f32, f64, i32, property_test

from ._boxes import make_box_input

ANCHORS = [10, 13, 16, 30]
SIZES = i32(N, 2, lo=40, hi=90)

for clip_bbox, scale_x_y, iou_aware in (True, 1.0, False), (False, 1.05, False), (True, 1.2, True):

    def decode_boxes(x, sizes):
        return yolo_box(x, sizes, ANCHORS, 3, 0.3, 8, clip_bbox, None, scale_x_y, iou_aware, 0.4)

    case("yolo_box", decode_boxes, f32(N, 16 + 2 * iou_aware, (3, 2), (4, 5)), SIZES)
case("yolo_box", lambda x, sizes: yolo_box(x, sizes, [9, 5], 1, 0.0, 32), f32(1, 6, 3, 2), i32(1, 2, lo=40, hi=90))
case("yolo_box", lambda x, sizes: yolo_box(x, sizes, ANCHORS, 2, 0.5, 8), f64(N, 14, 3, 2), SIZES)

FEATURES, IMAGE = (N, 1, (3, 2), (4, 5)), (N, 1, (12, 9), (10, 20))
for options in [
    {"min_sizes": [4.0]},
    {
        "min_sizes": [2.0, 4.0],
        "max_sizes": [5.0, 9.0],
        "aspect_ratios": [2.0, 0.5, 1.0, 3.0],
        "flip": True,
        "clip": True,
    },
    {"min_sizes": [2.0, 4.0], "max_sizes": [5.0, 9.0], "aspect_ratios": [2.0], "min_max_aspect_ratios_order": True},
    {"min_sizes": [3.0], "aspect_ratios": [0.5], "steps": [2.0, 3.0], "offset": 0.25, "variance": [0.1, 0.2, 0.3, 0.4]},
    {"min_sizes": [3.0], "steps": [2.0, 0.0]},
]:
    case("prior_box", lambda x, image: prior_box(x, image, **options), f32(*FEATURES), f32(*IMAGE))
case("prior_box", lambda x, image: prior_box(x, image, [4.0]), f64(1, 1, 3, 2), f64(1, 1, 9, 8), constant=True)

for dtype, stride in (f32, [16.0, 16.0]), (f64, [4.0, 6.0]):
    case(
        "anchor_generator",
        lambda x: _C_ops.anchor_generator(x, [32.0, 50.0], [0.5, 1.0, 2.0], [0.1, 0.1, 0.2, 0.2], stride, 0.5),
        dtype(*FEATURES),
    )

PRIORS = make_box_input(f32, (3,), (5,))
for normalized, (code_type, axis, targets) in product(
    [True, False],
    [
        ("encode_center_size", 0, make_box_input(f32, (2,), (4,), seed=5)),
        ("decode_center_size", 0, f32(N, (3, 5), 4)),
        ("decode_center_size", 1, f32((3, 5), N, 4)),
    ],
):
    variances = f32((3, 5), 4, lo=0.1, hi=1)
    case("box_coder", lambda p, v, t: box_coder(p, v, t, code_type, normalized, axis), PRIORS, variances, targets)
    variance_list = [0.1, 0.2, 0.3, 0.4] if normalized else []
    case(
        "box_coder",
        lambda p, t: _C_ops.box_coder(p, None, t, code_type, normalized, axis, variance_list),
        PRIORS,
        targets,
    )
case("box_coder", lambda p, v, t: box_coder(p, v, t, "decode_center_size"), f64(3, 4), f64(3, 4), f64(N, 3, 4))
case(
    "box_coder",
    lambda p, t: box_coder(p, [0.1, 0.1, 0.2, 0.2], t, "decode_center_size"),
    f64(3, 4),
    f64(N, 3, 4),
    refused="misreads",
)


def clip_with_lod(boxes, info):
    """Paddle can clip only boxes that have LoD, which this op gives them."""
    count = paddle.shape(boxes)[:1].astype("int32")
    return _C_ops.box_clip(_C_ops.distribute_fpn_proposals(boxes, count, 2, 2, 2, 1, False)[0][0], info)


case("box_clip", clip_with_lod, f32(N, 4, lo=-5, hi=20), f32.of([[21, 15, 2]], [[9, 12, 0.7]]))
case("box_clip", lambda boxes, info: _C_ops.box_clip(boxes, info), f32(3, 4), f32(2, 3), refused="LoD")


@property_test
def priors(rng):
    small = [rng.uniform(1, 5) for _ in range(rng.randint(1, 3))]
    large = rng.choice([None, [size * 2 for size in small]])
    ratios = rng.choices([0.5, 1.0, 2.0, 3.0], k=rng.randint(1, 4))
    flip, clip, order = (rng.random() < 0.5 for _ in range(3))
    options = small, large, ratios, [0.1, 0.1, 0.2, 0.2], flip, clip, rng.choice([[0.0, 0.0], [3.0, 2.0]]), 0.5, order
    case("prior_box", lambda x, image: prior_box(x, image, *options), f32(*FEATURES), f32(*IMAGE))
