import numpy as np
from paddle import _C_ops
from paddle.vision.ops import matrix_nms, nms

from harness import case, f32, f64, i32, i64, property_test

from ._boxes import make_box_input, make_tied_scores


def make_nms_options(
    score_threshold=0.25, nms_top_k=-1, keep_top_k=-1, iou_threshold=0.4, normalized=True, eta=1.0, background=-1
):
    return score_threshold, nms_top_k, keep_top_k, iou_threshold, normalized, eta, background


def add_multiclass_nms_case(options, boxes, scores, counts=None, **case_options):
    if counts:
        case(
            "multiclass_nms3",
            lambda b, s, n: _C_ops.multiclass_nms3(b, s, n, *options),
            boxes,
            scores,
            counts,
            **case_options,
        )
    else:
        case(
            "multiclass_nms3", lambda b, s: _C_ops.multiclass_nms3(b, s, None, *options), boxes, scores, **case_options
        )


BATCHES = make_box_input(f32, (3, 20), (1, 5), (2, 12)), make_tied_scores(f32, (3, 3, 20), (1, 3, 5), (2, 3, 12))
REGIONS = make_box_input(f32, (20, 3), (5, 3), (0, 3)), make_tied_scores(f32, (20, 3), (5, 3), (0, 3))
COUNTS = i32.of([8, 0, 12], [5], [0, 0])

for options in [
    make_nms_options(),
    make_nms_options(nms_top_k=8, keep_top_k=7),
    make_nms_options(nms_top_k=3, background=0),
    make_nms_options(keep_top_k=1, background=2),
    make_nms_options(keep_top_k=2**31 - 1, nms_top_k=2**31 - 1, background=3, score_threshold=-1.0),
    make_nms_options(normalized=False, nms_top_k=9, keep_top_k=10, background=1),
    make_nms_options(iou_threshold=0.9, eta=0.8),
    make_nms_options(iou_threshold=0.0),
    make_nms_options(iou_threshold=1.5, keep_top_k=9),
    make_nms_options(iou_threshold=-0.5),
]:
    add_multiclass_nms_case(options, *BATCHES)
    add_multiclass_nms_case(options, *REGIONS, COUNTS)
for options in (
    make_nms_options(keep_top_k=0),
    make_nms_options(nms_top_k=0),
    make_nms_options(score_threshold=1.0, keep_top_k=5),
):
    add_multiclass_nms_case(options, *BATCHES)
add_multiclass_nms_case(
    make_nms_options(keep_top_k=6), make_box_input(f64, (3, 20), (1, 5)), make_tied_scores(f64, (3, 3, 20), (1, 3, 5))
)
add_multiclass_nms_case(
    make_nms_options(nms_top_k=8, keep_top_k=5), make_box_input(f32, (1, 12), (1, 12)), f32(1, 2, 12, lo=0, hi=1)
)
add_multiclass_nms_case(
    make_nms_options(nms_top_k=8, keep_top_k=5), make_box_input(f32, (2, 0), (2, 6)), f32(2, 2, (0, 6), lo=0, hi=1)
)
add_multiclass_nms_case(make_nms_options(), f32(1, 3, 8), f32(1, 2, 3), refused="should have size 4")

# No selected box, one selected box, and an image without boxes between two that have some.
sparse_scores = f32.of(np.zeros((3, 1, 2)), [[[0, 0]], [[0, 1]], [[0, 0]]], [[[1, 0]], [[0, 0]], [[0, 1]]])
add_multiclass_nms_case(make_nms_options(keep_top_k=4), make_box_input(f32, (3, 2)), sparse_scores)
case(
    "multiclass_nms3",
    lambda b, s: _C_ops.multiclass_nms3(b, s, None, 0.5, 9, 4, 0.5, True, 1.0, -1)[::2],
    make_box_input(f32, (3, 2)),
    sparse_scores,
)

# An IoU of exactly 0.5, and a box with swapped corners.
pairs = f32.of([[[0, 0, 4, 4], [0, 0, 4, 2]]], [[[0, 0, 4, 4], [4, 0, 0, 4]]], [[[0, 4, 4, 0], [0, 0, 4, 4]]])
# In Paddle, two touching boxes with zero area suppress each other, as does a box with both corners swapped.
zero_area_boxes = f32.of(
    [[[5, 1, 5, 4], [5, 2, 5, 6]]], [[[0, 0, 4, 4], [3.5, 3.5, 0, 0]]], [[[0, 0, 1, 1], [2, 2, 3, 3]]]
)
add_multiclass_nms_case(make_nms_options(), zero_area_boxes, f32.of([[[0.9, 0.8]]]))
add_multiclass_nms_case(make_nms_options(iou_threshold=0.5), pairs, f32.of([[[0.9, 0.8]]]))

