"""Graphs in ONNX's text syntax, run on ONNX Runtime before and after onnx-simplify."""

import subprocess

import numpy as np
import onnx
import onnxruntime

from node_streams import encode_graph, get_program_output, make_constant, make_file_record, make_weight, write_weights
from paths import BIN

DIM_SETS = [{"n": 2, "h": 5, "w": 6}, {"n": 1, "h": 8, "w": 3}]


def generate_array(rng, dims, dtype=np.float32):
    """No float is near 0, so any can be a divisor."""
    numbers = rng.uniform(0.5, 2, dims) * rng.choice([-1, 1], dims)
    return np.asarray(numbers > 0 if dtype == np.bool_ else numbers, dtype)


def build_node_stream(directory, text, opset=17, **weights):
    """Each of `weights` is an array, or the shape of a random array."""
    graph = onnx.parser.parse_graph(f"graph {text}")
    rng = np.random.default_rng(0)
    arrays = {name: generate_array(rng, x) if isinstance(x, tuple) else x for name, x in weights.items()}
    offsets = write_weights(directory / "weights", *arrays.values())
    references = [
        make_weight(name, array.shape, onnx.helper.np_dtype_to_tensor_dtype(array.dtype), offset)
        if array.ndim
        else make_constant(name, array)
        for (name, array), offset in zip(arrays.items(), offsets, strict=True)
    ]
    return encode_graph(graph, make_file_record(directory / "weights"), *references, opset=opset)


def simplify_stream(nodes):
    """Prints the rewrites, which pytest shows after a failure or with -s."""
    process = subprocess.run([BIN / "onnx-simplify", "--trace"], input=nodes, stdout=subprocess.PIPE, check=True)
    simplified = process.stdout
    assert get_program_output("onnx-simplify", stdin=simplified) == simplified
    return simplified


def assemble_stream(nodes):
    return onnx.load_from_string(get_program_output("onnx-assemble", stdin=nodes))


def format_op_types(graph):
    tokens = []
    for node in graph.node:
        tokens += [node.op_type, *(f"({format_op_types(body.g)})" for body in node.attribute if body.HasField("g"))]
    return " ".join(tokens)


def _generate_feed(model, named_dims):
    rng = np.random.default_rng(1)
    return {
        value.name: generate_array(
            rng,
            [named_dims.get(dim.dim_param, dim.dim_value) for dim in value.type.tensor_type.shape.dim],
            onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type),
        )
        for value in model.graph.input
    }


def _create_session(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def simplify_and_check(nodes, dim_sets=DIM_SETS):
    """Returns the simplified model, after checking that it is valid and gives the same outputs as the original."""
    before, after = assemble_stream(nodes), assemble_stream(simplify_stream(nodes))
    onnx.checker.check_model(after, full_check=True)
    assert after.graph.input == before.graph.input
    assert [value.name for value in after.graph.output] == [value.name for value in before.graph.output]
    original_session, simplified_session = _create_session(before), _create_session(after)
    for feed in (_generate_feed(before, dims) for dims in dim_sets):
        for expected_values, actual_values in zip(
            original_session.run(None, feed), simplified_session.run(None, feed), strict=True
        ):
            if expected_values.dtype.kind != "f":
                np.testing.assert_array_equal(actual_values, expected_values, strict=True)
                continue
            max_magnitude = np.abs(expected_values[np.isfinite(expected_values)]).max(initial=0)
            np.testing.assert_allclose(
                actual_values, expected_values, rtol=1e-4, atol=1e-5 * max_magnitude, strict=True
            )
    return after
