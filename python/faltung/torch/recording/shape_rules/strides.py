"""The layouts that the rules are sure of."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch

from ...layouts import channels_last
from ..placeholders import Geometry

# Beyond this, sizes may overflow, which PyTorch is to report.
_MOST_ELEMENTS = 1 << 48


def dense(dtype: torch.dtype, shape: Sequence[int], order: Sequence[int] | None = None) -> Geometry | None:
    """`order` has the axes from outermost to innermost."""
    strides, step = [0] * len(shape), 1
    for axis in reversed(order or range(len(shape))):
        if shape[axis] <= 0:
            return None
        strides[axis], step = step, step * shape[axis]
    return Geometry(dtype, tuple(shape), tuple(strides)) if step <= _MOST_ELEMENTS else None


def has_strides_of(x: Geometry, other: Geometry | None) -> bool:
    return other is not None and x.strides == other.strides


def is_row_major(x: Geometry) -> bool:
    """Also along axes of one element, whose strides PyTorch consults when it lays out a result."""
    return has_strides_of(x, dense(x.dtype, x.shape))


def copies_to_row_major(x: Geometry) -> bool:
    """`contiguous` leaves the strides of axes with one element as they are."""
    has_usual_batch = x.shape[:1] != (1,) or x.strides[0] == math.prod(x.shape)
    return (has_usual_batch and 1 not in x.shape[1:]) or is_row_major(x)


def plain_order_of(x: Geometry) -> Sequence[int] | None:
    """The axes from outermost to innermost, if the strides leave no doubt."""
    if is_row_major(x):
        return range(len(x.shape))
    order = sorted(range(len(x.shape)), key=x.strides.__getitem__, reverse=True)
    are_distinct = len({0, *x.strides}) == len(order) + 1
    return order if are_distinct and 1 not in [x.shape[axis] for axis in order if axis or order[0]] else None


def resized(x: Geometry, shape: Sequence[int]) -> Geometry | None:
    """For an operator that keeps a row-major or a channels-last layout."""
    order = tuple(plain_order_of(x) or ())
    if order == tuple(range(len(shape))):
        return dense(x.dtype, shape)
    is_channels_last = (
        order == channels_last(4) and 1 not in shape[1:] and has_strides_of(x, dense(x.dtype, x.shape, order))
    )
    return dense(x.dtype, shape, order) if is_channels_last else None


def are_vectors(length: int, *operands: Geometry | None) -> bool:
    return all(x is None or (x.shape, x.strides) == ((length,), (1,)) for x in operands)
