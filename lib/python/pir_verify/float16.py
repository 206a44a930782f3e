"""Emulates float16 hardware on ONNX Runtime, whose CPU provider keeps float32 values between float16 nodes.

Each node computes in float32, and its float16 results are then checked for overflow and rounded. ONNX has no assertion,
so the check is a Gather whose index is out of range after an overflow. That also works in Loop and If bodies, and the
runtime's error message has the index, which identifies the node. A name can't: the optimiser changes names.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import onnx
from onnx import TensorProto

from .common import Array, MismatchError
from .onnx_graphs import NodeList, get_element_types, get_subgraphs

FLOAT16_MAX = 65504
# The largest float32 that rounds to FLOAT16_MAX rather than to infinity.
_OVERFLOW_THRESHOLD = np.nextafter(np.float32(65520), np.float32(0))
# The invalid index of the first check. A model's own Gather is unlikely to fail with one of these.
_FIRST_CHECK_INDEX = 7 * 10**15


def round_input(name: str, array: Array) -> Array:
    if (np.isfinite(array) & (np.abs(array) > _OVERFLOW_THRESHOLD)).any():
        raise MismatchError(f"float16 overflow: input {name} exceeds {FLOAT16_MAX}; convert without --half-io")
    return array.astype(np.float16)


class Float16Emulation:
    """Rewrites `model` in place. It must have the types that `load_with_types` infers."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.checked_nodes: list[str] = []
        self._rewrite_graph(model.graph, {})

    def _rewrite_graph(self, graph: onnx.GraphProto, outer_types: dict[str, int]) -> None:
        types = outer_types | get_element_types(graph)
        nodes = NodeList()
        for node in graph.node:
            subgraphs = get_subgraphs(node)
            for subgraph in subgraphs:
                self._rewrite_graph(subgraph, types)
            node_types = {types.get(name, TensorProto.UNDEFINED) for name in (*node.input, *node.output) if name}
            # Control flow, sequence ops and constants compute nothing.
            is_arithmetic = node.input and not subgraphs and TensorProto.UNDEFINED not in node_types
            if is_arithmetic and TensorProto.FLOAT16 in node_types:
                self._rewrite_node(nodes, node, types)
            else:
                nodes.nodes.append(node)
        nodes.replace_nodes(graph)

    def _rewrite_node(self, nodes: NodeList, node: onnx.NodeProto, types: dict[str, int]) -> None:
        description = f"{node.op_type} (node {node.name or node.output[0]})"
        for index, name in enumerate(node.input):
            if types.get(name) == TensorProto.FLOAT16:
                node.input[index] = nodes.emit("Cast", name, to=TensorProto.FLOAT)
        for attribute in node.attribute:
            if node.op_type == "Cast" and attribute.name == "to" and attribute.i == TensorProto.FLOAT16:
                attribute.i = TensorProto.FLOAT
        nodes.nodes.append(node)
        for index, name in enumerate(node.output):
            if types.get(name) == TensorProto.FLOAT16:
                node.output[index] = nodes.make_name()
                # The Cast is for ops such as ConstantOfShape, whose result type doesn't follow their inputs.
                unrounded = nodes.emit("Cast", node.output[index], to=TensorProto.FLOAT)
                checked = self._emit_overflow_check(nodes, unrounded, description)
                nodes.emit("Cast", checked, output=name, to=TensorProto.FLOAT16)

    def _emit_overflow_check(self, nodes: NodeList, x: str, description: str) -> str:
        """Returns x * [1][index], with index 0 unless x overflows. An infinite x is not an overflow."""
        magnitude = nodes.emit("Abs", x)
        is_large = nodes.emit("Greater", magnitude, nodes.emit_constant(_OVERFLOW_THRESHOLD, "float32"))
        is_finite = nodes.emit("Less", magnitude, nodes.emit_constant(np.inf, "float32"))
        overflows = nodes.emit("Cast", nodes.emit("And", is_large, is_finite), to=TensorProto.FLOAT)
        has_overflow = nodes.emit("Sign", nodes.emit("ReduceSum", overflows, keepdims=0))
        invalid_index = nodes.emit_constant(_FIRST_CHECK_INDEX + len(self.checked_nodes), "int64")
        self.checked_nodes.append(description)
        index = nodes.emit("Mul", nodes.emit("Cast", has_overflow, to=TensorProto.INT64), invalid_index)
        return nodes.emit("Mul", x, nodes.emit("Gather", nodes.emit_constant([1], "float32"), index))

    @contextmanager
    def report_overflow(self) -> Iterator[None]:
        """Replaces the error of a failed check with one that names the checked node."""
        try:
            yield
        except Exception as error:
            match = re.search(r"idx=(\d+)", str(error))
            index = int(match[1]) - _FIRST_CHECK_INDEX if match else -1
            if not 0 <= index < len(self.checked_nodes):
                raise
            raise MismatchError(
                f"float16 overflow: the result of {self.checked_nodes[index]} exceeds {FLOAT16_MAX}; "
                "leave it in float32 with pir2onnx --keep-float32"
            ) from error
