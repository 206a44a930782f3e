"""The entry point of pir-verify(1). It checks the interpreter and the packages, so it must run on Python 3.8."""

from __future__ import annotations

import io
import os
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from pir2onnx import find_program

from .cache import get_cache_directory
from .options import parse_arguments

PACKAGES = {"numpy": "numpy", "onnx": "onnx", "onnxruntime": "onnxruntime", "paddle": "paddlepaddle"}


def _configure_standard_streams() -> None:
    # Names and paths in a manifest are UTF-8, as in the C programs. Python's UTF-8 mode can only be set at startup.
    if sys.getfilesystemencoding() != "utf-8":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.argv])
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _check_requirements(may_switch_environment: bool) -> None:
    if sys.version_info < (3, 11):
        sys.exit(f"pir-verify: needs Python 3.11 or later, not {sys.version.split()[0]}")
    missing_packages = [package for module, package in PACKAGES.items() if not find_spec(module)]
    if not missing_packages:
        return
    # The project's setup script keeps its Python environment here.
    environment = get_cache_directory("reference")
    python = environment / "bin/python"
    if may_switch_environment and os.access(python, os.X_OK) and not environment.samefile(sys.prefix):
        os.execv(python, [str(python), *sys.argv])
    sys.exit(
        f"pir-verify: Python packages are missing; run: {sys.executable} -m pip install {' '.join(missing_packages)}"
    )


def main(script_directory: Path | None = None) -> int:
    """`script_directory` contains bin/pir-verify and the programs. The console script of a wheel passes none."""
    _configure_standard_streams()
    arguments = parse_arguments(sys.argv[1:])
    program_directory = script_directory or find_program().parent
    if arguments.version:
        version_line = subprocess.check_output([program_directory / "pir-flatten", "--version"], text=True)
        print("pir-verify", version_line.split()[-1])
        return 0
    _check_requirements(may_switch_environment=script_directory is not None)

    from .cli import run_command

    return run_command(arguments, program_directory)
