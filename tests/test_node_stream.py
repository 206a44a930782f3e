"""Node streams as a stage in another language would write them: which defaults apply, and what is refused."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from node_streams import (
    assemble_records,
    encode_field,
    encode_records,
    encode_stream,
    encode_varint,
    get_program_output,
    get_refusal_message,
    make_constant,
    make_input,
    make_node,
    make_output,
    make_record,
    make_tensor_type,
    run_model,
)

X = np.array([1, -2], np.float32)
RELU = make_node("Relu", ["x"], ["y"])


def make_body(nodes, outputs, inputs=(), **fields):
    return helper.make_graph(nodes, "body", inputs, [helper.make_value_info(*output) for output in outputs], **fields)


def make_branch(nodes, output, **fields):
    return make_body(nodes, [(output, make_tensor_type())], **fields)


def encode_nested_ifs(depth):
    """Encodes the nodes directly, since Python's protobuf has its own depth limit."""
    packed = make_node("Relu", ["x"], ["y"]).SerializeToString()
    for _ in range(depth):
        graph = encode_field(1, packed) + make_branch([], "y").SerializeToString()
        attribute = onnx.AttributeProto(name="then_branch", type=onnx.AttributeProto.GRAPH).SerializeToString()
        packed = make_node("If", ["c"], ["y"], else_branch=make_branch([], "x")).SerializeToString()
        packed += encode_field(5, attribute + encode_field(6, graph))
    return wrap_record(packed)


def wrap_record(packed):
    """Returns a stream whose fourth record is `packed`, which must define y."""
    start = encode_stream(make_input("x"), make_constant("c", True))[: -len(encode_records([make_record("End")]))]
    return start + encode_varint(len(packed)) + packed + encode_records([make_output("y"), make_record("End")])


def get_dims(value):
    return [dim.dim_param or dim.dim_value or None for dim in value.type.tensor_type.shape.dim]


def test_an_output_can_be_an_input_a_constant_or_another_output():
    outputs = [make_output(name) for name in ["y", "y", "x", "c", "y_1"]]
    model = assemble_records(
        make_input("x"), make_constant("c", X * 3), RELU, make_node("Neg", ["x"], ["y_1"]), *outputs
    )
    assert [value.name for value in model.graph.output] == ["y", "y_2", "x_1", "c", "y_1"]
    np.testing.assert_array_equal(run_model(model, x=X), [[1, 0], [1, 0], X, X * 3, -X])


def test_node_names_are_kept_or_generated_without_collisions():
    names = ["", "duplicate", "duplicate", "Neg_0", "", "Neg_2"]
    nodes = [make_node("Neg", [f"v{i}"], [f"v{i + 1}"], name=name) for i, name in enumerate(names)]
    actual_names = [item.name for item in assemble_records(make_input("v0"), *nodes, make_output("v6")).graph.node]
    assert actual_names == ["Neg_1", "duplicate", "Neg_3", "Neg_0", "Neg_4", "Neg_2"]


def test_dead_nodes_and_constants_are_removed_but_inputs_are_kept():
    unused = [make_input("unused"), make_constant("c", X), make_node("Neg", ["c"], ["dead"])]
    graph = assemble_records(make_input("x"), *unused, RELU, make_output("y")).graph
    assert ([value.name for value in graph.input], len(graph.node), len(graph.initializer)) == (["x", "unused"], 1, 0)


def test_dynamic_dims_share_a_name_only_if_declared_equal():
    dims = ["n", None, "x_dim1"]
    graph = assemble_records(make_input("x", dims), RELU, make_output("y", dims)).graph
    assert get_dims(graph.input[0]) == ["n", "x_dim1_1", "x_dim1"]
    assert get_dims(graph.output[0]) == ["n", "y_dim1", "x_dim1"]


