"""An ONNX file, which gives StableHLO for each size of its inputs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import native
from .compiler import Source
from .element_types import NAMES, describe, numpy_dtype
from .errors import Error, listed
from .executable import Shapes, TensorInfo


class OnnxFile:
    """It has its own copy of the weights, which all its sources share."""

    def __init__(self, content: bytes, path: str | None) -> None:
        self._native = native.compiler.Onnx(content, path)
        self.inputs = [
            TensorInfo(name.decode(errors="replace"), NAMES[code], shape, is_weight=False)
            for name, code, shape in self._native.inputs()
        ]

    @property
    def fixed_shapes(self) -> Shapes | None:
        """Those of the inputs, unless one has a symbolic size."""
        shapes = tuple(info.shape for info in self.inputs)
        return None if any(-1 in shape for shape in shapes) else shapes

    def in_order(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        """The inputs of one call."""
        names = [info.name for info in self.inputs]
        if unknown := kwargs.keys() - names:
            raise Error(f"the model has no input '{min(unknown)}'; it has {listed(names)}")
        count = len(args) + len(kwargs)
        if count != len(names) or any(name in kwargs for name in names[: len(args)]):
            raise Error(f"the model takes {self.describe_inputs()}, once each, but got {count} values")
        return [*args, *(kwargs[name] for name in names[len(args) :])]

    def shapes_of(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Shapes:
        """Those of the examples. A model without symbolic sizes needs none."""
        if args or kwargs:
            return tuple(tuple(np.shape(example)) for example in self.in_order(args, kwargs))
        if self.fixed_shapes is None:
            raise Error(f"the model takes {self.describe_inputs()}, so it needs an example of each input")
        return self.fixed_shapes

    def describe_inputs(self) -> str:
        described = (
            f"{info.name}: {describe(info.dtype, tuple(None if n < 0 else n for n in info.shape))}"
            for info in self.inputs
        )
        return ", ".join(described) or "no input"

    def source(self, shapes: Shapes) -> Source:
        text, stored = self._native.import_at(list(shapes))
        weights = {
            name.decode(errors="surrogateescape"): data.view(numpy_dtype(NAMES[code])).reshape(shape)
            for (name, code, shape), data in stored
        }
        return Source(text, weights=weights)
