"""Short spellings of the builder's calls, and PyTorch's conventions for types and axes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...builder import Operand, Value
from ...element_types import FLOATS, numpy_dtype
from .table import Site


def wide(dtype: str) -> str:
    """The type that PyTorch computes in."""
    return "f32" if dtype in ("f16", "bf16") else dtype


def cast(x: Value, dtype: str) -> Value:
    return x.builder.convert(x, dtype)


def widen(x: Value) -> Value:
    return cast(x, wide(x.dtype))


def apply(op: str, *operands: Operand) -> Value:
    builder = next(operand for operand in operands if isinstance(operand, Value)).builder
    return builder.elementwise(op, *operands)


def compare(x: Value, direction: str, other: Operand) -> Value:
    return x.builder.compare(direction, x, other)


def select(condition: Value, on_true: Operand, on_false: Operand) -> Value:
    return apply("select", condition, on_true, on_false)


def extreme(dtype: str, lowest: bool) -> float:
    """The lowest or the highest number of a type."""
    if dtype in FLOATS:
        return -math.inf if lowest else math.inf
    if dtype == "i1":
        return not lowest
    limits = np.iinfo(numpy_dtype(dtype))
    return limits.min if lowest else limits.max


def promote(site: Site, operand: Operand, dtype: str | None = None) -> Value:
    """A tensor or a number, with the result's shape and the type in which that is computed."""
    dtype = dtype or wide(site.dtype)
    if isinstance(operand, Value):
        return expand(cast(operand, dtype), site.shape)
    return site.builder.constant(operand, dtype, site.shape)


def expand(x: Value, shape: Sequence[int]) -> Value:
    return x.builder.expand(x, shape)


def spread(x: Value, shape: Sequence[int], axes: Iterable[int]) -> Value:
    """Broadcasts `x`, whose axes become `axes`."""
    return x.builder.broadcast(x, shape, axes)


def reshape(x: Value, shape: Sequence[int]) -> Value:
    return x.builder.reshape(x, shape)


def flatten(x: Value) -> Value:
    return reshape(x, [math.prod(x.shape)])


def at_least_vector(x: Value) -> Value:
    """PyTorch lets a scalar have the axis 0."""
    return reshape(x, x.shape or [1])


def transpose(x: Value, permutation: Sequence[int]) -> Value:
    return x.builder.transpose(x, permutation)


def replaced(entries: Sequence[int], axis: int, *replacements: int) -> tuple[int, ...]:
    return (*entries[:axis], *replacements, *entries[axis + 1 :])


def slice_axis(x: Value, axis: int, start: int, stop: int, step: int = 1) -> Value:
    return x.builder.slice_axis(x, axis, start, len(range(start, stop, step)), step)


def concatenate(parts: Sequence[Value], axis: int) -> Value:
    return parts[0].builder.concatenate(parts, axis)


def take(x: Value, axis: int, indices: Value | NDArray[Any]) -> Value:
    """Replaces `axis` by the axes of `indices`."""
    if not isinstance(indices, Value):
        indices = x.builder.constant(indices, "i32" if x.shape[axis] < 2**31 else "i64")
    return x.builder.take(x, indices, axis)


def sum_of(x: Value, axes: Sequence[int]) -> Value:
    return x.builder.reduce(x, "add", axes) if axes else x


def extreme_of(x: Value, axes: Sequence[int], combiner: str = "maximum") -> Value:
    return x.builder.reduce(x, combiner, axes, x.builder.identity(combiner, x.dtype)) if axes else x


def axes_of(x: Value, dims: int | Sequence[int] | None) -> list[int]:
    """PyTorch's `dim` argument, where None and an empty list stand for all."""
    dims = [dims] if isinstance(dims, int) else dims
    return sorted({dim % x.rank for dim in dims}) if dims and x.rank else list(range(x.rank))


def per_axis(values: int | Sequence[int], count: int) -> list[int]:
    """PyTorch lets one number stand for all axes."""
    values = [values] if isinstance(values, int) else list(values)
    return values * count if len(values) == 1 else values
