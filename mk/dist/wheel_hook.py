"""Hatchling's build hook, which adds the programs, the manual and the licenses to a wheel.

`make dist` passes cross-compiled files in the environment variables PIR2ONNX_PROGRAMS, PIR2ONNX_LICENSES and
PIR2ONNX_PLATFORM_TAG. Without them, the hook runs make.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUILD_REQUIREMENTS = """\
pir2onnx: building from source needs Linux, GNU make, GCC 16 or Clang 22, protoc-c, and the development files of
libarchive (with its static libraries), libyaml, protobuf-c, stb, utf8proc, xxHash and yajl.
On Debian and Ubuntu, the script mk/setup in the source installs them. A wheel from `make dist` needs none of them."""


def build_programs(root: Path) -> Path:
    """Returns the directory of the programs. make reads CC, CFLAGS and LDFLAGS from the environment."""
    if sys.platform != "linux" or not shutil.which("make"):
        sys.exit(BUILD_REQUIREMENTS)
    command = ["make", "-s", f"-j{os.cpu_count() or 1}", "BUILD=build/wheel", "BIN=build/wheel/programs", "programs"]
    if subprocess.run(command, cwd=root, check=False).returncode:
        sys.exit(f"pir2onnx: make failed with the errors above.\n{BUILD_REQUIREMENTS}")
    return root / "build/wheel/programs"


class WheelHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        if "PIR2ONNX_PROGRAMS" in os.environ:
            program_directory = root / os.environ["PIR2ONNX_PROGRAMS"]
            platform_tag = os.environ["PIR2ONNX_PLATFORM_TAG"]
            license_directory = f"pir2onnx-{self.metadata.version}.dist-info/licenses/third-party"
            build_data["force_include"][os.environ["PIR2ONNX_LICENSES"]] = license_directory
        else:
            program_directory = build_programs(root)
            platform_tag = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(tag=f"py3-none-{platform_tag}", pure_python=False)
        for source in sorted(root.glob("bin/*.c")):
            name = source.stem + (".exe" if platform_tag.startswith("win") else "")
            build_data["shared_scripts"][str(program_directory / name)] = name
        for page in sorted(root.glob("share/man/*.[1-9]")):
            build_data["shared_data"][str(page)] = f"share/man/man{page.suffix[1:]}/{page.name}"
