"""Translates keyword arguments to the command line of pir2onnx(1), and runs it."""

from __future__ import annotations

import os
import subprocess
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypedDict, overload

from ._errors import ConversionError, ConversionWarning
from ._programs import find_program

if TYPE_CHECKING:
    from typing_extensions import TypeAlias, Unpack

    FilePath: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
    Selectors: TypeAlias = str | int | Sequence[str | int] | None
    Assignments: TypeAlias = str | Sequence[str] | Mapping[str, str] | None

_USAGE_ERROR_STATUS = 2
# Without this flag, a GUI application on Windows would open a console for each conversion.
_CREATION_FLAGS: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)


class Options(TypedDict, total=False):
    """The options of pir2onnx(1), with `_` for `-`. `model_name` is --model, and `from_` is --from."""

    weights: FilePath | None
    model_name: str | None
    input: Assignments | Mapping[str, Sequence[int | str]]
    before: Selectors
    after: Selectors
    from_: Selectors
    add_output: Selectors
    rename: Assignments
    opset: int | None
    raise_opset: bool
    sampling: Literal["random", "argmax"] | None
    custom_op: Assignments
    no_simplify: bool
    half: bool
    half_io: bool
    keep_float32: str | Sequence[str] | None
    metadata: Assignments
    external_data: bool
    tar: bool
    force: bool
    verbose: bool


def _format_path(path: FilePath) -> str:
    """The result is neither an option nor `-`, the name of the standard streams."""
    string = os.fsdecode(path)
    return os.path.join(os.curdir, string) if string.startswith("-") else string


def _format_values(value: object) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{key}={','.join(_format_values(item))}" for key, item in value.items()]
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [str(item) for item in value]
    return [str(value)]


def _format_options(options: Options) -> list[str]:
    arguments = []
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise TypeError(f"unknown option {name!r}; the options are {', '.join(Options.__annotations__)}")
        option = "--" + {"model_name": "model", "from_": "from"}.get(name, name).replace("_", "-")
        if name == "weights" and isinstance(value, (str, bytes, os.PathLike)):
            value = _format_path(value)
        if value is True:
            arguments.append(option)
        elif value is not None and value is not False:
            arguments += [f"{option}={string}" for string in _format_values(value)]
    return arguments


def _run_converter(model: FilePath, output: FilePath | None, options: Options, *arguments: str) -> bytes | None:
    operands = _format_path(model), "-" if output is None else _format_path(output)
    process = subprocess.run(
        [os.fspath(find_program()), *_format_options(options), *arguments, "--", *operands],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        creationflags=_CREATION_FLAGS,
        check=False,
    )
    lines = [line.decode(errors="backslashreplace") for line in process.stderr.splitlines()]
    messages = [line[len("pir2onnx: ") :] if line.startswith("pir2onnx: ") else line for line in lines]
    if process.returncode == _USAGE_ERROR_STATUS:
        raise ValueError("\n".join(messages))
    if process.returncode:
        if process.returncode != 1:
            messages.append(f"pir2onnx terminated with status {process.returncode}")
        raise ConversionError("\n".join(messages))
    for line, message in zip(lines, messages):
        if options.get("verbose"):
            print(line, file=sys.stderr)
        else:
            warnings.warn(message, ConversionWarning, stacklevel=3)
    return process.stdout if output is None else None


@overload
def convert(model: FilePath, output: None = None, **options: Unpack[Options]) -> bytes: ...
@overload
def convert(model: FilePath, output: FilePath, **options: Unpack[Options]) -> None: ...
def convert(model: FilePath, output: FilePath | None = None, **options: Unpack[Options]) -> bytes | None:
    """Converts `model`, a .json program, a directory or an archive. Without `output`, returns the ONNX model.

    Raises ConversionError if the model can't be converted, and ValueError if an option has an invalid value.
    """
    return _run_converter(model, output, options)


def _get_export_weights(model_filename: FilePath, params_filename: FilePath | None) -> FilePath | None:
    """Paddle writes no .pdiparams file for a model without weights, but callers pass its path anyway."""
    if not params_filename:
        return None
    default_path = os.path.splitext(os.fsdecode(model_filename))[0] + ".pdiparams"
    is_absent_default = os.fsdecode(params_filename) == default_path and not os.path.exists(default_path)
    return None if is_absent_default else params_filename


def export(
    model_filename: FilePath,
    params_filename: FilePath | None,
    save_file: FilePath | None = None,
    opset_version: int = 7,
    auto_upgrade_opset: bool = True,
    dist_prim_all: bool = False,
    verbose: bool = False,
    enable_onnx_checker: bool = True,
    enable_experimental_op: bool = True,
    enable_optimize: bool = True,
    custom_op_info: Mapping[str, str] | None = None,
    deploy_backend: str = "onnxruntime",
    calibration_file: str = "",
    external_file: str = "",
    export_fp16_model: bool = False,
    optimize_tool: str | None = "polygraphy",
) -> bytes | None:
    """Replaces paddle2onnx.export() of Paddle2ONNX 2.1. Without `save_file`, returns the ONNX model.

    Raises ValueError for an argument that has no equivalent. Every value of `dist_prim_all`, `enable_onnx_checker`
    and `enable_experimental_op` gives the same model: ops are decomposed as needed, every graph is checked, and no
    op is experimental.
    """
    if custom_op_info:
        raise ValueError("custom_op_info is not supported; use convert(custom_op={'PADDLE_OP': 'DOMAIN:OP'})")
    if deploy_backend.lower() != "onnxruntime":
        raise ValueError(f"deploy_backend must be 'onnxruntime', not {deploy_backend!r}; the output is standard ONNX")
    if calibration_file:
        raise ValueError("calibration_file is not supported: no TensorRT calibration cache is written")
    if external_file:
        raise ValueError("external_file is not supported; convert(external_data=True) writes OUTPUT.data")
    options = Options(
        weights=_get_export_weights(model_filename, params_filename),
        no_simplify=not enable_optimize,
        half=bool(export_fp16_model),
        force=save_file is not None,
        verbose=bool(verbose),
    )
    return _run_converter(
        model_filename,
        save_file,
        options,
        f"--opset_version={opset_version}",
        f"--enable_auto_update_opset={bool(auto_upgrade_opset)}",
        f"--optimize_tool={optimize_tool}",
    )