@pytest.mark.parametrize("condition", [True, False])
def test_branches_can_share_names_and_own_initializers(condition):
    def make_add_branch(number):
        addend = helper.make_tensor("k", TensorProto.FLOAT, [], [number])
        return make_branch([make_node("Add", ["x", "k"], ["t"], name="add")], "t", initializer=[addend])

    if_node = make_node("If", ["c"], ["y"], then_branch=make_add_branch(10), else_branch=make_add_branch(20))
    model = assemble_records(make_input("x"), make_input("c", [], TensorProto.BOOL), if_node, make_output("y"))
    assert len({tensor.name for tensor in model.graph.initializer}) == 2
    np.testing.assert_array_equal(run_model(model, x=X, c=np.array(condition))[0], X + (10 if condition else 20))


def test_a_loop_body_can_yield_its_inputs_and_outer_values():
    flag, carried = make_tensor_type([], TensorProto.BOOL), make_tensor_type(["n"])
    values = [
        ("iteration", make_tensor_type([], TensorProto.INT64)),
        ("condition", flag),
        ("a", carried),
        ("b", carried),
    ]
    inputs = [helper.make_value_info(*value) for value in values]
    loop_body = make_body([], [("condition", flag), ("b", carried), ("x", carried)], inputs)
    loop = make_node("Loop", ["count", "", "y", "y"], ["p", "q"], body=loop_body)
    outputs = [make_output(name, [None]) for name in "pq"]
    model = assemble_records(make_input("x", ["n"]), make_constant("count", np.int64(1)), RELU, loop, *outputs)
    written = model.graph.node[1].attribute[0].g
    assert get_dims(written.input[2]) == get_dims(written.output[2]) == [None]
    np.testing.assert_array_equal(run_model(model, x=X), [[1, 0], X])


@pytest.mark.parametrize("opset", [11, 13, 14])
def test_sequence_input_can_be_an_output_before_identity_supports_sequences(opset):
    items = helper.make_sequence_type_proto(make_tensor_type(None))
    model = assemble_records(
        make_record("Input", [], ["s"], type=items), make_record("Output", ["s"], type=items), opset=opset
    )  # fmt: skip
    np.testing.assert_array_equal(run_model(model, s=[X, -X])[0], [X, -X])


def test_custom_ops_pass_with_their_attributes_and_declared_types():
    tensor = helper.make_tensor("", TensorProto.INT64, [1], (7).to_bytes(8, "little"), raw=True)
    tensor.ClearField("name")
    custom = make_node(
        "Op", ["x"], ["t"], "n", domain="my.ops", f=0.5, i=-3, s="é", fs=[1.5], ints=[2], ss=["a"], t=tensor
    )
    declared = make_record("Type", ["t"], type=make_tensor_type())
    model = assemble_records(make_input("x"), custom, declared, make_node("Relu", ["t"], ["y"]), make_output("y"))
    assert model.graph.node[0] == custom
    assert [(entry.domain, entry.version) for entry in model.opset_import] == [("", 17), ("my.ops", 1)]
    assert list(model.graph.value_info) == [helper.make_value_info("t", make_tensor_type())]


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "int32", "uint32", "int64", "float32", "float64"])
def test_an_initializer_can_use_the_typed_fields(dtype):
    array = np.array([0, -1, 100]).astype(dtype)
    onnx_dtype = helper.np_dtype_to_tensor_dtype(array.dtype)
    typed = make_record("Initializer", [], ["c"], value=helper.make_tensor("", onnx_dtype, [3], array))
    assert assemble_records(typed, make_output("c", [3], onnx_dtype)).graph.initializer[0].raw_data == array.tobytes()


def make_truncated_tensor():
    return TensorProto(data_type=TensorProto.FLOAT, dims=[1 << 40], raw_data=b"1234")


def add_extra_attribute_value(item, **value):
    item.attribute[0].MergeFrom(onnx.AttributeProto(**value))
    return item


