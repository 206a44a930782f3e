"""Scores pir2onnx, p2o and Paddle2ONNX on the same models at opset 17.

Incorrect means that a converter reports success, but its model is invalid, doesn't run, or gives other results.
As a script, in Paddle2ONNX's environment, this converts a list of models while importing that package only once.
"""

import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from paths import BIN, EXAMPLE
from pir_verify.cache import get_cache_directory
from pir_verify.isolation import map_in_subprocesses, open_temporary_file, redirect_output

TIMEOUT_SECONDS = 120  # p2o never finishes a few of the op cases


def _get_model_files(directory):
    weights = directory / "inference.pdiparams"
    return directory / "inference.json", weights if weights.exists() else None


def _get_output_path(output_directory, index):
    return output_directory / f"{index}.onnx"


def _convert_each(directories, output_directory, job_count, convert):
    for index, failure in map_in_subprocesses(
        lambda index: convert(*_get_model_files(directories[index]), _get_output_path(output_directory, index)),
        range(len(directories)),
        job_count,
        TIMEOUT_SECONDS,
    ):
        if failure:
            _get_output_path(output_directory, index).unlink(missing_ok=True)


def _make_command_converter(build_command):
    def convert_all(directories, output_directory, job_count):
        _convert_each(
            directories,
            output_directory,
            job_count,
            lambda *task: subprocess.call(build_command(*task), timeout=TIMEOUT_SECONDS),
        )

    return convert_all


def _build_pir2onnx_command(program, _, output_path):
    return [BIN / "pir2onnx", program, output_path]


def build_p2o_command(program: Path, weights: Path | None, output_path: str | Path) -> list[str | Path]:
    return [Path(sys.executable).with_name("p2o"), program, weights or "/dev/null", output_path, "--opset", "17"]


def _find_paddle2onnx_program(name: str) -> Path:
    path = get_cache_directory("paddle2onnx") / "bin" / name
    if not path.exists():
        sys.exit("Paddle2ONNX is not installed; run mk/setup bench")
    return path


def build_paddle2onnx_command(directory: Path, output_path: str | Path) -> list[str | Path]:
    files = "-mf", "inference.json", "-pf", "inference.pdiparams"
    return [_find_paddle2onnx_program("paddle2onnx"), "-m", directory, *files, "-s", output_path, "-ov", "17"]


def _convert_with_paddle2onnx(directories, output_directory, job_count):
    python = _find_paddle2onnx_program("python")
    subprocess.run(
        [python, "-W", "ignore", __file__, output_directory, str(job_count), *directories],
        check=True,
        cwd=output_directory,
    )


def print_scores(directories, is_correct, job_count):
    """`is_correct(index, onnx_path)` checks one model."""
    converters = {
        "pir2onnx": _make_command_converter(_build_pir2onnx_command),
        "p2o": _make_command_converter(build_p2o_command),
        "Paddle2ONNX": _convert_with_paddle2onnx,
    }
    print(f"{'':12} correct refused incorrect")
    for name, convert_all in converters.items():
        with tempfile.TemporaryDirectory() as directory:
            convert_all(directories, Path(directory), job_count)
            models = [
                (i, path) for i in range(len(directories)) if (path := _get_output_path(Path(directory), i)).exists()
            ]
            counts = Counter(
                result is True
                for _, result in map_in_subprocesses(
                    lambda model: is_correct(*model), models, job_count, TIMEOUT_SECONDS
                )
            )
        print(f"{name:12}{counts[True]:8}{len(directories) - len(models):8}{counts[False]:10}", flush=True)


if __name__ == "__main__":
    import paddle2onnx

    def export_model(program, weights, output_path):
        paddle2onnx.export(
            str(program), str(weights or ""), str(output_path), opset_version=17, auto_upgrade_opset=False
        )

    # The first conversion imports the optimisers; children then inherit them.
    with open_temporary_file() as log, redirect_output(log):
        export_model(*_get_model_files(EXAMPLE.parent), "warm-up.onnx")
    _convert_each(list(map(Path, sys.argv[3:])), Path(sys.argv[1]), int(sys.argv[2]), export_model)
