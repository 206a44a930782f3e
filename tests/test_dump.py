"""onnx-dump on models from other producers."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from node_streams import encode_stream, get_program_output, make_input, make_node, make_tensor_type, run_program

EXPECTED = """\
ir_version 8
producer other 1.0
opset 17
opset 2 my.ops
metadata note "a\\n\\"b\\"\\x1b"
input x float32[n,?,3]
input words sequence of string[...]
initializer large float32[100,1000]
initializer shape int64[2] [-1,3]
k = Constant() value=float32[100,1000]
half = Constant() value=float16[] 0.5
r = Reshape(x, shape=[-1,3])  # /layer/reshape
c = Clip(r, _, half=0.5)
y = If(x)
  else_branch:
    output r float32[2]
  then_branch:
    t\\x0a = my.ops:Op(c) alpha=0.1 modes=["a","b"] scales=[1.0,1e-05]
    output t\\x0a float32[2]
output y float32[2]
function my.ops:Op(a) -> b
    b = Neg(a)
"""


@pytest.fixture
def model():
    def make_branch(nodes, output):
        return helper.make_graph(nodes, "branch", [], [helper.make_value_info(output, make_tensor_type())])

    large = np.ones([100, 1000], np.float32)
    custom = make_node("Op", ["c"], ["t\n"], domain="my.ops", alpha=0.1, modes=["a", "b"], scales=[1.0, 1e-5])
    nodes = [
        make_node("Constant", [], ["k"], value=helper.make_tensor("", TensorProto.FLOAT, large.shape, large)),
        make_node("Constant", [], ["half"], value=numpy_helper.from_array(np.array(0.5, np.float16))),
        make_node("Reshape", ["x", "shape"], ["r"], "/layer/reshape"),
        make_node("Clip", ["r", "", "half"], ["c"], doc_string="long " * 1000),
        make_node("If", ["x"], ["y"], then_branch=make_branch([custom], "t\n"), else_branch=make_branch([], "r")),
    ]
    inputs = [
        helper.make_value_info("x", make_tensor_type(["n", None, 3])),
        helper.make_tensor_sequence_value_info("words", TensorProto.STRING, None),
    ]
    tensors = [numpy_helper.from_array(large, "large"), helper.make_tensor("shape", TensorProto.INT64, [2], [-1, 3])]
    model_proto = onnx.ModelProto(
        ir_version=8,
        producer_name="other",
        producer_version="1.0",
        graph=helper.make_graph(nodes, "g", inputs, [helper.make_value_info("y", make_tensor_type())], tensors),
        opset_import=[helper.make_opsetid("", 17), helper.make_opsetid("my.ops", 2)],
        functions=[helper.make_function("my.ops", "Op", ["a"], ["b"], [make_node("Neg", ["a"], ["b"])], [])],
    )
    helper.set_model_props(model_proto, {"note": 'a\n"b"\x1b'})
    return model_proto.SerializeToString()


def test_dump_is_the_same_from_a_file_and_a_pipe(model, tmp_path):
    (tmp_path / "m.onnx").write_bytes(model)
    assert get_program_output("onnx-dump", tmp_path / "m.onnx").decode() == EXPECTED
    assert get_program_output("onnx-dump", stdin=model).decode() == EXPECTED


@pytest.mark.parametrize("length", [2, 30, 5000, 700_000, -1])
def test_a_truncated_model_is_refused(model, tmp_path, length):
    (tmp_path / "m.onnx").write_bytes(model[:length])
    result = run_program("onnx-dump", tmp_path / "m.onnx")
    assert (result.returncode, b"truncated" in result.stderr) == (1, True)


def test_invalid_graph_is_printed():
    text = get_program_output(
        "onnx-dump", stdin=encode_stream(make_input("x"), make_node("UnknownOp", ["undefined"], ["x"]))
    )
    assert text == b"opset 17\ninput x float32[2]\nx = UnknownOp(undefined)\n"


def test_a_nul_does_not_end_a_name():
    relu = make_node("Relu", ["x\0a"], ["x\0b"])
    model = helper.make_model(helper.make_graph([relu], "g", [helper.make_value_info("x\0a", make_tensor_type())], []))
    for source in [model.SerializeToString(), encode_stream(make_input("x\0a"), relu)]:
        assert get_program_output("onnx-dump", stdin=source).endswith(
            b"input x\\x00a float32[2]\nx\\x00b = Relu(x\\x00a)\n"
        )
