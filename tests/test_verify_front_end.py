"""pir-verify reads a model's files for Paddle, and must select the same program and op names as pir-flatten."""

import json
import shutil

import pytest

from paddle_programs import make_op, make_parameter, make_program, make_result
from paths import BIN
from pir_verify.common import BadInputError, ConversionError
from pir_verify.conversion import Converter, run_program
from pir_verify.model import DEFAULT_OPSET
from pir_verify.model_files import open_model
from pir_verify.op_stream import get_input_lines, parse_lines
from pir_verify.program import get_input_ops, get_names, get_op_name


def write_programs(directory, paths):
    """The input of each program is named after its path, which identifies the program."""
    for path in paths:
        attributes = {"name": ("0.a_str", path), "shape": ("1.a_intarray", [2]), "dtype": ("1.a_dtype", "float32")}
        ops = [
            make_op("data", [], make_result(1, "f32", [2]), **attributes),
            make_op("fetch", [1], make_result(2, "f32", [2]), name=("0.a_str", "y"), col=("0.a_i32", 0)),
        ]
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_text(json.dumps(make_program(ops)))
    (directory / "config.json").write_text("{}")


def select_with_flatten(source, options):
    try:
        stream = run_program(BIN / "pir-flatten", *options, source)
    except ConversionError:
        return None
    return get_input_lines(parse_lines(stream))[0]["attrs"]["name"]


def select_with_verify(source, options, temporary_directory):
    pipeline = Converter(BIN, extra_options=options).get_pipeline(DEFAULT_OPSET)
    try:
        files = open_model(source, pipeline, temporary_directory)
    except BadInputError:
        return None
    return get_names(get_input_ops(files.program))[0]


@pytest.mark.parametrize("archive_format", [None, "tar", "zip"])
@pytest.mark.parametrize(
    ("paths", "options", "expected"),
    [
        (["inference.json"], (), "inference.json"),
        (["model.json"], (), "model.json"),
        (["__model__.json"], (), "__model__.json"),
        (["INFERENCE.JSON"], (), "INFERENCE.JSON"),
        (["custom.name.json"], (), "custom.name.json"),
        (["a/b/c/inference.json"], (), "a/b/c/inference.json"),
        (["model.json", "nested/inference.json"], (), "model.json"),
        (["model.json", ".hidden/inference.json"], (), "model.json"),
        (["inference.json", "model.json"], ("--model", "model"), "model.json"),
        (["a/inference.json", "b/inference.json"], ("--model", "b"), "b/inference.json"),
        (["inference.json", "model.json"], (), None),
        (["inference.txt"], (), None),
    ],
)
def test_same_program_is_selected(tmp_path, paths, options, expected, archive_format):
    source = tmp_path / "source"
    write_programs(source, paths)
    if archive_format:
        source = tmp_path / shutil.make_archive(source, archive_format, source)
    assert select_with_flatten(source, options) == expected
    assert select_with_verify(source, options, tmp_path) == expected


def test_op_names_are_equal_in_every_dialect():
    tags = [f"{dialect}.name" for dialect in (*range(12), "other", "p")] + ["1.dotted.name", "1", "undotted"]
    ops = [make_op("", [], make_result(index, "f32", [])) | {"#": tag} for index, tag in enumerate(tags, 2)]
    ops.append(make_parameter("w", 1, [2]))
    stream = run_program(BIN / "pir-flatten", "--no-weights", stdin=json.dumps(make_program(ops)).encode())
    assert [line["op"] for line in parse_lines(stream) if "op" in line] == list(map(get_op_name, ops))
