"""Times processes. Every job has the same conditions: no shell, a warm cache, and an empty output directory."""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from paths import BIN

Command = Sequence[str | Path]
OUTPUT = "out.onnx"
INTERLEAVED_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Job:
    stages: Sequence[Command]
    # Where the last stage's standard output goes: a file, or "-" for a pipe that is drained.
    output: str = "-"


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_megabytes: tuple[float, ...]  # the peak of each stage


def build_command(program: str, *arguments: str | Path) -> Command:
    return [BIN / program, *arguments]


def build_pipeline_job(model: Path, output: str) -> Job:
    return Job(
        [build_command("pir-flatten", model), build_command("pir2onnx-nodes"), build_command("onnx-assemble")], output
    )


def build_copy_job(file: Path) -> Job:
    """With reflinks, cp would copy no data."""
    return Job([["cp", "--reflink=never", file, OUTPUT]])


def store_output(job: Job, path: Path) -> Path:
    """Writes the output of `job` to `path`, as an input for other jobs."""
    path.unlink(missing_ok=True)
    _run_stopwatch(Job(job.stages, str(path)), path.parent).check_returncode()
    return path


def _run_stopwatch(job: Job, directory: Path) -> subprocess.CompletedProcess[bytes]:
    arguments = [argument for stage in job.stages for argument in ("|", *stage)][1:]
    command = [os.environ["STOPWATCH"], job.output, *arguments]
    return subprocess.run(command, cwd=directory, capture_output=True, check=False)


def run_once(job: Job, temporary_directory: Path) -> Timing | None:
    """Returns None if the job fails or writes no output."""
    directory = temporary_directory / "run"
    directory.mkdir()
    process = _run_stopwatch(job, directory)
    is_missing = any(OUTPUT in stage for stage in job.stages) and not (directory / OUTPUT).exists()
    shutil.rmtree(directory)
    if process.returncode or is_missing:
        return None
    seconds, *peaks = map(float, process.stdout.split())
    return Timing(seconds, tuple(peak * 1024 / 1e6 for peak in peaks))


def _summarize_runs(runs: list[Timing]) -> Timing:
    peaks = zip(*(run.peak_megabytes for run in runs), strict=True)
    return Timing(statistics.median(run.seconds for run in runs), tuple(map(max, peaks)))


def run_interleaved(jobs: Mapping[str, Job], temporary_directory: Path, run_count: int) -> dict[str, Timing]:
    """Returns the median of at least one run of each job that succeeds. A warm-up run precedes each timed run."""
    deadline = time.monotonic() + INTERLEAVED_TIMEOUT_SECONDS
    timings_by_job = {name: [timing] for name, job in jobs.items() if (timing := run_once(job, temporary_directory))}
    for _ in range(run_count):
        for name, timings in timings_by_job.items():
            # A virtual machine returns free memory to its host, so the preceding job can triple the time of this one.
            run_once(jobs[name], temporary_directory)
            if not (timing := run_once(jobs[name], temporary_directory)):
                raise RuntimeError(f"{name} succeeded once, and then failed")
            timings.append(timing)
        if time.monotonic() > deadline:
            break
    return {name: _summarize_runs(timings[1:]) for name, timings in timings_by_job.items()}
