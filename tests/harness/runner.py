"""Converts an exported case and checks the results."""

import pickle
import re
import tempfile
import traceback
from functools import cached_property
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

import pir_verify
from paths import BIN
from pir_verify import runtimes
from pir_verify.cache import compute_digest
from pir_verify.common import ConversionError, MismatchError
from pir_verify.compare import FLOAT16_TOLERANCE, OP_TOLERANCE, compare_tensors, compare_types
from pir_verify.conversion import run_program
from pir_verify.model import DEFAULT_OPSET
from pir_verify.program import get_op_name, get_top_ops, read_program, walk_ops

from .case import REFERENCE_FILE_NAME

OPSETS = [10, 11, 12, 13, 17, 28]
THREAD_COUNT = 2
# A cached pass is valid only while the code that checked the model is unchanged.
_CHECKER_MODULES = ("compare.py", "runtimes.py", "float16.py", "onnx_graphs.py", "inputs.py")
_CHECKER_SOURCES = [
    Path(__file__),
    *(Path(pir_verify.__file__).with_name(name) for name in _CHECKER_MODULES),
]
CHECKER_DIGEST = compute_digest(onnx.__version__, onnxruntime.__version__, *map(Path.read_bytes, _CHECKER_SOURCES))


def run_stage(program, *arguments, stdin=b""):
    return run_program(BIN / program, *arguments, stdin=stdin, timeout=60)


