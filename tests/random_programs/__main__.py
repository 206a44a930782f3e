"""The command that compares random programs with Paddle."""

import argparse
import collections
import gc
import itertools
import pickle
import random
import shutil
import sys
import tempfile
import warnings
from pathlib import Path

from harness.runner import OPSETS, THREAD_COUNT, run_stage, warm_up_runtime
from pir_verify import runtimes
from pir_verify.common import ConversionError, MismatchError
from pir_verify.compare import Tolerance, compare_tensors
from pir_verify.isolation import Crash, map_in_subprocesses, run_in_subprocess
from pir_verify.program import read_program
from pir_verify.reference import run_paddle

from .export import export_program
from .generator import generate_program
from .interpreter import run_eagerly
from .program import format_program

# Values are at most 256, and their differences can be pure rounding error.
TOLERANCE = Tolerance(rtol=1e-4, atol=1e-3, atol_fraction=0, max_mismatch_fraction=0)
TIMEOUT_SECONDS = 60
CORRECT, REFUSED, INCORRECT, NO_REFERENCE = "correct", "refused", "incorrect", "without a reference"


def parse_arguments():
    parser = argparse.ArgumentParser(
        "tests/run-random-programs",
        description=sys.modules[__package__].__doc__,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="programs to compare (default: 100)")
    parser.add_argument("--all-outputs", action="store_true", help="make every top-level value an output")
    parser.add_argument("--keep", type=Path, metavar="DIRECTORY", help="save the programs that are not correct")
    parser.add_argument("-j", "--jobs", type=int, default=1)
    parser.add_argument("-v", "--verbose", action="store_true", help="list the seeds without a reference too")
    return parser.parse_args()


def find_difference(program, references, actual_sets):
    """Describes the first output that agrees with none of the references."""
    for set_index, outputs in enumerate(actual_sets):
        for index, (name, actual) in enumerate(zip(program.body.results, outputs, strict=True)):
            expected = [reference[set_index][index] for reference in references]
            problems = [compare_tensors(array, actual, TOLERANCE).problem for array in expected]
            if all(problems):
                return f"input set {set_index}: {name} {problems[0]}"
    return None


def create_reference(seed, has_all_outputs, directory):
    program = generate_program(seed, has_all_outputs)
    eager = [run_eagerly(program, feed) for feed in program.feeds]
    export_program(program, directory)
    weights = next(directory.glob("*.pdiparams"), None)
    expected = run_paddle(read_program(directory / "inference.json"), weights, program.feeds)
    (directory / "inputs").write_bytes(pickle.dumps(program.feeds))
    return program, expected, eager


def check_conversion(program, references, opset, directory):
    try:
        nodes = run_stage("pir2onnx-nodes", "--opset", str(opset), stdin=run_stage("pir-flatten", directory))
    except ConversionError as error:
        return REFUSED if error.status == 1 else INCORRECT, str(error)
    for simplify, optimize in itertools.product([False, True], repeat=2):
        path = directory / ("simplified.onnx" if simplify else "plain.onnx")
        try:
            if not path.exists():
                path.write_bytes(
                    run_stage("onnx-assemble", stdin=run_stage("onnx-simplify", stdin=nodes) if simplify else nodes)
                )
                runtimes.Interface(path)
            # An output of dynamic rank makes ONNX Runtime warn.
            run = runtimes.load_model(path, strict=False, thread_count=THREAD_COUNT, optimize=optimize)
            problem = find_difference(program, references, [run(feed) for feed in program.feeds])
        except (ConversionError, MismatchError) as error:
            problem = str(error)
        if problem:
            return INCORRECT, f"{path.name}, {optimize=}: {problem}"
    return CORRECT, ""


def check_seed(seed, arguments):
    """Returns the outcome and its explanation."""
    opset = random.Random(seed).choice([*OPSETS, 17, 17])
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        reference = run_in_subprocess(lambda: create_reference(seed, arguments.all_outputs, directory), TIMEOUT_SECONDS)
        if isinstance(reference, Crash):
            return NO_REFERENCE, str(reference)
        program, *references = reference
        result = run_in_subprocess(lambda: check_conversion(program, references, opset, directory), TIMEOUT_SECONDS)
        outcome, problem = (INCORRECT, str(result)) if isinstance(result, Crash) else result
        if outcome != CORRECT and arguments.keep:
            shutil.copytree(directory, arguments.keep / str(seed), dirs_exist_ok=True)
    if outcome == INCORRECT and (contradiction := find_difference(program, references[:1], references[1])):
        outcome, problem = NO_REFERENCE, f"{problem}; eager mode differs too: {contradiction}"
    return outcome, f"opset {opset}: {problem}\n{format_program(program)}"


def main():
    arguments = parse_arguments()
    warnings.simplefilter("ignore")
    warm_up_runtime()
    # The first export of a process takes ten times as long, so do it once before forking.
    with tempfile.TemporaryDirectory() as directory:
        export_program(generate_program(0), Path(directory))
    gc.freeze()
    counts, next_seed = collections.Counter(), arguments.first
    while (remaining_count := arguments.count - counts.total() + counts[NO_REFERENCE]) > 0:
        if counts[NO_REFERENCE] > 20 + arguments.count:
            sys.exit("Paddle runs too few of the programs; --verbose gives the reasons")
        seeds = range(next_seed, next_seed + remaining_count)
        next_seed = seeds.stop
        for seed, result in map_in_subprocesses(lambda seed: check_seed(seed, arguments), seeds, arguments.jobs):
            outcome, explanation = (INCORRECT, str(result)) if isinstance(result, Crash) else result
            counts[outcome] += 1
            if outcome in (INCORRECT, REFUSED) or (outcome == NO_REFERENCE and arguments.verbose):
                print(f"seed {seed} is {outcome}: {explanation}", flush=True)
    print(", ".join(f"{counts[outcome]} {outcome}" for outcome in (CORRECT, REFUSED, INCORRECT, NO_REFERENCE)))
    return 1 if counts[INCORRECT] else 0


sys.exit(main())
