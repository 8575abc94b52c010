"""Activations and arithmetic."""

from __future__ import annotations

from typing import Any

import torch

from ..placeholders import Geometry
from .strides import dense, has_strides_of, is_row_major, plain_order_of
from .table import LARGEST_NUMBER, infers


@infers("relu leaky_relu silu sigmoid tanh hardswish hardsigmoid mish elu softplus")
@infers("abs neg exp log sqrt rsqrt reciprocal erf sin cos clamp_min clamp_max")
@infers("add.Tensor sub.Tensor mul.Tensor div.Tensor pow.Tensor_Scalar")
def elementwise(x: Any, *others: Any, alpha: Any = 1) -> Geometry | None:
    if not isinstance(x, Geometry):
        return None
    tensors = [other for other in others if isinstance(other, Geometry)]
    for number in (alpha, *others):
        is_modest = type(number) in (int, float) and abs(number) <= LARGEST_NUMBER
        if not is_modest and not isinstance(number, Geometry):
            return None
    if (shape := _broadcast(x.shape, *(other.shape for other in tensors))) is None:
        return None
    if is_row_major(x):
        if all(map(is_row_major, tensors)):
            return dense(x.dtype, shape)
        if 1 in shape[1:]:
            return None
    # The first operand decides, where it can.
    order = plain_order_of(x) if shape == x.shape else None
    return None if order is None else dense(x.dtype, shape, order)


def _broadcast(*shapes: tuple[int, ...]) -> tuple[int, ...] | None:
    rank = max(map(len, shapes))
    sizes = [{*along} - {1} for along in zip(*[(1,) * (rank - len(x)) + x for x in shapes], strict=True)]
    return None if any(len(found) > 1 for found in sizes) else tuple([max(x, default=1) for x in sizes])


@infers("gelu")
def _gelu(x: Geometry, approximate: str = "none") -> Geometry | None:
    return elementwise(x) if approximate in ("none", "tanh") else None


@infers("clamp")
def _clamp(x: Geometry, *bounds: Any) -> Geometry | None:
    given = [bound for bound in bounds if bound is not None]
    return elementwise(x, *given) if given else None


@infers("hardtanh")
def _hardtanh(x: Geometry, low: Any = -1, high: Any = 1) -> Geometry | None:
    result = elementwise(x, low, high)
    return result if result and low <= high else None


@infers("clone")
def _clone(x: Geometry, memory_format: torch.memory_format | None = None) -> Geometry | None:
    if memory_format is torch.contiguous_format:
        return dense(x.dtype, x.shape)
    result = elementwise(x) if memory_format in (None, torch.preserve_format) else None
    # A dense tensor keeps whatever strides its axes of one element have.
    return result if has_strides_of(x, result) or 1 not in x.shape else None
