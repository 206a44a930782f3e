"""Each runtime has its own random number generator, so these compare distributions, at six standard errors or more."""

import numpy as np
import paddle
import paddle.nn.functional as F

from harness import case, f32, f64, set_attributes

SAMPLE_COUNTS = (20000, 20001)
PROBABILITIES = [0.1, 0.0, 0.6, 0.3]
ROWS = f32.of([PROBABILITIES] * SAMPLE_COUNTS[0], [PROBABILITIES[::-1]] * SAMPLE_COUNTS[1])


def assert_same_distribution(inputs, expected, actual):
    """The Kolmogorov-Smirnov test, for each column."""
    for expected_values, actual_values in zip(
        *(np.sort(a[0].reshape(len(a[0]), -1), 0).T for a in (expected, actual)), strict=True
    ):
        points = np.concatenate([expected_values, actual_values])
        distance = np.abs(
            np.searchsorted(expected_values, points, "right") - np.searchsorted(actual_values, points, "right")
        ).max()
        assert distance / len(actual_values) < 0.035


for count, replacement in (1, False), (3, True), (2, False):
    case("multinomial", lambda p: paddle.multinomial(p * 5, count, replacement), ROWS, check=assert_same_distribution)
case(
    "multinomial",
    lambda p: paddle.multinomial(p, SAMPLE_COUNTS[0], True),
    f64.of(PROBABILITIES, PROBABILITIES[::-1]),
    check=assert_same_distribution,
)
case(
    "multinomial",
    lambda p: paddle.multinomial(p),
    f32.of([[1e-30, 1, 1e-20]], [[1, 1e-30, 1e-20]]),
    options="--sampling argmax",
)

case(
    "gaussian",
    lambda x: paddle.normal(1.0, 2.0, [paddle.shape(x)[0]]),
    f32(SAMPLE_COUNTS),
    check=assert_same_distribution,
)
case(
    "gaussian",
    lambda x: paddle.randn([paddle.shape(x)[0]]) - paddle.randn([paddle.shape(x)[0]]),
    f32(SAMPLE_COUNTS),
    check=assert_same_distribution,
)
case("gaussian", lambda x: x + paddle.randn([3]), f32(3), edit=set_attributes("gaussian", seed=7), refused="seed")
case(
    "gaussian_inplace",
    lambda x: paddle._C_ops.gaussian_inplace(x, 1.0, 2.0, 0),
    f32(SAMPLE_COUNTS),
    check=assert_same_distribution,
)
case(
    "uniform",
    lambda x: paddle.uniform([paddle.shape(x)[0]], "float64", -2, 5),
    f32(SAMPLE_COUNTS),
    check=assert_same_distribution,
)
case(
    "randint", lambda x: paddle.randint(-2, 5, [paddle.shape(x)[0]]), f32(SAMPLE_COUNTS), check=assert_same_distribution
)
case("bernoulli", lambda p: paddle.bernoulli(p), ROWS, check=assert_same_distribution)
case("exponential", lambda x: (x * 2).exponential_(3.0), f32(SAMPLE_COUNTS), check=assert_same_distribution)
for hard in False, True:
    case("gumbel_softmax", lambda x: F.gumbel_softmax(x * 3, 0.5, hard), ROWS, check=assert_same_distribution)


def assert_shuffled(inputs, expected, actual):
    assert sorted(actual[0]) == list(range(50)) != list(actual[0])


case("randperm", lambda: paddle.randperm(50, "int32"), constant=True, check=assert_shuffled)
