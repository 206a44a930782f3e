"""A persistent cache. Each entry is a directory that is created atomically, so that processes can share it."""

from __future__ import annotations

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def get_cache_directory(kind: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "pir2onnx" / kind


def compute_digest(*parts: bytes | str) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(hashlib.sha256(part.encode(errors="surrogateescape") if isinstance(part, str) else part).digest())
    return hasher.hexdigest()[:24]


def compute_file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def create_directory_atomically(directory: Path) -> Iterator[Path]:
    """Yields a temporary directory, and renames it to `directory` on success, unless another process created that."""
    directory.parent.mkdir(parents=True, exist_ok=True)
    temporary_directory = Path(tempfile.mkdtemp(prefix=".tmp-", dir=directory.parent))
    try:
        yield temporary_directory
        try:
            temporary_directory.rename(directory)
        except OSError:
            if not directory.is_dir():
                raise
    finally:
        shutil.rmtree(temporary_directory, ignore_errors=True)
