"""Reads and edits the JSON of a Paddle program."""

import copy
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .common import Json

DIALECT_PREFIXES = {"0": "builtin.", "1": "", "2": "cf.", "3": "custom_op.", "4": "pd_dist."}


def read_program(path: Path) -> Json:
    program: Json = json.loads(path.read_bytes())
    return program


def get_top_ops(program: Json) -> list[Json]:
    ops: list[Json] = program["program"]["regions"][0]["blocks"][0]["ops"]
    return ops


def walk_ops(ops: list[Json]) -> Iterator[Json]:
    """Yields `ops` and the ops of their bodies, in program order."""
    for op in ops:
        yield op
        for region in op.get("regions", []):
            for block in region["blocks"]:
                yield from walk_ops(block["ops"])


def get_op_name(op: Json) -> str:
    """Returns the name that pir-flatten gives the op."""
    tag = str(op["#"])
    if tag == "p":
        return "parameter"
    dialect, separator, name = tag.partition(".")
    return DIALECT_PREFIXES[dialect] + name if separator and dialect in DIALECT_PREFIXES else tag


def get_attribute(op: Json, name: str) -> Any:
    return next((entry["AT"].get("D") for entry in op["A"] if entry["N"] == name), None)


def get_input_ops(program: Json) -> list[Json]:
    return [op for op in get_top_ops(program) if get_op_name(op) in ("data", "feed")]


def get_output_ops(program: Json) -> list[Json]:
    return sorted(
        (op for op in get_top_ops(program) if get_op_name(op) == "fetch"), key=lambda op: get_attribute(op, "col")
    )


def get_names(ops: list[Json]) -> list[str]:
    return [get_attribute(op, "name") for op in ops]


def get_operands(op: Json) -> list[int]:
    return [operand["%"] for operand in op.get("I", [])]


def get_results(op: Json) -> list[Json]:
    return [op["O"]] if get_op_name(op) == "parameter" else list(op["O"])


def get_output_values(program: Json) -> list[int]:
    return [get_operands(op)[0] for op in get_output_ops(program)]


def _encode_attributes(**values: tuple[str, Any]) -> list[Json]:
    return [{"N": name, "AT": {"#": f"0.a_{kind}", "D": value}} for name, (kind, value) in values.items()]


def _generate_unused_ids(program: Json) -> Iterator[int]:
    return itertools.count(1 + max(result["%"] for op in walk_ops(get_top_ops(program)) for result in get_results(op)))


def _replace_top_ops(program: Json, ops: list[Json]) -> Json:
    block = {"#": "block_0", "args": [], "ops": ops}
    return program | {"program": {"regions": [{"#": "region_0", "blocks": [block]}]}}


def replace_outputs(program: Json, values: list[int]) -> Json:
    """Returns the program with `values` of its top-level block as the outputs, each with a unique name."""
    ops = [op for op in get_top_ops(program) if get_op_name(op) != "fetch"]
    types = {result["%"]: result["TT"] for op in ops for result in get_results(op)}
    for column, (value, new_id) in enumerate(zip(values, _generate_unused_ids(program), strict=False)):
        attributes = _encode_attributes(name=("str", f"reference_output_{column}"), col=("i32", column))
        result = {"%": new_id, "TT": types[value]}
        ops.append({"#": "1.fetch", "A": attributes, "I": [{"%": value}], "O": [result], "OA": []})
    return _replace_top_ops(program, ops)


def insert_copies(program: Json, copies: list[tuple[int, int, int]], dropped_indices: set[int]) -> Json:
    """Inserts an assign for each (op index, source value, new id) of `copies`. Drops `dropped_indices` and fetches."""
    types = {result["%"]: result["TT"] for op in get_top_ops(program) for result in get_results(op)}
    ops = []
    for index, op in enumerate(get_top_ops(program)):
        if index not in dropped_indices and get_op_name(op) != "fetch":
            ops.append(op)
        for source, new_id in (entry[1:] for entry in copies if entry[0] == index):
            result = {"%": new_id, "TT": types[source]}
            ops.append({"#": "1.assign", "A": [], "I": [{"%": source}], "O": [result], "OA": []})
    return _replace_top_ops(program, ops)


def remove_sampling(program: Json) -> Json:
    """Returns the program with each multinomial replaced by a topk, which selects the most probable classes."""
    program = copy.deepcopy(program)
    new_ids = _generate_unused_ids(program)
    for op in walk_ops(get_top_ops(program)):
        if get_op_name(op) == "multinomial":
            tensor = op["O"][0]["TT"]
            scores = {"%": next(new_ids), "TT": tensor | {"D": [{"#": "0.t_f32"}, *tensor["D"][1:]]}}
            attributes = _encode_attributes(axis=("i32", -1), largest=("bool", True), sorted=("bool", True))
            op |= {"#": "1.topk", "A": attributes, "O": [scores, *op["O"]], "OA": []}
    return program
