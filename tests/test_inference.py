"""Compares shape inference and the constant evaluator with ONNX Runtime. DRAWS=100 makes a long run."""

import json
import os
import random
import subprocess

import numpy as np
import onnxruntime
import pytest
from onnx import AttributeProto, helper, numpy_helper

from node_streams import encode_stream, make_constant, make_input, make_output
from onnx_generators import GENERATORS, INT64_MAX, INT64_MIN, GraphBuilder, generate_dim_arithmetic, get_onnx_dtype
from paths import ROOT

PROGRAM = os.environ.get("SHOW_INFERENCE", ROOT / "build/show-inference")
DRAWS = int(os.environ.get("DRAWS", "6"))
OPSETS = [10, 11, 13, 17, 18, 21, 24, 26]
SEQUENCE_PRODUCERS = {"SequenceEmpty", "SequenceConstruct", "SequenceInsert", "SplitToSequence"}


def run_inference(graph, shapes):
    """`shapes` declares the graph inputs. The other arrays in `data` become constants."""
    inputs = [make_input(name, dims, get_onnx_dtype(graph.data[name].dtype)) for name, dims in shapes.items()]
    constants = [
        make_constant(name, value) for name, value in (graph.data | graph.constants).items() if name not in shapes
    ]
    records = [*inputs, *constants, *graph.nodes, make_output(graph.nodes[-1].output[0], None)]
    return subprocess.run([PROGRAM], input=encode_stream(*records, opset=graph.opset), capture_output=True, timeout=600)


def infer_graph(graph, shapes):
    result = run_inference(graph, shapes)
    assert result.returncode == 0, f"{result.stderr.decode()}\n{describe_graph(graph, shapes)}"
    return {value["name"]: value for value in map(json.loads, result.stdout.splitlines())}


def describe_graph(graph, shapes):
    arrays = {
        name: array.tolist() if array.size < 9 else array.shape
        for name, array in (graph.data | graph.constants).items()
    }
    return "\n".join([f"opset {graph.opset} {shapes} {arrays}", *map(helper.printable_node, graph.nodes)])


def run_onnxruntime(graph):
    """Returns every tensor by name, or None if ONNX Runtime rejects the graph."""
    names = [name for node in graph.nodes if node.op_type not in SEQUENCE_PRODUCERS for name in node.output]
    inputs = [helper.make_tensor_value_info(k, get_onnx_dtype(x.dtype), [None] * x.ndim) for k, x in graph.data.items()]
    constants = [numpy_helper.from_array(value, name) for name, value in graph.constants.items()]
    onnx_graph = helper.make_graph(graph.nodes, "g", inputs, map(helper.make_empty_tensor_value_info, names), constants)
    model = helper.make_model(onnx_graph, opset_imports=[helper.make_opsetid("", graph.opset)], ir_version=10)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        results = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, graph.data)
    except Exception:  # ONNX Runtime's errors have no base class of their own.
        return None
    actual = graph.data | dict(zip(names, results, strict=True))
    # A pool whose input is smaller than a window is invalid, though ONNX Runtime sometimes gives an empty result.
    return None if any("Pool" in node.op_type and not actual[node.output[0]].size for node in graph.nodes) else actual


def check_dims(inferred, actual, symbols):
    assert len(inferred) == len(actual)
    for dim, number in zip(inferred, actual, strict=True):
        if isinstance(dim, int):
            assert dim == number
        else:
            symbol, minimum, maximum = dim
            assert minimum <= number <= maximum
            assert symbols.setdefault(symbol, number) == number


def check_value(value, array, symbols):
    assert value["dtype"] == array.dtype.name
    if "dims" in value:
        check_dims(value["dims"], array.shape, symbols)
    if "elements" in value:
        check_dims(value["elements"], array.ravel().tolist(), symbols)
    if "bytes" in value:
        folded = np.frombuffer(bytes.fromhex(value["bytes"]), array.dtype).reshape(array.shape)
        if array.dtype.kind == "f":
            np.testing.assert_allclose(folded, array, rtol=1e-5, atol=1e-5)
        else:
            np.testing.assert_array_equal(folded, array)


def check_inferred_values(graph, shapes, actual):
    """Checks all inferred values against `actual`. Returns those of the last node's outputs."""
    values, symbols = infer_graph(graph, shapes), {}
    for name in actual:
        try:
            if name in values:
                check_value(values[name], actual[name], symbols)
        except AssertionError as error:
            pytest.fail(f"{values[name]} but has shape {actual[name].shape}: {error}\n{describe_graph(graph, shapes)}")
    return [values[name] for name in graph.nodes[-1].output]


def is_static(value):
    return "dims" in value and all(isinstance(dim, int) for dim in value["dims"])


def get_static_shapes(graph):
    return {name: array.shape for name, array in graph.data.items()}


def generate_symbolic_shapes(graph):
    """Each dim is static, has a unique name, or shares a name with other dims of the same value."""
    return {
        name: [graph.choose_item(size, f"{name}_{axis}", f"size{size}") for axis, size in enumerate(shape)]
        for name, shape in get_static_shapes(graph).items()
    }


