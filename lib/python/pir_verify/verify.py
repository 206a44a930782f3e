"""Converts one model, runs it in Paddle and in an ONNX runtime, and compares the outputs."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from . import runtimes
from .common import Array, BadInputError, Feed, MismatchError, PaddleError, VerifyError
from .compare import compare_tensors
from .divergence import Divergence, find_divergence, find_unmatched_value
from .fingerprints import collect_fingerprints, has_matching_fingerprint
from .isolation import Crash, run_in_subprocess
from .model import DEFAULT_OPSET, Model
from .program import get_output_ops, replace_outputs
from .reference import run_paddle_in_subprocess
from .verification import OutputResult, Settings, Verification

Value = TypeVar("Value")
ProgressCallback = Callable[[str], None]

MATCH, MISMATCH = "match", MismatchError.report_status
_SAMPLE_ADVICE = "The inputs were generated; give real ones with --sample or sample_inputs."


@dataclass
class Result:
    model: str
    opset: int | None
    runtime: str
    status: str = MATCH
    message: str | None = None
    outputs: list[OutputResult] = field(default_factory=list)
    divergence: Divergence | None = None


def _catch_verify_error(function: Callable[[], Value]) -> Value | Exception:
    try:
        return function()
    except VerifyError as error:
        return error


def _run_isolated(function: Callable[[], Value], settings: Settings) -> Value:
    """Runs `function` in a subprocess. A VerifyError propagates, and a crash becomes a MismatchError."""
    result: Value | Exception | Crash = run_in_subprocess(partial(_catch_verify_error, function), settings.timeout)
    if isinstance(result, Crash):
        raise MismatchError(f"{settings.runtime} {result}")
    if isinstance(result, Exception):
        raise result
    return result


def _compute_last_outputs(onnx_path: Path, runtime: str, feed: Feed, output_count: int) -> list[Array]:
    return runtimes.load_model(onnx_path, runtime)(feed)[-output_count:]


def _check_outputs_not_empty(verification: Verification, reference_sets: list[list[Array]]) -> None:
    """A trained detector finds nothing in noise, and then any model would match."""
    fetches = get_output_ops(verification.reference)
    for index, name in enumerate(verification.signature.output_names):
        is_always_empty = 0 in fetches[index]["O"][0]["TT"]["D"][1]
        if not is_always_empty and not any(outputs[index].size for outputs in reference_sets):
            raise BadInputError(
                f"output {name} is empty for every set of inputs, so nothing was compared\n{_SAMPLE_ADVICE}"
            )


def _locate_divergence(
    verification: Verification,
    mismatch: OutputResult,
    onnx_path: Path,
    opset: int | None,
    reference_outputs: list[Array],
    report_progress: ProgressCallback,
) -> Divergence:
    settings, tolerance = verification.settings, verification.rules.tolerance
    feed, runtime = verification.feeds[mismatch.input_set], settings.runtime
    onnx_feed = verification.make_onnx_feed(runtimes.Interface(onnx_path), feed, reference_outputs)
    value, cut_values = verification.signature.output_values[mismatch.index], verification.signature.cut_values

    def run_reference(values: list[int]) -> list[Array]:
        report_progress(f"comparing {len(values)} intermediate values")
        return run_paddle_in_subprocess(
            replace_outputs(verification.reference, values), verification.files.weights, [feed], settings.timeout
        )[0]

    if not opset:
        fingerprints = _run_isolated(partial(collect_fingerprints, onnx_path, runtime, onnx_feed), settings)

        def find_values(values: list[int]) -> list[bool | None]:
            return [has_matching_fingerprint(array, fingerprints, tolerance) for array in run_reference(values)]

        return find_unmatched_value(verification.reference, value, mismatch.problem or "", find_values, cut_values)

    def compare_values(values: list[int]) -> list[str | None]:
        expected = run_reference(values)
        path = verification.convert(opset, *(f"--add-output={value}" for value in values))
        actual = _run_isolated(partial(_compute_last_outputs, path, runtime, onnx_feed, len(values)), settings)
        shutil.rmtree(path.parent)
        pairs = zip(expected, verification.widen_outputs(expected, actual), strict=True)
        return [compare_tensors(*pair, tolerance).problem for pair in pairs]

    return find_divergence(verification.reference, value, mismatch.problem or "", compare_values, cut_values)


def _has_only_generated_inputs(model: Model) -> bool:
    return not model.baseline and all(
        isinstance(sample, dict) and (not sample or any(spec.value is None for spec in sample.values()))
        for sample in model.samples
    )


def _run_verification(
    result: Result, model: Model, settings: Settings, temporary_directory: Path, report_progress: ProgressCallback
) -> None:
    if model.manifest_error:
        raise BadInputError(model.manifest_error)
    pipeline = settings.converter.get_pipeline(result.opset or DEFAULT_OPSET)
    verification = Verification(model, settings, pipeline, temporary_directory)
    if settings.onnx:
        onnx_path = settings.onnx
    else:
        result.opset = int(pipeline.get_option("pir2onnx-nodes", "--opset") or DEFAULT_OPSET)
        report_progress(f"converting at opset {result.opset}")
        onnx_path = verification.convert(result.opset)
    report_progress("reading the baseline" if model.baseline else "getting Paddle's outputs")
    reference_sets = verification.get_reference_outputs()
    report_progress(f"running in {settings.runtime}")
    outputs = _run_isolated(partial(verification.compare_model, onnx_path, result.opset, reference_sets), settings)
    mismatch = next((output for output in outputs if output.problem), None)
    if not mismatch and _has_only_generated_inputs(model):
        _check_outputs_not_empty(verification, reference_sets)
    result.status, result.outputs = MISMATCH if mismatch else MATCH, outputs
    if mismatch and settings.find_divergence:
        try:
            result.divergence = _locate_divergence(
                verification, mismatch, onnx_path, result.opset, reference_sets[mismatch.input_set], report_progress
            )
        except VerifyError as error:
            result.message = f"the search for the first diverging op failed: {error}"


def verify_model(
    model: Model, opset: int, settings: Settings, report_progress: ProgressCallback = lambda _: None
) -> Result:
    result = Result(model.name, None if settings.onnx else opset, settings.runtime)
    with tempfile.TemporaryDirectory(prefix="pir-verify-") as temporary_directory:
        try:
            _run_verification(result, model, settings, Path(temporary_directory), report_progress)
        except VerifyError as error:
            result.status, result.message = error.report_status, str(error)
    if result.status == PaddleError.report_status and not model.samples:
        result.message = f"{result.message}\n{_SAMPLE_ADVICE}"
    return result
