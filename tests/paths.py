"""The paths of the programs and the models."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(os.environ.get("BIN") or ROOT / "bin").resolve()
SHARED = Path(os.environ.get("SHARED") or ROOT.parent / "shared").resolve()
EXAMPLE = ROOT / "examples/tiny/inference.json"