class CaseRunner:
    """Converts and runs one exported case."""

    def __init__(self, case):
        self.case = case
        self.program = read_program(case.directory / "inference.json")
        self.exported_ops = {get_op_name(op) for op in walk_ops(get_top_ops(self.program))}
        self.feeds, self.expected_sets = pickle.loads((case.directory / REFERENCE_FILE_NAME).read_bytes())

    def validate_case(self):
        """Returns why the case would test nothing, or None."""
        missing = [op for op in self.case.ops if not {op, op + "_"} & self.exported_ops]
        if missing:
            return f"the export has no {', '.join(missing)}, only: {' '.join(sorted(self.exported_ops))}"
        if self.case.refused is not None:
            return None
        if self.expected_sets is None:
            return "Paddle can't run the export"
        distinct = {tuple((output.shape, output.tobytes()) for output in outputs) for outputs in self.expected_sets}
        if len(distinct) == 1 and not self.case.constant:
            return "all inputs give the same output: vary them, or set constant=True"
        return None

    @cached_property
    def _op_stream(self):
        return run_stage("pir-flatten", self.case.directory / "inference.json")

    def lower_ops(self, opset):
        return run_stage("pir2onnx-nodes", "--opset", str(opset), *self.case.options, stdin=self._op_stream)

    def _compare_outputs(self, index, actual, tolerance):
        expected, check = self.expected_sets[index], self.case.check_key and self.case.definition.check
        if len(actual) != len(expected):
            raise MismatchError(f"there are {len(actual)} outputs, but Paddle gives {len(expected)}")
        for output_index, pair in enumerate(zip(expected, actual, strict=True)):
            if problem := (compare_types(*pair) if check else compare_tensors(*pair, tolerance)).problem:
                raise MismatchError(f"input set {index}: output {output_index} {problem}{_format_small_tensors(*pair)}")
        if check:
            self.case.definition.snapshot.restore_variables()
            try:
                check(list(self.feeds[index].values()), expected, actual)
            except AssertionError as error:
                line = traceback.extract_tb(error.__traceback__)[1].line
                raise MismatchError(f"input set {index}: the check fails at `{line}` {error}") from error

    def _list_configurations(self, opset, is_half):
        """Returns the arguments of runtimes.load_model for each configuration in which a model must run."""
        if is_half:
            return [{}, {"emulate_float16": True}]
        configurations = [{"thread_count": THREAD_COUNT}]
        if opset == DEFAULT_OPSET:
            configurations.append({"thread_count": THREAD_COUNT, "optimize": False})
        if opset == DEFAULT_OPSET and self.case.openvino:
            configurations.append({"runtime": "openvino"})
        return configurations

    def check_file(self, path, opset=None, is_half=False):
        """Without `opset`, as for a peer's model, only validity and results are checked."""
        interface = runtimes.Interface(path)
        if opset:
            interface.check_names(self.program, opset)
        for configuration in self._list_configurations(opset, is_half):
            try:
                run = runtimes.load_model(path, strict=bool(opset), **configuration)
                for index, feed in enumerate(self.feeds):
                    actual = run(feed)
                    self._compare_outputs(index, actual, FLOAT16_TOLERANCE if is_half else OP_TOLERANCE)
                    if opset:
                        interface.check_shapes(feed, actual)
            except MismatchError as error:
                raise MismatchError(f"with {_format_configuration(configuration)}: {error}") from error

    def check_model(self, model, opset, is_half=False):
        key = compute_digest(
            CHECKER_DIGEST, self.case.check_key or "", str((opset, is_half, self.case.openvino)), model
        )
        marker_path = self.case.directory / f"passed-{key}"
        if marker_path.exists():
            return
        with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
            file.write(model)
            file.flush()
            self.check_file(Path(file.name), opset, is_half)
        marker_path.touch()

    def _get_min_opset(self):
        if self.case.since is not None:
            return self.case.since
        try:
            self.lower_ops(OPSETS[0])
        except ConversionError as error:
            return max(map(int, re.findall(r"opset (\d+)", error.message)), default=0)
        return 0

    def _check_refusal(self, opset, text):
        try:
            run_stage("onnx-assemble", stdin=self.lower_ops(opset))
        except ConversionError as error:
            if error.status == 1 and text in error.message:
                return None
            return f'should be refused with "{text}", but: {error}'
        return f'converts, but should be refused with "{text}"'

    def _check_driver(self, expected_model, opset, is_half):
        """pir2onnx passes the graph between its stages in memory, which must not change the bytes."""
        options = ["--opset", str(opset), *self.case.options, *["--half"] * is_half]
        if run_stage("pir2onnx", *options, self.case.directory / "inference.json", "-") != expected_model:
            raise MismatchError("pir2onnx and the pipeline write different bytes")

    def _check_conversion(self, opset, runs_models):
        pipelines = [(), ("onnx-simplify",)]
        pipelines += [(*filters, "onnx-half") for filters in pipelines if self.case.half]
        step = ""
        try:
            nodes = self.lower_ops(opset)
            for filters in pipelines:
                step, stream = f"with {' and '.join(filters)}: " if filters else "", nodes
                for name in filters:
                    stream = run_stage(name, stdin=stream)
                model = run_stage("onnx-assemble", stdin=stream)
                if "onnx-simplify" in filters:
                    self._check_driver(model, opset, "onnx-half" in filters)
                if runs_models:
                    self.check_model(model, opset, "onnx-half" in filters)
        except (ConversionError, MismatchError) as error:
            return f"{step}{error}"
        return None

    def find_problems(self, opsets, runs_models=True):
        """Returns the problems by opset. The default opsets include the case's minimum opset and the one below."""
        min_opset = self._get_min_opset()
        problems = {}
        for opset in opsets or sorted({*OPSETS, *((min_opset - 1, min_opset) if min_opset > OPSETS[0] else ())}):
            if self.case.refused is not None or opset < min_opset:
                problems[opset] = self._check_refusal(opset, self.case.refused or f"opset {min_opset}")
            else:
                problems[opset] = self._check_conversion(opset, runs_models)
        return {opset: problem for opset, problem in problems.items() if problem}


def _format_configuration(configuration):
    return ", ".join(f"{name}={value}" for name, value in configuration.items()) or "the default options"


def _format_small_tensors(expected, actual):
    if max(expected.size, actual.size) > 24:
        return ""
    with np.printoptions(linewidth=1000, precision=5):
        return f"\nPaddle: {expected.ravel()}\nONNX:   {actual.ravel()}"


def check_case(case, opsets, runs_models):
    """Returns a description of the first problem, or None."""
    runner = CaseRunner(case)
    if problem := runner.validate_case():
        return problem
    problems = runner.find_problems(opsets, runs_models)
    if not problems:
        return None
    first, *others = problems
    return f"opset {first}{f' (fails at {others} too)' if others else ''}: {problems[first]}"


def warm_up_runtime():
    """The checker and the runtime build their tables on first use; children inherit them."""
    text = '<ir_version: 8, opset_import: ["": 17]> warm_up (float[1] x) => (float[1] y) { y = Relu(x) }'
    model = onnx.parser.parse_model(text)
    onnx.checker.check_model(model, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    onnxruntime.InferenceSession(model.SerializeToString(), options)
