"""Reads and writes the op stream, pir-ops(5)."""

import json

from .common import Json


def parse_lines(stream: bytes) -> list[Json]:
    return [json.loads(line) for line in stream.splitlines()]


def format_lines(lines: list[Json]) -> bytes:
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def get_top_level_ops(lines: list[Json]) -> list[Json]:
    ops, depth = [], 0
    for line in lines:
        depth += {"begin": 1, "end": -1}.get(line.get("block", ""), 0)
        if "op" in line and depth == 0:
            ops.append(line)
    return ops


def get_input_lines(lines: list[Json]) -> list[Json]:
    return [op for op in get_top_level_ops(lines) if op["op"] in ("data", "feed")]


def get_output_lines(lines: list[Json]) -> list[Json]:
    return sorted((op for op in get_top_level_ops(lines) if op["op"] == "fetch"), key=lambda op: op["attrs"]["col"])


def has_dtype(lines: list[Json], dtype: str) -> bool:
    return any(result.get("dtype") == dtype for line in lines if "op" in line for result in line["out"])
