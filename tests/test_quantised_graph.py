"""The node pattern by which runtimes recognise a quantised layer. The op cases check its results."""

import json

import numpy as np
import onnx
import pytest

from node_streams import get_program_output, write_weights
from paddle_programs import make_op, make_parameter, make_program, make_result
from simplify_checks import format_op_types

SQUARE = {"shape": ("1.a_intarray", [2, 2]), "dtype": ("1.a_dtype", "float32")}
LINEAR = {"quant_axis": ("0.a_i32", -1), "qmax": ("0.a_i32", 127), "round_type": ("0.a_i32", 0)}
LINEAR |= {"is_test": ("0.a_bool", True), "only_observer": ("0.a_bool", False)}


def convert_layer(directory, quantized_value):
    def make_matrix(value_id):
        return make_result(value_id, "f32", [2, 2])

    ops = [
        make_parameter("bias", 1, [2]),
        make_parameter("scale", 2, [1]),
        make_parameter("weight", 3, [2, 2]),
        make_op("data", [], make_matrix(4), name=("0.a_str", "x"), **SQUARE),
        make_op("quantize_linear", [4, 2], make_matrix(5), **LINEAR),
        make_op("dequantize_linear", [5, 2], make_matrix(6), **LINEAR),
        make_op("dequantize_linear", [3, 2], make_matrix(7), **LINEAR),
        make_op("matmul", [6, 7], make_matrix(8), transpose_x=("0.a_bool", False), transpose_y=("0.a_bool", False)),
        make_op("add", [8, 1], make_matrix(9)),
        make_op("fetch", [9], make_matrix(10), name=("0.a_str", "y"), col=("0.a_i32", 0)),
    ]
    (directory / "m.json").write_text(json.dumps(make_program(ops)))
    write_weights(
        directory / "m.pdiparams", np.float32([1, 2]), np.float32([3]), np.float32([[1, -128], [127, quantized_value]])
    )
    stream = get_program_output("pir-flatten", directory / "m.json")
    for stage in "pir2onnx-nodes", "onnx-simplify", "onnx-assemble":
        stream = get_program_output(stage, stdin=stream)
    return onnx.load_from_string(stream).graph


def test_quantize_pairs_are_kept_and_the_weight_is_stored_as_uint8(tmp_path):
    graph = convert_layer(tmp_path, 5)
    assert format_op_types(graph) == "QuantizeLinear DequantizeLinear DequantizeLinear MatMul Add"
    assert all(len(node.input) == 3 for node in graph.node if node.op_type.endswith("Linear"))
    assert [tensor.data_type for tensor in graph.initializer if tensor.dims == [2, 2]] == [onnx.TensorProto.UINT8]


@pytest.mark.parametrize("quantized_value", [0.5, 128, np.nan])
def test_weight_that_is_not_an_int8_value_stays_float(tmp_path, quantized_value):
    graph = convert_layer(tmp_path, quantized_value)
    assert [tensor.data_type for tensor in graph.initializer if tensor.dims == [2, 2]] == [onnx.TensorProto.FLOAT]
