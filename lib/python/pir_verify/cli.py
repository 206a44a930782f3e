"""Runs the command pir-verify(1) with parsed options."""

import argparse
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from .common import BadInputError, VerifyError
from .conversion import Converter
from .isolation import Crash, map_in_subprocesses, print_to_parent_stderr
from .manifest import read_manifest, select_models
from .model import DEFAULT_OPSET, Model, read_json
from .outputs import FLOAT16_RULES, Rules
from .report import escape_string, format_json, format_table
from .verification import Settings
from .verify import MATCH, Result, verify_model


def _read_json_source(source: Path) -> Any:
    """Returns None for a directory and for a file that is not JSON: pir-flatten handles or diagnoses those."""
    try:
        return None if source.is_dir() else read_json(source)
    except BadInputError:
        if source.suffix.lower() == ".json" or not source.is_file():
            raise
        return None


def _load_models(arguments: argparse.Namespace, rules: Rules) -> list[Model]:
    source: Path = arguments.source
    content = _read_json_source(source)
    if isinstance(content, dict) and "models" in content:
        models = read_manifest(content, source, rules)
    else:
        is_named_by_directory = content is not None and source.stem.lower() in ("inference", "model")
        name = source.resolve().parent.name if is_named_by_directory else source.resolve().name.removesuffix(".json")
        models = [Model(name, source, rules=rules)]
    models = select_models(models, [name for names in arguments.models for name in names.split(",")])
    if (arguments.onnx or arguments.sample) and len(models) > 1:
        raise BadInputError("--onnx and --sample apply to one model; select it with --models")
    if arguments.sample:
        models = [replace(models[0], samples=tuple(arguments.sample), baseline=None)]
    if arguments.onnx and not arguments.onnx.is_file():
        raise BadInputError(f"{arguments.onnx}: no such file")
    return models


def _run_task(tasks: list[tuple[Model, int]], settings: Settings, quiet: bool, index: int) -> Result:
    model, opset = tasks[index]

    def report_progress(step: str) -> None:
        if not quiet:
            print_to_parent_stderr(f"[{index + 1}/{len(tasks)}] {escape_string(model.name)}: {step}")

    result = verify_model(model, opset, settings, report_progress)
    report_progress(result.status)
    return result


def _verify_models(tasks: list[tuple[Model, int]], settings: Settings, job_count: int, quiet: bool) -> list[Result]:
    run_task = partial(_run_task, tasks, settings, quiet)
    results_by_index = dict(map_in_subprocesses(run_task, range(len(tasks)), job_count))
    return [
        Result(model.name, opset, settings.runtime, "error", str(result)) if isinstance(result, Crash) else result
        for (model, opset), (_, result) in zip(tasks, sorted(results_by_index.items()), strict=True)
    ]


def _verify_and_report(arguments: argparse.Namespace, program_directory: Path) -> int:
    converter = Converter(
        program_directory,
        simplify=not arguments.no_simplify,
        half=arguments.half,
        sampling=arguments.sampling,
        shapes=dict(arguments.input),
        extra_options=arguments.converter_options,
    )
    settings = Settings(
        converter,
        arguments.runtime,
        arguments.onnx,
        allow_warnings=arguments.allow_warnings,
        seed=arguments.seed,
        use_cache=not arguments.no_cache,
        find_divergence=arguments.diverge,
        timeout=arguments.timeout,
    )
    rules = FLOAT16_RULES if converter.get_pipeline(DEFAULT_OPSET).is_half else Rules()
    tasks = [(model, opset) for model in _load_models(arguments, rules) for opset in arguments.opset or model.opsets]
    results = _verify_models(tasks[:1] if arguments.onnx else tasks, settings, arguments.jobs, arguments.quiet)
    print(format_json(results) if arguments.json else format_table(results))
    return 0 if all(result.status == MATCH for result in results) else 1


def run_command(arguments: argparse.Namespace, program_directory: Path) -> int:
    """`program_directory` contains pir2onnx and the other programs."""
    try:
        return _verify_and_report(arguments, program_directory)
    except (VerifyError, OSError) as error:
        print(f"pir-verify: {escape_string(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
