"""Converts PaddlePaddle inference models to ONNX by running the program pir2onnx. See pir2onnx-python(3)."""

from ._api import Options, convert, export
from ._errors import ConversionError, ConversionWarning, Refusal
from ._programs import find_program

__all__ = ["ConversionError", "ConversionWarning", "Options", "Refusal", "convert", "export", "find_program"]
__version__ = "0.1.0"
