"""Which nodes onnx-half keeps in float32, on graphs that would give wrong results in float16."""

import re

import numpy as np
import onnx
import pytest
from onnx import TensorProto, defs, helper
from onnx.reference import ReferenceEvaluator

from node_streams import (
    encode_stream,
    get_program_output,
    make_constant,
    make_file_record,
    make_input,
    make_node,
    make_output,
    make_weight,
    run_model,
    write_weights,
)
from onnx_schemas import OPCODES
from paths import ROOT

FLOAT, HALF, INT64, BOOL = TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.INT64, TensorProto.BOOL
X = np.float32([[0.5, -1.25], [0, 0]])
make_value_info = helper.make_tensor_value_info


def make_float_constant(name, value):
    return make_constant(name, np.float32(value))


def convert_to_fp16(*records, options=(), opset=17):
    """Return the float16 model, after comparing it with float32 in the reference evaluator and in ONNX Runtime."""
    nodes = encode_stream(make_input("x", X.shape), *records, opset=opset)
    fp32_model, fp16_model = (
        onnx.load_from_string(get_program_output("onnx-assemble", stdin=source))
        for source in (nodes, get_program_output("onnx-half", *options, stdin=nodes))
    )
    onnx.checker.check_model(fp16_model, full_check=True)
    for actual in (ReferenceEvaluator(fp16_model).run(None, {"x": X}), run_model(fp16_model, x=X)):
        for actual_values, expected_values in zip(actual, run_model(fp32_model, x=X), strict=True):
            assert actual_values.dtype == expected_values.dtype
            np.testing.assert_allclose(
                actual_values, expected_values, rtol=4e-3 if actual_values.dtype.kind == "f" else 0, equal_nan=False
            )
    return fp16_model


def list_fp16_ops(model):
    """Return the op types of the nodes whose result is float16, Casts included."""
    graph = onnx.shape_inference.infer_shapes(model).graph
    fp16_names = {value.name for value in graph.value_info if value.type.tensor_type.elem_type == HALF}
    return " ".join(item.op_type for item in graph.node if item.output[0] in fp16_names)


def test_attention_mask_stays_float32_until_softmax():
    model = convert_to_fp16(
        make_float_constant("mask", [[0, -3.4e38], [-3.4e38, -3.4e38]]),
        make_node("Relu", ["x"], ["scores"]),
        make_node("Add", ["scores", "mask"], ["masked"]),
        make_node("Transpose", ["masked"], ["transposed"], perm=[0, 1]),
        make_node("Softmax", ["transposed"], ["probabilities"]),
        make_node("Neg", ["probabilities"], ["y"]),
        make_output("y", X.shape),
    )
    assert list_fp16_ops(model) == "Cast Relu Cast Neg"


@pytest.mark.parametrize(("perm", "ops"), [([1, 2, 0], ""), ([1, 0, 2], ""), ([0, 2, 1], " Transpose")])
def test_transpose_stays_float32_where_onnx_runtime_would_crash(perm, ops):
    model = convert_to_fp16(
        make_float_constant("layers", [[[1]], [[2]]]),
        make_float_constant("matrix", [[1, 2], [3, 4]]),
        make_node("Mul", ["x", "layers"], ["cube"]),
        make_node("Relu", ["cube"], ["positive"]),
        make_node("Transpose", ["positive"], ["transposed"], perm=perm),
        make_node("MatMul", ["transposed", "matrix"], ["y"]),
        make_output("y", [2, 2, 2]),
    )
    assert list_fp16_ops(model) == f"Cast Mul Relu{ops or ' Cast'} MatMul"


def test_sum_with_epsilon_stays_float32_until_division():
    model = convert_to_fp16(
        make_float_constant("epsilon", 1e-20),
        make_node("Mul", ["x", "x"], ["squares"]),
        make_node("ReduceMean", ["squares"], ["mean"], axes=[1]),
        make_node("Add", ["mean", "epsilon"], ["nonzero"]),
        make_node("Sqrt", ["nonzero"], ["norm"]),
        make_node("Div", ["x", "norm"], ["unit"]),
        make_node("Relu", ["unit"], ["y"]),
        make_output("y", X.shape),
    )
    assert list_fp16_ops(model) == "Cast Relu"


