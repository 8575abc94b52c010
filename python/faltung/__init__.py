"""Faltung compiles convolution-heavy models from PyTorch, JAX, ONNX and StableHLO.

PyTorch and JAX are imported only when one of their models is given.
"""

from ._runtime import version as __version__
from .api import compile, export, jit, legalize, load, save, stream
from .builder import Builder, Convolution, Value
from .compiler import Exported
from .errors import (
    BadIndexError,
    BadValueError,
    Error,
    FallbackWarning,
    FileError,
    InternalError,
    OutOfMemoryError,
    UnsupportedError,
)
from .executable import TensorInfo, progress
from .model import Model
from .onnx_export import ExportedOnnx
from .onnx_model import OnnxModel
from .streams import Stream

__all__ = [
    "BadIndexError",
    "BadValueError",
    "Builder",
    "Convolution",
    "Error",
    "Exported",
    "ExportedOnnx",
    "FallbackWarning",
    "FileError",
    "InternalError",
    "Model",
    "OnnxModel",
    "OutOfMemoryError",
    "Stream",
    "TensorInfo",
    "UnsupportedError",
    "Value",
    "__version__",
    "compile",
    "export",
    "jit",
    "legalize",
    "load",
    "progress",
    "save",
    "stream",
]
