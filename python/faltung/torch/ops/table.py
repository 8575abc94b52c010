"""The table of rules.

A rule takes a `Site` and then the op's own arguments, with values in place of tensors. It returns a value,
or a tuple with None for the results that it does not compute. The result may have a wider element type than
the op's. For a case that it does not cover, it raises `UnsupportedError` with the reason.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor, fx

from ...builder import Builder, Value
from ...element_types import BY_NUMPY_NAME

aten = torch.ops.aten

DTYPES = {getattr(torch, name): element for name, element in BY_NUMPY_NAME.items()}
# By op, or by its name if it is from a library that may not be imported.
RULES: dict[Any, Callable[..., Any]] = {}
# These serve instead wherever an operand or a result is complex.
COMPLEX_RULES: dict[Any, Callable[..., Any]] = {}
# Functions that give an op's results on fake tensors, where the op itself cannot.
STAND_INS: dict[Any, Callable[..., Any]] = {}

_Rule = TypeVar("_Rule", bound=Callable[..., Any])


def lowers(*ops: Any, table: dict[Any, Callable[..., Any]] = RULES) -> Callable[[_Rule], _Rule]:
    def register(rule: _Rule) -> _Rule:
        table.update(dict.fromkeys(ops, rule))
        return rule

    return register


def lowers_complex(*ops: Any) -> Callable[[_Rule], _Rule]:
    return lowers(*ops, table=COMPLEX_RULES)


@dataclass
class Site:
    """The node that is being lowered."""

    builder: Builder
    node: fx.Node
    # The lowest and the highest element that an integer value can have, where more is known than its type.
    bounds: dict[Value, tuple[int, int]]
    # Whether the model is to fail at run time where PyTorch would.
    checks: bool

    @property
    def _first_result(self) -> Tensor:
        example: Tensor = value[0] if isinstance(value := self.node.meta["val"], (tuple, list)) else value
        return example

    @property
    def shape(self) -> tuple[int, ...]:
        """Of the first result."""
        return tuple(self._first_result.shape)

    @property
    def dtype(self) -> str:
        """Of the first result."""
        return DTYPES[self._first_result.dtype]

    @property
    def is_on_gpu(self) -> bool:
        """Whether it is a CUDA kernel that eager PyTorch would run."""
        return any(device.type == "cuda" for device in self.node.meta.get("devices", ()))

    def require(self, condition: Value, message: str, kind: str = "value") -> None:
        """Makes a call fail unless every element of `condition` is true. `kind` is as for `Builder.check`."""
        if self.checks and 0 not in condition.shape:
            if condition.rank:
                condition = self.builder.reduce(condition, "and", range(condition.rank), True)
            self.builder.check(condition, message, kind)
