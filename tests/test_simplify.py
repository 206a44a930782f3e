"""What onnx-simplify rewrites, and what it must not. The results before and after are compared too."""

import numpy as np
import pytest

from node_streams import (
    encode_stream,
    get_program_output,
    make_input,
    make_node,
    make_output,
    make_record,
    make_tensor_type,
)
from simplify_checks import (
    DIM_SETS,
    assemble_stream,
    build_node_stream,
    format_op_types,
    simplify_and_check,
    simplify_stream,
)

IMAGE = "(float[n,4,h,w] x) => (float[?,?,?,?] y)"
MATRIX = "(float[n,4] x) => (float[?,?] y)"
TOKENS = "(float[n,h,4] x) => (float[?,?,?] y)"
SCALARS = "<float zero = {0}, float half = {0.5}, float one = {1}, float two = {2}, float three = {3}, float six = {6}>"
NORM = {"g": (4,), "b": (4,), "m": (4,), "v": np.float32([1, 2, 3, 4])}
AFFINE_WEIGHTS = {"s": (4, 1, 1), "t": (4, 1, 1)}
GELU = "d = Div(x, root) e = Erf(d) f = Add(e, one) p = Mul(x, f) a = Mul(p, half)"
SQRT2 = {"root": np.float32(2**0.5)}
RMS = "q = Pow(d, two) r = ReduceMean<axes = [-1]>(q) e = Add(r, half) f = Sqrt(e) u = Div(d, f) p = Mul(u, g)"


def make_case(name, signature, nodes, expected_op_types, opset=17, **weights):
    """`signature` and `nodes` are in ONNX's text syntax. `expected_op_types` lists the simplified graph's nodes."""
    return pytest.param(f"{signature} {{ {nodes} }}", expected_op_types, opset, weights, id=name)


def make_pads(*amounts):
    return np.int64([0, 0, *amounts[:2], 0, 0, *amounts[2:]])


def format_int_lists(**lists):
    return "<" + ", ".join(f"int64[{len(x)}] {name} = {{{', '.join(map(str, x))}}}" for name, x in lists.items()) + ">"


