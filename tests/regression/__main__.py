"""The command that runs the model regression."""

import argparse
import os
import sys
from dataclasses import replace

from peers import print_scores
from pir_verify.isolation import Crash, map_in_subprocesses
from pir_verify.report import format_explanation
from pir_verify.verify import MATCH, verify_model

from .checks import CHECKS, SINGLE_RUN_SETTINGS
from .sources import SEED_SCRIPT, get_groups, get_seeded_model


def parse_arguments():
    parser = argparse.ArgumentParser(
        "tests/run-models",
        description=sys.modules[__package__].__doc__,
        epilog="checks:\n" + "\n".join(f"  {name:10}{check.summary}" for name, check in CHECKS.items()),
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("names", nargs="+", metavar="MODEL|GROUP")
    parser.add_argument("-c", "--checks", default="default", help="separated by commas, or `all`")
    parser.add_argument("-j", "--jobs", type=int, default=1)
    parser.add_argument("--diverge", action="store_true", help="on a mismatch, find the first op that diverges")
    parser.add_argument("--score", action="store_true", help="count correct, refused and incorrect, for the peers too")
    arguments = parser.parse_args()
    if not SEED_SCRIPT.exists():
        parser.error(f"{SEED_SCRIPT} is missing; set SHARED to the directory with the models")
    by_group = get_groups()
    known = dict.fromkeys(name for names in by_group.values() for name in names)
    arguments.names = list(
        dict.fromkeys(
            name for group_or_name in arguments.names for name in by_group.get(group_or_name, [group_or_name])
        )
    )
    if unknown := [name for name in arguments.names if name not in known]:
        parser.error(f"no model {', '.join(unknown)}; there are: {' '.join([*by_group, *known])}")
    if unknown := set(arguments.checks.split(",")) - {"all", *CHECKS}:
        parser.error(f"no check {', '.join(unknown)}; there are: {' '.join(CHECKS)}")
    return arguments


def summarize_result(result):
    """Returns whether `result` is a pass, and the text to print."""
    if isinstance(result, Crash):
        return False, f"{result}\n{result.log[-2000:]}"
    if result.status != MATCH:
        return False, "\n".join([result.status, *format_explanation(result)[:12]])
    errors = [output.largest_error or 0 for output in result.outputs]
    return True, f"largest error {max(errors):.2g}" if errors else result.message or ""


def run_checks(tasks, settings, job_count):
    def run_task(task):
        name, check = task
        return CHECKS[check].run(get_seeded_model(name), settings), sum(os.times()[:4])  # processor time, with children

    for (name, check), reply in map_in_subprocesses(run_task, tasks, job_count, timeout=1800):
        result, seconds = (reply, 0) if isinstance(reply, Crash) else reply
        passed, text = summarize_result(result)
        print(f"{'ok' if passed else 'FAIL':4} {name:31} {check:10}{seconds:4.0f} s  {text}", flush=True)
        yield passed


def score_converters(names, job_count):
    models = list(map(get_seeded_model, names))

    def is_correct(index, onnx):
        return (
            verify_model(models[index], 17, replace(SINGLE_RUN_SETTINGS, onnx=onnx, allow_warnings=True)).status
            == MATCH
        )

    print_scores([model.path for model in models], is_correct, job_count)


def main():
    arguments = parse_arguments()
    if arguments.score:
        return score_converters(arguments.names, arguments.jobs)
    selected_checks = CHECKS if arguments.checks == "all" else arguments.checks.split(",")
    is_forced = len(arguments.names) == 1 and arguments.checks != "all"
    tasks = [
        (name, check)
        for check in selected_checks
        for name in arguments.names
        if is_forced or CHECKS[check].applies_to(name)
    ]
    # A model's first check seeds it and runs Paddle. Two concurrent checks would both do that.
    first_tasks = set(dict(reversed(tasks)).items())
    phases = [task for task in tasks if task in first_tasks], [task for task in tasks if task not in first_tasks]
    settings = replace(SINGLE_RUN_SETTINGS, find_divergence=arguments.diverge)
    outcomes = [passed for phase in phases for passed in run_checks(phase, settings, arguments.jobs)]
    print(f"{sum(outcomes)} passed, {outcomes.count(False)} failed")
    return 0 if outcomes and all(outcomes) else 1


sys.exit(main())
