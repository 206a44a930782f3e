"""The options of pir-verify(1). Only the standard library is imported, so that --help needs no other package."""

from __future__ import annotations

import argparse
from pathlib import Path

RUNTIME_NAMES = ("onnxruntime", "openvino", "opencv")


def _parse_input_shape(text: str) -> tuple[str, list[str]]:
    name, equals, dims = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError("write NAME=DIMS, as in x=1,3,48,320")
    return name, dims.split(",") if dims else []


def _parse_integer(minimum: int, text: str) -> int:
    if not text.isdecimal() or int(text) < minimum:
        raise argparse.ArgumentTypeError(f"{text} is not an integer of at least {minimum}")
    return int(text)


def _create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "pir-verify",
        usage="%(prog)s [OPTION]... MODEL|MANIFEST [-- PIR2ONNX-OPTION...]",
        description="Converts Paddle models, runs them in Paddle and in an ONNX runtime, and compares the outputs.",
    )
    add_option, parse_positive = parser.add_argument, lambda text: _parse_integer(1, text)
    add_option(
        "source", nargs="?", type=Path, metavar="MODEL|MANIFEST", help="a .json, directory or archive, or a manifest"
    )
    add_option(
        "--models", nargs="+", action="extend", default=[], metavar="NAME", help="only these models of the manifest"
    )
    add_option("--sample", type=Path, action="append", metavar="FILE", help="an .npz with a set of inputs (can repeat)")
    add_option(
        "--seed", type=lambda text: _parse_integer(0, text), default=0, metavar="N", help="the seed of generated inputs"
    )
    add_option(
        "--opset",
        type=parse_positive,
        action="append",
        metavar="N",
        help="convert at this opset (can repeat; default 17)",
    )
    add_option("--no-simplify", action="store_true", help="convert without onnx-simplify")
    add_option(
        "--half", action="store_true", help="convert to float16, and allow 2%% of each output's largest magnitude"
    )
    add_option(
        "--sampling", metavar="MODE", help="argmax: take the most probable class instead of sampling, in Paddle too"
    )
    add_option(
        "--input",
        type=_parse_input_shape,
        action="append",
        default=[],
        metavar="NAME=DIMS",
        help="fix a shape (can repeat)",
    )
    add_option("--onnx", type=Path, metavar="FILE", help="check this file instead of converting")
    add_option("--runtime", choices=RUNTIME_NAMES, default="onnxruntime", help="the ONNX runtime (default onnxruntime)")
    add_option("--allow-warnings", action="store_true", help="accept warnings from the runtime")
    add_option(
        "--timeout",
        type=parse_positive,
        default=3600,
        metavar="SECONDS",
        help="the time limit of Paddle and of the runtime (default 3600)",
    )
    add_option("--diverge", action="store_true", help="on a mismatch, find the first op that diverges")
    add_option("--no-cache", action="store_true", help="do not cache Paddle's outputs")
    add_option("--json", action="store_true", help="report as JSON")
    add_option("-j", "--jobs", type=parse_positive, default=1, metavar="N", help="check this many models at once")
    add_option("-q", "--quiet", action="store_true", help="show no progress")
    add_option("--version", action="store_true", help="print the version")
    return parser


def parse_arguments(argv: list[str]) -> argparse.Namespace:
    """The arguments after `--` become `converter_options`."""
    parser = _create_parser()
    separator_index = argv.index("--") if "--" in argv else len(argv)
    arguments = parser.parse_args(argv[:separator_index])
    arguments.converter_options = tuple(argv[separator_index + 1 :])
    if not arguments.source and not arguments.version:
        parser.error("name a model or a manifest, before any --models")
    if arguments.onnx and arguments.opset:
        parser.error("--opset converts the model, so it can't be combined with --onnx")
    return arguments
