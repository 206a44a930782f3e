"""Times each program separately, and the main options of pir2onnx."""

from pathlib import Path

from .report import Table, format_megabytes, format_milliseconds
from .timing import OUTPUT, Job, build_command, run_interleaved, store_output

ARCHIVE_COMMANDS = {
    "tar": ["tar", "-cf", "-"],
    "tar.gz": ["tar", "-I", "gzip -1", "-cf", "-"],
    "tar.zst": ["tar", "--zstd", "-cf", "-"],
}


def build_program_jobs(program: Path, temporary_directory: Path, shape: str, selector: str) -> dict[str, Job]:
    """Each program reads a stored stream, so that it is timed alone."""
    ops = store_output(Job([build_command("pir-flatten", program)]), temporary_directory / "ops")
    nodes = store_output(Job([build_command("pir2onnx-nodes", ops)]), temporary_directory / "nodes")
    return {
        "pir-flatten": Job([build_command("pir-flatten", program)]),
        "pir-annotate --input": Job([build_command("pir-annotate", "--input", shape, ops)]),
        "pir-cut --before": Job([build_command("pir-cut", "--before", selector, ops)]),
        "pir-inventory": Job([build_command("pir-inventory", ops)]),
        "pir2onnx-nodes": Job([build_command("pir2onnx-nodes", ops)]),
        "onnx-simplify": Job([build_command("onnx-simplify", nodes)]),
        "onnx-half": Job([build_command("onnx-half", nodes)]),
        "onnx-dump": Job([build_command("onnx-dump", nodes)]),
        "onnx-assemble": Job([build_command("onnx-assemble", nodes)], OUTPUT),
    }


def _build_jobs(directory: Path, temporary_directory: Path, shape: str, selector: str) -> dict[str, Job]:
    program = directory / "inference.json"
    jobs = build_program_jobs(program, temporary_directory, shape, selector)
    jobs["onnx-dump, of a model"] = Job(
        [build_command("onnx-dump", store_output(jobs["onnx-assemble"], temporary_directory / "model.onnx"))]
    )
    options = ["--no-simplify"], ["--input", shape], ["--opset", "11"], ["--half"], ["--external-data"], ["--tar"]
    jobs["pir2onnx"] = Job([build_command("pir2onnx", program, OUTPUT)])
    for option in options:
        jobs[f"pir2onnx {' '.join(option).removesuffix(shape)}"] = Job(
            [build_command("pir2onnx", *option, program, OUTPUT)]
        )
    jobs["pir2onnx --tar, to a pipe"] = Job([build_command("pir2onnx", "--tar", program, "-")])
    for suffix, command in ARCHIVE_COMMANDS.items():
        archive_job = Job([[*command, "-C", directory, "inference.json", "inference.pdiparams"]])
        jobs[f"pir2onnx, from a {suffix}"] = Job(
            [build_command("pir2onnx", store_output(archive_job, temporary_directory / f"m.{suffix}"), OUTPUT)]
        )
    return jobs


def run_benchmark(directory: Path, shape: str, selector: str, temporary_directory: Path, run_count: int) -> None:
    table = Table(f"Every program on {directory.name}", "", "ms", "peak MB")
    jobs = _build_jobs(directory, temporary_directory, shape, selector)
    timings = run_interleaved(jobs, temporary_directory, run_count)
    for name in jobs:
        table.print_row(name, format_milliseconds(timings.get(name)), format_megabytes(timings.get(name)))
