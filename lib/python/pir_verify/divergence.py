"""Finds the op at which a converted model starts to differ from Paddle."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .common import Json
from .program import get_attribute, get_input_ops, get_op_name, get_operands, get_results, get_top_ops, walk_ops

# Probing all values in one run could exhaust the memory.
PROBES_PER_RUN = 48
_SHAPE_READERS = ("shape", "shape64", "numel", "full_like")


@dataclass(frozen=True)
class Divergence:
    op: str
    scope: str | None
    value: int
    problem: str


def _get_overwritten_values(program: Json) -> set[int]:
    """Returns the values that an in-place op overwrites."""
    in_place_ops = [
        op
        for op in walk_ops(get_top_ops(program))
        if get_op_name(op).endswith("_") and get_op_name(op) != "batch_norm_"
    ]
    return {get_operands(op)[get_op_name(op) == "assign_out_"] for op in in_place_ops if get_operands(op)}


def _get_ancestors(producers: dict[int, Json], values: list[int]) -> set[int]:
    """Returns `values` and their transitive operands. A value that a body reads counts as an operand of its op."""
    ancestors: set[int] = set()
    worklist = list(values)
    while worklist:
        value = worklist.pop()
        if value in producers and value not in ancestors:
            ancestors.add(value)
            worklist += [operand for op in walk_ops([producers[value]]) for operand in get_operands(op)]
    return ancestors


def _get_candidates(program: Json, value: int, cut_values: Sequence[int]) -> tuple[dict[int, Json], set[int]]:
    """Returns the producer of each value, and the values that can be probed. The ONNX model starts at `cut_values`."""
    producers = {
        result["%"]: op for op in get_top_ops(program) for result in get_results(op) if result["%"] not in cut_values
    }
    tensors = {
        result["%"]
        for op in get_top_ops(program)
        for result in get_results(op)
        if get_operands(op) and result["TT"]["#"] == "0.t_dtensor"
    }
    return producers, (tensors - _get_overwritten_values(program) - {value}) & _get_ancestors(producers, [value])


def _select_evenly(values: set[int]) -> list[int]:
    step = -(-len(values) // PROBES_PER_RUN)
    return sorted(values)[step - 1 :: step]


def _describe_divergence(program: Json, value: int, problem: str) -> Divergence:
    op = next(op for op in get_top_ops(program) for result in get_results(op) if result["%"] == value)
    return Divergence(
        get_op_name(op), None if get_op_name(op) == "parameter" else get_attribute(op, "struct_name"), value, problem
    )


def find_divergence(
    program: Json,
    value: int,
    problem: str,
    probe: Callable[[list[int]], list[str | None]],
    cut_values: Sequence[int] = (),
) -> Divergence:
    """Searches from the incorrect `value` for an incorrect value whose operands are correct.

    `probe` returns the problem of each value, or None if it is correct.
    """
    producers, candidates = _get_candidates(program, value, cut_values)
    while candidates := candidates & _get_ancestors(producers, [value]):
        probed = _select_evenly(candidates)
        problems = dict(zip(probed, probe(probed), strict=True))
        value, problem = next(((v, text) for v, text in problems.items() if text), (value, problem))
        candidates -= set(probed)
        # The operands of a correct value can be incorrect: softmax can mask an error that another path propagates.
        producers = {v: op for v, op in producers.items() if problems.get(v, True)}
    return _describe_divergence(program, value, problem)


def _get_input_dependent_values(program: Json) -> set[int]:
    """Excludes values that depend only on shapes, since a converter can fold them too."""
    values = {result["%"] for op in get_input_ops(program) for result in get_results(op)}
    for op in get_top_ops(program):
        operands = (operand for inner in walk_ops([op]) for operand in get_operands(inner))
        if get_op_name(op) not in _SHAPE_READERS and not values.isdisjoint(operands):
            values |= {result["%"] for result in get_results(op)}
    return values


def find_unmatched_value(
    program: Json,
    value: int,
    problem: str,
    probe: Callable[[list[int]], list[bool | None]],
    cut_values: Sequence[int] = (),
) -> Divergence:
    """For --onnx, where the model can't be converted again. `probe` returns whether the model computes each value.

    A probe's result is None if that is undecidable. A value can be missing because of fusion, so it is not reported
    if every path from it to `value` has a value that is found.
    """
    producers, candidates = _get_candidates(program, value, cut_values)
    producers = {v: producers[v] for v in producers.keys() & _get_input_dependent_values(program)}
    candidates &= _get_ancestors(producers, [value])
    missing: set[int] = set()
    probed = _select_evenly(candidates) if candidates else []
    while probed:
        is_found = dict(zip(probed, probe(probed), strict=True))
        producers = {v: op for v, op in producers.items() if not is_found.get(v)}
        reachable = _get_ancestors(producers, [value])
        missing = (missing | {v for v in probed if is_found[v] is False}) & reachable
        candidates = (candidates - set(probed)) & reachable
        # No converter fuses as many ops as one run probes.
        limit = sorted(missing)[PROBES_PER_RUN] if len(missing) > PROBES_PER_RUN else math.inf
        probed = sorted(v for v in candidates if v < limit)[:PROBES_PER_RUN]
    if missing:
        value, problem = min(missing), "is not computed by the ONNX model"
    return _describe_divergence(program, value, problem)
