"""The checks around a run: crashes, warnings, declared shapes, and the search for a diverging op."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import onnx
import pytest

from pir_verify import runtimes
from pir_verify.cache import create_directory_atomically
from pir_verify.common import MismatchError
from pir_verify.divergence import find_divergence, find_unmatched_value
from pir_verify.isolation import map_in_subprocesses, run_in_subprocess
from pir_verify.report import escape_string


def save_model(directory, graph):
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> g {graph}'), directory / "m.onnx")
    return directory / "m.onnx"


def test_a_crash_fails_only_its_own_item():
    results = dict(
        map_in_subprocesses(lambda n: 6 // n if n < 3 else os.kill(os.getpid(), signal.SIGKILL), range(4), job_count=2)
    )
    assert [str(results[n]) for n in (1, 2, 3)] == ["6", "3", "crashed: Killed"]
    assert "ZeroDivisionError" in str(results[0])
    assert str(run_in_subprocess(lambda: time.sleep(30), timeout=1)) == "timed out"
    assert str(run_in_subprocess(lambda: os._exit(0))) == "exited with status 0"


def test_a_timeout_fails_only_its_own_item():
    results = dict(map_in_subprocesses(time.sleep, [30, 0, 0.1], job_count=2, timeout=2))
    assert [str(results[delay]) for delay in (30, 0, 0.1)] == ["timed out", "None", "None"]


def test_a_crash_has_the_native_output_of_its_process():
    assert run_in_subprocess(lambda: (os.write(1, b"out "), os.write(2, b"error"), os._exit(3))).log == "out error"


def test_cache_entry_is_created_atomically(tmp_path):
    with pytest.raises(KeyboardInterrupt), create_directory_atomically(tmp_path / "entry") as temporary_directory:
        (temporary_directory / "partial").touch()
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())
    with (
        create_directory_atomically(tmp_path / "entry") as slow,
        create_directory_atomically(tmp_path / "entry") as quick,
    ):
        (slow / "slow").touch()
        (quick / "quick").touch()
    assert [path.name for path in tmp_path.rglob("*")] == ["entry", "quick"]


def test_importing_the_package_disables_telemetry():
    script = """
import os, sys
import pir_verify.cache
assert "onnxruntime" not in sys.modules and os.environ["ORT_DISABLE_TELEMETRY"] == "1"
import openvino
assert not [name for name in sys.modules if name.startswith("openvino_telemetry")]
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.run([sys.executable, "-c", script], env=environment, check=False).returncode == 0


def test_runtime_warning_is_a_mismatch(tmp_path):
    path = save_model(tmp_path, "(float[1] x) => (float[1] y) <float[1] unused = {1}> { y = Relu(x) }")
    with pytest.raises(MismatchError, match="warns.*unused"):
        runtimes.load_model(path)
    assert runtimes.load_model(path, strict=False)({"x": np.float32([-1])})[0] == [0]


def test_onnx_check_includes_shape_inference(tmp_path):
    with pytest.raises(MismatchError, match="the ONNX check fails"):
        runtimes.Interface(save_model(tmp_path, "(float[1] x) => (float[2] y) { y = Relu(x) }"))


def test_dimensions_that_share_a_name_must_be_equal(tmp_path):
    interface = runtimes.Interface(save_model(tmp_path, "(float[n] x) => (float[n] y) { y = Concat<axis = 0>(x, x) }"))
    interface.check_shapes({"x": np.zeros(0)}, [np.zeros(0)])
    with pytest.raises(MismatchError, match="y is declared"):
        interface.check_shapes({"x": np.zeros(2)}, [np.zeros(4)])


@pytest.mark.parametrize("incorrect_value", [2, 3, 500, 777, 998, 1000])
def test_the_search_finds_the_op_on_either_of_two_branches(incorrect_value):
    def make_op(value, *operands):
        result = {"%": value, "TT": {"#": "0.t_dtensor"}}
        return {"#": f"1.op{value}", "A": [], "I": [{"%": operand} for operand in operands], "O": [result]}

    ops = [make_op(1), *(make_op(value, max(1, value - 2)) for value in range(2, 1000)), make_op(1000, 998, 999)]
    runs = []

    def probe(values):
        runs.append(values)
        return [
            "differs" if value >= incorrect_value and (value - incorrect_value) % 2 == 0 else None for value in values
        ]

    program = {"program": {"regions": [{"blocks": [{"ops": [*ops, make_op(1001, 1000) | {"#": "1.fetch"}]}]}]}}
    assert find_divergence(program, 1000, "differs", probe).op == f"op{incorrect_value}"
    assert len(runs) <= 4


def test_op_that_masks_an_error_does_not_exclude_its_operand():
    """Op 3 is incorrect, op 4 masks the error, and op 5 propagates it."""
    operands = {1: [], 2: [1], 3: [2], 4: [3], 5: [3], 6: [4, 5]} | {value: [value - 1] for value in range(7, 140)}
    ops = [
        {
            "#": f"1.op{value}" if sources else "1.data",
            "A": [],
            "I": [{"%": source} for source in sources],
            "O": [{"%": value, "TT": {"#": "0.t_dtensor"}}],
        }
        for value, sources in operands.items()
    ]
    program = {"program": {"regions": [{"blocks": [{"ops": ops}]}]}}
    correct = {2, 4}
    divergence = find_divergence(
        program, 139, "differs", lambda values: [None if v in correct else "differs" for v in values]
    )
    assert divergence.op == "op3"
    assert find_unmatched_value(program, 139, "differs", lambda values: [v in correct for v in values]).op == "op3"


def test_control_characters_are_escaped():
    assert escape_string("识别\x1b[2J\n") == "识别\\x1b[2J\\n"
