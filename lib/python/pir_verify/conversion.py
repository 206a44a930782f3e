"""Runs the converter's programs."""

import itertools
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from .common import BadInputError, ConversionError
from .isolation import describe_exit_status


def run_program(program: Path, *arguments: str | Path, stdin: bytes = b"", timeout: int | None = None) -> bytes:
    try:
        process = subprocess.run([program, *arguments], input=stdin, capture_output=True, timeout=timeout, check=False)
    except subprocess.TimeoutExpired:
        raise ConversionError(f"{program.name} timed out", -1) from None
    except OSError as error:
        raise ConversionError(f"{program}: {error.strerror}; build or install it", -1) from None
    message = process.stderr.decode(errors="replace").strip()
    if process.returncode == 1:
        raise ConversionError(message, 1)
    if process.returncode:
        raise ConversionError(
            f"{program.name} {describe_exit_status(process.returncode)}\n{message}".strip(), process.returncode
        )
    return process.stdout


@dataclass(frozen=True)
class Pipeline:
    """The stages that pir2onnx runs. pir2onnx has parsed the options, so each is in its canonical form here."""

    directory: Path
    arguments: dict[str, list[str]]  # by program name, without the model

    def get_option(self, stage: str, option: str) -> str | None:
        return next(
            (value for argument, value in itertools.pairwise(self.arguments.get(stage, [])) if argument == option), None
        )

    def has_flag(self, stage: str, flag: str) -> bool:
        return flag in self.arguments.get(stage, [])

    @property
    def is_half(self) -> bool:
        return "onnx-half" in self.arguments


@dataclass(frozen=True)
class Converter:
    """The location of pir2onnx, and its options."""

    directory: Path
    simplify: bool = True
    half: bool = False
    sampling: str | None = None
    shapes: dict[str, list[str]] = field(default_factory=dict)
    extra_options: tuple[str, ...] = ()

    def _get_options(self, opset: int) -> list[str]:
        options = ["--opset", str(opset), *self.extra_options]
        options += [] if self.simplify else ["--no-simplify"]
        options += ["--half"] if self.half else []
        options += ["--sampling", self.sampling] if self.sampling else []
        for name, dims in self.shapes.items():
            options += ["--input", f"{name}={','.join(dims)}"]
        return options

    def get_pipeline(self, opset: int) -> Pipeline:
        command = run_program(self.directory / "pir2onnx", "model", "-", "--print-pipeline", *self._get_options(opset))
        stage_pattern = r"(?:'[^']*'|\\.|[^|'])+"  # up to an unquoted |
        stages = [shlex.split(stage) for stage in re.findall(stage_pattern, os.fsdecode(command))]
        arguments = {Path(tokens[0]).stem: tokens[1:] for tokens in stages if tokens}
        if "pir-flatten" not in arguments or arguments.get("onnx-assemble", [])[-1:] != ["-"]:
            raise BadInputError(
                f"the options after -- must only change the conversion: {shlex.join(self.extra_options)}"
            )
        return Pipeline(self.directory, arguments | {"pir-flatten": arguments["pir-flatten"][:-1]})

    def convert(self, program: Path, output_path: Path, opset: int) -> None:
        run_program(self.directory / "pir2onnx", program.absolute(), output_path.absolute(), *self._get_options(opset))

    def convert_to_directory(self, output_directory: Path, source: Path, opset: int) -> Path:
        """Returns the path of the ONNX model, also under --tar. `output_directory` must be empty."""
        is_tar = self.get_pipeline(opset).has_flag("onnx-assemble", "--tar")
        output_path = output_directory / ("model.tar" if is_tar else "model.onnx")
        self.convert(source, output_path, opset)
        if not output_path.exists():
            raise BadInputError(f"pir2onnx writes no model with the options {shlex.join(self.extra_options)}")
        if is_tar:
            shutil.unpack_archive(output_path, output_directory)
        return next(output_directory.rglob("*.onnx"))
