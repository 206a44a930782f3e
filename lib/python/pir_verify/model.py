"""A model to verify: its path, its inputs and how to compare its outputs."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .common import BadInputError
from .inputs import Sample
from .outputs import Rules

DEFAULT_OPSET = 17


@dataclass(frozen=True)
class Model:
    name: str
    path: Path  # a program file, a directory or an archive
    opsets: tuple[int, ...] = (DEFAULT_OPSET,)
    input_kind: str | None = None
    samples: tuple[Sample, ...] = ()
    rules: Rules = field(default_factory=Rules)
    baseline: Path | None = None
    manifest_error: str | None = None  # fails this model, but not the others of its manifest


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise BadInputError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise BadInputError(f"{path}: not JSON ({error}); give a manifest or a complete model") from error
