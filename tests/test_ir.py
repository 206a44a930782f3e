"""The graph verifier, the bug flags of targets, and the legalization of the nodes that passes emit."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

from node_streams import encode_graph, run_model
from paths import ROOT
from simplify_checks import assemble_stream, format_op_types, simplify_stream

PROGRAM_DIRECTORY = Path(os.environ.get("TEST_PROGRAM_DIRECTORY", ROOT / "build"))
BUGS = re.findall(r"^\tBUG_(\w+),", (ROOT / "lib/target/target.h").read_text(), re.MULTILINE)
BRANCHING_GRAPH = """(float[2] x, bool c) => (float[2] y) {
    a = Neg(x)
    b = If<then_branch = yes () => (float[2] p) { p = Abs(a) }, else_branch = no () => (float[2] q) { q = Exp(x) }>(c)
    y = Relu(b)
}"""


def parse_stream(text):
    return encode_graph(onnx.parser.parse_graph(f"graph {text}"))


def run_test_program(program, argument, text):
    command = [PROGRAM_DIRECTORY / program, argument]
    return subprocess.run(command, input=parse_stream(text), capture_output=True, timeout=600)


def test_verifier_accepts_a_valid_graph():
    result = run_test_program("corrupt-graph", "none", BRANCHING_GRAPH)
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("corruption", "message"),
    [
        ("order", "Abs uses a value before its definition"),
        ("duplicate", "Neg defines a value that is already defined"),
        ("scope", "Relu uses a value that is out of scope"),
        ("producer", "Neg defines a value that has another producer"),
        ("graph", "Relu links to another graph"),
        ("parent", "If has a body that links to another parent"),
    ],
)
def test_verifier_rejects_a_corrupt_graph(corruption, message):
    result = run_test_program("corrupt-graph", corruption, BRANCHING_GRAPH)
    assert result.returncode == 1
    assert f"internal error: invalid graph after the test: {message}" in result.stderr.decode()


def apply_target(bug_mask, text):
    result = run_test_program("apply-target", str(bug_mask), text)
    assert (result.returncode, result.stderr) == (0, b"")
    return format_op_types(assemble_stream(result.stdout).graph)


@pytest.mark.parametrize(
    ("bug", "text", "plain_ops", "workaround_ops"),
    [
        ("RELU_CLIP_FUSION", "(double[2] x) => (double[2] y) { y = Relu(x) }", "Relu", "Max"),
        ("DIV_MUL_FUSION", "(float[2] x) => (float[2] y) <float c = {1}> { y = Div(c, x) }", "Div", "Reciprocal"),
        ("NOOP_ELIMINATION", "(double[2] x) => (double[2] y) <double c = {1e-60}> { y = Add(x, c) }", "Add", "Sum"),
        (
            "EXPAND_ELIMINATION",
            "(float[1] x) => (float[0] y) <int64[1] c = {0}> { y = Expand(x, c) }",
            "Expand",
            "Slice",
        ),
        (
            "MATMUL_NBITS_FUSION",
            """(float[2,2] x, int8[2,2] q) => (float[2,2] y) <float s = {0.5}> {
                w = DequantizeLinear(q, s)
                y = MatMul(x, w)
            }""",
            "DequantizeLinear MatMul",
            "Cast Mul MatMul",
        ),
    ],
)
def test_workaround_depends_only_on_its_own_flag(bug, text, plain_ops, workaround_ops):
    flag = 1 << BUGS.index(bug)
    assert apply_target(flag, text) == workaround_ops
    assert apply_target((1 << len(BUGS)) - 1 - flag, text) == plain_ops


def test_node_from_a_pass_is_widened_if_its_dtype_has_no_kernel():
    text = "(bool[2] c, bool[2] a, bool[2] b) => (bool[2] y) { n = Not(c) y = Where(n, a, b) }"
    model = assemble_stream(simplify_stream(parse_stream(text)))
    assert format_op_types(model.graph) == "Cast Cast Where Cast"
    [y] = run_model(model, c=np.array([True, False]), a=np.array([True, True]), b=np.array([False, False]))
    assert y.tolist() == [False, True]


def test_node_from_a_pass_is_kept_if_no_wider_dtype_is_exact():
    text = "(bool[2] c, uint64[2] a, uint64[2] b) => (uint64[2] y) { n = Not(c) y = Where(n, a, b) }"
    assert format_op_types(assemble_stream(simplify_stream(parse_stream(text))).graph) == "Where"
