"""Makes instrumented copies of ONNX models."""

import itertools
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx

# Shape inference can't read external tensors, so small ones stay in the model.
MIN_EXTERNAL_BYTES = 2**20


def get_subgraphs(node: onnx.NodeProto) -> list[onnx.GraphProto]:
    return [attribute.g for attribute in node.attribute if attribute.HasField("g")]


def get_element_types(graph: onnx.GraphProto) -> dict[str, int]:
    """Returns the element type of each value that `graph` defines. That of a sequence is UNDEFINED."""
    values = (*graph.value_info, *graph.input, *graph.output)
    types = {value.name: value.type.tensor_type.elem_type for value in values}
    return types | {tensor.name: tensor.data_type for tensor in graph.initializer}


def load_with_types(path: Path) -> onnx.ModelProto:
    """Returns the model with the inferred type of each value, and without its external data."""
    return onnx.shape_inference.infer_shapes(onnx.load(path, load_external_data=False))


@contextmanager
def save_temporary_copy(model: onnx.ModelProto, original_path: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="pir-verify-") as directory:
        path = Path(directory) / "model.onnx"
        onnx.load_external_data_for_model(model, str(original_path.parent))
        onnx.save(model, path, save_as_external_data=True, size_threshold=MIN_EXTERNAL_BYTES)
        yield path


class NodeList:
    """The new nodes of one graph. Value names are unique in the process, and so across subgraphs."""

    _value_ids = itertools.count()

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []

    def make_name(self) -> str:
        return f"pir_verify.{next(self._value_ids)}"

    def emit(self, op_type: str, *inputs: str, output: str | None = None, **attributes: Any) -> str:
        output = output or self.make_name()
        self.nodes.append(onnx.helper.make_node(op_type, inputs, [output], **attributes))
        return output

    def emit_constant(self, value: Any, dtype: str) -> str:
        return self.emit("Constant", value=onnx.numpy_helper.from_array(np.array(value, dtype)))

    def replace_nodes(self, graph: onnx.GraphProto) -> None:
        del graph.node[:]
        graph.node.extend(self.nodes)
