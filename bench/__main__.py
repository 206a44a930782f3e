"""The command that `make bench` runs."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from paths import EXAMPLE
from pir_verify.cache import get_cache_directory
from pir_verify.model import Model
from regression.sources import get_group, get_groups, get_seeded_model

from . import convert, graphs, programs, scale

PARTS = ("convert", "programs", "scale", "graphs")
LARGE_MODEL = "PP-DocLayout_plus-L"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("make bench BENCH='...'", description=sys.modules["bench"].__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default all)")
    parser.add_argument("-m", "--models", help="models or groups for convert and graphs, separated by commas")
    parser.add_argument("-r", "--runs", type=int, default=5, help="warm runs of each job (default 5)")
    parser.add_argument("--no-paddle2onnx", action="store_true", help="omit Paddle2ONNX from convert: it takes minutes")
    parser.add_argument("--small", action="store_true", help="stop at 100,000 ops and 1 GiB of weights")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part {', '.join(unknown)}; there are: {' '.join(PARTS)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    known = {*get_groups(), *(name for names in get_groups().values() for name in names)}
    if arguments.models and (unknown := set(arguments.models.split(",")) - known):
        parser.error(f"no model {', '.join(unknown)}; there are: {' '.join(sorted(known))}")
    return arguments


def select_models(selection: str) -> dict[str, list[Model]]:
    models_by_group: dict[str, list[Model]] = {}
    for group_or_name in selection.split(","):
        for name in get_groups().get(group_or_name, [group_or_name]):
            models_by_group.setdefault(get_group(name), []).append(get_seeded_model(name))
    return models_by_group


def run_part(part: str, arguments: argparse.Namespace, temporary_directory: Path) -> None:
    if part == "convert":
        for group, models in select_models(arguments.models or "models,zoo").items():
            convert.run_benchmark(group, models, temporary_directory, arguments.runs, not arguments.no_paddle2onnx)
    elif part == "programs":
        programs.run_benchmark(EXAMPLE.parent, "x=1,3,32,32", "softmax", temporary_directory, arguments.runs)
        if LARGE_MODEL in get_groups()["models"]:
            programs.run_benchmark(
                get_seeded_model(LARGE_MODEL).path, "image=1,3,800,800", "topk#2", temporary_directory, arguments.runs
            )
    elif part == "scale":
        scale.run_benchmark(temporary_directory, arguments.runs, arguments.small)
    else:
        for models in select_models(arguments.models or "models").values():
            graphs.run_benchmark(models, temporary_directory)


def main() -> None:
    arguments = parse_arguments()
    for part in arguments.parts or PARTS:
        start = time.monotonic()
        print(f"\n== {part}, on {os.cpu_count()} cores with a load of {os.getloadavg()[0]:.1f}", flush=True)
        # In the cache directory, so that inputs and outputs are on one filesystem.
        get_cache_directory("bench").mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=get_cache_directory("bench")) as temporary_directory:
            run_part(part, arguments, Path(temporary_directory))
        print(f"\n{part} took {time.monotonic() - start:.0f} s")


main()