def test_clip_with_epsilon_attribute_stays_float32():
    model = convert_to_fp16(
        make_node("Clip", ["x"], ["nonzero"], min=1e-12),
        make_node("Log", ["nonzero"], ["y"]),
        make_output("y", X.shape),
        opset=10,
    )
    assert list_fp16_ops(model) == ""


def test_input_of_epsilon_clip_stays_float32():
    model = convert_to_fp16(
        make_float_constant("shift", 9),
        make_float_constant("one", 1),
        make_float_constant("epsilon", 1e-5),
        make_node("Add", ["x", "shift"], ["logits"]),
        make_node("Sigmoid", ["logits"], ["probability"]),
        make_node("Sub", ["one", "probability"], ["complement"]),
        make_node("Clip", ["complement", "epsilon"], ["nonzero"]),
        make_node("Log", ["nonzero"], ["y"]),
        make_output("y", X.shape),
    )
    assert list_fp16_ops(model) == "Cast Add"


def test_grid_sample_coordinates_stay_float32():
    model = convert_to_fp16(
        make_constant("image", np.arange(8000, dtype=np.float32).reshape(1, 1, 1, -1) % 7),
        make_constant("shape", np.int64([1, 1, 2, 2])),
        make_float_constant("scale", 0.7003),
        make_node("Mul", ["x", "scale"], ["positions"]),
        make_node("Reshape", ["positions", "shape"], ["grid"]),
        make_node("GridSample", ["image", "grid"], ["y"], mode="nearest", padding_mode="border"),
        make_output("y", [1, 1, 1, 2]),
    )
    assert list_fp16_ops(model) == ""


def test_index_arithmetic_is_exact_above_2048():
    model = convert_to_fp16(
        make_float_constant("width", 4001),
        make_float_constant("column", 3),
        make_node("Relu", ["x"], ["row"]),
        make_node("Mul", ["row", "width"], ["start"]),
        make_node("Add", ["start", "column"], ["offset"]),
        make_node("Cast", ["offset"], ["y"], to=INT64),
        make_output("y", X.shape, INT64),
    )
    assert list_fp16_ops(model) == "Cast Relu"


def test_integer_cast_stays_float32_until_combined_with_data():
    model = convert_to_fp16(
        make_constant("large_int", np.int64(100_001)),
        make_float_constant("factor", 100),
        make_node("ArgMax", ["x"], ["position"]),
        make_node("Add", ["position", "large_int"], ["count"]),
        make_node("Cast", ["count"], ["float_count"], to=FLOAT),
        make_node("Mul", ["x", "factor"], ["sum"]),
        make_node("Div", ["sum", "float_count"], ["mean"]),
        make_node("Relu", ["mean"], ["y"]),
        make_output("y", X.shape),
    )
    assert list_fp16_ops(model) == "Cast Mul Cast Relu"


def test_sigmoid_before_top_k_stays_float32():
    model = convert_to_fp16(
        make_float_constant("shift", 12),
        make_constant("k", np.int64([2])),
        make_node("Neg", ["x"], ["negated"]),
        make_node("Add", ["negated", "shift"], ["logits"]),
        make_node("Sigmoid", ["logits"], ["scores"]),
        make_node("TopK", ["scores", "k"], ["best", "y"]),
        make_output("y", X.shape, INT64),
    )
    assert list_fp16_ops(model) == "Cast Neg Add"


def test_constant_arithmetic_stays_float32_for_runtime_folding():
    model = convert_to_fp16(
        make_float_constant("large", np.ones((2000, 2))),
        make_node("Elu", ["large"], ["w"]),
        make_node("Gemm", ["x", "w"], ["y"], transB=1),
        make_output("y", [2, 2000]),
    )
    assert list_fp16_ops(model) == "Cast Cast Gemm"


def test_box_areas_stay_float32():
    model = convert_to_fp16(
        make_float_constant("side", 600),
        make_float_constant("threshold", 0.9),
        make_node("Add", ["x", "side"], ["width"]),
        make_node("Sub", ["side", "x"], ["height"]),
        make_node("Mul", ["width", "height"], ["area"]),
        make_node("Add", ["area", "area"], ["union"]),
        make_node("Div", ["area", "union"], ["iou"]),
        make_node("Less", ["iou", "threshold"], ["y"]),
        make_output("y", X.shape, BOOL),
    )
    assert list_fp16_ops(model) == ""


