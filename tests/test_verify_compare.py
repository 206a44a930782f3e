"""The comparisons must detect differences, since every other test depends on them."""

import numpy as np
import pytest

from pir_verify.common import BadInputError, MismatchError
from pir_verify.compare import FLOAT16_TOLERANCE, MODEL_TOLERANCE, OP_TOLERANCE, Tolerance, compare_tensors
from pir_verify.outputs import FLOAT16_RULES, Detections, OutputRule, Rules, compare_outputs


def is_match(expected, actual, tolerance=MODEL_TOLERANCE):
    return compare_tensors(np.array(expected), np.array(actual), tolerance).problem is None


@pytest.mark.parametrize(
    ("tolerance", "accepted", "rejected"),
    [
        (MODEL_TOLERANCE, [10.01, 0.0009], [[10.012, 0], [10, 0.0011]]),
        (OP_TOLERANCE, [10.001, 0.00009], [[10.0012, 0], [10, 0.00011]]),
        (FLOAT16_TOLERANCE, [10.19, 0.19], [[10.21, 0], [10, 0.21], [np.inf, 0]]),
    ],
)
def test_float_tolerances(tolerance, accepted, rejected):
    assert is_match([10.0, 0], accepted, tolerance)
    assert not any(is_match([10.0, 0], values, tolerance) for values in rejected)


def test_small_outputs_get_a_small_tolerance():
    assert not is_match(np.full(18000, 1 / 18000), np.full(18000, 1 / 17000))


def test_infinities_and_nans_must_have_equal_indices_and_mask_no_error():
    assert is_match([np.nan, np.inf, 1], [np.nan, np.inf, 1])
    for actual in [0, np.inf, 1], [np.nan, -np.inf, 1], [np.nan, np.inf, np.nan], [np.nan, np.inf, 2]:
        assert not is_match([np.nan, np.inf, 1], actual)


def test_dtypes_and_shapes():
    assert not is_match(np.float32(1), np.float64(1))
    assert not is_match(1.0, [1.0])
    assert not is_match(1.0, 2.0)
    assert not is_match(np.zeros((0, 2)), np.zeros((0, 3)))


def test_integers_must_be_equal_except_in_label_maps():
    assert not is_match([2**60], [2**60 + 1])
    assert not is_match([True], [False])
    labels = np.zeros((1, 100, 100), int)
    ten, eleven = (np.arange(10000).reshape(labels.shape) < count for count in (10, 11))
    assert is_match(labels, labels + ten)
    assert not is_match(labels, labels + eleven)
    assert not is_match(labels, labels + ten, OP_TOLERANCE)
    assert not is_match(labels[0], labels[0] + ten[0])
    assert is_match([0, 0], [1, 0], Tolerance(max_abs=1, mean_abs=0.5))
    assert not is_match([0, 0], [1, 1], Tolerance(max_abs=1, mean_abs=0.5))


@pytest.fixture
def detector():
    """Rows with a reading order, the row counts of two images, and masks."""
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.integers(0, 3, 100), rng.random(100), 800 * rng.random((100, 4)), np.arange(100)])
    return [rows, np.array([60, 40], np.int32), rng.integers(0, 2, (100, 8, 8))]


def list_mismatched_outputs(expected, actual, rules=None):
    return [i for i, result in enumerate(compare_outputs(expected, actual, rules or Rules())) if result.problem]


def reorder_rows(outputs, order):
    return [outputs[0][order], outputs[1], outputs[2][order]]


def test_detections_may_swap_within_an_image_only(detector):
    swapped = reorder_rows(detector, np.r_[59:-1:-1, 60:100])
    swapped[0][:, 6] = np.arange(100)
    assert list_mismatched_outputs(detector, swapped) == []
    assert list_mismatched_outputs(detector, swapped, Rules(infers_detections=False)) == [0, 2]
    assert list_mismatched_outputs(detector, reorder_rows(detector, np.r_[99:-1:-1])) == [0]
    assert list_mismatched_outputs(detector, [swapped[0], *detector[1:]]) == [2]


@pytest.mark.parametrize(("count", "shift", "expected_mismatches"), [(100, 0.7, []), (1, 0.9, [0])])
def test_detections_within_a_thousandth_of_the_range(detector, count, shift, expected_mismatches):
    rows = detector[0].copy()
    rows[:count, 3] += shift
    assert list_mismatched_outputs(detector, [rows, *detector[1:]]) == expected_mismatches


