"""Finds Paddle's values in an ONNX model from any converter by their content, since no names relate the two."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto

from . import runtimes
from .common import Array, Feed
from .compare import Tolerance, compare_tensors
from .onnx_graphs import NodeList, get_element_types, load_with_types, save_temporary_copy

_FLOAT_TYPES = (TensorProto.FLOAT16, TensorProto.FLOAT, TensorProto.DOUBLE)
# A fingerprint is a sample of a tensor, at the flat indices size * _NUMERATORS // _DENOMINATOR.
_DENOMINATOR = 2**28
_NUMERATORS = np.random.default_rng(0).integers(0, _DENOMINATOR, 4096)


def _emit_fingerprint(nodes: NodeList, x: str) -> list[onnx.ValueInfoProto]:
    """Sampling in the graph lets one run cover all values, which would not fit in memory."""
    size = nodes.emit("Size", x)
    products = nodes.emit("Mul", size, nodes.emit_constant(_NUMERATORS, "int64"))
    indices = nodes.emit("Div", products, nodes.emit_constant(_DENOMINATOR, "int64"))
    elements = nodes.emit("Reshape", nodes.emit("Cast", x, to=TensorProto.FLOAT), nodes.emit_constant([-1], "int64"))
    # The extra element makes index 0 valid in an empty tensor.
    sample = nodes.emit("Gather", nodes.emit("Concat", elements, nodes.emit_constant([0], "float32"), axis=0), indices)
    return [
        onnx.helper.make_tensor_value_info(size, TensorProto.INT64, []),
        onnx.helper.make_tensor_value_info(sample, TensorProto.FLOAT, [len(_NUMERATORS)]),
    ]


def collect_fingerprints(path: Path, runtime: str, feed: Feed) -> list[tuple[int, Array]]:
    """Returns the element count and the fingerprint of each float value that the top-level graph computes."""
    model = load_with_types(path)
    graph, nodes = model.graph, NodeList()
    types, output_count = get_element_types(graph), len(graph.output)
    for node in graph.node:
        nodes.nodes.append(node)
        for name in node.output:
            if node.op_type != "Constant" and types.get(name) in _FLOAT_TYPES:
                graph.output.extend(_emit_fingerprint(nodes, name))
    nodes.replace_nodes(graph)
    with save_temporary_copy(model, path) as copy:
        outputs = runtimes.load_model(copy, runtime, strict=False)(feed)[output_count:]
    return [(int(size), sample) for size, sample in zip(outputs[::2], outputs[1::2], strict=True)]


def has_matching_fingerprint(value: Array, fingerprints: list[tuple[int, Array]], tolerance: Tolerance) -> bool | None:
    """Returns None if `value` is not a float tensor with different elements, so it can't be identified."""
    if value.dtype.kind != "f" or not value.size or value.min() == value.max():
        return None
    expected = value.ravel()[value.size * _NUMERATORS // _DENOMINATOR].astype(np.float32)
    return any(
        size == value.size and not compare_tensors(expected, sample, tolerance).problem for size, sample in fingerprints
    )
