"""The command that runs op cases."""

import argparse
import contextlib
import gc
import os
import re
import sys
import tempfile
import warnings
from pathlib import Path

from peers import print_scores
from pir_verify.isolation import Crash, map_in_subprocesses, open_temporary_file, redirect_output

from . import runner
from .case import CaseDefinition, import_family, list_families, load_cached_family
from .snapshot import Snapshot
from .specs import N, f32

CASES_PER_PROCESS = 20


def parse_arguments():
    parser = argparse.ArgumentParser(
        "tests/run-cases", description=sys.modules[__package__].__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("families", nargs="*", metavar="FAMILY", help="files in tests/cases (default: all)")
    parser.add_argument("-k", metavar="REGEX", default="", help="only cases whose label matches")
    parser.add_argument("-o", "--opset", type=int, action="append", help="only at this opset")
    parser.add_argument("-j", "--jobs", type=int, default=1)
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="list passing cases too, and do not truncate messages"
    )
    parser.add_argument("--seed", type=int, default=0, help="the seed of the property tests")
    parser.add_argument("--draws", type=int, default=5, help="cases for each property (default: 5)")
    parser.add_argument("--convert-only", action="store_true", help="run no model; $BIN selects the build")
    parser.add_argument("--export-only", action="store_true", help="check only that the cases themselves are valid")
    parser.add_argument("--score", action="store_true", help="count correct, refused and incorrect, for the peers too")
    arguments = parser.parse_args()
    arguments.families = [Path(name).stem for name in arguments.families]
    if unknown := set(arguments.families) - set(list_families()):
        parser.error(f"no family {', '.join(unknown)}; there are: {' '.join(list_families())}")
    return arguments


def collect_cases(arguments):
    runs_models = not (arguments.convert_only or arguments.export_only)
    cases = []
    for family in arguments.families or list_families():
        source = family, arguments.seed, arguments.draws
        cached = load_cached_family(*source)
        selected = [case for case in cached or [] if re.search(arguments.k, case.label)]
        if cached is None or any((case.check_key and runs_models) or not case.directory.exists() for case in selected):
            selected = [case for case in import_family(*source) if re.search(arguments.k, case.label)]
        cases += selected
    return cases


def export_missing_cases(cases, job_count):
    """Exports the cases that are not cached. Returns the failures by case key."""
    missing = {case.key: case for case in cases if not case.directory.exists()}
    if not missing:
        return {}
    import paddle

    from .export import export_case, export_to_directory

    # The first export of a process takes ten times as long, so do it once before forking.
    with tempfile.TemporaryDirectory() as directory, open_temporary_file() as log, redirect_output(log):
        export_to_directory(
            Path(directory), CaseDefinition(lambda: paddle.nn.Linear(2, 2), (f32(N, 2),), None, None, False, Snapshot())
        )
    gc.freeze()
    results = map_in_subprocesses(export_case, missing.values(), job_count, timeout=300)
    return {case.key: crash for case, crash in results if crash}


def check_cases(cases, check, job_count):
    """Yields each case with the result of `check`. Cases share a process, and rerun separately if it crashes."""
    runner.warm_up_runtime()
    gc.freeze()
    groups = [cases[start : start + CASES_PER_PROCESS] for start in range(0, len(cases), CASES_PER_PROCESS)]
    crashed = []
    for group, results in map_in_subprocesses(lambda group: list(map(check, group)), groups, job_count, timeout=300):
        if isinstance(results, Crash):
            crashed += group
        else:
            yield from zip(group, results, strict=True)
    yield from map_in_subprocesses(check, crashed, job_count, timeout=60)


def report_failure(case, problem, verbose):
    lines = [line for line in str(problem).splitlines() if line.strip()]
    if verbose:
        lines += problem.log.splitlines() if isinstance(problem, Crash) else []
    else:
        lines = [line[:800] for line in (lines if len(lines) <= 6 else [*lines[:2], "...", *lines[-3:]])]
    lines += [str(case.directory)] if case.directory.exists() else []
    print(f"FAIL {case.label}", *lines, sep="\n    ", flush=True)


def find_op_table_problems(passed):
    """Yields the ops without a passing case, and the cases that need a higher opset than the op table lists."""
    rows = [line.split("\t") for line in runner.run_stage("pir2onnx-nodes", "--list-ops").decode().splitlines()]
    min_opsets = {name.rstrip("_"): int(opset) for name, opset, *_ in rows}
    converted = [case for case in passed if case.refused is None]
    if untested := min_opsets.keys() - {op.rstrip("_") for case in converted for op in case.ops}:
        yield f"no passing case names these ops: {' '.join(sorted(untested))}"
    for case in converted:
        if case.since and case.since > max(
            min_opsets.get(op.rstrip("_"), 0) for op in runner.CaseRunner(case).exported_ops
        ):
            yield f"none of its ops is listed as needing opset {case.since}: {case.label}"


def score_converters(cases, job_count):
    """Omits cases that Paddle can't run, and those with options that the peers lack."""
    case_runners = [
        case_runner
        for case_runner in map(runner.CaseRunner, cases)
        if case_runner.expected_sets and not case_runner.case.options
    ]
    runner.warm_up_runtime()
    directories = [case_runner.case.directory for case_runner in case_runners]
    print_scores(directories, lambda index, onnx: case_runners[index].check_file(onnx) is None, job_count)


def main():
    arguments = parse_arguments()
    warnings.simplefilter("ignore")
    cases = collect_cases(arguments)
    crashes = export_missing_cases(cases, arguments.jobs)
    exported = [case for case in cases if case.key not in crashes]
    for case in cases:
        if crash := crashes.get(case.key):
            report_failure(case, Crash(f"Paddle itself failed: {crash}", crash.log), arguments.verbose)
    if arguments.score:
        return score_converters(exported, arguments.jobs)

    def check_case(case):
        if arguments.export_only:
            return runner.CaseRunner(case).validate_case()
        return runner.check_case(case, arguments.opset, runs_models=not arguments.convert_only)

    passed = []
    for case, problem in check_cases(exported, check_case, arguments.jobs):
        if problem:
            report_failure(case, problem, arguments.verbose)
            continue
        passed.append(case)
        if arguments.verbose:
            print(f"ok   {case.label}\n    {case.directory}")
    failed = len(cases) - len(passed)
    if not (arguments.families or arguments.k or arguments.export_only or arguments.convert_only):
        for problem in find_op_table_problems(passed):
            print(f"FAIL op table: {problem}")
            failed += 1
    print(f"{len(passed)} passed, {failed} failed")
    return 1 if failed or not passed else 0


with contextlib.suppress(BrokenPipeError):
    sys.exit(main())
os._exit(1)  # stdout is closed, so skip the flush at exit.