# Boxes with zero area, swapped corners, and gaps of less than a pixel.
degenerate_boxes = np.random.default_rng(0).integers(0, 5, (40, 2, 4)) / 2
add_multiclass_nms_case(make_nms_options(), f32.of(degenerate_boxes), f32(40, 2, lo=0, hi=1), i32.of([15, 25]))
add_multiclass_nms_case(
    make_nms_options(normalized=False, iou_threshold=0.1),
    f32.of(degenerate_boxes.reshape(2, 40, 4)),
    f32(2, 2, 40, lo=0, hi=1),
)


def add_matrix_nms_case(boxes, scores, threshold=0.25, post_threshold=0.2, nms_top_k=-1, keep_top_k=-1, **options):
    """The order of equal scores is unspecified in this op."""
    case(
        "matrix_nms",
        lambda b, s: matrix_nms(b, s, threshold, post_threshold, nms_top_k, keep_top_k, return_index=True, **options),
        boxes,
        scores,
    )


SCORES = f32((3, 1, 2), 3, (20, 5, 12), lo=0, hi=1)
for gaussian in False, True:
    add_matrix_nms_case(BATCHES[0], SCORES, use_gaussian=gaussian)
    add_matrix_nms_case(
        BATCHES[0], SCORES, nms_top_k=6, keep_top_k=7, use_gaussian=gaussian, gaussian_sigma=3.0, background_label=-1
    )
    for normalized in False, True:
        degenerate_scores = f32(2, 2, 40, lo=0, hi=1)
        add_matrix_nms_case(
            f32.of(degenerate_boxes.reshape(2, 40, 4)), degenerate_scores, use_gaussian=gaussian, normalized=normalized
        )
add_matrix_nms_case(BATCHES[0], SCORES, post_threshold=1.0)
add_matrix_nms_case(make_box_input(f32, (3, 2)), sparse_scores, background_label=-1, keep_top_k=1)
add_matrix_nms_case(make_box_input(f64, (2, 9)), f64(2, 3, 9, lo=0, hi=1), keep_top_k=5, background_label=1)

for dtype, threshold in (f32, 0.3), (f32, 0.0), (f32, 1.5), (f64, 0.3):
    case("nms", lambda b: nms(b, threshold), make_box_input(dtype, (20,), (1,), (7,)))
for dtype in f32, f64:
    case("nms", lambda b: nms(b, 0.25), dtype.of(degenerate_boxes.reshape(80, 4), degenerate_boxes[:, 1]))
case("nms", lambda b: nms(b, -0.5), f32(3, 4), refused="negative")
case("nms", lambda b, s: nms(b, 0.4, s), make_box_input(f32, (20,), (7,)), f32((20, 7)))
for top_k in None, 5:
    case(
        "nms",
        lambda b, s, c: nms(b, 0.3, s, c, [0, 1, 2], top_k),
        make_box_input(f32, (20,), (20,)),
        f32(20),
        i64.of(np.arange(20) % 3, np.arange(20) // 7),
    )


@property_test
def matrix_options(rng):
    shapes = [(rng.randint(1, 3), rng.randint(1, 25)) for _ in range(2)]
    batches, counts = zip(*shapes, strict=True)
    add_matrix_nms_case(
        make_box_input(f32, *shapes, seed=rng.randrange(1000)),
        f32(batches, rng.randint(1, 4), counts, lo=0, hi=1),
        *(rng.choice([0.0, 0.3, 0.9]) for _ in range(2)),
        *(rng.choice([-1, 1, 5, 50]) for _ in range(2)),
        use_gaussian=rng.random() < 0.5,
        normalized=rng.random() < 0.5,
        background_label=rng.randint(-1, 2),
    )


@property_test
def multiclass_options(rng):
    options = make_nms_options(
        rng.choice([-1.0, 0.0, 0.5, 0.875]),
        rng.choice([-1, 1, 4, 50]),
        rng.choice([-1, 1, 5, 50]),
        rng.choice([0.0, 0.25, 0.5, 0.75]),
        rng.random() < 0.7,
        rng.choice([1.0, 1.0, 0.9]),
        rng.randint(-1, 3),
    )
    seed, classes = rng.randrange(1000), rng.randint(1, 4)
    if rng.random() < 0.6:
        shapes = [(rng.randint(1, 3), rng.randint(1, 25)) for _ in range(2)]
        scores = make_tied_scores(f32, *((n, classes, m) for n, m in shapes), seed=seed)
        add_multiclass_nms_case(options, make_box_input(f32, *shapes, seed=seed, rounded=True), scores)
    else:
        counts = [[rng.randint(0, 12) for _ in range(rng.randint(1, 3))] for _ in range(2)]
        shapes = [(sum(image_counts), classes) for image_counts in counts]
        boxes = make_box_input(f32, *shapes, seed=seed, rounded=True)
        add_multiclass_nms_case(options, boxes, make_tied_scores(f32, *shapes, seed=seed), i32.of(*counts))
