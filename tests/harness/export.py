"""Exports a case and records Paddle's outputs."""

import inspect
import json
import pickle

import numpy as np
import paddle

from pir_verify.cache import create_directory_atomically
from pir_verify.isolation import Crash, run_in_subprocess
from pir_verify.program import read_program
from pir_verify.reference import run_paddle

from .case import REFERENCE_FILE_NAME


class Model(paddle.nn.Layer):
    def __init__(self, function, weights):
        super().__init__()
        self.function = function
        self.weights = paddle.nn.ParameterList([_create_parameter(array) for array in weights.values()])
        self.weight_indices = list(weights)

    @paddle.jit.not_to_static
    def make_arguments(self, inputs):
        arguments = list(inputs)
        for index, weight in zip(self.weight_indices, self.weights, strict=True):
            arguments.insert(index, paddle.jit.dy2static.Ld(weight))  # In an export, the parameter op.
        return arguments

    def forward(self, inputs):
        return self.function(*self.make_arguments(inputs))


def _create_parameter(array):
    return paddle.base.framework.EagerParamBase.from_tensor(paddle.to_tensor(array), trainable=False)


def _is_factory(function, specs):
    if inspect.isclass(function):
        return True
    if not specs or not inspect.isfunction(function):
        return False
    parameters = inspect.signature(function).parameters.values()
    return not parameters or (function.__name__ == "<lambda>" and all(p.default is not p.empty for p in parameters))


def _randomize_constant_parameters(layer, rng):
    """Ones and zeros would mask a scale or a bias that the converter omits."""
    for parameter in layer.parameters():
        values = parameter.numpy()
        if values.dtype.kind == "f" and values.size and (values == values.flat[0]).all():
            parameter.set_value(np.asarray(values + rng.uniform(0.1, 0.9, values.shape), values.dtype))


def _build_model(definition, rng):
    function = definition.function() if _is_factory(definition.function, definition.specs) else definition.function
    if isinstance(function, paddle.nn.Layer) and not definition.quantised:
        _randomize_constant_parameters(function, rng)
    model = Model(
        function, {i: spec.generate_array(0, rng) for i, spec in enumerate(definition.specs) if spec.is_weight}
    )
    model.eval()
    return model


def _run_eagerly(model, feeds):
    results = [model([paddle.to_tensor(array) for array in feed.values()]) for feed in feeds]
    return [[tensor.numpy() for tensor in paddle.utils.flatten(result)] for result in results]


def _save_model(model, inputs, edit, directory):
    declared = [paddle.static.InputSpec(spec.declared_shape, spec.dtype, name) for name, spec in inputs.items()]
    paddle.jit.save(paddle.jit.to_static(model, input_spec=[declared], full_graph=True), str(directory / "inference"))
    program = read_program(directory / "inference.json")
    if edit:
        edit(program)
        (directory / "inference.json").write_text(json.dumps(program, separators=(",", ":")))
    return program


def export_to_directory(directory, definition, is_refused=False):
    """Writes inference.json, the weights if there are any, and the inputs with their expected outputs."""
    definition.snapshot.restore_variables()
    paddle.seed(0)
    np.random.seed(0)
    rng = np.random.default_rng(0)
    with paddle.utils.unique_name.guard():
        model = _build_model(definition, rng)
    inputs = {f"x{i}": spec for i, spec in enumerate(definition.specs) if not spec.is_weight}
    set_count = max([2] + [spec.set_count for spec in inputs.values()])
    feeds = [{name: spec.generate_array(index, rng) for name, spec in inputs.items()} for index in range(set_count)]
    expected_sets = _run_eagerly(model, feeds) if definition.quantised else None
    if definition.same_as:
        expected_sets = _run_eagerly(Model(definition.same_as, {}), feeds)
    program = _save_model(model, inputs, definition.edit, directory)
    weights = next(directory.glob("*.pdiparams"), None)
    if is_refused:  # Only the peers need the outputs, and Paddle may be unable to compute them.
        expected_sets = expected_sets or run_in_subprocess(lambda: run_paddle(program, weights, feeds), timeout=60)
    expected_sets = expected_sets or run_paddle(program, weights, feeds)
    (directory / REFERENCE_FILE_NAME).write_bytes(
        pickle.dumps((feeds, None if isinstance(expected_sets, Crash) else expected_sets))
    )


def export_case(case):
    with create_directory_atomically(case.directory) as directory:
        export_to_directory(directory, case.definition, case.refused is not None)
