"""Dynamic programming over padded sequences: CTC loss and Viterbi decoding."""

from math import inf

import paddle
import paddle.nn.functional as F
from paddle import text

from harness import N, case, f32, f64, i32, i64, property_test

for has_end_tags in False, True:
    case(
        "viterbi_decode",
        lambda x, transitions, lengths: text.viterbi_decode(x, transitions, lengths, has_end_tags),
        f32((4, 2), (6, 3), 5),
        f32(5, 5).weight(),
        i64.of([5, 1, 0, 3], [1, 1]),
    )

for blank, reduction, spec in (0, "none", f32), (4, "mean", f64):
    case(
        "warpctc",
        lambda x, labels, steps, counts: F.ctc_loss(x, labels, steps, counts, blank, reduction),
        spec((6, 3), N, 5),
        i32.of([[1, 1, 2], [3, 2, 0]], [[2, 2], [1, 3], [3, 0]]),
        i64.of([6, 4], [2, 3, 1]),
        i64.of([3, 2], [2, 2, 1]),
    )
case(
    "warpctc",
    lambda x, y, m, n: F.ctc_loss(x, y, m, n, 0, "none"),
    f32(3, 2, 4),
    i32.of([[1], [2]]),
    i64.of([3, 2]),
    i64.of([0, 1]),
)
case(
    "warpctc",
    lambda x, *rest: F.ctc_loss(x + paddle.to_tensor([0, 0, -inf, 0]), *rest),
    f32(4, 1, 4),
    i32.of([[1, 3]]),
    i64.of([4]),
    i64.of([2]),
)


@property_test
def viterbi_shapes(rng):
    batch, steps, tags, has_end_tags = rng.randint(1, 4), rng.randint(1, 7), rng.randint(3, 6), rng.random() < 0.5
    case(
        "viterbi_decode",
        lambda x, transitions, lengths: text.viterbi_decode(x, transitions, lengths, has_end_tags),
        f64(batch, steps, tags),
        f64(tags, tags),
        i64(batch, lo=1, hi=steps),
    )