INVALID_RECORDS = {
    "record 3: the name 'x\\x00z' contains a NUL": [make_node("Relu", ["x\0z"], ["y"])],
    "the name 'Relu\\x006' contains a NUL": [make_node("Relu\x006", ["x"], ["y"])],
    "the name '\\x00mine' contains a NUL": [make_node("Relu", ["x"], ["y"], domain="\0mine")],
    "the name 'n\\x00' contains a NUL": [make_input("y", ["n", "n\0"])],
    "attribute alpha has a value in a field that is not": [
        add_extra_attribute_value(make_node("Elu", ["x"], ["y"], alpha=1.0), i=3)
    ],
    "attribute file has a value in a field that is not": [
        add_extra_attribute_value(make_record("SideFile", file=4), s=b"w")
    ],
    "Constant has 0 attributes, but takes one": [make_node("Constant", [], ["y"])],
    "Constant has 2 attributes, but takes one": [make_node("Constant", [], ["y"], value_int=1, value_float=2.0)],
    "body of this Scan has 0 inputs": [make_node("Scan", ["x"], ["y"], num_scan_inputs=1, body=make_branch([], "x"))],
    "body of this SequenceMap has 0 inputs": [make_node("SequenceMap", ["x"], ["y"], body=make_branch([], "x"))],
    "record 3: a list of 65537 items exceeds the limit": [make_node("Split", ["x"], ["y"] * 65537)],
    "record 3 (Sum): a list of 65537 items exceeds the limit": [make_node("Sum", ["x"] * 65537, ["y"])],
    "input 'y' has no rank": [make_input("y", None)],
    "output 'y' has no rank": [RELU, make_output("y", None), make_record("Type", ["y"], type=make_tensor_type(None))],
    "node 'n': value 'z' is not defined": [make_node("Relu", ["z"], ["y"], name="n")],
    "record 3 (Neg): value 'y' is not defined": [make_node("Neg", ["y"], ["t"]), make_node("Neg", ["t"], ["y"])],
    "value 'y' is defined twice": [RELU, RELU],
    "Add has 1 input, but takes 2": [make_node("Add", ["x"], ["y"])],
    "Relu has 2 outputs, but takes 1": [make_node("Relu", ["x"], ["y", "z"])],
    "input 1 of Add is left out": [make_node("Add", ["x", ""], ["y"])],
    "Concat has 0 inputs, but takes 1 or more": [make_node("Concat", [], ["y"], axis=0)],
    "ONNX has no op Relu7": [make_node("Relu7", ["x"], ["y"])],
    "Gelu needs opset 20": [make_node("Gelu", ["x"], ["y"])],
    "opset 17 has no op Scatter": [make_node("Scatter", ["x", "x", "x"], ["y"])],
    "Relu has no attribute alpha": [make_node("Relu", ["x"], ["y"], alpha=1.0)],
    "Cast needs the attribute to": [make_node("Cast", ["x"], ["y"])],
    "attribute alpha of Elu has the wrong type": [make_node("Elu", ["x"], ["y"], alpha=1)],
    "else_branch of this If has 0 inputs and 0 outputs": [
        make_node("If", ["x"], ["y"], then_branch=make_branch([], "x"), else_branch=make_body([], []))
    ],
    "value 't' is not defined": [
        make_node(
            "If",
            ["x"],
            ["z"],
            then_branch=make_branch([make_node("Neg", ["x"], ["t"])], "t"),
            else_branch=make_branch([], "x"),
        ),
        make_node("Neg", ["t"], ["y"]),
    ],
    "float32[1099511627776] holds 4 bytes": [make_record("Initializer", [], ["y"], value=make_truncated_tensor())],
    "more than 12 dimensions": [make_input("y", [1] * 13)],
    "record 3 (Input): attribute type is missing": [make_record("Input", [], ["y"])],
    "record 3 (Inptu): this kind of record is not valid": [make_record("Inptu")],
    "no earlier File record has the id 4": [make_record("SideFile", file=4)],
    "the path w is not absolute": [make_record("File", id=1, path="w", size=0, modified_ns=0)],
    "value '\\x1b[2J' is not defined": [make_node("Relu", ["\x1b[2J"], ["y"])],
}


@pytest.mark.parametrize("message", INVALID_RECORDS)
def test_invalid_record_is_refused_with_its_location(message):
    assert message in get_refusal_message(
        "onnx-assemble", stdin=encode_stream(make_input("x"), *INVALID_RECORDS[message], make_output("y"))
    )


def test_a_corrupt_record_is_refused_with_its_number():
    assert "record 4: a NodeProto is corrupt" in get_refusal_message("onnx-assemble", stdin=wrap_record(b"\x0a\x7fx"))