def replace_rows(outputs, indices, column, value):
    rows = outputs[0].copy()
    rows[indices, column] = value
    return [rows, *outputs[1:]]


def get_ranking(detector):
    """Returns the row indices of the first image, by descending score."""
    return np.argsort(-detector[0][:60, 1])


@pytest.mark.parametrize("rules", [Rules(), FLOAT16_RULES])
@pytest.mark.parametrize("columns", [slice(None), 1, slice(2, 6)])
def test_best_detections_must_match(detector, rules, columns):
    assert list_mismatched_outputs(
        detector, replace_rows(detector, get_ranking(detector)[:3], columns, -100), rules
    ) == [0]
    assert list_mismatched_outputs(detector, replace_rows(detector, get_ranking(detector)[:3], columns, 0), rules) == [
        0
    ]


def test_only_rows_tied_at_the_cutoff_may_differ(detector):
    ranking = get_ranking(detector)
    tied = replace_rows(detector, ranking[-6:], 1, 0.2 + np.linspace(0, 5e-4, 6))
    tied[0][ranking[:-6], 1] += 0.21
    assert list_mismatched_outputs(tied, replace_rows(tied, ranking[-5:], 2, 900)) == []
    assert list_mismatched_outputs(tied, replace_rows(tied, ranking[-6:], 2, 900)) == [0]
    assert list_mismatched_outputs(tied, replace_rows(tied, ranking[-7], 2, 900)) == [0]
    for score in 0.19, 0.21:
        assert list_mismatched_outputs(tied, replace_rows(tied, ranking[-1], 1, score)) == [0]
    # Each image has its own cutoff.
    tied[0][60, 1] = 0.2
    assert list_mismatched_outputs(tied, replace_rows(tied, 60, 2, 900)) == [0]


def test_float16_may_exchange_scattered_rows(detector):
    scattered = get_ranking(detector)[[0, 15, 30, 45]]
    assert list_mismatched_outputs(detector, replace_rows(detector, scattered, 2, 900), FLOAT16_RULES) == []
    assert list_mismatched_outputs(detector, replace_rows(detector, scattered[0], 1, -0.1), FLOAT16_RULES) == [0]


@pytest.mark.parametrize(("min_matched", "expected_mismatches"), [(0.97, []), (0.98, [0])])
def test_explicit_min_matched_replaces_the_tie_rule(detector, min_matched, expected_mismatches):
    actual = replace_rows(detector, get_ranking(detector)[:3], 2, 900)
    assert (
        list_mismatched_outputs(
            detector, actual, Rules(inferred_detection_defaults=Detections(min_matched=min_matched))
        )
        == expected_mismatches
    )


def test_single_infinite_detection_is_a_mismatch(detector):
    rows = detector[0].copy()
    rows[0, 3] = np.inf
    assert list_mismatched_outputs(detector, [rows, *detector[1:]]) == [0]


def test_a_row_matches_once_and_counts_are_equal(detector):
    assert list_mismatched_outputs(detector, reorder_rows(detector, np.r_[0:50, 0:10, 60:100])) == [0]
    assert list_mismatched_outputs(detector, reorder_rows(detector, np.r_[0:99])) == [0, 2]
    with pytest.raises(MismatchError, match="2 outputs"):
        list_mismatched_outputs(detector, detector[:2])


def test_only_a_reading_order_is_not_compared(detector):
    rows, fractions = detector[0], np.linspace(0, 1, 100)
    for column_count, expected_mismatches in (7, []), (6, [0]):
        expected, actual = (
            [np.column_stack([rows[:, :column_count], last]), *detector[1:]] for last in (fractions, fractions + 1)
        )
        assert list_mismatched_outputs(expected, actual) == expected_mismatches


def test_order_columns(detector):
    rules = Rules(by_output={0: OutputRule(MODEL_TOLERANCE, order_columns=(6,))}, detections=Detections())
    for factor, expected_mismatches in (2, []), (-1, [0]):
        assert (
            list_mismatched_outputs(detector, [detector[0] * ([1] * 6 + [factor]), *detector[1:]], rules)
            == expected_mismatches
        )


@pytest.mark.parametrize(
    "detections", [Detections(3), Detections(1), Detections(per_row_outputs=(1,)), Detections(0, (), (7,))]
)
def test_rules_that_do_not_match_the_outputs_are_refused(detector, detections):
    with pytest.raises(BadInputError, match="compare_config"):
        list_mismatched_outputs(detector, detector, Rules(detections=detections))
