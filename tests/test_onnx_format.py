"""The project's ONNX definitions (protobuf schema, opcodes, IR versions) agree with the onnx package."""

import subprocess

import onnx
import pytest
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto, FileDescriptorSet

import onnx_schemas
from node_streams import assemble_records, make_input, make_node, make_output, make_record, make_tensor_type
from paths import ROOT

LAZILY_DECODED_FIELDS = {"GraphProto.node", "FunctionProto.node", "Sequence.elem_type"}


def index_by_name(items):
    return {item.name: item for item in items}


def assert_is_subset(message, official):
    for field in message.field:
        official_field = index_by_name(official.field)[field.name]
        assert (field.number, field.label, field.options.packed) == (
            official_field.number,
            official_field.label,
            official_field.options.packed,
        )
        if f"{message.name}.{field.name}" in LAZILY_DECODED_FIELDS:
            assert (field.type, official_field.type) == (
                FieldDescriptorProto.TYPE_BYTES,
                FieldDescriptorProto.TYPE_MESSAGE,
            )
        else:
            assert (field.type, field.type_name) == (official_field.type, official_field.type_name)
    for enum in message.enum_type:
        for value in enum.value:
            assert value.number == index_by_name(index_by_name(official.enum_type)[enum.name].value)[value.name].number
    for nested in message.nested_type:
        assert_is_subset(nested, index_by_name(official.nested_type)[nested.name])


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    path = tmp_path_factory.mktemp("proto") / "descriptors"
    subprocess.run(["protoc-c", f"-I{ROOT}/proto", f"-o{path}", ROOT / "proto/onnx.proto"], check=True)
    return FileDescriptorSet.FromString(path.read_bytes()).file[0].message_type


def test_every_field_matches_official_schema(messages):
    official = FileDescriptorProto.FromString(onnx.ModelProto.DESCRIPTOR.file.serialized_pb)
    assert "ModelProto" in index_by_name(messages)
    for message in messages:
        assert_is_subset(message, index_by_name(official.message_type)[message.name])


def test_no_message_type_is_recursive(messages):
    message_types = {f".onnx.{message.name}": message for message in messages}
    message_types |= {
        f"{name}.{nested.name}": nested for name, message in message_types.items() for nested in message.nested_type
    }

    def assert_acyclic(name, ancestors):
        assert name not in ancestors
        for field in message_types[name].field:
            if field.type == FieldDescriptorProto.TYPE_MESSAGE:
                assert_acyclic(field.type_name, [*ancestors, name])

    for name in message_types:
        assert_acyclic(name, [])


def test_opcode_list_has_every_standard_op_in_sorted_order():
    assert [op for _, op, _ in onnx_schemas.OPCODES] == onnx_schemas.list_standard_ops()


def test_each_opcode_identifier_matches_its_op_name():
    for opcode, op, _ in onnx_schemas.OPCODES:
        assert opcode.removeprefix("ONNX_").replace("_", "") == op.upper()


def test_schema_table_is_current():
    assert (ROOT / "lib/onnx/ir/schemas.inc").read_text() == onnx_schemas.format_table()


@pytest.mark.parametrize("opset", range(10, 29))
def test_the_ir_version_is_the_lowest_for_the_opset(opset):
    model = assemble_records(make_input("x"), make_node("Relu", ["x"], ["y"]), make_output("y"), opset=opset)
    assert model.ir_version == onnx.helper.find_min_ir_version_for(model.opset_import)
    assert [(entry.domain, entry.version) for entry in model.opset_import] == [("", opset)]


FLOAT8 = onnx.TensorProto.FLOAT8E4M3FN
FLOAT8_TENSOR = onnx.helper.make_tensor("", FLOAT8, [1], [1.0])


@pytest.mark.parametrize(
    "records",
    [
        [make_input("t", [1], FLOAT8)],
        [make_record("Initializer", [], ["t"], value=FLOAT8_TENSOR)],
        [make_node("Make", [], ["t"], domain="my.ops", value=FLOAT8_TENSOR)],
        [make_node("Make", [], ["t"], domain="my.ops"), make_record("Type", ["t"], type=make_tensor_type([1], FLOAT8))],
    ],
)
def test_float8_raises_the_ir_version(records):
    assert assemble_records(*records, make_node("Op", ["t"], ["y"], domain="my.ops"), make_output("y")).ir_version == 9
