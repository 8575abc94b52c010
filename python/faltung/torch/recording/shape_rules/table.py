"""The table of shape rules."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from ...ops.table import aten, lowers

SHAPE_RULES: dict[Any, Callable[..., Any]] = {}
# That of f16. A larger one may overflow, which PyTorch is to report.
LARGEST_NUMBER = 65504

_Rule = TypeVar("_Rule", bound=Callable[..., Any])


def infers(names: str) -> Callable[[_Rule], _Rule]:
    """For ATen's operators, such as "relu add.Tensor"."""
    parts = (name.partition(".") for name in names.split())
    ops = [getattr(getattr(aten, packet), overload or "default") for packet, _, overload in parts]
    return lowers(*ops, table=SHAPE_RULES)
