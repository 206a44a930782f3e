"""A correct model matches under every option and in every container, and an incorrect one never does."""

import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import onnx
import pytest

from paths import BIN, EXAMPLE
from pir_verify.conversion import Converter, run_program
from pir_verify.model import Model
from pir_verify.op_stream import format_lines, parse_lines
from pir_verify.outputs import FLOAT16_RULES, Rules
from pir_verify.report import format_explanation
from pir_verify.verification import Settings
from pir_verify.verify import MATCH, MISMATCH, verify_model

pytestmark = pytest.mark.usefixtures("temporary_cache")


def run_verify(model, options="", **settings):
    rules = FLOAT16_RULES if "--half" in options else Rules()
    model = model if isinstance(model, Model) else Model("m", model, rules=rules)
    return verify_model(model, 17, Settings(Converter(BIN, extra_options=tuple(options.split())), **settings))


def assert_match(result):
    assert result.status == MATCH, format_explanation(result)


def convert_model(source, output_path, options=""):
    run_program(BIN / "pir2onnx", source, output_path, *options.split())
    return output_path


def convert_with_replaced_op(source, output_path, old_op, new_op, cut_options=""):
    lines = parse_lines(run_program(BIN / "pir-flatten", source))
    stream = run_program(BIN / "pir-cut", *cut_options.split(), stdin=format_lines(lines))
    stream = format_lines([line | {"op": new_op} if line.get("op") == old_op else line for line in parse_lines(stream)])
    for program in "pir2onnx-nodes", "onnx-simplify", "onnx-assemble":
        stream = run_program(BIN / program, stdin=stream)
    output_path.write_bytes(stream)
    return output_path


@pytest.mark.parametrize(
    ("options", "output_count"),
    [
        ("--rename image=pixels --rename fetch_name_0=boxes", 2),
        ("--rename im_shape=scale_factor --rename scale_factor=im_shape", 2),
        ("--rename image=a|b'c", 2),
        ("--before multiclass_nms3", 2),
        ("--after hardswish", 1),
        ("--output fetch_name_1", 1),
        ("--after image", 1),
        ("--add-output divide", 3),
        ("--from hardswish", 2),
        ("--from hardswish --from divide --before multiclass_nms3 --input image=2,3,64,64", 2),
        ("--opset 13", 2),
        ("--opset 10 --raise-opset", 2),
        ("--external-data", 2),
        ("--tar --external-data", 2),
    ],
)
def test_converter_options(models_directory, options, output_count):
    result = run_verify(models_directory / "detector", options)
    assert_match(result)
    assert len(result.outputs) == 2 * output_count


@pytest.mark.parametrize("options", ["--half", "--half-io", "--input x=n,3,side,side", "--input x=2,-1,?,24"])
def test_options_that_change_input_types(options):
    assert_match(run_verify(EXAMPLE, options))


def test_report_has_the_new_names_and_opset():
    result = run_verify(EXAMPLE, "--from hardswish --rename value_16=x --rename fetch_name_0=y --opset 13")
    assert (result.status, result.opset, result.outputs[0].name) == (MATCH, 13, "y")


@pytest.mark.parametrize("options", ["--after exp", "--before scale", "--before add", "--from exp", "--add-output exp"])
def test_cut_at_overwritten_value(models_directory, options):
    assert b'"op":"scale_"' in run_program(BIN / "pir-flatten", models_directory / "in_place")
    assert_match(run_verify(models_directory / "in_place", options))


def test_cut_removes_op_that_paddle_lacks(tmp_path):
    shutil.copy(EXAMPLE.with_suffix(".pdiparams"), tmp_path)
    (tmp_path / "inference.json").write_text(EXAMPLE.read_text().replace('"1.softmax"', '"3.my_softmax"'))
    assert_match(run_verify(tmp_path, "--before custom_op.my_softmax"))


@pytest.mark.parametrize("options", ["--before multiclass_nms3", "--from hardswish", "--rename scale_factor=s"])
def test_incorrect_model_is_mismatch_under_cut(models_directory, tmp_path, options):
    source = models_directory / "detector"
    path = convert_with_replaced_op(source, tmp_path / "m.onnx", "divide", "multiply", options)
    result = run_verify(source, options, onnx=path, find_divergence=True)
    assert (result.status, result.divergence.op) == (MISMATCH, "divide")


@pytest.mark.parametrize("options", ["--rename x=a --rename attention_mask=b", "--input x=2,5,8", "--rename x=a"])
def test_existing_model_with_other_names_or_fixed_dims(models_directory, tmp_path, options):
    source = models_directory / "encoder"
    path = convert_model(source, tmp_path / "m.onnx", options)
    assert_match(run_verify(source, onnx=path))


