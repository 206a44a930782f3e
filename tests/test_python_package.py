"""The Python package pir2onnx. tests/dist checks it in installed wheels."""

import inspect
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import onnx
import pytest

import pir2onnx
from paddle_programs import make_op, make_program, make_result
from paths import EXAMPLE, ROOT

WEIGHTS = EXAMPLE.with_suffix(".pdiparams")

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")


def run_command(*arguments):
    return subprocess.check_output([pir2onnx.find_program(), *arguments])


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ({}, ""),
        ({"opset": 11, "half": False, "weights": None}, "--opset 11"),
        ({"input": {"x": [1, 3, "h", 32]}, "no_simplify": True}, "--input x=1,3,h,32 --no-simplify"),
        ({"input": "x=2,3,16,16", "half_io": True}, "--input x=2,3,16,16 --half-io"),
        ({"half": True, "keep_float32": ["Conv", "Softmax"]}, "--half --keep-float32 Conv --keep-float32 Softmax"),
        ({"metadata": {"-a": "1,2", "标签": "x\ny"}}, "--metadata -a=1,2 --metadata 标签=x\ny"),
        ({"from_": "hardswish", "before": "softmax"}, "--from hardswish --before softmax"),
        ({"rename": {"x": "image"}, "add_output": 21}, "--rename x=image --add-output 21"),
    ],
)
def test_convert_returns_the_bytes_of_the_command(options, arguments):
    assert pir2onnx.convert(EXAMPLE, **options) == run_command(*filter(None, arguments.split(" ")), EXAMPLE, "-")


def test_options_match_the_command():
    command_options = set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", run_command("--help").decode(), re.MULTILINE))
    command_options -= {"help", "version", "quiet", "print-pipeline", "save-as", "output"}
    names = set(pir2onnx.Options.__annotations__) - {"model_name", "from_"} | {"model", "from"}
    assert {name.replace("_", "-") for name in names} == command_options
    assert run_command("--version").split()[-1].decode() == pir2onnx.__version__


def test_model_name_selects_a_model():
    shutil.copytree(EXAMPLE.parent, "models/first")
    shutil.copytree(EXAMPLE.parent, "models/second")
    with pytest.raises(pir2onnx.ConversionError, match="second"):
        pir2onnx.convert("models")
    assert pir2onnx.convert("models", model_name="second") == pir2onnx.convert(EXAMPLE)


@pytest.mark.parametrize("name", ["-", "-m", "--half", "模型 1"])
@pytest.mark.parametrize("path_type", [str, Path, os.fsencode])
def test_any_path_is_a_file_name(name, path_type):
    expected = pir2onnx.convert(EXAMPLE)
    shutil.copy(EXAMPLE, name)
    assert pir2onnx.convert(path_type(name), weights=WEIGHTS) == expected
    shutil.copy(WEIGHTS, name)
    assert pir2onnx.convert(EXAMPLE, weights=path_type(name)) == expected
    os.remove(name)
    assert pir2onnx.convert(EXAMPLE, path_type(name)) is None
    assert Path(name).read_bytes() == expected


def test_error_lists_the_refused_ops():
    Path("m.json").write_text(EXAMPLE.read_text().replace("1.hardswish", "1.first").replace("1.softmax", "1.second"))
    with pytest.raises(pir2onnx.ConversionError, match="can't convert first") as raised:
        pir2onnx.convert("m.json", "m.onnx", weights=WEIGHTS)
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.refused_ops == ["first", "second"]
    assert (error.refusals[0].count, error.refusals[0].scope) == (1, "/Stem/Hardswish/")
    assert str(error).splitlines()[0].endswith(f"): {error.refusals[0].reason}")
    assert not Path("m.onnx").exists()


def test_invalid_arguments_raise():
    with pytest.raises(pir2onnx.ConversionError, match="^缺少: No such file") as raised:
        pir2onnx.convert("缺少")
    assert raised.value.refusals == []
    with pytest.raises(TypeError, match="unknown option 'ops'"):
        pir2onnx.convert(EXAMPLE, ops=11)
    with pytest.raises(ValueError, match="--opset"):
        pir2onnx.convert(EXAMPLE, opset=99)


def test_threads_convert_concurrently():
    opsets = list(range(11, 19)) * 4
    with ThreadPoolExecutor(8) as executor:
        models = list(executor.map(lambda opset: pir2onnx.convert(EXAMPLE, opset=opset), opsets))
    assert [onnx.load_from_string(model).opset_import[0].version for model in models] == opsets
    assert len(set(models)) == 8


