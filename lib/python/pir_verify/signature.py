"""The inputs and outputs that pir2onnx's options give a model, and the Paddle program that computes the same."""

from dataclasses import dataclass, replace

from .common import Json, MismatchError
from .conversion import Pipeline, run_program
from .inputs import InputType
from .model_files import ModelFiles
from .op_stream import format_lines, get_input_lines, get_output_lines, get_top_level_ops, parse_lines
from .program import (
    get_op_name,
    get_operands,
    get_output_ops,
    get_output_values,
    get_results,
    get_top_ops,
    insert_copies,
    replace_outputs,
)
from .runtimes import Interface

# A key that is added to each top-level op of the stream. Filters pass it on, so an op without it is new.
_PROGRAM_INDEX = "pir_verify_index"


@dataclass(frozen=True)
class Signature:
    """`program` has Paddle's inputs. It returns `output_values`, then `cut_values`, which --from makes inputs."""

    program: Json
    input_types: dict[str, InputType]
    inputs: dict[str, str | int]  # by ONNX name: the name of Paddle's input, or an index into `cut_values`
    output_names: list[str]
    output_values: list[int]
    cut_values: list[int]

    def match_inputs(self, interface: Interface) -> dict[str, str | int]:
        """Returns `inputs` for a model that may have other names. Unknown names get the remaining inputs in order."""
        names = [name for name, _ in interface.inputs]
        unknown_names = [name for name in names if name not in self.inputs]
        remaining = [source for name, source in self.inputs.items() if name not in names]
        if unknown_names and len(unknown_names) != len(remaining):
            raise MismatchError(f"the inputs are {names}, not {list(self.inputs)}")
        sources = self.inputs | dict(zip(unknown_names, remaining, strict=False))
        return {name: sources[name] for name in names}

    def narrow_types(self, interface: Interface) -> dict[str, InputType]:
        """Returns `input_types` for a model that may have static dims where Paddle's are dynamic."""
        types = dict(self.input_types)
        for (_, dims), source in zip(interface.inputs, self.match_inputs(interface).values(), strict=True):
            if isinstance(source, str) and len(dims) == len(types[source].dims):
                pairs = zip(types[source].dims, dims, strict=True)
                narrowed = tuple(new if old == -1 and isinstance(new, int) and new > 0 else old for old, new in pairs)
                types[source] = replace(types[source], dims=narrowed)
        return types


def _get_dims(input_op: Json) -> tuple[int | str, ...]:
    """A loop can widen the recorded type, so the attribute takes precedence."""
    return tuple(input_op["attrs"].get("shape", input_op["out"][0]["shape"]))


def _run_filter(pipeline: Pipeline, stage: str, arguments: list[str], lines: list[Json]) -> list[Json]:
    if not arguments:
        return lines
    return parse_lines(run_program(pipeline.directory / stage, *arguments, stdin=format_lines(lines)))


def _apply_cut(program: Json, cut_stream: list[Json]) -> tuple[Json, list[int], list[int]]:
    """Returns the program, `output_values` and `cut_values`. Paddle still computes the ops before --from."""
    ops = get_top_ops(program)
    producer_indices = {result["%"]: index for index, op in enumerate(ops) for result in get_results(op)}
    # Paddle's value for each result of a fetch, or of an op that pir-cut added.
    sources = {get_results(op)[0]["%"]: get_operands(op)[0] for op in get_output_ops(program)}
    copies: list[tuple[int, int, int]] = []
    new_inputs, last_index = [], -1
    for op in get_top_level_ops(cut_stream):
        if _PROGRAM_INDEX in op:
            last_index = op[_PROGRAM_INDEX]
        elif op["op"] != "fetch":
            new_id = op["out"][0]["id"]
            source = int(op["attrs"]["name"].removeprefix("value_")) if op["op"] == "data" else op["in"][0]
            sources[new_id] = source = sources.get(source, source)
            last_index = max(last_index, producer_indices[source])
            copies.append((last_index, source, new_id))
            new_inputs += [new_id] if op["op"] == "data" else []
    outputs = [op["in"][0] for op in get_output_lines(cut_stream)]
    outputs = [sources[value] if value in new_inputs else value for value in outputs]
    # Paddle may be unable to run the ops that were cut. It needs every parameter, to read the weight file.
    dropped = {i for i in range(last_index + 1, len(ops)) if get_op_name(ops[i]) not in ("parameter", "data", "feed")}
    program = replace_outputs(insert_copies(program, copies, dropped), outputs + new_inputs)
    return program, [sources.get(value, value) for value in outputs], [sources[value] for value in new_inputs]


def get_signature(files: ModelFiles, pipeline: Pipeline) -> Signature:
    original = [dict(line) for line in files.op_stream]
    for index, op in enumerate(get_top_level_ops(original)):
        op[_PROGRAM_INDEX] = index
    annotated = _run_filter(pipeline, "pir-annotate", pipeline.arguments.get("pir-annotate", []), original)
    input_types = {
        op["attrs"]["name"]: InputType(op["out"][0]["dtype"], _get_dims(narrowed), _get_dims(op))
        for op, narrowed in zip(get_input_lines(original), get_input_lines(annotated), strict=True)
    }

    # The cut runs once without --rename, because a new input's name is what identifies its value.
    arguments = pipeline.arguments.get("pir-cut", [])
    pairs = zip(arguments[::2], arguments[1::2], strict=True)
    cut_arguments = [argument for pair in pairs if pair[0] != "--rename" for argument in pair]
    cut = _run_filter(pipeline, "pir-cut", cut_arguments, annotated)
    renamed = cut if arguments == cut_arguments else _run_filter(pipeline, "pir-cut", arguments, annotated)
    program, outputs, cut_values = (
        _apply_cut(files.program, cut) if cut_arguments else (files.program, get_output_values(files.program), [])
    )
    cut_indices = iter(range(len(cut_values)))
    inputs = {
        final["attrs"]["name"]: op["attrs"]["name"] if _PROGRAM_INDEX in op else next(cut_indices)
        for op, final in zip(get_input_lines(cut), get_input_lines(renamed), strict=True)
    }
    output_names = [op["attrs"]["name"] for op in get_output_lines(renamed)]
    return Signature(program, input_types, inputs, output_names, outputs, cut_values)
