"""Corrupts the shared models, from seeds. pir2onnx must refuse each clearly, or write a valid model."""

import json
import math
import re
import subprocess
import sys
from dataclasses import dataclass

import numpy as np

from fuzz.runner import BOUNDARY_VALUES, OUTPUT, parse_arguments, run_seeds
from node_streams import encode_tensor_header
from paths import BIN, SHARED

OPTIONS = [[], [], [], ["--no-simplify"], ["--half"], ["--opset", "11"], ["--opset", "13"], ["--opset", "23"]]
# Patterns in a program's JSON, whose group is mutated. Most of the other text is hints.
NUMBER_PATTERNS = [rb'"D":\[?(?:-?\d+,)*?(-?[\d.e-]+)', rb'"D":\[(?:-?\d+,)+(-?\d+)', rb'"%":(-?\d+)', rb"\},\[(-?\d+)"]
NAME_PATTERNS = [rb'"#":"(1\.\w+)","A"', rb'"(0\.t_[a-z]+\d+)"', rb'"D":"(\w+)"', rb'"D":(true|false)', rb'"N":"(\w+)"']
LIST_ITEM_PATTERNS = [
    rb'(\{"%":-?\d+\},)',
    rb"[\[,](-?\d+,)",
    rb'(\{"#":"0\.a_i\d+","D":-?\d+\},)',
    rb'(\{"AT":\{[^{}]*\},"N":"\w+"\},)',
]


@dataclass
class SourceModel:
    name: str
    program: bytes
    headers: dict  # of the weight records, by offset
    weight_bytes: int

    @property
    def cost(self):
        return 20 * len(self.program) + self.weight_bytes


def load_source_model(path):
    stream = subprocess.run([BIN / "pir-flatten", "--no-weights", "--no-side-files", path], capture_output=True).stdout
    ops = [json.loads(line) for line in stream.splitlines() if line.startswith(b'{"op":"parameter"')]
    types = {op["attrs"]["name"]: op["out"][0] for op in ops if op["attrs"]["persistable"]}
    headers, offset = {}, 0
    for _, tensor_type in sorted(types.items()):
        headers[offset] = encode_tensor_header(tensor_type["dtype"], tensor_type["shape"])
        offset += len(headers[offset]) + math.prod(tensor_type["shape"]) * np.dtype(tensor_type["dtype"]).itemsize
    return SourceModel(path.parent.name, path.read_bytes(), headers, offset)


def find_random_match(rng, text, pattern):
    return re.compile(pattern).search(text, rng.randrange(len(text))) or re.search(pattern, text)


def mutate_token(rng, text):
    pattern = rng.choice(NUMBER_PATTERNS * 2 + NAME_PATTERNS + LIST_ITEM_PATTERNS)
    if not (match := find_random_match(rng, text, pattern)):
        return mutate_token(rng, text)
    if pattern in LIST_ITEM_PATTERNS:
        new = match[1] * rng.choice([0, 0, 2, 2, 12])
    elif pattern in NAME_PATTERNS or rng.random() < 0.2:
        new = find_random_match(rng, text, pattern)[1]
    elif match[1].isdigit() and rng.random() < 0.4:
        new = b"%d" % (int(match[1]) + rng.choice([-2, -1, 1, 2]))
    else:
        new = str(rng.choice(BOUNDARY_VALUES) * rng.choice([1, 1, -1])).encode()
    return text[: match.start(1)] + new + text[match.end(1) :]


def corrupt_bytes(rng, data):
    start, length = rng.randrange(len(data)), rng.choice([1, 1, 1, 4, 100])
    new = rng.choice([b"", rng.randbytes(length), bytes(length), bytes([data[start] ^ 1 << rng.randrange(8)])])
    return data[:start] + new + data[start + length :]


def write_mutant(rng, model, directory):
    """The weights are zeros, which take no space in a sparse file."""
    program, headers, size = model.program, dict(model.headers), model.weight_bytes
    match rng.choices(["tokens", "bytes", "truncate", "header", "truncate weights"], [70, 12, 5, 9, 4])[0]:
        case "tokens":
            for _ in range(rng.choice([1, 1, 2, 4])):
                program = mutate_token(rng, program)
        case "bytes":
            program = corrupt_bytes(rng, program)
        case "truncate":
            program = program[: rng.randrange(len(program))]
        case "header":
            offset = rng.choice(list(headers))
            headers[offset] = corrupt_bytes(rng, headers[offset])
        case "truncate weights":
            size = rng.choice([rng.randrange(size), rng.choice(list(headers)) + rng.randrange(30), size + 1])
    (directory / "inference.json").write_bytes(program)
    with (directory / "inference.pdiparams").open("wb", buffering=0) as file:
        for offset, header in headers.items():
            file.seek(offset)
            file.write(header)
        file.truncate(size)


def main():
    arguments = parse_arguments(__doc__)
    if not (models := [load_source_model(path) for path in sorted(SHARED.glob("*/*/inference.json"))]):
        sys.exit(f"there are no models in {SHARED}; name their directory with SHARED")

    def write_input(rng, directory):
        model = rng.choices(models, [model.cost**-1.3 for model in models])[0]
        options = rng.choice(OPTIONS)
        write_mutant(rng, model, directory)
        return model.name, [["pir2onnx", ".", "-o", OUTPUT, *options]]

    return run_seeds("mutants", write_input, arguments)


sys.exit(main())
