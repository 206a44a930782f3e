"""Formats results as a table or as JSON."""

import json
import math
from dataclasses import asdict

from .common import Json
from .verification import OutputResult
from .verify import MATCH, Result

HEADINGS = ("MODEL", "OPSET", "SET", "OUTPUT", "DTYPE", "SHAPE", "LARGEST ERROR", "RESULT")


def escape_string(text: str) -> str:
    """Names come from the model, and must not send control sequences to the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _format_cells(output: OutputResult) -> tuple[str, ...]:
    error = "-" if output.largest_error is None else f"{output.largest_error:.2g}"
    shape = f"[{','.join(map(str, output.shape))}]"
    return str(output.input_set), output.name, output.dtype, shape, error, "mismatch" if output.problem else MATCH


def format_explanation(result: Result) -> list[str]:
    lines = [f"set {output.input_set}: {output.name} {output.problem}" for output in result.outputs if output.problem]
    lines += [line for line in (result.message or "").splitlines() if line.strip()]
    if divergence := result.divergence:
        scope = f" in {divergence.scope}" if divergence.scope else ""
        lines.append(f"first diverging op: {divergence.op}{scope}, whose value {divergence.value} {divergence.problem}")
    return [f"    {escape_string(line)}" for line in lines]


def format_table(results: list[Result]) -> str:
    rows: list[tuple[str, ...]] = [HEADINGS]
    for result in results:
        for cells in map(_format_cells, result.outputs) if result.outputs else [("-",) * 5 + (result.status,)]:
            rows.append(tuple(map(escape_string, (result.model, str(result.opset or "-"), *cells))))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    failed = [result for result in results if result.status != MATCH]
    for result in failed:
        opset = f" at opset {result.opset}" if result.opset else ""
        lines += ["", f"{escape_string(result.model)}{opset}: {result.status}", *format_explanation(result)]
    return "\n".join([*lines, "", f"{len(results) - len(failed)} passed, {len(failed)} failed"])


def format_json(results: list[Result]) -> str:
    entries: list[Json] = [asdict(result) | {"passed": result.status == MATCH} for result in results]
    for output in (output for entry in entries for output in entry["outputs"]):
        if output["largest_error"] == math.inf:  # JSON has no infinity.
            output["largest_error"] = None
    return json.dumps({"passed": all(entry["passed"] for entry in entries), "results": entries}, indent=2)
