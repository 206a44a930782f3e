"""Checks a converted model and runs it. Every failure raises MismatchError."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from .common import Array, BadInputError, Feed, Json, MismatchError
from .float16 import Float16Emulation
from .inputs import has_shape
from .isolation import open_temporary_file, read_log, redirect_output
from .onnx_graphs import load_with_types, save_temporary_copy
from .program import get_input_ops, get_names, get_output_ops

Runner = Callable[[Feed], list[Array]]


def _get_thread_count() -> int:
    """0 selects the runtime's default."""
    return int(os.environ.get("OMP_NUM_THREADS") or 0)


def _load_onnxruntime(model: Path, thread_count: int | None = None, optimize: bool = True) -> Runner:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count or _get_thread_count()
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
    return lambda feed: session.run(
        None, {graph_input.name: feed[graph_input.name] for graph_input in session.get_inputs()}
    )


def _load_with_float16_emulation(path: Path, **options: Any) -> Runner:
    model = load_with_types(path)
    emulation = Float16Emulation(model)
    # Constant folding can run a check while the model loads.
    with save_temporary_copy(model, path) as copy, emulation.report_overflow():
        runner = _load_onnxruntime(copy, **options)

    def run(feed: Feed) -> list[Array]:
        with emulation.report_overflow():
            return runner(feed)

    return run


def _load_openvino(model: Path) -> Runner:
    import openvino

    # By default, CPUs that have bfloat16 compute in it.
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": _get_thread_count()}
    compiled = openvino.Core().compile_model(str(model), "CPU", settings)
    request = compiled.create_infer_request()

    def run(feed: Feed) -> list[Array]:
        request.infer({port: feed[name] for port in compiled.inputs for name in port.get_names() & feed.keys()})
        return [tensor.data for tensor in request.output_tensors]

    return run


def _load_opencv(model: Path) -> Runner:
    import cv2

    cv2.setNumThreads(_get_thread_count() or -1)
    net = cv2.dnn.readNetFromONNX(str(model))
    names = [output.name for output in onnx.load(model, load_external_data=False).graph.output]

    def run(feed: Feed) -> list[Array]:
        for name, array in feed.items():
            net.setInput(array, name)
        return list(net.forward(names))

    return run


LOADERS: dict[str, Callable[..., Runner]] = {
    "onnxruntime": _load_onnxruntime,
    "openvino": _load_openvino,
    "opencv": _load_opencv,
}


@contextmanager
def _capture_runtime_errors(operation: str, strict: bool = True) -> Iterator[None]:
    with open_temporary_file() as log:
        try:
            with redirect_output(log):
                yield
        except MismatchError:
            raise
        except ImportError as error:
            raise BadInputError(f"{operation} needs a Python package that is missing ({error}); install it") from error
        except Exception as error:
            raise MismatchError(f"{operation} fails: {str(error).strip()}") from error
        if strict and (warnings := read_log(log).strip()):
            raise MismatchError(f"{operation} warns: {warnings}")


def load_model(
    model: Path, runtime: str = "onnxruntime", strict: bool = True, emulate_float16: bool = False, **options: int | bool
) -> Runner:
    """Returns a function that runs the model. With `strict`, a warning is an error. `options` go to the loader.

    With `emulate_float16`, every float16 result is rounded, and an overflow is a MismatchError that names the node.
    """
    if emulate_float16 and runtime != "onnxruntime":
        raise ValueError(f"emulate_float16 needs the runtime onnxruntime, not {runtime}")
    with _capture_runtime_errors(f"loading in {runtime}", strict):
        runner = (_load_with_float16_emulation if emulate_float16 else LOADERS[runtime])(model, **options)

    def run(feed: Feed) -> list[Array]:
        with _capture_runtime_errors(f"running in {runtime}", strict):
            return [np.array(output) for output in runner(feed)]

    return run


class Interface:
    """The opset, inputs and outputs that a model declares. The constructor runs ONNX's full check."""

    def __init__(self, path: Path) -> None:
        with _capture_runtime_errors("the ONNX check"):
            model = onnx.load(path, load_external_data=False)
            onnx.checker.check_model(path, full_check=True)
        self.opset = next((entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")), None)
        # Before IR version 4, initializers are listed as inputs too.
        initializer_names = {tensor.name for tensor in model.graph.initializer}
        inputs = [value for value in model.graph.input if value.name not in initializer_names]
        self.inputs = [(value.name, self._get_dims(value)) for value in inputs]
        self.float16_inputs = {v.name for v in inputs if v.type.tensor_type.elem_type == onnx.TensorProto.FLOAT16}
        self.has_float16 = any(tensor.data_type == onnx.TensorProto.FLOAT16 for tensor in model.graph.initializer)
        self.outputs = [(value.name, self._get_dims(value)) for value in model.graph.output]

    @staticmethod
    def _get_dims(value: onnx.ValueInfoProto) -> list[int | str]:
        return [
            dim.dim_value if dim.HasField("dim_value") else dim.dim_param for dim in value.type.tensor_type.shape.dim
        ]

    def check_opset(self, opset: int, is_minimum: bool = False) -> None:
        if self.opset != opset and not (is_minimum and self.opset and self.opset > opset):
            raise MismatchError(f"the model has opset {self.opset}, not {opset}")

    def check_names(self, program: Json, opset: int) -> None:
        """Checks the opset, and that names and order are those of `program`. A repeated name may have a suffix."""
        self.check_opset(opset)
        self.check_input_output_names(get_names(get_input_ops(program) + get_output_ops(program)))

    def check_input_output_names(self, expected: list[str]) -> None:
        """`expected` has the names of the inputs, then those of the outputs."""
        actual = [name for name, _ in self.inputs + self.outputs]
        if len(actual) != len(expected) or not all(
            actual_name == name or (name in expected[:index] and actual_name.startswith(name))
            for index, (name, actual_name) in enumerate(zip(expected, actual, strict=True))
        ):
            raise MismatchError(f"the inputs and outputs are {actual}, not {expected}")

    def check_shapes(self, feed: Feed, outputs: list[Array]) -> None:
        """Runtimes plan memory by the declared shapes, and assume that dims with the same name are equal."""
        named_dims: dict[str, int] = {}
        arrays = [feed[name] for name, _ in self.inputs] + outputs
        for (name, dims), array in zip(self.inputs + self.outputs, arrays, strict=True):
            if not has_shape(array, dims, named_dims):
                raise MismatchError(f"{name} is declared as {dims}, with {named_dims}, but is {list(array.shape)}")