# fmt: off
REWRITES = [
    make_case("batch norm", IMAGE, "c = Conv(x, k) y = BatchNormalization(c, g, b, m, v)", "Conv", k=(4, 4, 2, 2),
              **NORM),
    make_case("affine ops after a grouped transposed conv", IMAGE,
              "c = ConvTranspose<group = 2, strides = [2, 2]>(x, k) d = Div(c, s) y = Sub(t, d)", "ConvTranspose",
              k=(4, 2, 2, 2), **AFFINE_WEIGHTS),
    make_case("affine ops on both sides of a grouped conv", IMAGE,
              "a = Mul(x, s) d = Add(a, t) c = Conv<group = 2>(d, k, e) y = Mul(c, t)", "Conv", k=(4, 2, 2, 2), e=(4,),
              **AFFINE_WEIGHTS),
    make_case("shift before a conv without bias", IMAGE, "d = Add(x, t) y = Conv(d, k)", "Add Conv", k=(4, 4, 2, 2),
              **AFFINE_WEIGHTS),
    make_case("large weight scaled on two axes", IMAGE, "a = Mul(x, s) c = Conv(a, k) y = Mul(c, t)", "Conv",
              k=(300, 4, 2, 2), s=(4, 1, 1), t=(300, 1, 1)),
    make_case("scale before padding", IMAGE, "a = Mul(x, s) y = Conv<pads = [1, 1, 1, 1]>(a, k)", "Conv",
              k=(3, 4, 3, 3), **AFFINE_WEIGHTS),
    make_case("shift before padding", IMAGE, "a = Add(x, t) y = Conv<pads = [0, 0, 0, 1]>(a, k)", "Add Conv",
              k=(3, 4, 3, 3), **AFFINE_WEIGHTS),
    make_case("shift before SAME", IMAGE, 'a = Add(x, t) y = Conv<auto_pad = "SAME_UPPER">(a, k)', "Add Conv",
              k=(3, 4, 3, 3), **AFFINE_WEIGHTS),
    make_case("shift before a transposed conv", IMAGE, "a = Add(x, t) y = ConvTranspose(a, k)", "Add ConvTranspose",
              k=(4, 3, 2, 2), **AFFINE_WEIGHTS),
    make_case("large shift", IMAGE, "a = Add(x, t) y = Conv(a, k)", "Add Conv", k=(3, 4, 1, 1), t=np.float32([1e4])),
    make_case("infinite scale", IMAGE, "c = Conv(x, k) y = Mul(c, s)", "Conv Mul", k=(3, 4, 1, 1),
              s=np.float32([np.inf])),
    make_case("affine op along the width", "(float[n,4,h,4] x) => (float[?,?,?,?] y)", "c = Conv(x, k) y = Mul(c, s)",
              "Conv Mul", k=(4, 4, 1, 1), s=(4,)),
    make_case("affine op that adds an axis", "(float[n,4] x) => (float[?,?,?] y)", "c = MatMul(x, k) y = Add(c, t)",
              "MatMul Add", k=(4, 4), t=(1, 1, 4)),
    make_case("result read twice", IMAGE, "c = Conv(x, k) a = Mul(c, s) y = Add(a, c)", "Conv Mul Add",
              k=(4, 4, 1, 1), **AFFINE_WEIGHTS),
    make_case("small shared weight", IMAGE, "c = Conv(x, k) a = Mul(c, s) r = Relu(a) y = Conv(r, k)", "Conv Relu Conv",
              k=(4, 4, 1, 1), **AFFINE_WEIGHTS),
    make_case("large shared weight", "(float[n,64] x) => (float[?,?] y)",
              "c = MatMul(x, k) a = Mul(c, s) r = Relu(a) y = MatMul(r, k)", "MatMul Mul Relu MatMul", k=(64, 64),
              s=(64,)),
    make_case("Gemm", MATRIX, "c = MatMul(x, k) a = Add(c, t) y = BatchNormalization(a, g, b, m, v)", "Gemm",
              k=(4, 4), t=(4,), **NORM),
    make_case("transposed Gemm", MATRIX, "a = Sub(x, t) c = Gemm<transB = 1>(a, k, s) y = Mul(c, s)", "Gemm",
              k=(3, 4), t=(4,), s=(3,)),
    make_case("Gemm of a transpose", "(float[n,4] x, float[3,4] z) => (float[?,?] y)",
              "u = Transpose(z) c = MatMul(x, u) y = Add(c, t)", "Gemm", t=(3,)),
    make_case("affine ops around a MatMul", TOKENS, "a = Add(x, t) c = MatMul(a, k) d = Add(c, u) y = Mul(d, s)",
              "MatMul Add",
              k=(4, 3), t=(4,), u=(3,), s=(3,)),
    make_case("scale of attention", f"{TOKENS} {SCALARS}",
              "q = MatMul(x, k) t = Transpose<perm = [0, 2, 1]>(x) s = MatMul(q, t) y = Div(s, three)",
              "Transpose MatMul MatMul", k=(4, 4)),
    make_case("affine ops between convs", f"{IMAGE} {SCALARS}",
              "c = Conv(x, k) r = Relu(c) a = Mul(r, three) d = Add(a, half) y = Conv<pads = [1, 1, 1, 1]>(d, j)",
              "Conv Relu BatchNormalization Conv", k=(4, 4, 1, 1), j=(4, 4, 3, 3)),
    make_case("chain after a sum", f"{MATRIX} {SCALARS}",
              "c = MatMul(x, k) r = Tanh(c) a = Mul(r, three) d = Add(a, half) e = Div(d, six) y = Sub(e, one)",
              "MatMul Tanh Mul Add", k=(4, 4)),
    make_case("chain whose rounding matters", f"{MATRIX} {SCALARS}", "a = Mul(x, three) d = Mul(a, six) y = Floor(d)",
              "Mul Mul Floor"),
    make_case("exact chain", f"{MATRIX} {SCALARS}", "a = Mul(x, three) d = Mul(a, two) e = Neg(d) y = Add(e, one)",
              "Mul Sub"),

    make_case("weights that are computed", "(float[n,64] x) => (float[?,?] y)",
              "t = Transpose(k) c = Concat<axis = 1>(t, j) r = Relu(c) y = MatMul(x, r)", "MatMul", k=(40, 64),
              j=(64, 30)),
    make_case("weight that is split", "(float[n,64] x) => (float[?,?] y)",
              "a, c = Split<axis = 1>(k) p = MatMul(x, a) q = MatMul(x, c) y = Mul(p, q)", "MatMul MatMul Mul",
              k=(64, 64)),
    make_case("quantised weight", MATRIX,
              "q = QuantizeLinear(k, s) d = DequantizeLinear(q, s) c = MatMul(x, d) y = Mul(c, t)",
              "QuantizeLinear Cast Mul MatMul Mul", k=(4, 4), s=np.float32(0.1), t=(4,)),
    make_case("large fill", f"(float[n] x) => (float[?,?] y) {format_int_lists(s=[300, 300])}",
              "f = ConstantOfShape<value = int64[1] {2}>(s) c = Cast<to = 1>(f) y = Transpose(c)", "Expand"),
    make_case("fill that broadcasts", MATRIX, "s = Shape(x) f = ConstantOfShape<value = float[1] {2}>(s) y = Mul(x, f)",
              "Mul"),
    make_case("fill that adds an axis", f"(float[n,4] x) => (float[?,?,?] y) {format_int_lists(s=[300, 1, 4])}",
              "f = ConstantOfShape(s) y = Add(x, f)",
              "Expand"),

    make_case("duplicate and dead nodes", MATRIX, "a = Exp(x) c = Exp(x) d = Sin(x) y = Add(a, c)", "Exp Add"),
    make_case("no-ops", f"{MATRIX} {format_int_lists(s=[0, 4], first=[0], last=[99], axis=[1], ones=[1, 1])}",
              "a = Reshape(x, s) c = Slice(a, first, last, axis) d = Expand(c, ones) e = Tile(d, ones) "
              "f = Cast<to = 11>(e) g = Cast<to = 1>(f) t = Transpose(g) u = Transpose(t) y = Exp(u)", "Exp"),
    make_case("flip", f"{MATRIX} {format_int_lists(last=[-1], end=[-99])}", "y = Slice(x, last, end, last, last)",
              "Slice"),
    make_case("lossy cast", MATRIX, "a = Cast<to = 6>(x) y = Cast<to = 1>(a)", "Cast Cast"),
    make_case("reshapes", f"{IMAGE} {format_int_lists(axis=[1], s=[0, 2, 2, 0, -1], t=[0, 4, 1, -1])}",
              "a = Reshape(x, s) c = Reshape(a, t) d = Unsqueeze(c, axis) y = Squeeze(d, axis)", "Reshape"),
    make_case("reshape that copies a dim of another",
              f"(float[n,h,w] x) => (float[?,?,?] y) {format_int_lists(axis=[0], s=[0, 0, -1])}",
              "a = Unsqueeze(x, axis) y = Reshape(a, s)", "Unsqueeze Reshape"),
    make_case("slices", f"{IMAGE} {format_int_lists(a=[1], c=[3], p=[2], q=[-1])}",
              "s = Slice(x, a, c, p) y = Slice(s, a, c, q)",
              "Slice"),
    make_case("slices of one axis", f"{IMAGE} {format_int_lists(a=[1], c=[3], p=[3], q=[-1])}",
              "s = Slice(x, a, c, p) y = Slice(s, a, c, q)", "Slice Slice"),
    make_case("stack", f"(float[n,3] x, float[n,3] z) => (float[?,?] y) {format_int_lists(axis=[1], s=[0, 6])}",
              "a = Unsqueeze(x, axis) c = Unsqueeze(z, axis) d = Concat<axis = 1>(a, c) y = Reshape(d, s)", "Concat"),
    make_case("concatenated activations", "(float[n,3] x, float[n,2] z) => (float[?,?] y)",
              "a = Sigmoid(x) c = Sigmoid(z) y = Concat<axis = 1>(a, c)", "Concat Sigmoid"),
    make_case("clips", f"{MATRIX} {SCALARS}", "a = Clip(x, zero, one) y = Clip(a, half, six)", "Clip"),
    make_case("disjoint clips", f"{MATRIX} {SCALARS}", "a = Clip(x, zero, one) y = Clip(a, two, six)", "Clip Clip"),

    make_case("dims", "(float[n,4,h,w] x) => (int64[?] y) <int64 i = {2}, int64 j = {3}, int64[1] axis = {0}>",
              "e = Exp(x) s = Shape(e) a = Gather(s, i) c = Gather(s, j) p = Unsqueeze(a, axis) q = Unsqueeze(c, axis) "
              "y = Concat<axis = 0>(p, q)", "Shape"),
    make_case("computed target", f"{IMAGE} {format_int_lists(sizes=[0, 0, 0, 0])}",
              "s = Shape(x) t = Add(s, sizes) e = Exp(x) y = Reshape(e, t)", "Exp"),

    make_case("padding of a conv", IMAGE, "a = Pad(x, p) y = Conv<pads = [1, 0, 0, 1]>(a, k)", "Conv",
              k=(3, 4, 3, 3), p=make_pads(1, 2, 0, 3)),
    make_case("reflected padding", IMAGE, 'a = Pad<mode = "reflect">(x, p) y = Conv(a, k)', "Pad Conv",
              k=(3, 4, 3, 3), p=make_pads(1, 1, 1, 1)),
    make_case("padding of a mean", IMAGE, "a = Pad(x, p) y = AveragePool<kernel_shape = [3, 3], strides = [2, 1]>(a)",
              "AveragePool", p=make_pads(1, 2, 2, 1)),
    make_case("padding of a mean that may overhang", IMAGE,
              "a = Pad(x, p) y = AveragePool<kernel_shape = [3, 3], strides = [2, 1]>(a)", "Pad AveragePool",
              p=make_pads(1, 2, 0, 1)),
    make_case("padding of a maximum", IMAGE, "a = Pad(x, p) y = MaxPool<kernel_shape = [2, 2]>(a)", "Pad MaxPool",
              p=make_pads(0, 0, 1, 1)),
    make_case("padding after Relu", IMAGE, "r = Relu(x) a = Pad(r, p) y = MaxPool<kernel_shape = [2, 2]>(a)",
              "Relu MaxPool",
              p=make_pads(0, 0, 1, 1)),
    make_case("global mean", IMAGE, "c = Conv(x, k) y = ReduceMean<axes = [2, 3]>(c)", "Conv GlobalAveragePool",
              k=(3, 4, 1, 1)),

    make_case("HardSwish", f"{MATRIX} {SCALARS}",
              "a = Add(x, three) c = Clip(a, zero, six) p = Mul(x, c) y = Div(p, six)",
              "HardSwish"),
    make_case("Mish", MATRIX, "s = Softplus(x) t = Tanh(s) y = Mul(t, x)", "Mish", 18),
    make_case("stabilised Softmax", f"{MATRIX} {SCALARS}",
              "a = Mul(x, half) m = ReduceMax<axes = [1]>(a) d = Sub(a, m) u = Mul(d, two) y = Softmax<axis = 1>(u)",
              "Softmax"),
    make_case("Softmax minus the maximum of another axis", MATRIX,
              "m = ReduceMax<axes = [0]>(x) d = Sub(x, m) y = Softmax<axis = 1>(d)", "ReduceMax Sub Softmax"),
    make_case("Gelu", f"{MATRIX} {SCALARS}", f"{GELU} y = Exp(a)", "Gelu Exp", 20, **SQRT2),
    make_case("GELU that a runtime fuses", f"{MATRIX} {SCALARS}", f"{GELU} y = MatMul(a, k)",
              "Div Erf Add Mul Mul MatMul",
              k=(4, 4), **SQRT2),
    make_case("LayerNormalization", f"{TOKENS} {SCALARS}",
              f"m = ReduceMean<axes = [2]>(x) d = Sub(x, m) {RMS} y = Add(p, b)",
              "LayerNormalization", g=(4,), b=(4,)),
    make_case("RMSNormalization", f"{TOKENS} {SCALARS}",
              f"d = Exp(x) {RMS.replace('<axes = [-1]>(q)', '(q, last)')} y = Sin(p)", "Exp RMSNormalization Sin", 23,
              g=(4,), last=np.int64([-1])),
    make_case("Einsum", TOKENS, 't = Transpose<perm = [1, 0, 2]>(x) y = Einsum<equation = "bid,jbd->bij">(x, t)',
              "Transpose MatMul"),
    make_case("bodies", "(float[n,4] x, bool c) => (float[?,?] y)",
              "y = If(c) <then_branch = t () => (float[n,4] p) { a = MatMul(x, k) p = Add(a, t) },"
              " else_branch = e () => (float[n,4] q) { d = Neg(x) e = Neg(d) q = Exp(e) }>", "If (Gemm) (Exp)",
              k=(4, 4), t=(4,)),
]
# fmt: on


