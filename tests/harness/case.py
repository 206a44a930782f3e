"""Declaring cases, and collecting those of a family."""

import importlib
import pickle
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pir_verify.cache import compute_digest, create_directory_atomically, get_cache_directory
from pir_verify.compare import OP_TOLERANCE, compare_tensors
from pir_verify.reference import get_paddle_version

from .snapshot import PRIMITIVE_TYPES, Snapshot

HARNESS_DIRECTORY = Path(__file__).resolve().parent
FAMILY_DIRECTORY = HARNESS_DIRECTORY.parent / "cases"
# Increment this when a change to the harness or the Paddle runner alters exports or expected outputs.
EXPORT_FORMAT = f"1 {get_paddle_version()}"
# In a case's directory: a pickle of the input sets and the expected outputs.
REFERENCE_FILE_NAME = "answers"


@dataclass(frozen=True)
class CaseDefinition:
    """The part of a case that exists only once its family, and so Paddle, is imported."""

    function: Callable
    specs: tuple
    edit: Callable | None
    check: Callable | None
    quantised: bool
    snapshot: Snapshot
    same_as: Callable | None = None


@dataclass(frozen=True)
class Case:
    label: str
    ops: list[str]
    key: str
    check_key: str | None
    since: int | None
    refused: str | None
    constant: bool
    options: list[str]
    half: bool
    openvino: bool
    definition: CaseDefinition | None

    @property
    def directory(self):
        return get_cache_directory("cases") / self.key


_cases = []
_property_tests = []


def _format_label(ops, variables, specs):
    frame, location = sys._getframe(), ""
    while frame:
        path = Path(frame.f_code.co_filename)
        if path.parent == FAMILY_DIRECTORY:
            location = f"{path.name}:{frame.f_lineno}"
        frame = frame.f_back
    assignments = [f"{k}={v!r}" for k, v in variables.items() if isinstance(v, (*PRIMITIVE_TYPES, list, tuple, dict))]
    inputs = [f"{spec.dtype}{list(spec.dims)}".replace(" ", "") for spec in specs]
    return " ".join([location, ops, *(text for text in assignments if len(text) < 100), *inputs])


def case(
    ops,
    function,
    *specs,
    since=0,
    refused=None,
    constant=False,
    check=None,
    edit=None,
    options="",
    openvino=False,
    quantised=False,
    same_as=None,
):
    snapshot = Snapshot()
    key = compute_digest(
        EXPORT_FORMAT, snapshot.describe_value([function, specs, edit, quantised] + ([same_as] if same_as else []))
    )
    label = _format_label(ops, snapshot.variables, specs)
    check_key = check and compute_digest(snapshot.describe_value(check))
    definition = CaseDefinition(function, specs, edit, check, quantised, snapshot, same_as)
    flags = [flag for flag in options.split() if flag != "--half"]
    half = "--half" in options.split()
    _cases.append(Case(label, ops.split(), key, check_key, since, refused, constant, flags, half, openvino, definition))


def property_test(function):
    _property_tests.append(function)
    return function


def assert_close(actual, expected):
    """The default comparison, for use in a check function."""
    problem = compare_tensors(np.asarray(expected), np.asarray(actual), OP_TOLERANCE).problem
    assert not problem, problem


def _take_cases():
    cases = _cases.copy()
    _cases.clear()
    return cases


def import_family(family, seed, draw_count):
    importlib.import_module(f"cases.{family}")
    cases = _take_cases()
    assert all(case.since is not None for case in cases), "only a case of a property test may set since=None"
    while _property_tests:
        function = _property_tests.pop(0)
        for draw_index in range(draw_count):
            function(random.Random(f"{function.__name__} {seed} {draw_index}"))
            origin = f" ({function.__name__}, seed {seed}, draw {draw_index})"
            cases += [replace(case, label=case.label + origin, constant=True) for case in _take_cases()]
    with create_directory_atomically(_get_index_directory(family, seed, draw_count)) as directory:
        (directory / "cases").write_bytes(pickle.dumps([replace(case, definition=None) for case in cases]))
    return cases


def _get_index_directory(family, seed, draw_count):
    sources = [
        FAMILY_DIRECTORY / f"{family}.py",
        *sorted(FAMILY_DIRECTORY.glob("_*.py")),
        *sorted(HARNESS_DIRECTORY.glob("*.py")),
    ]
    return get_cache_directory("families") / compute_digest(
        EXPORT_FORMAT, f"{family} {seed} {draw_count}", *map(Path.read_bytes, sources)
    )


def load_cached_family(family, seed, draw_count):
    """Returns the cases without their definitions if the family is unchanged, which avoids importing Paddle."""
    index_directory = _get_index_directory(family, seed, draw_count)
    return pickle.loads((index_directory / "cases").read_bytes()) if index_directory.exists() else None


def list_families():
    return sorted(path.stem for path in FAMILY_DIRECTORY.glob("[!_]*.py"))
