"""Builds node streams and weight files, and runs the programs that read them."""

import io
import struct
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from google.protobuf import proto
from onnx import TensorProto, helper, numpy_helper

from paths import BIN

PADDLE_DTYPES = {
    "bool": 0, "int32": 2, "int64": 3, "float16": 4, "float32": 5, "float64": 6, "uint8": 20, "complex64": 23,
    "complex128": 24,
}  # fmt: skip

make_node = helper.make_node


def make_record(kind, inputs=(), outputs=(), **attributes):
    return make_node(kind, inputs, outputs, domain="pir2onnx", **attributes)


def make_tensor_type(dims=(2,), dtype=TensorProto.FLOAT):
    return helper.make_tensor_type_proto(dtype, dims)


def make_input(name, *args):
    return make_record("Input", [], [name], type=make_tensor_type(*args))


def make_output(name, *args):
    return make_record("Output", [name], type=make_tensor_type(*args))


def make_constant(name, value):
    return make_record("Initializer", [], [name], value=numpy_helper.from_array(np.asarray(value)))


def make_file_record(path, file_id=1):
    status = path.stat()
    return make_record("File", id=file_id, path=str(path), size=status.st_size, modified_ns=status.st_mtime_ns)


def make_weight(name, dims, dtype=TensorProto.FLOAT, offset=0, file=1, **transform):
    return make_record("Weight", [], [name], dtype=dtype, dims=list(dims), file=file, offset=offset, **transform)


def encode_records(records):
    sink = io.BytesIO()
    for item in records:
        proto.serialize_length_prefixed(item, sink)
    return sink.getvalue()


def encode_stream(*records, opset=17):
    return encode_records(
        [make_record("Header", name="pir2onnx nodes", version=1, opset=opset), *records, make_record("End")]
    )


def encode_graph(graph, *extra_records, opset=17):
    """Returns the node stream of a GraphProto. `extra_records` can define more values for its nodes."""
    return encode_stream(
        *(make_record("Input", [], [value.name], type=value.type) for value in graph.input),
        *extra_records,
        *(make_record("Initializer", [], [tensor.name], value=tensor) for tensor in graph.initializer),
        *graph.node,
        *(make_record("Output", [value.name], type=value.type) for value in graph.output),
        opset=opset,
    )


def encode_varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + encode_varint(number >> 7)


def encode_field(number, content):
    return encode_varint(number << 3 | 2) + encode_varint(len(content)) + content


def encode_tensor_header(dtype: str, dims: list[int]) -> bytes:
    descriptor = bytes([8, PADDLE_DTYPES[dtype]]) + b"".join(b"\x10" + encode_varint(size) for size in dims)
    return struct.pack("<IQIi", 0, 0, 0, len(descriptor)) + descriptor


def write_weights(path, *arrays):
    """Returns the offset of each record."""
    offsets = []
    with path.open("wb") as file:
        for array in arrays:
            offsets.append(file.tell())
            file.write(encode_tensor_header(array.dtype.name, array.shape) + array.tobytes())
    return offsets


def run_program(program, *arguments, stdin=b""):
    return subprocess.run([BIN / program, *arguments], input=stdin, capture_output=True, timeout=600)


def get_program_output(program, *arguments, stdin=b""):
    result = run_program(program, *arguments, stdin=stdin)
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout


def get_refusal_message(program, *arguments, stdin=b""):
    result = run_program(program, *arguments, stdin=stdin)
    assert (result.returncode, result.stdout) == (1, b"")
    assert result.stderr.count(b"\n") == 1
    return result.stderr.decode()


def assemble_records(*records, opset=17):
    model = onnx.load_from_string(get_program_output("onnx-assemble", stdin=encode_stream(*records, opset=opset)))
    onnx.checker.check_model(model, full_check=True)
    return model


def run_model(model, **inputs):
    source = str(model) if isinstance(model, Path) else model.SerializeToString()
    return onnxruntime.InferenceSession(source).run(None, inputs)
