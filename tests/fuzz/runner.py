"""Runs the tests with corrupt input: each input must be refused clearly, or give a model that ONNX accepts."""

import argparse
import random
import re
import shlex
import shutil
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import onnx

from paths import BIN
from pir_verify.cache import compute_digest, get_cache_directory

TIMEOUT_SECONDS, MEMORY_LIMIT = 30, 2 << 30
OUTPUT = "model.onnx"
BOUNDARY_VALUES = [
    0,
    1,
    2,
    3,
    12,
    13,
    255,
    65536,
    2**26,
    2**31 - 1,
    2**31,
    2**32,
    2**53,
    2**62,
    2**63 - 1,
    2**63,
    0.5,
    1e38,
]
UNCLEAR_MESSAGE = re.compile(r"internal error|out of memory|signal|killed|\(null\)|[\x00-\x09\x0b-\x1f]")
valid_model_digests = set()


def check_model(model):
    if (key := compute_digest(model)) not in valid_model_digests:
        try:
            onnx.checker.check_model(model, full_check=True)
        except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError, ValueError) as error:
            return f"invalid: {str(error)[:400]}"
        valid_model_digests.add(key)
    return "valid"


def run_pipeline(pipeline, directory):
    """Returns "refused", "valid", or a description of the problem."""
    stream, output = b"", directory / OUTPUT
    for name, *arguments in pipeline:
        command = ["prlimit", f"--as={MEMORY_LIMIT}", "timeout", str(TIMEOUT_SECONDS), BIN / name, *arguments]
        result = subprocess.run(command, input=stream, capture_output=True, cwd=directory)
        stream, message = result.stdout, result.stderr.decode(errors="replace")
        if result.returncode == 1 and message and not UNCLEAR_MESSAGE.search(message) and not output.exists():
            return "refused"
        if result.returncode != 0:
            return f"status {result.returncode}: {message[:500]}"
    return check_model(output.read_bytes())


def run_seed(write_input, seed, failure_directory):
    with tempfile.TemporaryDirectory() as temporary_directory:
        source_name, pipeline = write_input(random.Random(seed), Path(temporary_directory))
        outcome = run_pipeline(pipeline, Path(temporary_directory))
        if outcome in ("refused", "valid"):
            return outcome
        shutil.rmtree(failure_directory, ignore_errors=True)
        shutil.copytree(temporary_directory, failure_directory)
    commands = " | ".join(map(shlex.join, pipeline))
    print(f"FAIL {seed}, {source_name}: {outcome.strip()}\n    cd {failure_directory}; {commands}", flush=True)
    return "failed"


def parse_arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("count", type=int)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first input")
    parser.add_argument("-j", "--jobs", type=int, default=1)
    return parser.parse_args()


def run_seeds(name, write_input, arguments):
    """`write_input(rng, directory)` writes an input, and returns its origin and a pipeline that writes OUTPUT."""
    failures_directory = get_cache_directory("fuzz") / name
    seeds = range(arguments.first, arguments.first + arguments.count)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        outcome_counts = Counter(
            pool.map(lambda seed: run_seed(write_input, seed, failures_directory / str(seed)), seeds)
        )
    print(f"{outcome_counts['refused']} refused, {outcome_counts['valid']} valid, {outcome_counts['failed']} failed")
    return 1 if outcome_counts["failed"] else 0
