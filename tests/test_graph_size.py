"""Guards appear only where they are needed, and graphs grow linearly with their programs."""

import json
import subprocess

import onnx
import pytest

from node_streams import get_program_output
from paddle_programs import make_op, make_program, make_result
from paths import BIN
from simplify_checks import format_op_types

FALSE = ("0.a_bool", False)
MEMORY_LIMIT = 300 << 20


class ProgramBuilder:
    def __init__(self):
        self.ops = []

    def add_op(self, name, operands, dtype="f32", dims=(-1, 4), /, **attributes):
        self.ops.append(make_op(name, operands, make_result(len(self.ops) + 1, dtype, list(dims)), **attributes))
        return len(self.ops)

    def add_input(self, name, dims, dtype="float32"):
        attributes = {"name": ("0.a_str", name), "shape": ("1.a_intarray", dims), "dtype": ("1.a_dtype", dtype)}
        return self.add_op("data", [], {"float32": "f32", "int64": "i64"}[dtype], dims, **attributes)

    def add_index(self, index):
        attributes = {"shape": ("1.a_intarray", [1]), "value": ("0.a_f64", index), "dtype": ("1.a_dtype", "int64")}
        return self.add_op("full", [], "i64", [1], **attributes)

    def add_array_op(self, name, operands, **attributes):
        value_id = self.add_op(name, operands, **attributes)
        self.ops[-1]["O"][0]["TT"] = {"#": "1.t_dense_tensor_array", "D": [{"#": "0.t_f32"}, [-1, 4], "NCHW"]}
        return value_id

    def flatten_program(self, output):
        self.add_op("fetch", [output], name=("0.a_str", "y"), col=("0.a_i32", 0))
        return get_program_output("pir-flatten", "-", stdin=json.dumps(make_program(self.ops)).encode())


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("matmul relu", "MatMul Relu"),
        ("matmul relu matmul tanh abs sqrt relu", "MatMul Relu MatMul Tanh Abs Sqrt Relu"),
        ("matmul sigmoid exp log max", "MatMul Sigmoid Exp Log ReduceMax"),
        ("matmul sqrt relu", "MatMul Sqrt IsNaN Where Relu"),
        ("relu", "IsNaN Where Relu"),
        ("tanh max", "Tanh ReduceMax ReduceL1 Min"),
    ],
)
def test_nan_guard_follows_only_a_source_of_nan(names, expected):
    builder = ProgramBuilder()
    value, matrix = builder.add_input("x", [-1, 4]), builder.add_input("w", [4, 4])
    for name in names.split():
        if name == "matmul":
            value = builder.add_op(name, [value, matrix], transpose_x=FALSE, transpose_y=FALSE)
        elif name == "max":
            value = builder.add_op(name, [value], axis=("1.a_intarray", [1]), keepdim=("0.a_bool", True))
        else:
            value = builder.add_op(name, [value])
    nodes = get_program_output("pir2onnx-nodes", stdin=builder.flatten_program(value))
    assert format_op_types(onnx.load_from_string(get_program_output("onnx-assemble", stdin=nodes)).graph) == expected


@pytest.mark.parametrize("dims", [[2, 4], [-1, 4]])
@pytest.mark.parametrize(
    ("append_count", "overwrite_count", "reads_each_time"), [(2000, 0, True), (10000, 10000, False), (1000, 1000, True)]
)
def test_tensor_array_converts_in_linear_memory(dims, append_count, overwrite_count, reads_each_time):
    builder = ProgramBuilder()
    value, index = builder.add_input("x", dims), builder.add_input("i", [1], "int64")
    array = builder.add_array_op("create_array", [], dtype=("1.a_dtype", "float32"))
    total = value
    for array_index in [*range(append_count), *range(overwrite_count)]:
        value = builder.add_op("sin", [value])
        builder.add_array_op("array_write_", [array, value, builder.add_index(array_index)])
        if reads_each_time or array_index == append_count - 1:
            total = builder.add_op("add", [total, builder.add_op("array_read", [array, index])])
    data = builder.flatten_program(total)
    for name in "pir2onnx-nodes", "onnx-simplify", "onnx-assemble":
        command = ["prlimit", f"--data={MEMORY_LIMIT}", BIN / name]
        data = subprocess.run(command, input=data, capture_output=True, check=True).stdout
    assert format_op_types(onnx.load_from_string(data).graph).count("Sin") == append_count + overwrite_count
