"""The emulation of float16: rounding after every node, and the overflow check."""

import numpy as np
import onnx
import pytest

from pir_verify import runtimes
from pir_verify.common import MismatchError

SQUARE = "[square] h2 = Mul(h, h)  h3 = Div(h2, h)"
GRAPHS = {
    "top level": SQUARE,
    "If": f"""c = Constant<value = bool {{1}}>()
        h3 = If(c) <then_branch = t () => (float16[n] a) {{ {SQUARE.replace("h3", "a")} }},
                    else_branch = e () => (float16[n] b) {{ b = Neg(h) }}>""",
    "If in Loop": """count = Constant<value = int64 {2}>()  start = Constant<value = bool {1}>()
        h3 = Loop(count, start, h) <body = l (int64 i, bool c, float16[n] v) => (bool d, float16[n] w) {
            d = Identity(c)
            w = If(c) <then_branch = t () => (float16[n] a) { [square] v2 = Mul(v, v)  a = Div(v2, v) },
                       else_branch = e () => (float16[n] b) { b = Neg(v) }>
        }>""",
}


def build_model(nodes, opset=17):
    """`nodes` compute h3 from h, in float16."""
    graph = f"g (float[n] x) => (float[n] y) {{ [input] h = Cast<to = 10>(x) {nodes} y = Cast<to = 1>(h3) }}"
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}]> {graph}')


def load_emulated(directory, nodes, opset=17, **options):
    onnx.save(build_model(nodes, opset), directory / "m.onnx")
    run = runtimes.load_model(directory / "m.onnx", emulate_float16=True, **options)
    return lambda values: run({"x": np.float32(values)})[0]


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("opset", [10, 17, 21])
def test_every_result_is_rounded(tmp_path, opset, optimize):
    nodes = "h1 = Mul(h, h)  h2 = Add(h1, h)  h3 = Sub(h2, h1)"
    x = np.random.default_rng(0).uniform(-200, 200, 1000).astype(np.float32)
    h = x.astype(np.float16)
    expected = (h * h + h) - h * h
    assert np.abs(expected - h).max() > 8
    assert np.array_equal(load_emulated(tmp_path, nodes, opset, optimize=optimize)(x), expected)


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("location", GRAPHS)
def test_overflow_names_the_node(tmp_path, location, optimize):
    run = load_emulated(tmp_path, GRAPHS[location], optimize=optimize)
    assert run([2, 128]).tolist() == [2, 128]
    assert run([]).shape == (0,)
    with pytest.raises(MismatchError, match=r"^float16 overflow: the result of Mul \(node square\) exceeds 65504"):
        run([2, -256])


def test_overflow_starts_where_rounding_gives_infinity(tmp_path):
    run = load_emulated(tmp_path, "h3 = Neg(h)")
    assert np.array_equal(run([65519, -np.inf, np.nan]), [-65504, np.inf, np.nan], equal_nan=True)
    with pytest.raises(MismatchError, match=r"Cast \(node input\)"):
        run([np.nan, np.inf, -65520])


def test_sequences_and_typed_attributes(tmp_path):
    nodes = """shape = Shape(h)  twos = ConstantOfShape<value = float16[1] {16384}>(shape)
        items = SequenceConstruct(h, twos)  last = Constant<value = int64 {1}>()
        item = SequenceAt(items, last)  h3 = Mul(h, item)"""
    assert load_emulated(tmp_path, nodes)([1, 3]).tolist() == [2, 6]


def test_external_data(tmp_path):
    model = build_model("h3 = Add(h, w)")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.full(2**20, 2048, np.float16), "w"))
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True)
    [y] = runtimes.load_model(tmp_path / "m.onnx", emulate_float16=True)({"x": np.float32([0.5])})
    assert (y == 2048).all()


def test_other_gather_failure_is_not_an_overflow(tmp_path):
    run = load_emulated(tmp_path, "i = Constant<value = int64[1] {5}>()  h3 = Gather(h, i)")
    with pytest.raises(MismatchError, match="running in onnxruntime fails.*idx=5"):
        run([1])
