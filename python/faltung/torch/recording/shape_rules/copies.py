"""Operators that only move elements."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

from ..placeholders import Geometry
from .elementwise import elementwise
from .strides import dense, is_row_major, resized
from .table import infers


@infers("cat")
def _concatenation(parts: Sequence[Geometry], axis: int = 0) -> Geometry | None:
    if not parts or not -len(parts[0].shape) <= axis < len(parts[0].shape):
        return None
    first, axis = parts[0], axis % len(parts[0].shape)
    before, after = first.shape[:axis], first.shape[axis + 1 :]
    if any(len(x.shape) <= axis or (x.shape[:axis], x.shape[axis + 1 :]) != (before, after) for x in parts):
        return None
    shape = (*before, sum(x.shape[axis] for x in parts), *after)
    results = {resized(x, shape) for x in parts}
    return results.pop() if len(results) == 1 else None


@infers("constant_pad_nd")
def _padding(x: Geometry, amounts: Sequence[int], value: Any = 0) -> Geometry | None:
    if len(amounts) % 2 or len(amounts) > 2 * len(x.shape) or not any(amounts) or min(amounts) < 0:
        return None
    shape = list(x.shape)
    for position, amount in enumerate(amounts):
        shape[-1 - position // 2] += amount
    return resized(x, shape) if elementwise(x, value) else None


def _edge_padding(rank: int, x: Geometry, amounts: Sequence[int]) -> Geometry | None:
    if len(x.shape) != rank + 2 or len(amounts) != 2 * rank or not is_row_major(x):
        return None
    can_reflect = all(amount < x.shape[-1 - position // 2] for position, amount in enumerate(amounts))
    return _padding(x, amounts) if can_reflect else None


for _rank in (1, 2, 3):
    infers(f"reflection_pad{_rank}d replication_pad{_rank}d")(partial(_edge_padding, _rank))


@infers("repeat")
def _repeat(x: Geometry, counts: Sequence[int]) -> Geometry | None:
    if len(counts) != len(x.shape):
        return None
    return dense(x.dtype, [size * count for size, count in zip(x.shape, counts, strict=True)])


@infers("empty.memory_format")
def _empty(
    shape: Sequence[int], dtype: torch.dtype | None = None, device: Any = None, **placement: Any
) -> Geometry | None:
    """A batch norm asks for one with no elements."""
    usual = {"layout": torch.strided, "pin_memory": False}
    is_usual = dtype is torch.uint8 and list(shape) == [0] and placement.items() <= usual.items()
    return Geometry(torch.uint8, (0,), (1,)) if is_usual else None
