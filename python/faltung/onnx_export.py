"""What the target "onnx" gives."""

from __future__ import annotations

import os
import sys
import warnings
from typing import Any

import numpy as np

from . import native
from .compiler import Source
from .element_types import code_of, name_of, to_storage
from .executable import Path
from .options import Options


class ExportedOnnx:
    """A model that is known to have a form in ONNX. `summary` counts its nodes.

    It holds no copy of the weights, so a file gets the values that they have when it is saved.
    """

    def __init__(self, source: Source, options: Options) -> None:
        self._source = source
        self._options = {**options.texts, "entry": source.entry, "argument_types": source.argument_types}
        self.summary = self._write(None)

    def save(self, path: Path) -> None:
        """Writes the model with its weights, whole or not at all. Above 2 GB they go to `path` + ".data"."""
        with warnings.catch_warnings(action="ignore"):  # They were given when it was compiled.
            self._write(os.path.abspath(os.fsdecode(path)))

    def _write(self, path: str | None) -> str:
        source = self._source
        weights = [(name, *_as_array(value)) for name, value in source.weights.items()]
        summary = native.compiler.write_onnx(source.content, source.name, weights, self._options, path)
        return summary.decode(errors="replace")


def _as_array(value: Any) -> tuple[int, Any]:
    """The code of a weight's element type, and its memory."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(value, torch.Tensor):
        if value.dtype == torch.bfloat16:
            return code_of("bf16"), value.contiguous().view(torch.uint16).numpy(force=True)
        value = value.numpy(force=True)
    array = np.asarray(value)
    return code_of(array.dtype), to_storage(array, name_of(array.dtype))
