"""Applies seeded edits to the op cases' op streams. Each result must be refused clearly, or give a valid model."""

import json
import sys

from fuzz.runner import BOUNDARY_VALUES, OUTPUT, parse_arguments, run_seeds
from fuzz.seeds import SEED_DIRECTORY

DTYPES = ["bool", "int8", "uint8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64", "complex64"]
OPSETS = [10, 11, 12, 13, 17, 17, 17, 18, 23, 28]
DIMS = [-1, 0, 0, 1, 1, 2, 7, 2**16, 2**31 - 1]
UNEDITED_KEYS = "name", "place", "col"


def list_editable_slots(parent):
    """Yields (container, key) for each number, boolean, list and dtype in `parent`, recursively."""
    for key, value in parent.items() if isinstance(parent, dict) else enumerate(parent):
        if key in UNEDITED_KEYS or (isinstance(value, str) and key != "dtype"):
            continue
        yield parent, key
        if isinstance(value, list | dict):
            yield from list_editable_slots(value)


def generate_number(rng, old):
    if rng.random() < 0.5:
        return rng.choice([0, 1, -1, old - 1, old + 1, -old, 2 * old])
    number = rng.choice(BOUNDARY_VALUES) * rng.choice([1, 1, -1])
    return rng.choice([number] * 10 + ["nan", "inf"]) if isinstance(old, float) else number


def edit_attribute(rng, parent, key):
    """The shapes and types of inputs and constants are attributes too."""
    match old := parent[key]:
        case bool():
            parent[key] = not old
        case int() | float():
            parent[key] = generate_number(rng, old)
        case [_, *_] if rng.random() < 0.5:
            del old[rng.randrange(len(old))]
        case list():
            old.append(old[-1] if old else 1)
        case str():
            parent[key] = rng.choice(DTYPES)


def edit_operand(rng, ops):
    operands = rng.choice([op["in"] for op in ops if op["in"]])
    operands[rng.randrange(len(operands))] = rng.randrange(max(map(abs, operands)) + 1)


def edit_all_inputs(rng, ops):
    """Replaces one dtype or dim with another in all inputs, so that the operands still match."""
    types = [op["attrs"] for op in ops if {"shape", "dtype"} <= op.get("attrs", {}).keys()]
    if rng.random() < 0.5:
        slots, new = [(attributes, "dtype") for attributes in types], rng.choice(DTYPES)
    else:
        slots, new = (
            [slot for attributes in types for slot in list_editable_slots(attributes["shape"])],
            rng.choice(DIMS),
        )
    old = rng.choice([parent[key] for parent, key in slots] or [None])
    for parent, key in slots:
        if parent[key] == old:
            parent[key] = new


def write_edited_stream(rng, path, directory):
    lines = [json.loads(line) for line in path.read_bytes().splitlines()]
    ops = [line for line in lines if "in" in line]
    for _ in range(rng.choice([1, 1, 2, 3])):
        attributes = [slot for op in ops for slot in list_editable_slots(op.get("attrs", {}))]
        if rng.random() < 0.35:
            edit_all_inputs(rng, ops)
        elif attributes and rng.random() < 0.8:
            edit_attribute(rng, *rng.choice(attributes))
        else:
            edit_operand(rng, ops)
    (directory / "ops").write_text("".join(json.dumps(line) + "\n" for line in lines))


def generate_pipeline(rng):
    passes = [
        [name] for name, probability in (("onnx-simplify", 0.8), ("onnx-half", 0.15)) if rng.random() < probability
    ]
    return [["pir2onnx-nodes", "--opset", str(rng.choice(OPSETS)), "ops"], *passes, ["onnx-assemble", "-o", OUTPUT]]


def main():
    arguments = parse_arguments(__doc__)
    if not (streams := sorted(SEED_DIRECTORY.glob("ops/*"))):
        sys.exit("there are no op streams to edit; run `make fuzz-seeds`")

    def write_input(rng, directory):
        path = rng.choice(streams)
        write_edited_stream(rng, path, directory)
        return path.name, generate_pipeline(rng)

    return run_seeds("edits", write_input, arguments)


sys.exit(main())