def test_resize_scales_stay_float32():
    model = convert_to_fp16(
        make_float_constant("scales", [1, 2]), make_node("Resize", ["x", "", "scales"], ["y"]), make_output("y", [2, 4])
    )  # fmt: skip
    assert list_fp16_ops(model) == "Cast Resize"
    assert model.graph.initializer[0].data_type == FLOAT


@pytest.mark.parametrize(
    ("absmax", "scale", "dtype"), [(3, 1, HALF), (65519, 1, HALF), (65520, 1, FLOAT), (3, 1e5, FLOAT), (3, 1e-7, FLOAT)]
)
def test_weight_range_is_checked_after_scale_transform(tmp_path, absmax, scale, dtype):
    matrix = np.ones((2, 20_001), np.float32)
    matrix[0, -1] = absmax
    write_weights(tmp_path / "weights", matrix)
    model = convert_to_fp16(
        make_file_record(tmp_path / "weights"),
        make_weight("w", matrix.shape, scale=onnx.numpy_helper.from_array(np.float32([scale])), scale_run=1),
        make_node("MatMul", ["x", "w"], ["y"]),
        make_output("y", matrix.shape),
    )
    assert model.graph.initializer[0].data_type == dtype


def make_accumulating_loop(step):
    branches = {
        name: helper.make_graph(
            [make_node(op, ["sum", "step"], [name])], name, [], [make_value_info(name, FLOAT, X.shape)]
        )
        for name, op in (("then_branch", "Add"), ("else_branch", "Sub"))
    }
    body = helper.make_graph(
        [make_node("If", ["condition"], ["next"], **branches), make_node("Mul", ["running_product", "x"], ["product"])],
        "body",
        [
            make_value_info("iteration", INT64, []),
            make_value_info("condition", BOOL, []),
            make_value_info("sum", FLOAT, X.shape),
            make_value_info("running_product", FLOAT, X.shape),
        ],
        [
            make_value_info("condition", BOOL, []),
            make_value_info("next", FLOAT, X.shape),
            make_value_info("product", FLOAT, X.shape),
        ],
    )
    return [
        make_float_constant("step", step),
        make_constant("iterations", np.int64(3)),
        make_constant("true", True),
        make_node("Loop", ["iterations", "true", "x", "x"], ["y", "z"], body=body),
        make_output("y", X.shape),
        make_output("z", X.shape),
    ]


@pytest.mark.parametrize(
    ("step", "options", "carried"),
    [(2, [], [HALF, HALF]), (1e6, [], [FLOAT, HALF]), (2, ["--keep-float32", "Loop"], [FLOAT, FLOAT])],
)
def test_each_carried_value_has_one_dtype(step, options, carried):
    model = convert_to_fp16(*make_accumulating_loop(step), options=options)
    [body] = (item.attribute[0].g for item in model.graph.node if item.op_type == "Loop")
    assert [value.type.tensor_type.elem_type for value in body.input[2:]] == carried
    assert "Cast" not in [item.op_type for item in body.node]


def test_custom_op_inputs_stay_float32():
    nodes = encode_stream(
        make_input("x"),
        make_node("Relu", ["x"], ["positive"]),
        make_node("Custom", ["positive"], ["custom_result"], domain="my"),
        make_node("Add", ["custom_result", "positive"], ["y"]),
        make_output("y"),
    )
    text = get_program_output("onnx-dump", stdin=get_program_output("onnx-half", stdin=nodes)).decode()
    [fp32_name] = re.findall(r"(\w+) = Cast\(positive\) to=1\b", text)
    assert f"Custom({fp32_name})" in text
    assert f"Add(custom_result, {fp32_name})" in text


def test_onnx_schema_allows_float16_for_every_converted_op():
    source = (ROOT / "lib/passes/precision/fp16_groups.c").read_text()
    table = re.search(r"float16_op_classes\[OPCODE_END\] = \{(.*?)\};", source, re.DOTALL)[1]
    ops = [op for opcode, op, traits in OPCODES if f"[{opcode}]" in table or "TRAIT_DATA_MOVEMENT" in traits]
    assert len(ops) > 80
    for op in ops:
        for schema in (defs.get_schema(op, opset) for opset in range(10, 29) if defs.has(op, opset)):
            for parameter in (*schema.inputs, *schema.outputs):
                allows_fp16 = "tensor(float)" not in parameter.types or "tensor(float16)" in parameter.types
                assert allows_fp16 or parameter.name in ("scales", "Mean", "InvStdDev"), (op, parameter.name)
