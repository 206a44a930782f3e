"""Times every program on generated models whose sizes increase by factors of 10."""

import itertools
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import generated
from .convert import check_copy_target, check_memory_target
from .programs import build_program_jobs
from .report import Table, check_each_at_most, format_megabytes, format_milliseconds
from .timing import OUTPUT, Job, Timing, build_command, build_copy_job, build_pipeline_job, run_interleaved

SERIES: dict[str, tuple[Callable[[Path, int], Path], list[int]]] = {
    "ops": (generated.write_op_chain, [10_000, 100_000, 1_000_000]),
    "nested loops": (generated.write_nested_loops, [3, 30]),
    "constant elements": (generated.write_large_constant, [100_000, 1_000_000]),
    "parameters": (generated.write_linear_layers, [1_000, 10_000, 100_000]),
}
# A layer of this width has 4 MiB of weights.
LAYER_WIDTH = 1024
LAYER_COUNTS = {"100 MiB": 25, "1 GiB": 256, "4 GiB": 1024}
Row = dict[str, Timing]


def _print_results(title: str, names: list[str], results: dict[str, Row]) -> None:
    table = Table(f"{title}: milliseconds, then peak MB", "", *(size.rjust(9) for size in [*results, *results]))
    for name in names:
        timings = [row.get(name) for row in results.values()]
        table.print_row(name, *map(format_milliseconds, timings), *map(format_megabytes, timings))


def _check_growth_targets(results: dict[str, Row]) -> None:
    steps = {
        f"{name}, to {size}": (small[name], large[name])
        for (_, small), (size, large) in itertools.pairwise(results.items())
        for name in small
        if name in large and name != "cp"
    }
    check_each_at_most(
        "time ratio for 10 times the size", {k: b.seconds / a.seconds for k, (a, b) in steps.items()}, 12
    )
    memory = {key: max(large.peak_megabytes) / max(small.peak_megabytes) for key, (small, large) in steps.items()}
    check_each_at_most("memory ratio for 10 times the size", memory, 12)


def _run_series(series_name: str, temporary_directory: Path, run_count: int, size_count: int | None) -> None:
    write_model, sizes = SERIES[series_name]
    jobs: dict[str, dict[str, Job]] = {}
    for size in sizes[:size_count]:
        directory = temporary_directory / str(size)
        directory.mkdir()
        for name, job in build_program_jobs(
            write_model(directory, size), directory, generated.INPUT_SHAPE, generated.LAST_OP
        ).items():
            jobs.setdefault(name, {})[f"{size:,}"] = job
    os.sync()
    results: dict[str, Row] = {}
    # The sizes are interleaved, so that a drift in the machine's speed is not measured as growth.
    for name, by_size in jobs.items():
        for label, timing in run_interleaved(by_size, temporary_directory, run_count).items():
            results.setdefault(label, {})[name] = timing
    _print_results(f"More {series_name}", list(jobs), results)
    _check_growth_targets(results)


def _run_weight_series(temporary_directory: Path, run_count: int, size_count: int | None) -> None:
    results = {}
    for size, count in list(LAYER_COUNTS.items())[:size_count]:
        program = generated.write_linear_layers(temporary_directory, count, LAYER_WIDTH)
        jobs = {
            "cp": build_copy_job(program.with_suffix(".pdiparams")),
            # Past 2 GiB there are two files, which can't both go to standard output.
            "3 stages": Job(
                [*build_pipeline_job(program, "-").stages[:-1], build_command("onnx-assemble", "-o", OUTPUT)]
            ),
            "pir2onnx": Job([build_command("pir2onnx", program, OUTPUT)]),
            "pir2onnx --half": Job([build_command("pir2onnx", "--half", program, OUTPUT)]),
            "pir2onnx --tar, to a pipe": Job([build_command("pir2onnx", "--tar", program, "-")]),
        }
        results[size] = run_interleaved(jobs, temporary_directory, run_count)
    _print_results("More weights", list(jobs), results)
    _check_growth_targets(dict(list(results.items())[:2]))
    check_copy_target(results)
    check_memory_target(results)


def run_benchmark(temporary_directory: Path, run_count: int, is_small: bool) -> None:
    size_count = 2 if is_small else None
    for series_name in SERIES:
        with tempfile.TemporaryDirectory(dir=temporary_directory) as directory:
            _run_series(series_name, Path(directory), run_count, size_count)
    _run_weight_series(temporary_directory, run_count, size_count)
