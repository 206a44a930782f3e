"""Mutation tests of pir-verify: a seeded edit of an op stream that changes the result must be reported as a mismatch.

Whether the result changes is decided without pir-verify's inputs and comparisons, which are the code under test.
"""

import itertools
import random
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from paths import BIN
from pir_verify import runtimes
from pir_verify.common import ConversionError
from pir_verify.conversion import Converter, run_program
from pir_verify.isolation import Crash, run_in_subprocess
from pir_verify.op_stream import format_lines, parse_lines
from pir_verify.verification import Settings
from pir_verify.verify import MATCH, MISMATCH, verify_model

OP_FAMILIES = [
    ["add", "subtract", "multiply", "divide", "maximum", "minimum"],
    ["relu", "relu6", "sigmoid", "tanh", "hardswish", "swish", "exp", "sqrt", "abs", "floor"],
    ["equal", "not_equal", "less_than", "greater_than"],
]
INTERFACE_OPS = {"data", "feed", "fetch", "parameter"}
OUTCOMES = ["tried", "refused or not runnable", "changed the result", "reported"]


@dataclass
class MutationReport:
    counts: Counter = field(default_factory=lambda: Counter(dict.fromkeys(OUTCOMES, 0)))
    failures: list[str] = field(default_factory=list)


def generate_attribute_values(value):
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value + 1, value - 1, value * 2, value / 2]
    if isinstance(value, list) and value and all(isinstance(item, int | float) for item in value):
        return [value[::-1], [*value[:-1], value[-1] + 1], [value[0] + 1, *value[1:]]]
    return []


def generate_edits(op):
    """Each edit is the keys to replace in the op's line."""
    edits = [{"op": name} for family in OP_FAMILIES if op["op"] in family for name in family]
    if op["in"]:
        edits += [{"in": [*op["in"][1::-1], *op["in"][2:]]}, {"op": "assign", "in": op["in"][:1], "attrs": {}}]
    for name, value in op["attrs"].items():
        edits += [{"attrs": op["attrs"] | {name: new}} for new in generate_attribute_values(value) if name != "place"]
    return [edit for edit in edits if op | edit != op]


def generate_mutations(lines, seed):
    """Returns (line index, edit) pairs. The op types alternate, so that rare ones in post-processing are included."""
    rng = random.Random(seed)
    mutations_by_op = defaultdict(list)
    for index, line in enumerate(lines):
        if "op" in line and line["op"] not in INTERFACE_OPS:
            mutations_by_op[line["op"]] += [(index, edit) for edit in generate_edits(line)]
    # The last division of a detector is the one by scale_factor.
    first = [mutation for mutation in mutations_by_op["divide"] if mutation[1] == {"op": "multiply"}][-1:]
    groups = [rng.sample(group, len(group)) for group in mutations_by_op.values()]
    rng.shuffle(groups)
    others = itertools.chain.from_iterable(itertools.zip_longest(*groups))
    return first + [mutation for mutation in others if mutation and mutation not in first]


def randomize_auxiliary_inputs(feed):
    """Randomises the auxiliary inputs, which are usually all ones or the image size in a sample."""
    rng, feed = np.random.default_rng(0), dict(feed)
    for name, array in feed.items():
        if name in ("scale_factor", "im_shape"):
            feed[name] = (array * rng.uniform(0.5, 0.9, array.shape)).astype(array.dtype)
        elif "mask" in name:
            feed[name] = (np.arange(array.size) % 3 != 1).reshape(array.shape).astype(array.dtype)
    return feed


def is_changed(original, mutated):
    """Whether they differ by 1% of the magnitude. Detections are a set, in which a tie can change two rows."""
    if original.shape != mutated.shape or original.dtype != mutated.dtype:
        return True
    if original.ndim == 2 and original.shape[1] == 6:
        is_near = np.abs(original[:, None] - mutated) <= 0.01 * np.abs(original).max(axis=0)
        return (~is_near.all(axis=2).any(axis=1)).sum() >= 3
    return not np.allclose(mutated, original, rtol=0, atol=0.01 * np.abs(original).max())


def convert_and_run(lines, path, feed):
    """Returns the outputs, or None unless the stream gives a model that runs."""
    stream = format_lines(lines)
    try:
        for program in "pir2onnx-nodes", "onnx-simplify", "onnx-assemble":
            stream = run_program(BIN / program, stdin=stream)
    except ConversionError:
        return None
    path.write_bytes(stream)
    outputs = run_in_subprocess(lambda: runtimes.load_model(path)(feed))
    return None if isinstance(outputs, Crash) else outputs


def run_mutation_test(model, feed, changed_count, seed=0):
    """Tries mutations until `changed_count` have changed the result on `feed`. pir-verify generates its own inputs."""
    model, feed, report = replace(model, samples=()), randomize_auxiliary_inputs(feed), MutationReport()
    lines = parse_lines(run_program(BIN / "pir-flatten", "--no-side-files", model.path))
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "model.onnx"
        settings = Settings(Converter(BIN), onnx=path, run_count=1)
        original = convert_and_run(lines, path, feed)
        if (result := verify_model(model, 17, settings)).status != MATCH:
            return MutationReport(failures=[f"the unmutated model gives {result.status}: {result.message}"])
        for index, edit in generate_mutations(lines, seed):
            mutated = convert_and_run([*lines[:index], lines[index] | edit, *lines[index + 1 :]], path, feed)
            report.counts["tried"] += 1
            if mutated is None:
                report.counts["refused or not runnable"] += 1
            elif any(map(is_changed, original, mutated)):
                report.counts["changed the result"] += 1
                if (status := verify_model(model, 17, settings).status) == MISMATCH:
                    report.counts["reported"] += 1
                else:
                    report.failures.append(f"{status} with line {index + 1} ({lines[index]['op']}) set to {edit}")
            if report.counts["changed the result"] == changed_count:
                return report
    report.failures.append(f"fewer than {changed_count} mutations change the result")
    return report
