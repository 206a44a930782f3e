"""Compares all outputs of a model. Detections are compared as sets of rows: nearly equal scores can change order."""

from dataclasses import dataclass, field, replace

import numpy as np

from .common import Array, BadInputError, MismatchError
from .compare import (
    FLOAT16_TOLERANCE,
    MODEL_TOLERANCE,
    Comparison,
    Tolerance,
    compare_tensors,
    compare_types,
    compute_errors,
    zero_non_finite,
)

BOX_COLUMNS = 6  # class, score and two corners
SCORE_COLUMN = 1
DEFAULT_MIN_MATCHED = 0.95
MAX_EMULATION_ERROR = 0.25


@dataclass(frozen=True)
class OutputRule:
    tolerance: Tolerance
    ignored_columns: tuple[int, ...] = ()
    order_columns: tuple[int, ...] = ()  # only the order of their values is compared


@dataclass(frozen=True)
class Detections:
    output: int = 0
    per_row_outputs: tuple[int, ...] = ()  # outputs with an entry for each row, such as masks
    exact_columns: tuple[int, ...] = (0,)
    min_matched: float | None = None  # a fraction of the rows; if set, the other rows may differ arbitrarily


@dataclass(frozen=True)
class Rules:
    tolerance: Tolerance = MODEL_TOLERANCE
    by_output: dict[int, OutputRule] = field(default_factory=dict)
    detections: Detections | None = None
    range_fraction: float = 1e-3  # the tolerance of a detection, as a fraction of each column's range
    infers_detections: bool = True
    inferred_detection_defaults: Detections = Detections()
    # Float16 also changes ties that are not visible in the output: in a detector's query selection and in its NMS.
    allows_intermediate_ties: bool = False

    def get_output_rule(self, output: int) -> OutputRule:
        return self.by_output.get(output, OutputRule(self.tolerance))


FLOAT16_RULES = Rules(FLOAT16_TOLERANCE, range_fraction=FLOAT16_TOLERANCE.atol_fraction, allows_intermediate_ties=True)


def get_emulation_rules(rules: Rules) -> Rules:
    """Returns the rules for the run with float16 emulation, which detects lost values, as after an underflow.

    Rounding errors accumulate in a deep model, so the tolerance is larger than in the normal run.
    """

    def widen_tolerance(tolerance: Tolerance) -> Tolerance:
        atol_fraction, max_mismatch_fraction = (
            max(x, MAX_EMULATION_ERROR) for x in (tolerance.atol_fraction, tolerance.max_mismatch_fraction)
        )
        return replace(tolerance, atol_fraction=atol_fraction, max_mismatch_fraction=max_mismatch_fraction)

    def widen_detections(detections: Detections) -> Detections:
        return replace(
            detections, min_matched=min(1 - MAX_EMULATION_ERROR, detections.min_matched or DEFAULT_MIN_MATCHED)
        )

    return replace(
        rules,
        tolerance=widen_tolerance(rules.tolerance),
        by_output={
            index: replace(rule, tolerance=widen_tolerance(rule.tolerance)) for index, rule in rules.by_output.items()
        },
        detections=rules.detections and widen_detections(rules.detections),
        inferred_detection_defaults=widen_detections(rules.inferred_detection_defaults),
        range_fraction=MAX_EMULATION_ERROR,
    )


def _get_row_counts(outputs: list[Array], rows_index: int) -> Array | None:
    """Returns the row count of each image. Detectors output it directly after the rows."""
    counts = outputs[rows_index + 1] if rows_index + 1 < len(outputs) else np.zeros(0)
    is_counts = counts.dtype.kind == "i" and counts.ndim == 1 and counts.min(initial=0) == 0
    return counts if is_counts and counts.sum() == len(outputs[rows_index]) else None