def test_sample_that_contradicts_input_option(tmp_path):
    np.savez(tmp_path / "set.npz", x=np.zeros((1, 3, 8, 8), np.float32))
    result = run_verify(Model("m", EXAMPLE, samples=(tmp_path / "set.npz",)), "--input x=1,3,16,16")
    assert (result.status, result.message) == (
        "bad input",
        "input x is float32[1,3,8,8], but the model takes float32[1,3,16,16]",
    )


@pytest.mark.parametrize("archive_format", ["tar", "gztar", "xztar", "zip"])
@pytest.mark.parametrize("name", ["encoder", "separate", "in_place"])
def test_archives(models_directory, tmp_path, name, archive_format):
    archive = shutil.make_archive(tmp_path / "model", archive_format, models_directory, name)
    assert_match(run_verify(tmp_path / archive))


@pytest.mark.parametrize("is_archive", [False, True])
def test_model_option_selects_among_several(models_directory, tmp_path, is_archive):
    source = tmp_path / "all"
    for name in "amplifier", "detector", "encoder":
        shutil.copytree(models_directory / name, source / "nested" / name)
    (source / "config.json").write_text("{}")
    if is_archive:
        subprocess.run(["tar", "--zstd", "-cf", "all.tar.zst", "all"], cwd=tmp_path, check=True)
        source = tmp_path / "all.tar.zst"
    assert "holds 3 models" in run_verify(source).message
    result = run_verify(source, "--model detector")
    assert_match(result)
    assert result.outputs[0].shape == (100, 6)


def test_weights_in_other_files(models_directory, tmp_path):
    assert_match(run_verify(models_directory / "separate"))
    program = tmp_path / "program.txt"
    program.write_text(json.dumps(json.loads(EXAMPLE.read_text()), indent=2), "utf-8-sig", newline="\r\n")
    assert "weights are missing" in run_verify(program).message
    assert_match(run_verify(program, f"--weights {EXAMPLE.with_suffix('.pdiparams')}"))


@pytest.mark.parametrize(
    ("name", "old_op", "new_op"),
    [("detector", "hardswish", "relu"), ("detector", "sigmoid", "tanh"), ("encoder", "tanh", "sin")],
)
def test_divergence_of_existing_model(models_directory, tmp_path, name, old_op, new_op):
    path = convert_with_replaced_op(models_directory / name, tmp_path / "m.onnx", old_op, new_op)
    model = onnx.load(path)
    for node in model.graph.node:
        node.ClearField("name")
    onnx.save(model, path)
    assert run_verify(models_directory / name, onnx=path, find_divergence=True).divergence.op == old_op


@pytest.mark.parametrize("runtime", ["onnxruntime", "openvino"])
def test_float16_overflow_names_the_op(models_directory, runtime):
    source = models_directory / "amplifier"
    result = run_verify(source, "--half", runtime=runtime)
    assert result.status == MISMATCH
    assert result.message.startswith("float16 overflow: the result of Gemm")
    options = "--half --keep-float32 Gemm --keep-float32 Abs --keep-float32 LayerNormalization"
    assert_match(run_verify(source, options, runtime=runtime))


def test_float16_overflow_in_existing_model(models_directory, tmp_path):
    source = models_directory / "amplifier"
    result = run_verify(source, onnx=convert_model(source, tmp_path / "m.onnx", "--half"))
    assert result.message.startswith("float16 overflow")


def test_float16_underflow_is_mismatch(models_directory):
    result = run_verify(models_directory / "attenuator", "--half")
    assert result.status == MISMATCH
    assert "with every value rounded to float16: fetch_name_0 differs" in result.message


def test_float16_overflow_of_input(tmp_path):
    np.savez(tmp_path / "set.npz", x=np.full((1, 3, 8, 8), 1e5, np.float32))
    model = Model("m", EXAMPLE, samples=(tmp_path / "set.npz",), rules=FLOAT16_RULES)
    assert run_verify(model, "--half-io").message.startswith("float16 overflow: input x")


def test_empty_output_on_generated_inputs_is_not_a_match(models_directory, tmp_path):
    model = Model("m", models_directory / "empty_detector")
    result = run_verify(model)
    assert result.status == "bad input"
    assert "fetch_name_0 is empty for every set of inputs" in result.message
    np.savez(tmp_path / "blank.npz", image=np.zeros((1, 3, 64, 64), np.float32))
    assert_match(run_verify(replace(model, samples=(tmp_path / "blank.npz",))))
