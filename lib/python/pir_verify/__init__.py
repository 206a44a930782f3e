"""Checks converted models against Paddle Inference. The command is pir-verify(1)."""

import os
import sys

# These settings must take effect before this package, or a program that uses it, imports a runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# OpenVINO's model converter sends telemetry when it is imported, and `import openvino` imports it if it can.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