def test_export_has_the_signature_of_paddle2onnx():
    parameters = inspect.signature(pir2onnx.export).parameters.values()
    assert ", ".join(str(parameter.replace(annotation=parameter.empty)) for parameter in parameters) == (
        "model_filename, params_filename, save_file=None, opset_version=7, auto_upgrade_opset=True, "
        "dist_prim_all=False, verbose=False, enable_onnx_checker=True, enable_experimental_op=True, "
        "enable_optimize=True, custom_op_info=None, deploy_backend='onnxruntime', calibration_file='', "
        "external_file='', export_fp16_model=False, optimize_tool='polygraphy'"
    )


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ({}, {}),
        ({"export_fp16_model": True}, {"half": True}),
        ({"optimize_tool": None}, {"no_simplify": True}),
        ({"enable_optimize": False}, {"no_simplify": True}),
    ],
)
def test_export_replaces_save_file(arguments, options):
    Path("m.onnx").write_text("not a model")
    assert pir2onnx.export(str(EXAMPLE), str(WEIGHTS), "m.onnx", opset_version=13, **arguments) is None
    assert Path("m.onnx").read_bytes() == pir2onnx.convert(EXAMPLE, opset=13, **options)


def test_notice_is_a_warning_at_the_call_site():
    with pytest.warns(pir2onnx.ConversionWarning, match="^raising the opset from 7 to 10") as records:
        assert pir2onnx.export(EXAMPLE, WEIGHTS) == pir2onnx.convert(EXAMPLE, opset=10)
    assert records[0].filename == __file__


def test_verbose_prints_the_summary(capsys):
    pir2onnx.export(EXAMPLE, WEIGHTS, "m.onnx", 17, verbose=True)
    assert "fetch_name_0" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("custom_op_info", {"relu": "MyRelu"}, "custom_op_info"),
        ("deploy_backend", "rknn", "deploy_backend"),
        ("calibration_file", "calibration.cache", "calibration_file"),
        ("external_file", "weights.bin", "external_file"),
        ("optimize_tool", "onnxsim", "optimize_tool"),
        ("auto_upgrade_opset", False, "opset 7 is too low"),
    ],
)
def test_export_rejects_unsupported_arguments(name, value, message):
    with pytest.raises(ValueError, match=message):
        pir2onnx.export(EXAMPLE, WEIGHTS, **{name: value})


def test_export_accepts_a_missing_weight_file_only_without_weights():
    ops = [
        make_op(
            "data",
            [],
            make_result(1, "f32", [2]),
            name=("0.a_str", "x"),
            shape=("1.a_intarray", [2]),
            dtype=("1.a_dtype", "float32"),
        ),
        make_op("tanh", [1], make_result(2, "f32", [2])),
        make_op("fetch", [2], make_result(3, "f32", [2]), name=("0.a_str", "y"), col=("0.a_i32", 0)),
    ]
    Path("m.json").write_text(json.dumps(make_program(ops)))
    for weights in "m.pdiparams", "":
        assert onnx.load_from_string(pir2onnx.export("m.json", weights, None, 17)).graph.node[0].op_type == "Tanh"
    shutil.copy(EXAMPLE, "m.json")
    for model in "m.json", EXAMPLE:
        with pytest.raises(pir2onnx.ConversionError):
            pir2onnx.export(model, "m.pdiparams", None, 17)


@pytest.mark.parametrize(
    ("site_directory", "script_directory"),
    [
        ("venv/lib/python3.13/site-packages", "venv/bin"),
        ("venv/lib64/python3.13/site-packages", "venv/bin"),
        ("venv/Lib/site-packages", "venv/Scripts"),
        ("Roaming/Python/Python313/site-packages", "Roaming/Python/Python313/Scripts"),
        ("usr/lib/python3/dist-packages", "usr/bin"),
        ("target", "target/bin"),
    ],
)
def test_program_is_found_only_in_its_own_installation(site_directory, script_directory):
    def find_program():
        environment = {"PYTHONPATH": site_directory, "PATH": "bin"}
        command = [sys.executable, "-c", "import pir2onnx; print(pir2onnx.find_program())"]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    shutil.copytree(ROOT / "lib/python/pir2onnx", f"{site_directory}/pir2onnx")
    Path("bin").mkdir()
    Path("bin/pir2onnx").touch(0o755)
    assert "FileNotFoundError: the program pir2onnx is not in" in find_program().stderr
    os.renames("bin", script_directory)
    assert find_program().stdout == f"{Path.cwd() / script_directory}/pir2onnx\n"
