"""Compares two tensors within a tolerance."""

from dataclasses import dataclass

import numpy as np

from .common import Array


@dataclass(frozen=True)
class Tolerance:
    rtol: float = 1e-3
    atol: float = 0
    # A fraction of the largest magnitude. A fixed atol would accept any softmax over many classes.
    atol_fraction: float = 1e-4
    # The fraction of a label map or of masks that may differ, since nearly equal scores can change order.
    max_mismatch_fraction: float = 1e-3
    # If either is set, these limits on the absolute error apply to integers instead of max_mismatch_fraction.
    max_abs: float | None = None
    mean_abs: float | None = None


@dataclass(frozen=True)
class Comparison:
    largest_error: float | None = None
    problem: str | None = None


MODEL_TOLERANCE = Tolerance()
OP_TOLERANCE = Tolerance(rtol=1e-4, atol_fraction=1e-5, max_mismatch_fraction=0)
FLOAT16_TOLERANCE = Tolerance(rtol=0, atol_fraction=0.02, max_mismatch_fraction=0.02)


def format_type(array: Array) -> str:
    return f"{array.dtype}[{','.join(map(str, array.shape))}]"


def compare_types(expected: Array, actual: Array) -> Comparison:
    if (expected.dtype, expected.shape) == (actual.dtype, actual.shape):
        return Comparison()
    return Comparison(problem=f"is {format_type(actual)}, but Paddle gives {format_type(expected)}")


def compute_errors(expected: Array, actual: Array) -> Array:
    """The error is 0 for equal infinities and for two NaNs, and infinite for any other pair with one of those."""
    is_equal = (expected == actual) | ((expected != expected) & (actual != actual))
    with np.errstate(invalid="ignore", over="ignore"):
        errors = np.abs(actual.astype(np.result_type(actual, np.float64)) - expected)
    return np.where(is_equal, 0, np.where(np.isnan(errors), np.inf, errors))


def zero_non_finite(array: Array) -> Array:
    return np.where(np.isfinite(array), array, 0).astype(np.result_type(array, np.float64))


def _are_integers_within_tolerance(errors: Array, is_mismatch: Array, tolerance: Tolerance) -> bool:
    limits = [(tolerance.max_abs, errors.max()), (tolerance.mean_abs, errors.mean())]
    if tolerance.max_abs is not None or tolerance.mean_abs is not None:
        return all(limit is None or error <= limit for limit, error in limits)
    # Only images are label maps: tokens, indices and counts must be equal.
    return is_mismatch.ndim >= 3 and bool(is_mismatch.mean() <= tolerance.max_mismatch_fraction)


def compare_tensors(expected: Array, actual: Array, tolerance: Tolerance) -> Comparison:
    if (type_comparison := compare_types(expected, actual)).problem:
        return type_comparison
    if np.array_equal(expected, actual):
        return Comparison(0)
    errors = compute_errors(expected, actual)
    if expected.dtype.kind in "fc":
        magnitudes = np.abs(zero_non_finite(expected))
        is_mismatch = np.asarray(
            errors > tolerance.atol + tolerance.atol_fraction * magnitudes.max() + tolerance.rtol * magnitudes
        )
        is_match = not is_mismatch.any()
    else:
        is_mismatch = np.asarray(expected != actual)
        is_match = _are_integers_within_tolerance(errors, is_mismatch, tolerance)
    if is_match:
        return Comparison(float(errors.max()))
    worst_index = np.unravel_index(np.where(is_mismatch, errors, -1).argmax(), is_mismatch.shape)
    return Comparison(
        float(errors.max()),
        f"differs in {is_mismatch.sum()} of {is_mismatch.size} values: "
        f"[{','.join(map(str, worst_index))}] is {actual[worst_index]!s}, but Paddle gives {expected[worst_index]!s}",
    )
