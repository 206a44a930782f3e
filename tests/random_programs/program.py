"""A random program, as statements whose expressions are Python source."""

from dataclasses import dataclass, field

import numpy as np


@dataclass
class Assignment:
    target: str
    expression: str
    operands: list[str]
    traits: str


@dataclass
class Block:
    statements: list
    results: list[str]


@dataclass
class Branch:
    targets: list[str]
    condition: str
    blocks: list[Block]


@dataclass
class Loop:
    targets: list[str]
    trip_count: str
    initial: list[str]
    arguments: list[str]
    body: Block


@dataclass
class Program:
    shapes: dict[str, list[int | None]] = field(default_factory=dict)
    feeds: list[dict[str, np.ndarray]] = field(default_factory=list)
    parameters: dict[str, np.ndarray] = field(default_factory=dict)
    body: Block = field(default_factory=lambda: Block([], []))


def format_block(block, indent=""):
    inner = indent + "    "
    for statement in block.statements:
        match statement:
            case Assignment():
                yield f"{indent}{statement.target} = {statement.expression}"
            case Branch():
                yield f"{indent}{', '.join(statement.targets)} = if {statement.condition}:"
                yield from format_block(statement.blocks[0], inner)
                yield f"{indent}else:"
                yield from format_block(statement.blocks[1], inner)
            case Loop():
                carried = ", ".join(map("=".join, zip(statement.arguments, statement.initial, strict=True)))
                yield f"{indent}{', '.join(statement.targets)} = repeat {statement.trip_count} with {carried}:"
                yield from format_block(statement.body, inner)
    yield f"{indent}yield {', '.join(block.results)}"


def format_program(program):
    inputs = [
        f"{name}: {program.feeds[0][name].dtype}{shape} = {[list(feed[name].shape) for feed in program.feeds]}"
        for name, shape in program.shapes.items()
    ]
    parameters = [f"{name}: parameter {list(array.shape)}" for name, array in program.parameters.items()]
    return "\n".join([*inputs, *parameters, *format_block(program.body)])