def generate_graph(op, seed):
    generate, since, _ = GENERATORS[op]
    rng = random.Random(f"{op} {seed}")
    graph = GraphBuilder(rng, rng.choice([opset for opset in OPSETS if opset >= since]))
    generate(graph, op)
    return graph


@pytest.mark.parametrize("op", GENERATORS)
def test_op_agrees_with_the_runtime(op):
    runs = [
        (graph, actual)
        for graph in (generate_graph(op, seed) for seed in range(DRAWS))
        if (actual := run_onnxruntime(graph))
    ]
    assert len(runs) >= DRAWS / 3
    for graph, actual in runs:
        folded = check_inferred_values(graph, {}, actual)
        assert not GENERATORS[op][2] or all("bytes" in value for value in folded), describe_graph(graph, {})
        typed = check_inferred_values(graph, get_static_shapes(graph), actual)
        assert graph.depends_on_data or all(map(is_static, typed)), describe_graph(graph, {})
        check_inferred_values(graph, generate_symbolic_shapes(graph), actual)
        check_inferred_values(
            graph,
            {name: graph.choose_item(None, dims) for name, dims in generate_symbolic_shapes(graph).items()},
            actual,
        )


def test_dim_arithmetic_agrees_with_the_runtime():
    run_count = 0
    for seed in range(DRAWS * 40):
        graph = GraphBuilder(random.Random(seed), 17)
        generate_dim_arithmetic(graph)
        if actual := run_onnxruntime(graph):
            run_count += 1
            check_inferred_values(
                graph, {name: [name] if x.dtype.kind == "f" else x.shape for name, x in graph.data.items()}, actual
            )
            assert "bytes" in check_inferred_values(graph, {}, actual)[0]
    assert run_count >= DRAWS * 20


def corrupt_graph(graph):
    extreme_values = [0, 1, -1, 2, -2, 5, 13, 2**31, 2**40, 2**62, INT64_MAX, INT64_MIN, INT64_MIN + 1]
    node, arrays = graph.choose_item(*graph.nodes), graph.choose_item(graph.data, graph.constants)
    for attribute in node.attribute:
        if attribute.type == AttributeProto.INT and graph.choose_flag():
            attribute.i = graph.choose_item(*extreme_values)
        elif attribute.type == AttributeProto.INTS and graph.choose_flag():
            attribute.ints[:] = [
                graph.choose_item(item, *extreme_values)
                for item in [*attribute.ints, 1][: graph.choose_item(-1, -1, -1, 1, 9)]
            ]
    for name, array in arrays.items():
        kind = graph.choose_int(0, 5)
        if kind == 0:
            arrays[name] = np.resize(array, graph.choose_shape())
        elif kind == 1:
            arrays[name] = graph.generate_values(array.shape, "int64").astype(
                graph.choose_item("bool", "int32", "uint64", "complex64")
            )
        elif kind < 4 and array.dtype == np.int64:
            arrays[name] = np.array(
                [graph.choose_item(item, item, graph.choose_item(*extreme_values)) for item in array.flat], np.int64
            ).reshape(array.shape)


