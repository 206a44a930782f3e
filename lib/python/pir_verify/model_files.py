"""Gets the program and the weight file that Paddle needs. pir-flatten finds the model, checks it and unpacks it."""

import json
import os
import shutil
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from .common import BadInputError, ConversionError, Json
from .conversion import Pipeline, run_program
from .op_stream import get_top_level_ops, parse_lines

Archives = dict[Path, tarfile.TarFile]


@dataclass(frozen=True)
class ModelFiles:
    program: Json
    weights: Path | None
    op_stream: list[Json]


def _read_json_files(source: Path, archives: Archives) -> Iterator[bytes]:
    """Yields the content of each file in `source` that can be the program, in breadth-first order."""
    for archive in archives.values():
        for member in archive:
            with suppress(KeyError):  # a link to a missing member
                if member.name.lower().endswith(".json") and (file := archive.extractfile(member)):
                    yield file.read()
    if not archives and source.is_file():
        yield source.read_bytes()
    paths = [source]
    while paths := [child for path in paths if os.path.isdir(path) for child in path.glob("*")]:
        for path in paths:
            with suppress(OSError):
                if path.suffix.lower() == ".json" and path.is_file():
                    yield path.read_bytes()


def _find_program(source: Path, archives: Archives, op_stream: list[Json], pipeline: Pipeline) -> Json:
    """The op stream doesn't name its program file, so this finds the file that gives the same ops."""
    expected_ops = [line for line in op_stream if "op" in line]
    for content in _read_json_files(source, archives):
        with suppress(ConversionError):
            stream = run_program(pipeline.directory / "pir-flatten", "--no-weights", "--no-side-files", stdin=content)
            if [line for line in parse_lines(stream) if "op" in line] == expected_ops:
                program: Json = json.loads(content)
                return program
    raise BadInputError(f"{source}: can't be read a second time, for Paddle; give a regular file or a directory")


def _get_weight_file(op_stream: list[Json], archives: Archives, output_path: Path) -> Path | None:
    """Paddle reads one file with the records sorted by name. Weights in any other form are copied to `output_path`."""
    paths = {
        line["weight_file"]: Path(line["path"] if isinstance(line["path"], str) else os.fsdecode(bytes(line["path"])))
        for line in op_stream
        if "weight_file" in line
    }
    sources: dict[tuple[Path, tarfile.TarInfo | None], None] = {}
    for tensor in sorted((line for line in op_stream if "tensor" in line), key=lambda line: line["tensor"]):
        path = paths[tensor["file"]]
        members = (item for item in archives.get(path.resolve(), ()) if item.offset_data <= tensor["offset"])
        member = max(members, key=lambda item: item.offset_data, default=None)
        sources[path, member] = None
    if len(sources) <= 1 and not any(member for _, member in sources):
        return next(iter(paths.values()), None)
    with output_path.open("wb") as output:
        for path, member in sources:
            with (member and archives[path.resolve()].extractfile(member)) or path.open("rb") as file:
                shutil.copyfileobj(file, output)
    return output_path


def open_model(source: Path, pipeline: Pipeline, temporary_directory: Path) -> ModelFiles:
    unpacked_tar = temporary_directory / "unpacked.tar"
    unpacked_tar.write_bytes(b"")
    options = [*pipeline.arguments["pir-flatten"], "--no-side-files", f"--unpack-to={unpacked_tar}"]
    try:
        op_stream = parse_lines(run_program(pipeline.directory / "pir-flatten", *options, "--", source))
    except ConversionError as error:
        raise BadInputError(error.message) from error
    with ExitStack() as stack:
        archives: Archives = {}
        for path in filter(Path.is_file, (unpacked_tar, source)):
            with suppress(tarfile.ReadError):
                archives[path.resolve()] = stack.enter_context(tarfile.open(path, "r:"))
        program = _find_program(source, archives, op_stream, pipeline)
        weights = _get_weight_file(op_stream, archives, temporary_directory / "weights.pdiparams")
    unpacked_tar.unlink()
    if not weights and any(
        op["op"] == "parameter" and op["attrs"]["persistable"] for op in get_top_level_ops(op_stream)
    ):
        raise BadInputError(f"{source}: its weights are missing; Paddle needs the .pdiparams file beside the program")
    return ModelFiles(program, weights, op_stream)
