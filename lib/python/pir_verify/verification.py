"""One model's inputs and reference outputs, and their comparison with an ONNX model."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from . import runtimes
from .common import Array, BadInputError, Feed, MismatchError
from .compare import Comparison
from .conversion import Converter, Pipeline
from .float16 import round_input
from .inputs import Sample, make_feed
from .model import Model
from .model_files import open_model
from .op_stream import has_dtype
from .outputs import compare_outputs, get_emulation_rules
from .program import get_output_values, remove_sampling
from .reference import read_outputs, run_paddle_cached, run_paddle_in_subprocess
from .signature import get_signature


@dataclass(frozen=True)
class Settings:
    converter: Converter
    runtime: str = "onnxruntime"
    onnx: Path | None = None  # an existing ONNX model, to check instead of converting
    run_count: int = 2
    allow_warnings: bool = False
    seed: int = 0
    use_cache: bool = True
    find_divergence: bool = False
    timeout: int = 0  # in seconds, for each subprocess of Paddle or the runtime; 0 disables it


@dataclass(frozen=True)
class OutputResult:
    input_set: int
    index: int
    name: str
    dtype: str
    shape: tuple[int, ...]
    largest_error: float | None
    problem: str | None


class Verification:
    def __init__(self, model: Model, settings: Settings, pipeline: Pipeline, temporary_directory: Path) -> None:
        self.model, self.settings, self.pipeline = model, settings, pipeline
        self.temporary_directory = temporary_directory
        self.files = open_model(model.path, pipeline, temporary_directory)
        self.signature = signature = get_signature(self.files, pipeline)
        is_repeatable = pipeline.get_option("pir2onnx-nodes", "--sampling") == "argmax"
        self.reference = remove_sampling(signature.program) if is_repeatable else signature.program

        if model.baseline and signature.program is not self.files.program:
            raise BadInputError("semantic_baseline has the outputs of the whole model, so the model can't be cut")
        self.rules, original_outputs = model.rules, get_output_values(self.files.program)
        if signature.output_values[: len(original_outputs)] != original_outputs:
            # compare_config describes outputs that the cut has removed.
            self.rules = replace(model.rules, by_output={}, detections=None, infers_detections=True)

        types = signature.narrow_types(runtimes.Interface(settings.onnx)) if settings.onnx else signature.input_types
        samples: tuple[Sample, ...] = model.samples or ({},) * (1 if model.baseline else 2)
        self.feeds = [
            make_feed(types, sample, model.input_kind, index, settings.seed, bool(model.baseline))
            for index, sample in enumerate(samples)
        ]

    def convert(self, opset: int, *extra_options: str) -> Path:
        converter = self.settings.converter
        converter = replace(converter, extra_options=(*converter.extra_options, *extra_options))
        return converter.convert_to_directory(
            Path(tempfile.mkdtemp(dir=self.temporary_directory)), self.model.path, opset
        )

    def get_reference_outputs(self) -> list[list[Array]]:
        """Returns the outputs of `signature.program` for each input set."""
        if self.model.baseline:
            return [read_outputs(self.model.baseline)]
        run = run_paddle_cached if self.settings.use_cache else run_paddle_in_subprocess
        return run(self.reference, self.files.weights, self.feeds, self.settings.timeout)

    def make_onnx_feed(self, interface: runtimes.Interface, feed: Feed, reference_outputs: list[Array]) -> Feed:
        cut_arrays = reference_outputs[len(self.signature.output_names) :]
        onnx_feed = {
            name: feed[source] if isinstance(source, str) else cut_arrays[source]
            for name, source in self.signature.match_inputs(interface).items()
        }
        float16_inputs = interface.float16_inputs if self.pipeline.is_half else ()
        return onnx_feed | {name: round_input(name, onnx_feed[name]) for name in float16_inputs}

    def widen_outputs(self, expected: list[Array], actual: list[Array]) -> list[Array]:
        """--half-io gives float16 for Paddle's float32."""
        if not self.pipeline.is_half or len(actual) != len(expected):
            return actual
        return [
            array.astype(np.float32) if reference.dtype == np.float32 and array.dtype == np.float16 else array
            for reference, array in zip(expected, actual, strict=True)
        ]

    def _find_emulation_problem(
        self, onnx_path: Path, feeds: list[Feed], expected_sets: list[list[Array]]
    ) -> str | None:
        """A CPU runtime computes in float32, which hides overflow and underflow. An overflow raises MismatchError."""
        run, rules = runtimes.load_model(onnx_path, strict=False, emulate_float16=True), get_emulation_rules(self.rules)
        for index, (feed, expected) in enumerate(zip(feeds, expected_sets, strict=True)):
            comparisons = compare_outputs(expected, self.widen_outputs(expected, run(feed)), rules)
            for name, comparison in zip(self.signature.output_names, comparisons, strict=False):
                if comparison.problem:
                    return f"set {index}, with every value rounded to float16: {name} {comparison.problem}"
        return None

    def compare_model(
        self, onnx_path: Path, opset: int | None, reference_sets: list[list[Array]]
    ) -> list[OutputResult]:
        """Runs all input sets `run_count` times on one loaded model, to detect state that leaks between runs."""
        interface = runtimes.Interface(onnx_path)
        if opset:
            interface.check_opset(opset, self.pipeline.has_flag("pir2onnx-nodes", "--raise-opset"))
            interface.check_input_output_names([*self.signature.inputs, *self.signature.output_names])
        feeds = [self.make_onnx_feed(interface, *pair) for pair in zip(self.feeds, reference_sets, strict=True)]
        expected_sets = [
            reference_outputs[: len(reference_outputs) - len(self.signature.cut_values)]
            for reference_outputs in reference_sets
        ]
        # Where Paddle has float16 values itself, it may overflow too.
        has_new_float16 = interface.has_float16 and not has_dtype(self.files.op_stream, "float16")
        emulation_problem = None
        if self.pipeline.is_half or has_new_float16:
            emulation_problem = self._find_emulation_problem(onnx_path, feeds, expected_sets)
        run = runtimes.load_model(onnx_path, self.settings.runtime, strict=not self.settings.allow_warnings)
        results_by_set: dict[int, list[OutputResult]] = {}
        previous: dict[int, list[Array]] = {}
        for run_index in range(self.settings.run_count):
            for index, feed in enumerate(feeds):
                actual = run(feed)
                if run_index and all(map(np.array_equal, previous[index], actual)):
                    continue
                previous[index] = actual
                expected = expected_sets[index]
                comparisons = compare_outputs(expected, self.widen_outputs(expected, actual), self.rules)
                results_by_set[index] = self._make_results(index, run_index, actual, comparisons)
                if opset and not any(comparison.problem for comparison in comparisons):
                    interface.check_shapes(feed, actual)
            if any(output.problem for outputs in results_by_set.values() for output in outputs):
                break
        else:
            if emulation_problem:
                raise MismatchError(emulation_problem)
        return [output for outputs in results_by_set.values() for output in outputs]

    def _make_results(
        self, input_set: int, run_index: int, actual: list[Array], comparisons: list[Comparison]
    ) -> list[OutputResult]:
        names = self.signature.output_names
        if len(names) != len(actual):
            raise MismatchError(f"there are {len(actual)} outputs, but the program has {len(names)}")
        run_description = f" (in run {run_index + 1} on the same loaded model)" if run_index else ""
        return [
            OutputResult(
                input_set,
                index,
                name,
                array.dtype.name,
                array.shape,
                comparison.largest_error,
                comparison.problem and comparison.problem + run_description,
            )
            for index, (name, array, comparison) in enumerate(zip(names, actual, comparisons, strict=True))
        ]