@pytest.mark.parametrize("op", GENERATORS)
def test_corrupt_graph_is_typed_or_refused(op):
    for seed in range(DRAWS // 2):
        graph = generate_graph(op, seed)
        corrupt_graph(graph)
        for shapes in ({}, generate_symbolic_shapes(graph)):
            result = run_inference(graph, shapes)
            outcome = (result.returncode, result.stderr.count(b"\n"))
            assert outcome in [(0, 0), (1, 1)], f"{result.stderr.decode()}\n{describe_graph(graph, shapes)}"


class ImageGraphBuilder(GraphBuilder):
    """A graph with one input of shape [N, 4, H, W], for equalities that shape inference must prove."""

    def __init__(self):
        super().__init__(random.Random(0), 17)
        self.x = self.add_tensor([1, 4, 1, 1])

    def add_dim(self, x, axis):
        return self.add_node("Gather", self.add_node("Shape", x), self.add_constant([axis]))

    def add_vector(self, *parts):
        return self.add_node("Concat", *[self.add_constant([p]) if isinstance(p, int) else p for p in parts], axis=0)

    def add_conv(self, x, stride, channels=4):
        return self.add_node(
            "Conv", x, self.add_constant(np.ones([4, channels, 3, 3]), "float32"), strides=[stride] * 2, pads=[1] * 4
        )

    def infer_values(self, *names):
        values = infer_graph(self, {self.x: ["N", 4, "H", "W"]})
        return [values[name] for name in names]

    def have_same_shape(self, *names):
        first, *others = [value["dims"] for value in self.infer_values(*names)]
        return all(dims == first for dims in others)


def test_strides_compose_in_one_normal_form():
    graph = ImageGraphBuilder()
    pooled = graph.add_node("MaxPool", graph.add_conv(graph.x, 2), kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1)
    assert graph.have_same_shape(graph.add_conv(graph.add_conv(graph.x, 2), 2), pooled, graph.add_conv(graph.x, 4))
    assert graph.have_same_shape(graph.x, graph.add_conv(graph.x, 1))


def test_pool_window_may_exceed_the_input_by_less_than_a_stride():
    graph = ImageGraphBuilder()
    graph.add_node("AveragePool", graph.x, kernel_shape=[3, 2], strides=[3, 2])
    actual = run_onnxruntime(graph)
    assert check_inferred_values(graph, get_static_shapes(graph), actual)[0]["dims"] == [1, 4, 1, 1]
    check_inferred_values(graph, {graph.x: ["N", 4, "H", "W"]}, actual)


def test_a_reshape_and_its_inverse_cancel():
    graph = ImageGraphBuilder()
    y = graph.add_conv(graph.x, 2)
    flat = graph.add_node("Reshape", y, graph.add_constant([0, 4, -1]))
    assert graph.have_same_shape(
        y,
        graph.add_node(
            "Reshape", flat, graph.add_vector(graph.add_dim(y, 0), -1, graph.add_dim(y, 2), graph.add_dim(y, 3))
        ),
    )


def test_reshape_does_not_propagate_a_dim_that_may_be_zero():
    graph = ImageGraphBuilder()
    swapped = graph.add_node(
        "Reshape", graph.x, graph.add_vector(0, 4, graph.add_dim(graph.x, 3), graph.add_dim(graph.x, 2))
    )
    assert not graph.have_same_shape(swapped, graph.add_node("Transpose", graph.x, perm=[0, 1, 3, 2]))


def test_full_slices_keep_the_dim():
    graph = ImageGraphBuilder()
    bounds = [[[0], [INT64_MAX], [2], [1]], [[-1], [INT64_MIN], [2], [-1]]]
    slices = [graph.add_node("Slice", graph.x, *map(graph.add_constant, item)) for item in bounds]
    assert graph.have_same_shape(
        graph.x,
        *slices,
        graph.add_node("Slice", graph.x, graph.add_constant([0]), graph.add_dim(graph.x, 2), graph.add_constant([2])),
    )


def test_broadcasting_is_commutative_and_idempotent():
    graph = ImageGraphBuilder()
    transposed = graph.add_node("Transpose", graph.x, perm=[0, 1, 3, 2])
    both = graph.add_node("Add", graph.x, transposed)
    assert graph.have_same_shape(both, graph.add_node("Add", transposed, graph.x), graph.add_node("Add", graph.x, both))
    assert not graph.have_same_shape(both, graph.x)


def test_dims_computed_from_the_same_value_are_equal():
    graph = ImageGraphBuilder()
    n = graph.add_node("Cast", graph.add_node("ReduceMax", graph.x, keepdims=0), to=get_onnx_dtype("int64"))
    filled = graph.add_node("ConstantOfShape", graph.add_node("Unsqueeze", n, graph.add_constant([0])))
    assert graph.have_same_shape(filled, graph.add_node("Range", graph.add_constant(0), n, graph.add_constant(1)))


def test_int64_min_is_not_mistaken_for_a_symbol():
    graph = ImageGraphBuilder()
    minimums = graph.add_node(
        "Gather", graph.add_vector(graph.add_dim(graph.x, 0), INT64_MIN, INT64_MIN + 1), graph.add_constant([1, 2])
    )
    assert graph.infer_values(minimums)[0]["bytes"] == np.array([INT64_MIN, INT64_MIN + 1]).tobytes().hex()


def test_comparisons_are_folded_from_dim_bounds():
    graph = ImageGraphBuilder()
    assert (
        graph.infer_values(graph.add_node("Equal", graph.add_node("Shape", graph.x), graph.add_constant(-1)))[0][
            "bytes"
        ]
        == "00" * 4
    )


@pytest.mark.parametrize(
    ("add_invalid_node", "message"),
    [
        (
            lambda graph: graph.add_node("Add", graph.x, graph.add_constant(np.ones([3, 1, 1]), "float32")),
            "dims 4 and 3 do not broadcast",
        ),
        (lambda graph: graph.add_node("Reshape", graph.x, graph.add_constant([3, -1])), "4 is not a multiple of 3"),
        (
            lambda graph: graph.add_node("Tile", graph.x, graph.add_constant([[1, 1], [2, 2]])),
            "must be a list, not a tensor of rank 2",
        ),
        (lambda graph: graph.add_conv(graph.x, 1, channels=3), "the filter is for 3 channels, but the input has 4"),
        (
            lambda graph: graph.add_node("MaxPool", graph.x, kernel_shape=[3, 3]),
            "the kernel is larger than the padded input",
        ),
    ],
)
def test_shape_error_shows_the_operand_types(add_invalid_node, message):
    graph = ImageGraphBuilder()
    add_invalid_node(graph)
    result = run_inference(graph, get_static_shapes(graph))
    assert result.returncode == 1
    assert "(float32[1,4,1,1]" in result.stderr.decode()
    assert message in result.stderr.decode()