@pytest.mark.parametrize(("text", "ops", "opset", "weights"), REWRITES)
def test_rewrite(tmp_path, text, ops, opset, weights):
    assert format_op_types(simplify_and_check(build_node_stream(tmp_path, text, opset, **weights)).graph) == ops


def test_an_empty_batch_keeps_its_shape(tmp_path):
    text = "(float[n,h,4] x) => (float[?,?] y) <int64[1] axis = {1}> { a = Unsqueeze(x, axis) y = Flatten(a) }"
    simplify_and_check(build_node_stream(tmp_path, text), [*DIM_SETS, {"n": 0, "h": 3}])


def test_scaled_and_reshaped_weights_stay_in_their_file(tmp_path):
    text = f"{IMAGE} {format_int_lists(shape=[500, 4, 2, 2])} {{ r = Reshape(k, shape) c = Conv(x, r) y = Mul(c, s) }}"
    nodes = build_node_stream(tmp_path, text, k=(8000,), s=(500, 1, 1))
    assert format_op_types(simplify_and_check(nodes).graph) == "Conv"
    assert len(simplify_stream(nodes)) < 8000


def test_weights_without_a_file_are_not_folded():
    nodes = encode_stream(
        make_input("x", [2, 2]),
        make_record("Weight", [], ["k"], dtype=1, dims=[2, 2]),
        make_node("Exp", ["k"], ["e"]),
        make_node("MatMul", ["x", "e"], ["y"]),
        make_output("y", [2, 2]),
    )
    assert b"Exp(k)" in get_program_output("onnx-dump", stdin=simplify_stream(nodes))


def test_custom_and_random_nodes_pass_through():
    nodes = encode_stream(
        make_input("x"),
        make_node("Identity", ["x"], ["same"]),
        make_node("Custom", ["same"], ["a"], name="first", domain="my.ops", level=3),
        make_record("Type", ["a"], type=make_tensor_type()),
        make_node("Custom", ["same"], ["b"], domain="my.ops", level=3),
        make_node("RandomUniformLike", ["x"], ["c"]),
        make_node("RandomUniformLike", ["x"], ["d"]),
        make_node("Sum", ["a", "b", "c", "d"], ["y"]),
        make_output("y"),
    )
    graph = assemble_stream(simplify_stream(nodes)).graph
    assert format_op_types(graph) == "Custom Custom RandomUniformLike RandomUniformLike Sum"
    assert (graph.node[0].name, graph.node[0].input, graph.node[0].attribute[0].i) == ("first", ["x"], 3)
    assert [graph.value_info[0].type, graph.output[0].type] == [make_tensor_type()] * 2
