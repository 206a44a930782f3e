"""Usage: check_installation.py MODEL_DIRECTORY EXPECTED.onnx. Checks the installed wheel, on any system."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pir2onnx


def run_program(name, *arguments, stdin=b""):
    return subprocess.check_output([str(pir2onnx.find_program(name)), *map(str, arguments)], input=stdin)


def check_commands(model, expected):
    assert pir2onnx.find_program().read_bytes()[:2] != b"#!"
    run_program("pir2onnx", model, model / "命令.onnx")
    assert (model / "命令.onnx").read_bytes() == expected
    stream = run_program("pir-flatten", model)
    for stage in "pir2onnx-nodes", "onnx-simplify", "onnx-assemble":
        stream = run_program(stage, stdin=stream)
    assert stream == expected
    assert run_program("pir-verify", "--version").decode().split() == ["pir-verify", pir2onnx.__version__]


def check_package(model, expected):
    with ThreadPoolExecutor(4) as executor:
        assert list(executor.map(pir2onnx.convert, [model] * 4)) == [expected] * 4
    program, weights = model / "inference.json", model / "inference.pdiparams"
    pir2onnx.export(program, weights, model / "导出.onnx", opset_version=17)
    assert (model / "导出.onnx").read_bytes() == expected
    program.write_bytes(program.read_bytes().replace(b"1.hardswish", b"1.no_such_op"))
    try:
        pir2onnx.convert(program)
    except pir2onnx.ConversionError as error:
        assert error.refused_ops == ["no_such_op"], error
    else:
        raise AssertionError("convert() accepted no_such_op")


def check_subprocess_isolation():
    """pir-verify runs Paddle and the runtime this way."""
    from pir_verify.isolation import map_in_subprocesses, run_in_subprocess

    assert dict(map_in_subprocesses(abs, [-1, -2], job_count=2)) == {-1: 1, -2: 2}
    assert str(run_in_subprocess(partial(os._exit, 7))) == "exited with status 7"
    assert "Traceback" in run_in_subprocess(partial(int, "x")).log
    assert str(run_in_subprocess(partial(time.sleep, 600), timeout=1)) == "timed out"


def main():
    expected = Path(sys.argv[2]).read_bytes()
    with tempfile.TemporaryDirectory() as directory:
        model = Path(shutil.copytree(sys.argv[1], Path(directory) / "模型 1"))
        check_commands(model, expected)
        check_package(model, expected)
    if sys.version_info >= (3, 11):
        check_subprocess_isolation()
    print(ascii(str(pir2onnx.find_program())))


if __name__ == "__main__":
    main()