def _infer_detection_rules(rules: Rules, expected: list[Array]) -> Rules:
    """Adds the rules for detections if the outputs have PaddleDetection's layout."""
    rows = expected[0]
    if rows.dtype.kind != "f" or rows.ndim != 2 or rows.shape[1] < BOX_COLUMNS or _get_row_counts(expected, 0) is None:
        return rules
    masks = tuple(index for index, output in enumerate(expected) if output.ndim >= 3 and len(output) == len(rows))
    # An integer after the box starts a reading order, which follows the order of tied scores.
    order_column = rows[:, BOX_COLUMNS : BOX_COLUMNS + 1]
    ranks = tuple(range(BOX_COLUMNS, rows.shape[1])) if np.array_equal(order_column, order_column.round()) else ()
    by_output = {0: OutputRule(rules.tolerance, ranks)} | rules.by_output
    return replace(
        rules, detections=replace(rules.inferred_detection_defaults, per_row_outputs=masks), by_output=by_output
    )


def _check_rules_match_outputs(rules: Rules, expected: list[Array]) -> None:
    detections = rules.detections
    columns = {index: rule.ignored_columns + rule.order_columns for index, rule in rules.by_output.items()}
    if detections:
        columns[detections.output] = (0, *detections.exact_columns, *columns.get(detections.output, ()))
    for index in [*columns, *(detections.per_row_outputs if detections else ())]:
        if index >= len(expected):
            raise BadInputError(f"compare_config names output {index}, but the model has {len(expected)}, from 0")
        shape = expected[index].shape
        if columns.get(index) and (len(shape) != 2 or max(columns[index]) >= shape[1]):
            raise BadInputError(f"compare_config names rows or columns that output {index}, a {list(shape)}, lacks")
        if detections and index in detections.per_row_outputs and shape[:1] != expected[detections.output].shape[:1]:
            raise BadInputError(f"compare_config reorders output {index}, which lacks an entry for each row")


def _select_compared_columns(array: Array, rule: OutputRule) -> Array:
    """Drops the columns whose values are not compared."""
    skipped = rule.ignored_columns + rule.order_columns
    return np.delete(array, skipped, axis=1) if skipped else array


def _find_order_problem(expected: Array, actual: Array, rule: OutputRule) -> str | None:
    for column in rule.order_columns:
        expected_order, actual_order = (
            np.unique(rows[:, column], return_inverse=True)[1] for rows in (expected, actual)
        )
        if not np.array_equal(expected_order, actual_order):
            return f"has column {column} in a different order than Paddle"
    return None


def _pair_rows(expected: Array, actual: Array, limits: Array, image_indices: Array) -> dict[int, int]:
    """Pairs each expected row with the nearest unpaired row of the same image that is within `limits`."""
    is_unpaired = np.ones(len(actual), bool)
    pairs = {}
    for index, row in enumerate(expected):
        with np.errstate(over="ignore"):
            distance = (compute_errors(row, actual) / (limits + np.finfo(float).tiny)).max(axis=1, initial=0)
        distance[~is_unpaired | (image_indices != image_indices[index])] = np.inf
        # Among equal rows, prefer the same index, since that row has the matching mask.
        nearest = index if distance[index] == distance.min() else int(distance.argmin())
        if distance[nearest] <= 1:
            is_unpaired[nearest] = False
            pairs[index] = nearest
    return pairs


def _get_column_tolerances(rows: Array, rules: Rules, detections: Detections) -> Array:
    """Returns the maximum error of each column."""
    values = zero_non_finite(rows)
    column_ranges = np.ptp(values, axis=0)
    limits: Array = rules.range_fraction * np.where(column_ranges > 0, column_ranges, np.abs(values[0]))
    limits += rules.get_output_rule(detections.output).tolerance.atol
    limits[list(detections.exact_columns)] = 0
    return limits


