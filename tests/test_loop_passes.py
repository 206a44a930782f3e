"""What onnx-simplify moves out of bodies. cases/loop_passes.py compares more such loops with Paddle."""

import numpy as np
import onnx
import onnx.parser
import pytest

from node_streams import encode_graph, get_program_output, run_model
from pir_verify.onnx_graphs import get_subgraphs
from simplify_checks import assemble_stream

X = np.float32([[0.5, -1, 2], [0, 3, -2]])


def simplify_and_list_ops(text, *feeds):
    """Checks that simplifying keeps the results. Returns the op types of the main graph and of each body."""
    nodes = encode_graph(onnx.parser.parse_graph(text))
    before, after = assemble_stream(nodes), assemble_stream(get_program_output("onnx-simplify", stdin=nodes))
    onnx.checker.check_model(after, full_check=True)
    for feed in feeds:
        arrays = {"x": X} | {name: np.array(value) for name, value in feed.items()}
        for actual_values, expected_values in zip(run_model(after, **arrays), run_model(before, **arrays), strict=True):
            np.testing.assert_array_equal(actual_values, expected_values, strict=True)
    bodies = [body for item in after.graph.node for body in get_subgraphs(item)]
    return [
        " ".join(item.op_type for item in subgraph.node if item.op_type != "Identity")
        for subgraph in (after.graph, *bodies)
    ]


def format_accumulation_loop(iterations, step_nodes):
    return f"""g (float[n,3] x, int64 iterations, int64[1] index) => (float[n,3] y)
            <int64 three = {{3}}, bool true = {{1}}> {{
        y = Loop({iterations}, true, x) <body = b (int64 i, bool cond, float[?,3] sum)
                => (bool cond, float[?,3] next) {{
            {step_nodes}
            next = Add(sum, step)
        }}>
    }}"""


@pytest.mark.parametrize(
    ("iterations", "index", "graphs"),
    [("three", 1, ["Sin Gather Loop", "Add"]), ("iterations", 9, ["Sin Loop", "Gather Add"])],
)
def test_fallible_node_is_hoisted_only_if_the_loop_iterates(iterations, index, graphs):
    text = format_accumulation_loop(iterations, "sine = Sin(x) step = Gather(sine, index)")
    assert simplify_and_list_ops(text, {"iterations": 0, "index": [index]}, {"iterations": 2, "index": [0]}) == graphs


def test_random_node_is_not_hoisted():
    assert simplify_and_list_ops(format_accumulation_loop("three", "step = RandomUniformLike(x)")) == [
        "Loop",
        "RandomUniformLike Add",
    ]


def test_cache_filled_in_the_first_iteration_is_hoisted():
    text = """g (float[2,3] x, int64 iterations) => (float[2,3] y)
            <bool true = {1}, float[0,3] empty = {}, int64 six = {6}> {
        y, last = Loop(iterations, true, x, empty) <body = b (int64 i, bool cond, float[2,3] sum, float[?,3] cache)
                => (bool cond, float[2,3] next, float[?,3] keys) {
            size = Size(cache)
            is_full = Equal(size, six)
            keys = If(is_full) <
                then_branch = t () => (float[?,3] old) { old = Identity(cache) },
                else_branch = e () => (float[2,3] new) { new = Sin(x) }>
            next = Mul(sum, keys)
        }>
    }"""
    assert simplify_and_list_ops(text, *({"iterations": iterations} for iterations in (0, 1, 3))) == ["Sin Loop", "Mul"]


def test_dead_and_invariant_values_and_shapes_are_not_carried():
    text = """g (float[n,3] x, int64 iterations) => (float[n,3] y, float[n,3] z) <bool true = {1}> {
        y, z, unused = Loop(iterations, true, x, x, x) <body = b (int64 i, bool cond, float[?,3] sum, float[?,3] same,
                float[?,3] dead) => (bool cond, float[?,3] next, float[?,3] same, float[?,3] next_dead) {
            next_dead = Mul(dead, sum)
            step = Cos(same)
            shape = Shape(sum)
            expanded = Expand(step, shape)
            next = Add(sum, expanded)
        }>
    }"""
    assert simplify_and_list_ops(text, *({"iterations": iterations} for iterations in (0, 1, 3))) == ["Cos Loop", "Add"]


@pytest.mark.parametrize(("rows", "start", "is_scan_output"), [(4, 0, True), (6, 0, True), (4, 1, False)])
def test_a_buffer_becomes_a_scan_output(rows, start, is_scan_output):
    text = f"""g (float[2,3] x, float[{rows},3] empty, int64 stop) => (float[{rows},3] full)
            <bool true = {{1}}, int64 start = {{{start}}}, int64 one = {{1}}, int64 four = {{4}},
            int64[2] shape = {{1,3}}, float[1,3] first = {{1,2,3}}> {{
        count, last, full = Loop("", true, start, first, empty) <body = b (int64 i, bool cond, int64 iteration,
                float[1,3] row, float[{rows},3] buffer)
                => (bool cond_out, int64 next_index, float[1,3] next, float[{rows},3] filled) {{
            next = Sin(row)
            indices = Expand(iteration, shape)
            filled = ScatterElements(buffer, indices, next)
            next_index = Add(iteration, one)
            is_in_range = Less(next_index, four)
            is_before_stop = Less(iteration, stop)
            cond_out = And(is_in_range, is_before_stop)
        }}>
    }}"""
    feeds = ({"stop": stop, "empty": np.full((rows, 3), 7, np.float32)} for stop in (0, 2, 9))
    assert ("Scatter" not in simplify_and_list_ops(text, *feeds)[1]) == is_scan_output


@pytest.mark.parametrize(("condition", "graphs"), [("true", ["Add"]), ("flag", ["Add Where"])])
def test_constant_or_small_if_is_inlined(condition, graphs):
    text = f"""g (float[2,3] x, int64 count, bool flag) => (int64 y) <bool true = {{1}}, int64 one = {{1}}> {{
        y, unused = If({condition}) <
            then_branch = t () => (int64 more, float[2,3] a) {{ more = Add(count, one) a = Sin(x) }},
            else_branch = e () => (int64 same, float[2,3] b) {{ same = Identity(count) b = Cos(x) }}>
    }}"""
    assert simplify_and_list_ops(text, {"count": 5, "flag": True}, {"count": 5, "flag": False}) == graphs


def test_linear_layers_are_merged_and_skip_unused_rows():
    text = """g (float[2,3] x, float[2,5,2] first, int64 iterations) => (float[?,2,1] y)
            <bool true = {1}, int64 last = {-1},
            float[2,4] wide = {1,2,3,4,5,6,7,8}, float[4] bias = {1,0,-1,2}, float[4,1] narrow = {1,-2,3,-4}> {
        end, y = Loop(iterations, true, first) <body = b (int64 i, bool cond, float[2,5,2] rows)
                => (bool cond, float[2,5,2] next, float[2,1] score) {
            next = Add(rows, rows)
            product = MatMul(rows, wide)
            hidden = Add(product, bias)
            scores = MatMul(hidden, narrow)
            score = Gather<axis = 1>(scores, last)
        }>
    }"""
    feed = {"iterations": 3, "first": np.arange(20, dtype=np.float32).reshape(2, 5, 2)}
    assert simplify_and_list_ops(text, feed) == ["Loop", "Add Gather Gemm"]
