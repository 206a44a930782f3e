"""Loss layers."""

import paddle
import paddle.nn.functional as F
from paddle import _C_ops, nn

from harness import N, case, f32, f64, i32, i64

PROBABILITIES = f32(N, 4, lo=0.01, hi=0.99)
LABELS = i64.of([1, 3], [0, 2, 1])
SOFTMAX = "cross_entropy_with_softmax"

case(SOFTMAX, lambda x, y: F.cross_entropy(x, y, ignore_index=1), f32(N, 4), LABELS)
case(SOFTMAX, lambda x, y, w: F.cross_entropy(x, y, w), f64(N, 4), i64.of([1, 3], [0, 2, 1]), f64(4, lo=1))
case(
    SOFTMAX,
    lambda x, y: F.cross_entropy(x, y, reduction="none"),
    f32.of([[200, 0], [0, 70]]),
    i32.of([1, 0], [-100, 1]),
)
case(SOFTMAX, lambda x, y: F.cross_entropy(x, y, axis=1, reduction="none"), f32(N, 4, 5), i64(N, 1, 5, lo=0, hi=3))
case(SOFTMAX, lambda x, y: F.cross_entropy(x * 50, y, axis=1, reduction="none"), f64(N, 4, 5), i64(N, 5, lo=0, hi=3))
case(SOFTMAX, lambda x, y: F.cross_entropy(x, y, soft_label=True, reduction="sum"), f32(N, 4), PROBABILITIES)
case(SOFTMAX, lambda x, y: F.cross_entropy(x, y, label_smoothing=0.2), f32(N, 4), LABELS)
case(SOFTMAX, lambda x, y: F.cross_entropy(x, y, use_softmax=False), f32.of([[0, 1]], [[0.3, 0.7]]), i64.of([0]))
case(SOFTMAX, lambda x, y: F.softmax_with_cross_entropy(x, y, return_softmax=True), f32(N, 4), i64(N, 1, lo=0, hi=3))

for reduction in "none", "sum", "mean":
    case("nll_loss", lambda x, y, w: F.nll_loss(x, y, w, 1, reduction), f32(N, 4), LABELS, f32(4, lo=1))
    case("identity_loss", lambda x: paddle.incubate.identity_loss(x, reduction), f32(N, 4))
case("nll_loss", lambda x, y: F.nll_loss(x, y), f64(N, 4, 2, 3), i64(N, 2, 3, lo=0, hi=3))
case("nll_loss", lambda x, y: F.nll_loss(x, y), f32(2, 4), i64.of([-100, -100], [1, -100]))
for reduction in "none", "sum", "mean", "batchmean":
    case("kldiv_loss", lambda x, y: _C_ops.kldiv_loss(x, y, reduction, False), f32(N, 4), f32(N, 4))
case("kldiv_loss", lambda x, y: F.kl_div(x, y, log_target=True), f64(N, 4), f64(N, 4))

case(
    "bce_loss", lambda x, y: F.binary_cross_entropy(x, y, reduction="none"), f32.of([0, 1, 0.3, 1]), f32(4, lo=0, hi=1)
)
case("log_loss", lambda x, y: F.log_loss(x, y, 0.01), f32(N, 1, lo=0, hi=1), f32(N, 1, lo=0, hi=1))
SIGMOID = "sigmoid_cross_entropy_with_logits"
case(SIGMOID, lambda x, y: F.binary_cross_entropy_with_logits(x * 40, y, reduction="none"), f32(N, 4), PROBABILITIES)
case(SIGMOID, lambda x, y, w: F.binary_cross_entropy_with_logits(x, y, pos_weight=w), f32(2, 4), f32(2, 4), f32(4))
case(SIGMOID, lambda x, y, w: getattr(_C_ops, SIGMOID)(x, y, w, True, -1), f32(4), f32.of([0, -1, 1, 0.4]), f32(4))
case(SIGMOID, lambda x, y: F.sigmoid_focal_loss(x, y), f32(N, 4), PROBABILITIES)
case("huber_loss", lambda x, y: F.smooth_l1_loss(x, y, "none", 1.5), f32(N, 4), f32(N, 4))
case(
    "hinge_loss",
    lambda x, y: _C_ops.hinge_loss(x, y),
    f32.of([[float("nan")]] * 19, [[0.5]]),
    f32((19, 1), 1, lo=0, hi=1),
)
case("hinge_loss", lambda x, y: _C_ops.hinge_loss(x, y), f32(9, 1), f32(9, 1, lo=0, hi=1))
case("label_smooth", lambda x: F.label_smooth(x, epsilon=0.2), f32(2, N))
case("label_smooth", lambda x, prior: F.label_smooth(x, prior), f64(N, 2, 4), f64(1, 4))
case("accuracy", lambda x, y: paddle.metric.accuracy(x, y, 2), f32((30, 7), 4), i64((30, 7), 1, lo=0, hi=3))
case("hsigmoid_loss", lambda: nn.HSigmoidLoss(3, 6), f32(6, 3), i64.of(range(6)))
case(
    "hsigmoid_loss",
    lambda x, y, w, path, code: F.hsigmoid_loss(x * 20, y, 4, w, None, path, code),
    f32(2, 3),
    i64.of([0, 1]),
    f32(4, 3),
    i64.of([[0, 2, -1], [1, 3, 0]]),
    i64.of([[1, 0, -1], [0, 1, 1]]),
)


def losses_of_other_ops(x, y):
    signs = y.sign()
    return (
        F.mse_loss(x, y),
        F.l1_loss(x, y),
        F.margin_ranking_loss(x, y, signs),
        F.hinge_embedding_loss(x, signs),
        F.soft_margin_loss(x, signs),
        F.cosine_embedding_loss(x, y, signs[:, 0]),
        F.triplet_margin_loss(x, y, x * y),
        F.poisson_nll_loss(x, y.abs()),
        F.multi_label_soft_margin_loss(x, signs),
    )


case("mean", losses_of_other_ops, f32(3, 4), f32(3, 4))


def compute_margin_cross_entropy(cosines, labels):
    shifted = paddle.cos(paddle.acos(cosines) * 1.1 + 0.5) - 0.2
    logits = paddle.where(F.one_hot(labels, 4) > 0, shifted, cosines) * 8
    return F.softmax(logits), F.cross_entropy(logits, labels.unsqueeze(1), reduction="none")


case(
    "margin_cross_entropy",
    lambda x, y: _C_ops.margin_cross_entropy(x, y, True, 0, 0, 1, 1.1, 0.5, 0.2, 8.0),
    f32(N, 4, lo=-1, hi=1),
    LABELS,
    same_as=compute_margin_cross_entropy,
)
