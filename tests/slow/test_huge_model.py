"""A model larger than 4 GiB, from Paddle's files to ONNX Runtime. The weight file is sparse, but the output is not."""

import json
import subprocess

import numpy as np
import pytest

from node_streams import encode_tensor_header, get_program_output, get_refusal_message, run_model
from paddle_programs import make_op, make_parameter, make_program, make_result
from paths import BIN

ROWS, COLUMNS = 1_100_000, 1024
PROBED_ROWS = [0, 524_289, 1_048_577, ROWS - 1]  # beyond 2 GiB, beyond 4 GiB, and the last
BIAS = np.arange(COLUMNS, dtype=np.float32)


def build_embedding_program():
    rows = [-1, COLUMNS]
    ids = {"name": ("0.a_str", "ids"), "shape": ("1.a_intarray", [-1]), "dtype": ("1.a_dtype", "int64")}
    ops = [
        make_parameter("a_table", 1, [ROWS, COLUMNS]),
        make_parameter("b_bias", 2, [COLUMNS]),
        make_op("data", [], make_result(3, "i64", [-1]), **ids),
        make_op(
            "embedding", [3, 1], make_result(4, "f32", rows), padding_idx=("0.a_i64", -1), sparse=("0.a_bool", False)
        ),
        make_op("add", [4, 2], make_result(5, "f32", rows)),
        make_op("fetch", [5], make_result(6, "f32", rows), name=("0.a_str", "y"), col=("0.a_i32", 0)),
    ]
    return make_program(ops)


@pytest.fixture
def model(tmp_path):
    (tmp_path / "m.json").write_text(json.dumps(build_embedding_program()))
    with (tmp_path / "m.pdiparams").open("wb") as file:
        start = file.write(encode_tensor_header("float32", [ROWS, COLUMNS]))
        for row in PROBED_ROWS:
            file.seek(start + row * COLUMNS * 4)
            file.write(np.full(COLUMNS, row + 1, np.float32).tobytes())
        file.write(encode_tensor_header("float32", [COLUMNS]) + BIAS.tobytes())
    yield tmp_path / "m.json"
    for path in tmp_path.iterdir():
        path.unlink()


def test_huge_model_has_external_data_that_onnx_runtime_reads(model):
    converted = model.with_suffix(".onnx")
    get_program_output("pir2onnx", model, converted)
    assert converted.with_suffix(".onnx.data").stat().st_size == (ROWS + 1) * COLUMNS * 4 > 4 << 30
    expected = np.array([row + 1 for row in PROBED_ROWS] + [0], np.float32)[:, None] + BIAS
    np.testing.assert_array_equal(run_model(converted, ids=np.array([*PROBED_ROWS, 7]))[0], expected)


def test_plain_standard_output_is_refused_before_anything_is_written(model):
    assert "-o FILE, or add --tar" in get_refusal_message("pir2onnx", model, "-")


def test_tar_output_streams_through_a_pipe(model):
    with subprocess.Popen([BIN / "pir2onnx", "--tar", model, "-"], stdout=subprocess.PIPE) as converter:
        listing = subprocess.run(["tar", "-tvf", "-"], stdin=converter.stdout, capture_output=True, check=True)
    members = {columns[-1]: int(columns[2]) for columns in map(str.split, listing.stdout.decode().splitlines())}
    assert (converter.returncode, members["inference.onnx.data"]) == (0, (ROWS + 1) * COLUMNS * 4)
