"""After --input replaces a static dim, the model computes what Paddle Inference computes, or is refused."""

import subprocess
import sys

import pytest

from node_streams import get_refusal_message
from paths import BIN
from pir_verify.conversion import Converter
from pir_verify.model import Model
from pir_verify.report import format_explanation
from pir_verify.verification import Settings
from pir_verify.verify import MATCH, verify_model


@pytest.fixture(scope="module")
def static_models(tmp_path_factory):
    directory = tmp_path_factory.mktemp("static_models")
    subprocess.run([sys.executable, "-m", "static_models", directory], check=True)
    return directory


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        *[
            (name, shape)
            for name in ("classifier", "use_exported_dims", "read_earlier_item")
            for shape in ("2,3,13,24", "1,3,5,12", "n,3,h,24")
        ],
        ("linear", "5,3,12,8"),
        ("flatten_image", "2,3,4,24"),
        ("unbind_rows", "1,3,8,5"),
    ],
)
def test_new_shape_matches_paddle(static_models, monkeypatch, name, shape):
    monkeypatch.setenv("XDG_CACHE_HOME", str(static_models / "cache"))
    converter = Converter(BIN, extra_options=("--input", f"x={shape}"))
    result = verify_model(Model(name, static_models / name), 17, Settings(converter))
    assert result.status == MATCH, format_explanation(result)


@pytest.mark.parametrize(
    ("name", "shape", "op"),
    [
        ("classifier", "2,4,8,12", "conv2d"),
        ("linear", "2,3,16,12", "matmul"),
        ("flatten_image", "2,3,16,12", "reshape"),
        ("unbind_rows", "2,3,16,12", "builtin.split"),
        ("unbind_rows", "2,3,4,12", "builtin.split"),
        ("unbind_rows", "2,3,h,12", "unbind"),
        ("unstack_rows", "2,3,16,12", "unstack"),
        ("split_rows", "2,3,16,12", "split"),
    ],
)
def test_contradiction_names_the_op(static_models, name, shape, op):
    message = get_refusal_message("pir2onnx", "--input", f"x={shape}", static_models / name, "-")
    assert f" {op}" in message and "the shapes given with --input contradict this op" in message