def test_small_record_cannot_cause_a_large_allocation():
    """Protobuf merges a repeated occurrence of a message field, and protobuf-c copies its lists each time."""
    merged = encode_field(5, encode_field(5, b"\x08\x01") * 5000)
    assert "record 4: a protobuf message has too many parts" in get_refusal_message(
        "onnx-assemble", stdin=wrap_record(merged)
    )


def test_lists_can_be_packed_or_not_and_unknown_fields_are_ignored():
    perm = onnx.AttributeProto(name="perm", type=onnx.AttributeProto.INTS).SerializeToString()
    transpose = make_node("Transpose", ["x"], ["y"]).SerializeToString()
    plain, packed = (
        get_program_output("onnx-assemble", stdin=wrap_record(transpose + rest))
        for rest in [
            encode_field(5, perm + b"\x40\x00"),
            encode_field(5, encode_field(8, b"\x00") + perm) + encode_field(999, b"\0later"),
        ]
    )
    assert plain == packed
    assert onnx.load_from_string(packed).graph.node[0].attribute[0].ints == [0]


def test_type_annotation_in_a_body_does_not_affect_the_outer_graph():
    untyped_branch = make_body(
        [], [("y", make_tensor_type(None))], value_info=[helper.make_value_info("y", make_tensor_type([None]))]
    )
    if_node = make_node("If", ["c"], ["z"], then_branch=untyped_branch, else_branch=untyped_branch)
    model = assemble_records(
        make_input("x"), make_constant("c", True), RELU, if_node, make_output("y"), make_output("z")
    )
    assert get_dims(model.graph.output[0]) == [2]


@pytest.mark.parametrize(
    ("kind", "opset"),
    [
        (helper.make_sequence_type_proto(make_tensor_type()), 11),
        (make_tensor_type([2], TensorProto.BFLOAT16), 13),
        (make_tensor_type([2], TensorProto.FLOAT8E5M2), 19),
    ],
)
def test_an_input_is_an_output_only_if_the_opset_can_copy_it(kind, opset):
    values = [make_record("Input", [], ["x"], type=kind), make_record("Output", ["x"], type=kind)]
    assemble_records(*values, opset=opset)
    assert f"needs opset {opset}" in get_refusal_message("onnx-assemble", stdin=encode_stream(*values, opset=opset - 1))


def test_stream_truncated_at_any_byte_is_refused():
    complete_stream = encode_stream(make_input("x"), RELU, make_output("y"))
    for length in range(2, len(complete_stream)):
        assert "truncated" in get_refusal_message("onnx-assemble", stdin=complete_stream[:length])


def test_stream_needs_one_header_of_a_known_version_and_an_output():
    complete_stream = encode_stream(make_input("x"), make_output("x"))
    newer = encode_records([make_record("Header", name="pir2onnx nodes", version=2, opset=17)])
    assert "a stream holds one model" in get_refusal_message("onnx-assemble", stdin=complete_stream + complete_stream)
    assert "does not start with the header" in get_refusal_message(
        "onnx-assemble", stdin=complete_stream[complete_stream[0] + 1 :]
    )
    assert "of version 2" in get_refusal_message("onnx-assemble", stdin=newer)
    assert "has no outputs" in get_refusal_message("onnx-assemble", stdin=encode_stream(make_input("x")))


def test_huge_record_length_is_refused_without_allocating_it():
    complete_stream = encode_stream()
    assert "exceeds the limit" in get_refusal_message(
        "onnx-assemble", stdin=complete_stream[: complete_stream[0] + 1] + encode_varint(1 << 40)
    )
    assert "truncated" in get_refusal_message(
        "onnx-assemble", stdin=complete_stream[: complete_stream[0] + 1] + encode_varint(1 << 30)
    )


def test_nesting_depth_is_limited_to_30():
    model = get_program_output("onnx-assemble", stdin=encode_nested_ifs(30))
    onnx.checker.check_model(onnx.load_from_string(model))
    assert get_program_output("onnx-dump", stdin=model).count(b" = If(") == 30
    for depth in [31, 3000]:
        assert "nested more than 30 deep" in get_refusal_message("onnx-assemble", stdin=encode_nested_ifs(depth))
