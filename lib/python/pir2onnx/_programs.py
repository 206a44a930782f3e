"""Finds the programs that were installed with this package."""

from __future__ import annotations

import os
from pathlib import Path

_SITE_DIRECTORY = Path(os.path.abspath(__file__)).parents[1]


def _list_prefixes() -> list[Path]:
    """The directories that can contain `bin` or `Scripts`, in any installation scheme of pip or `make install`."""
    prefixes = [_SITE_DIRECTORY]  # --target
    if _SITE_DIRECTORY.name == "site-packages":
        prefixes.append(_SITE_DIRECTORY.parent)  # --user on Windows
    # PREFIX/Lib/site-packages, PREFIX/lib/python3.X/site-packages and similar.
    lib_directories = [path for path in list(_SITE_DIRECTORY.parents)[:2] if path.name in ("lib", "lib64", "Lib")]
    return prefixes + [path.parent for path in lib_directories]


def find_program(name: str = "pir2onnx") -> Path:
    """Returns the path of the program `name`. It doesn't search PATH, which can lead to another version."""
    file_name = f"{name}.exe" if os.name == "nt" else name
    directories = [prefix / subdirectory for prefix in _list_prefixes() for subdirectory in ("bin", "Scripts")]
    for directory in directories:
        if (directory / file_name).is_file():
            return directory / file_name
    raise FileNotFoundError(
        f"the program {file_name} is not in {', '.join(map(str, directories))}; "
        "install the package pir2onnx again (with pip's --target, add --upgrade)"
    )