def _is_valid_exchange(
    scores: Array, is_missing: Array, new_scores: Array, limit: float, allows_intermediate_ties: bool
) -> bool:
    """Whether score ties explain that, in one image, rows with `new_scores` replace the missing expected rows."""
    cutoff = scores.min()
    max_score = scores.max() if allows_intermediate_ties else cutoff
    exchanged = np.concatenate([scores[is_missing], new_scores])
    if not ((exchanged >= cutoff - limit) & (exchanged <= max_score + limit)).all():
        return False
    # Intermediate ties don't depend on the final score, so for each k, few of the k best rows have one.
    missing_counts = np.cumsum((is_missing & (scores > cutoff + limit))[np.argsort(-scores)])
    return bool((missing_counts <= 2 + np.arange(1, len(scores) + 1) // 10).all())


def _find_unmatched_problem(
    expected: Array, actual: Array, pairs: dict[int, int], image_indices: Array, rules: Rules, detections: Detections
) -> str | None:
    if len(pairs) == len(expected):
        return None
    summary = f"has only {len(pairs)} of Paddle's {len(expected)} rows"
    if detections.min_matched is not None:
        return summary if len(pairs) < detections.min_matched * len(expected) else None
    if len(pairs) < DEFAULT_MIN_MATCHED * len(expected) or expected.shape[1] < BOX_COLUMNS:
        return summary
    is_missing, is_new = (~np.isin(np.arange(len(expected)), list(paired)) for paired in (pairs, pairs.values()))
    limit = _get_column_tolerances(expected, rules, detections)[SCORE_COLUMN]
    for image in np.unique(image_indices[is_missing]):
        in_image = image_indices == image
        scores, new_scores = expected[in_image, SCORE_COLUMN], actual[in_image & is_new, SCORE_COLUMN]
        if not _is_valid_exchange(scores, is_missing[in_image], new_scores, limit, rules.allows_intermediate_ties):
            return (
                f"{summary}, which ties don't explain: image {image} lacks a row with the score "
                f"{scores[is_missing[in_image]].max():.6g}, and its lowest score is {scores.min():.6g}"
            )
    return None


def _compare_output(expected: Array, actual: Array, rule: OutputRule) -> Comparison:
    if (type_comparison := compare_types(expected, actual)).problem:
        return type_comparison
    values = compare_tensors(
        _select_compared_columns(expected, rule), _select_compared_columns(actual, rule), rule.tolerance
    )
    return Comparison(values.largest_error, values.problem or _find_order_problem(expected, actual, rule))


def _compare_detections(
    expected: list[Array], actual: list[Array], rules: Rules, detections: Detections
) -> dict[int, Comparison]:
    """Returns the comparisons of the rows and the per-row outputs, or nothing if there are no rows to pair."""
    indices = {detections.output, *detections.per_row_outputs}
    row_count = len(expected[detections.output])
    if not row_count or any(compare_types(expected[index], actual[index]).problem for index in indices):
        return {}
    rule, expected_rows, actual_rows = (
        rules.get_output_rule(detections.output),
        expected[detections.output],
        actual[detections.output],
    )
    row_counts = _get_row_counts(expected, detections.output)
    image_indices = (
        np.zeros(row_count, int) if row_counts is None else np.repeat(np.arange(len(row_counts)), row_counts)
    )
    limits = _get_column_tolerances(expected_rows, rules, detections)[None]
    pairs = _pair_rows(
        _select_compared_columns(expected_rows, rule),
        _select_compared_columns(actual_rows, rule),
        _select_compared_columns(limits, rule),
        image_indices,
    )
    paired = {index: (expected[index][list(pairs)], actual[index][list(pairs.values())]) for index in indices}
    rows = paired.pop(detections.output)
    problem = _find_unmatched_problem(expected_rows, actual_rows, pairs, image_indices, rules, detections)
    if np.isfinite(expected_rows).all() and not np.isfinite(actual_rows).all():
        problem = "has values that are not finite"
    error = float(_select_compared_columns(compute_errors(*rows), rule).max()) if pairs else None
    results = {index: _compare_output(*pair, rules.get_output_rule(index)) for index, pair in paired.items()}
    return results | {detections.output: Comparison(error, problem or _find_order_problem(*rows, rule))}


def compare_outputs(expected: list[Array], actual: list[Array], rules: Rules) -> list[Comparison]:
    if len(actual) != len(expected):
        raise MismatchError(f"there are {len(actual)} outputs, but Paddle gives {len(expected)}")
    if expected and rules.infers_detections and not rules.detections:
        rules = _infer_detection_rules(rules, expected)
    _check_rules_match_outputs(rules, expected)
    results = _compare_detections(expected, actual, rules, rules.detections) if rules.detections else {}
    return [
        results.get(index) or _compare_output(*pair, rules.get_output_rule(index))
        for index, pair in enumerate(zip(expected, actual, strict=True))
    ]
