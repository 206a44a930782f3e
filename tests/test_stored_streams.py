"""Streams that release 0.1.0 wrote, from examples/tiny and streams/loop.jsonl. Never regenerate them."""

import numpy as np
import onnx
import pytest

from node_streams import get_program_output, run_model
from paths import ROOT

STREAMS = ROOT / "tests/streams/0.1.0"
EXAMPLE = ROOT / "examples/tiny"
WEIGHTS = ("--weights", EXAMPLE / "inference.pdiparams")
IMAGES = np.random.default_rng(0).normal(size=(2, 3, 16, 16)).astype(np.float32)


def load_model(content):
    model = onnx.load_from_string(content)
    onnx.checker.check_model(model, full_check=True)
    return model


def assert_matches_example(content, tolerance):
    expected = run_model(load_model(get_program_output("pir2onnx", EXAMPLE, "-")), x=IMAGES)
    np.testing.assert_allclose(run_model(load_model(content), x=IMAGES), expected, atol=tolerance, strict=True)


@pytest.mark.parametrize("name", ["tiny.jsonl", "tiny-annotated.jsonl"])
def test_op_stream_converts(name):
    nodes = get_program_output("pir2onnx-nodes", *WEIGHTS, STREAMS / name)
    assert_matches_example(
        get_program_output("onnx-assemble", stdin=get_program_output("onnx-simplify", stdin=nodes)), 1e-6
    )


@pytest.mark.parametrize(
    ("name", "tolerance"), [("tiny.nodes", 1e-6), ("tiny-simplified.nodes", 1e-6), ("tiny-half.nodes", 1e-3)]
)
def test_node_stream_assembles(name, tolerance):
    assert_matches_example(get_program_output("onnx-assemble", *WEIGHTS, STREAMS / name), tolerance)


@pytest.mark.parametrize("name", ["loop.nodes", "loop-simplified.nodes"])
@pytest.mark.parametrize("stages", [[], ["onnx-simplify"], ["onnx-half"]])
def test_node_stream_with_a_loop_passes_each_stage(name, stages):
    content = (STREAMS / name).read_bytes()
    for stage in [*stages, "onnx-assemble"]:
        content = get_program_output(stage, stdin=content)
    x = np.array([[0.5, 1.25, 1.5]], np.float32)
    # The loop subtracts 1 from x + y until the maximum is at most 1, and a Relu follows.
    np.testing.assert_array_equal(run_model(load_model(content), x=x, y=x, go=np.array(True)), [[[0, 0.5, 1]]])
