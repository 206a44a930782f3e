"""Compares node counts and ONNX Runtime latencies with those of each peer followed by onnxslim."""

import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

import onnx

from paths import BIN
from peers import build_p2o_command, build_paddle2onnx_command
from pir_verify import runtimes
from pir_verify.cache import get_cache_directory
from pir_verify.common import Array, Feed, MismatchError
from pir_verify.conversion import Converter
from pir_verify.isolation import Crash, run_in_subprocess
from pir_verify.model import DEFAULT_OPSET, Model
from pir_verify.onnx_graphs import get_subgraphs
from pir_verify.outputs import compare_outputs
from pir_verify.verification import Settings, Verification

from .report import Table, check_each_at_most

Result = TypeVar("Result")
PEERS = ("p2o", "paddle2onnx")
CONVERTERS = ("pir2onnx", *PEERS)
MEASUREMENT_SECONDS, MODEL_TIMEOUT_SECONDS, MIN_RUN_COUNT, MAX_RUN_COUNT = 2, 300, 7, 101
# The latency ratio between two measurements of the same model.
NOISE_RATIO = 1.05


@dataclass
class Measurement:
    node_count: int
    load_seconds: float = 0
    latencies: list[float] = field(default_factory=list)  # empty if the model doesn't run
    is_correct: bool = False

    @property
    def latency(self) -> float:
        return statistics.median(self.latencies)


def _convert_with_peer(peer: str, model: Model, temporary_directory: Path) -> Path | None:
    """The result is cached. The log is written last, so a log without a model means that a step failed."""
    directory = get_cache_directory("peers") / model.name
    optimized_path, log_path, unoptimized_path = (
        directory / f"{peer}.slim.onnx",
        directory / f"{peer}.log",
        temporary_directory / "peer.onnx",
    )
    if not log_path.exists():
        directory.mkdir(parents=True, exist_ok=True)
        unoptimized_path.unlink(missing_ok=True)
        p2o = build_p2o_command(model.path / "inference.json", model.path / "inference.pdiparams", unoptimized_path)
        with (temporary_directory / "log").open("wb") as file:
            run = partial(subprocess.call, stdout=file, stderr=file, cwd=temporary_directory)
            if not run(p2o if peer == "p2o" else build_paddle2onnx_command(model.path, unoptimized_path)):
                run([Path(sys.executable).with_name("onnxslim"), unoptimized_path, optimized_path])
        shutil.move(temporary_directory / "log", log_path)
    return optimized_path if optimized_path.exists() else None


def _count_nodes(graph: onnx.GraphProto) -> int:
    bodies = [body for node in graph.node for body in get_subgraphs(node)]
    return len(graph.node) + sum(map(_count_nodes, bodies))


def _time_call(function: Callable[[], Result]) -> tuple[Result, float]:
    start = time.perf_counter()
    return function(), time.perf_counter() - start


def _load_and_check(
    path: Path, model: Model, input_output_pairs: list[tuple[Feed, list[Array]]]
) -> tuple[Measurement, runtimes.Runner | None]:
    """Also returns the model's runner if the first input set runs, even with incorrect outputs."""
    measurement, working_runner = Measurement(_count_nodes(onnx.load(path).graph)), None
    with suppress(MismatchError):
        run, measurement.load_seconds = _time_call(lambda: runtimes.load_model(path, strict=False))
        for feed, expected in input_output_pairs:
            outputs, working_runner = run(feed), run
            if any(comparison.problem for comparison in compare_outputs(expected, outputs, model.rules)):
                break
        else:
            measurement.is_correct = True
    return measurement, working_runner


def _measure_model(model: Model, temporary_directory: Path, paths: dict[str, Path]) -> dict[str, Measurement]:
    import onnxruntime  # noqa: F401  Excludes the import from the first load time.

    converter, converted = Converter(BIN), temporary_directory / "model.onnx"
    converter.convert(model.path / "inference.json", converted, DEFAULT_OPSET)
    verification = Verification(model, Settings(converter), converter.get_pipeline(DEFAULT_OPSET), temporary_directory)
    input_output_pairs = list(zip(verification.feeds, verification.get_reference_outputs(), strict=True))
    loaded_models = {
        name: _load_and_check(path, model, input_output_pairs)
        for name, path in ({"pir2onnx": converted} | paths).items()
    }
    deadline = time.monotonic() + MEASUREMENT_SECONDS
    for run_count in range(1, MAX_RUN_COUNT + 1):
        for measurement, run in loaded_models.values():
            if run:
                measurement.latencies.append(_time_call(partial(run, verification.feeds[0]))[1])
        if run_count >= MIN_RUN_COUNT and time.monotonic() > deadline:
            break
    return {name: measurement for name, (measurement, _) in loaded_models.items()}


def _format_cells(measurement: Measurement | None) -> list[str]:
    if not measurement:
        return ["-"] * 3
    load = f"{measurement.load_seconds * 1000:.0f}" if measurement.load_seconds else "-"
    latency = f"{measurement.latency * 1000:.1f}" if measurement.latencies else "fails"
    return [f"{measurement.node_count}{'' if measurement.is_correct else ' incorrect'}", load, latency]


def run_benchmark(models: list[Model], temporary_directory: Path) -> None:
    headings = [heading for name in CONVERTERS for heading in (name.rjust(10), "load", "run")]
    table = Table("Nodes, then milliseconds on one thread of ONNX Runtime; the peers after onnxslim", "", *headings)
    node_ratios, latency_ratios = {}, {}
    for model in models:
        paths = {peer: path for peer in PEERS if (path := _convert_with_peer(peer, model, temporary_directory))}
        measurements = run_in_subprocess(
            partial(_measure_model, model, temporary_directory, paths), MODEL_TIMEOUT_SECONDS
        )
        if isinstance(measurements, Crash):
            table.print_row(model.name, measurements.cause)
            continue
        table.print_row(model.name, *(cell for name in CONVERTERS for cell in _format_cells(measurements.get(name))))
        pir2onnx_measurement = measurements.pop("pir2onnx")
        if pir2onnx_measurement.is_correct and (
            correct_peers := [measurement for measurement in measurements.values() if measurement.is_correct]
        ):
            node_ratios[model.name] = pir2onnx_measurement.node_count / min(
                measurement.node_count for measurement in correct_peers
            )
            latency_ratios[model.name] = pir2onnx_measurement.latency / min(
                measurement.latency for measurement in correct_peers
            )
    check_each_at_most("nodes over those of the best correct peer", node_ratios, 1)
    check_each_at_most("latency over that of the best correct peer, with 5% for noise", latency_ratios, NOISE_RATIO)
