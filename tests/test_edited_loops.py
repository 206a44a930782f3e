"""A node stream whose Loop or If was edited by hand is refused, or gives a valid model."""

import random

import onnx
import onnx.parser
import pytest

from node_streams import encode_graph, run_program
from pir_verify.onnx_graphs import get_subgraphs

GRAPH = """g (float[2,3] x, float[3,3] w, int64 count, bool condition)
        => (float[2,3] y, float[?,3] log, float[?,2,3] steps)
        <float[0,3] empty = {}, float zero = {0}> {
    start = Relu(x)
    y, log, steps = Loop(count, condition, start, empty) <
        body = b (int64 i, bool active, float[2,3] sum, float[?,3] rows)
            => (bool cond_out, float[2,3] next, float[?,3] next_rows, float[2,3] step) {
        step = MatMul(sum, w)
        peak = ReduceMax<keepdims = 0>(step)
        cond_out = Greater(peak, zero)
        next = If(active) <
            then_branch = t () => (float[2,3] added) { added = Add(step, x) },
            else_branch = e () => (float[2,3] kept) { kept = Identity(sum) }>
        next_rows = Concat<axis = 0>(rows, next)
    }>
}"""
SEED_COUNT = 150
PIPELINES = [[], ["onnx-simplify"], ["onnx-half"], ["onnx-simplify", "onnx-half"]]
DTYPES = [onnx.TensorProto.FLOAT, onnx.TensorProto.INT64, onnx.TensorProto.BOOL, onnx.TensorProto.DOUBLE]


def list_graphs(graph):
    yield graph
    for node in graph.node:
        for subgraph in get_subgraphs(node):
            yield from list_graphs(subgraph)


def edit_graph(graph, rng):
    edited = rng.choice(list(list_graphs(graph)))
    tensor_type = rng.choice([*edited.input, *edited.output]).type.tensor_type
    dims = tensor_type.shape.dim
    match rng.choice(["dtype", "rank", "dim", "dim", "operand"]):
        case "dtype":
            tensor_type.elem_type = rng.choice(DTYPES)
        case "dim" if dims:
            rng.choice(dims).dim_value = rng.choice([0, 1, 2, 5])
        case "operand":
            loop = graph.node[1]
            loop.input[rng.randrange(4)] = rng.choice(["x", "w", "count", "condition", "empty", "zero"])
        case _:
            dims.add().dim_value = rng.choice([1, 3])


def convert_graph(graph, filters):
    """Returns the model, or None after a refusal."""
    data = encode_graph(graph)
    for program in [*filters, "onnx-assemble"]:
        result = run_program(program, stdin=data)
        if result.returncode:
            assert (result.returncode, result.stderr.count(b"\n")) == (1, 1)
            return None
        data = result.stdout
    return data


@pytest.mark.parametrize("filters", PIPELINES)
def test_unedited_stream_is_valid(filters):
    onnx.checker.check_model(convert_graph(onnx.parser.parse_graph(GRAPH), filters), full_check=True)


@pytest.mark.parametrize("filters", PIPELINES)
def test_edited_stream_is_refused_or_valid(filters):
    refusal_count = 0
    for seed in range(SEED_COUNT):
        graph, rng = onnx.parser.parse_graph(GRAPH), random.Random(seed)
        for _ in range(rng.randint(1, 2)):
            edit_graph(graph, rng)
        if model := convert_graph(graph, filters):
            try:
                onnx.checker.check_model(model, full_check=True)
            except onnx.shape_inference.InferenceError as error:
                pytest.fail(f"seed {seed}: {error}\n{onnx.printer.to_text(graph)}")
        refusal_count += model is None
    assert 0 < refusal_count < SEED_COUNT
