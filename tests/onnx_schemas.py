"""Print lib/onnx/ir/schemas.inc from the definitions in the onnx package."""

import re
from pathlib import Path

from onnx import defs

ROOT = Path(__file__).parent.parent
LIMITS = dict(re.findall(r"(M.._OPSET) = (\d+)", (ROOT / "lib/base/limits.h").read_text()))
OPCODES = re.findall(r'^OPCODE\((\w+), "(\w+)", (.*)\)', (ROOT / "lib/onnx/ir/opcodes.inc").read_text(), re.MULTILINE)
ARITY_CODES = {"Single": "x", "Optional": "?", "Variadic": "*"}
ATTRIBUTE_CODES = {"FLOAT": "f", "INT": "i", "STRING": "s", "TENSOR": "t", "GRAPH": "g"}
ATTRIBUTE_CODES |= {"FLOATS": "F", "INTS": "I", "STRINGS": "S"}
NO_SCHEMA = "nullptr, nullptr, nullptr"


def format_signature(parameters):
    """A variadic parameter takes any number of values after its min_arity."""
    return "".join(
        "x" * parameter.min_arity + "*" if parameter.option.name == "Variadic" else ARITY_CODES[parameter.option.name]
        for parameter in parameters
    )


def format_schema(op, opset):
    if not defs.has(op, opset) or (schema := defs.get_schema(op, opset)).deprecated:
        return NO_SCHEMA
    attributes = " ".join(
        f"{name}{'!' if attribute.required else ':'}{ATTRIBUTE_CODES[attribute.type.name]}"
        for name, attribute in sorted(schema.attributes.items())
        if attribute.type.name in ATTRIBUTE_CODES
    )
    return f'"{format_signature(schema.inputs)}", "{format_signature(schema.outputs)}", "{attributes}"'


def format_versions(op):
    versions, previous = [], NO_SCHEMA
    for opset in range(int(LIMITS["MIN_OPSET"]), int(LIMITS["MAX_OPSET"]) + 1):
        if (current := format_schema(op, opset)) != previous:
            versions.append(f"{{ {opset}, {current} }}")
        previous = current
    return versions


def list_standard_ops():
    """The names of the ops that exist in at least one supported opset, sorted."""
    names = {schema.name for schema in defs.get_all_schemas_with_history() if not schema.domain}
    return sorted(filter(format_versions, names))


def format_table():
    lines = ["/* Written by tests/onnx_schemas.py. */"]
    for opcode, op, _ in OPCODES:
        versions = ",\n\t".join(format_versions(op))
        lines.append(f"[{opcode}] = VERSIONS({versions}),")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(format_table(), end="")
