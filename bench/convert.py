"""Times complete conversions of real models, and compares them with the peers and cp."""

from collections.abc import Mapping
from pathlib import Path

from peers import build_p2o_command, build_paddle2onnx_command
from pir_verify.model import Model

from .report import (
    Table,
    check_each_at_least,
    check_each_at_most,
    check_mean_at_least,
    format_megabytes,
    format_milliseconds,
)
from .timing import OUTPUT, Job, Timing, build_command, build_copy_job, build_pipeline_job, run_interleaved, run_once

TIME_COLUMNS = ("cp", "3 stages", "3 to pipe", "pir2onnx", "to pipe", "p2o", "Paddle2ONNX")
MEMORY_COLUMNS = ("3 stages", "pir2onnx", "p2o", "Paddle2ONNX")
LARGE_MODEL_BYTES = 100e6
Results = Mapping[str, Mapping[str, Timing]]


def _get_weight_path(model: Model) -> Path:
    return model.path / "inference.pdiparams"


def _time_model(model: Model, temporary_directory: Path, run_count: int, with_paddle2onnx: bool) -> dict[str, Timing]:
    program = model.path / "inference.json"
    jobs = {
        "cp": build_copy_job(_get_weight_path(model)),
        "3 stages": build_pipeline_job(program, OUTPUT),
        "3 to pipe": build_pipeline_job(program, "-"),
        "pir2onnx": Job([build_command("pir2onnx", program, OUTPUT)]),
        "to pipe": Job([build_command("pir2onnx", program, "-")]),
        "p2o": Job([build_p2o_command(program, _get_weight_path(model), OUTPUT)]),
    }
    timings = run_interleaved(jobs, temporary_directory, run_count)
    if with_paddle2onnx and (
        timing := run_once(Job([build_paddle2onnx_command(model.path, OUTPUT)]), temporary_directory)
    ):
        timings["Paddle2ONNX"] = timing
    return timings


def compute_time_ratios(results: Results, slow: str, fast: str) -> dict[str, float]:
    return {name: row[slow].seconds / row[fast].seconds for name, row in results.items() if {slow, fast} <= row.keys()}


def check_copy_target(results: Results) -> None:
    check_each_at_most("3 stages over cp, from 100 MB of weights", compute_time_ratios(results, "3 stages", "cp"), 1.2)


def check_memory_target(results: Results) -> None:
    peaks = {name: max(row["3 stages"].peak_megabytes) for name, row in results.items() if "3 stages" in row}
    check_each_at_most("MB of the largest of the 3 stages", peaks, 16)


def _check_targets(results: Results, large_model_names: list[str]) -> None:
    for job, mean, minimum in (("3 stages", 18, 8), ("pir2onnx", 20, 10)):
        check_mean_at_least(f"p2o over {job}", compute_time_ratios(results, "p2o", job), mean)
        check_each_at_least(f"p2o over {job}", compute_time_ratios(results, "p2o", job), minimum)
        check_mean_at_least(f"Paddle2ONNX over {job}", compute_time_ratios(results, "Paddle2ONNX", job), 250)
    check_copy_target({name: results[name] for name in large_model_names})
    check_memory_target(results)


def run_benchmark(
    group: str, models: list[Model], temporary_directory: Path, run_count: int, with_paddle2onnx: bool
) -> None:
    time_columns, memory_columns = (
        (TIME_COLUMNS, MEMORY_COLUMNS) if with_paddle2onnx else (TIME_COLUMNS[:-1], MEMORY_COLUMNS[:-1])
    )
    title = f"Converting {group}: milliseconds (medians of {run_count}), then peak MB (of each stage, or the largest)"
    table = Table(title, "", "MB", *time_columns, "p2o/pir2onnx", *memory_columns)
    results: dict[str, dict[str, Timing]] = {}
    for model in models:
        row = results[model.name] = _time_model(model, temporary_directory, run_count, with_paddle2onnx)
        speedup = compute_time_ratios(results, "p2o", "pir2onnx").get(model.name)
        table.print_row(
            model.name,
            f"{_get_weight_path(model).stat().st_size / 1e6:.1f}",
            *(format_milliseconds(row.get(job)) for job in time_columns),
            f"{speedup:.1f}x" if speedup else "-",
            *(format_megabytes(row.get(job)) for job in memory_columns),
        )
    _check_targets(
        results, [model.name for model in models if _get_weight_path(model).stat().st_size >= LARGE_MODEL_BYTES]
    )
