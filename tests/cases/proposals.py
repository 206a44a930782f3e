import numpy as np
from paddle import _C_ops
from paddle.vision.ops import distribute_fpn_proposals, generate_proposals

from harness import N, case, f32, f64, i32, property_test

from ._boxes import make_box_input, make_tied_scores


def add_proposals_case(dtype=f32, sizes=None, seed=0, **options):
    case(
        "generate_proposals",
        lambda s, d, size, a, v: generate_proposals(s, d, size, a, v, return_rois_num=True, **options),
        dtype(N, 2, (3, 2), 4),
        dtype(N, 8, (3, 2), 4, lo=-1, hi=1),
        sizes or dtype(N, 2, lo=10, hi=20),
        make_box_input(dtype, (3, 4, 2), (2, 4, 2), seed=seed),
        dtype((3, 2), 4, 2, 4, lo=0.1, hi=1),
    )


for pixel_offset in False, True:
    add_proposals_case(pixel_offset=pixel_offset)
    add_proposals_case(pixel_offset=pixel_offset, pre_nms_top_n=18, post_nms_top_n=4, min_size=5.0)
    add_proposals_case(pixel_offset=pixel_offset, pre_nms_top_n=0, post_nms_top_n=0, nms_thresh=0.8, eta=0.9)
    # Only some images are large enough for a box.
    add_proposals_case(pixel_offset=pixel_offset, min_size=4.0, sizes=f32.of([[2, 2], [20, 20]], [[2, 9]] * 3))
add_proposals_case(nms_thresh=0.0, post_nms_top_n=3)
add_proposals_case(f64, post_nms_top_n=5)
case(
    "generate_proposals",
    lambda s, d, size, a, v: generate_proposals(s, d, size, a, v, 9, 5, return_rois_num=True)[0],
    f32(1, 2, 3, 2),
    f32(1, 8, 3, 2, lo=-1, hi=6),
    f32(1, 2, lo=900, hi=999),
    make_box_input(f32, (12,)),
    f32(12, 4, lo=0.9, hi=1),
)

# Side lengths at the boundaries between levels, zero-area and swapped boxes, and a row that belongs to no image.
SIDES = [56, 448, 111, 112, 0, 224, -300, 223, 900, 447, 10]
SQUARES = [[5, 5, 5 + side, 5 + side] for side in SIDES]
for dtype, pixel_offset, levels in (f32, False, (2, 5)), (f32, True, (2, 5)), (f64, False, (3, 4)):

    def distribute_proposals(boxes, counts):
        level_boxes, restore, level_counts = distribute_fpn_proposals(boxes, *levels, 4, 224, pixel_offset, counts)
        return *level_boxes, restore, *level_counts

    case("distribute_fpn_proposals", distribute_proposals, dtype.of(SQUARES, SQUARES[:3]), i32.of([4, 2, 5], [2]))

for dtype, post_nms_top_n, counts in (f32, 7, [3, 3]), (f64, 50, [3, 3]), (f32, 50, [2, 0, 4]):
    case(
        "collect_fpn_proposals",
        lambda a, b, s, t, m, n: _C_ops.collect_fpn_proposals([a, b], [s, t], [m, n], post_nms_top_n),
        dtype((6, 2), 4),
        dtype((4, 3), 4),
        make_tied_scores(dtype, (6, 1), (2, 1)),
        make_tied_scores(dtype, (4, 1), (3, 1), seed=1),
        i32.of(counts, [2]),
        i32.of(np.bincount(np.arange(4) % len(counts)), [3]),
    )


@property_test
def proposal_options(rng):
    add_proposals_case(
        seed=rng.randrange(1000),
        pre_nms_top_n=rng.choice([-1, 1, 10, 100]),
        post_nms_top_n=rng.choice([-1, 1, 6, 100]),
        nms_thresh=rng.choice([0.1, 0.5, 0.7, 1.0]),
        min_size=rng.choice([0.0, 3.0, 9.0]),
        eta=rng.choice([1.0, 0.9]),
        pixel_offset=rng.random() < 0.5,
    )
