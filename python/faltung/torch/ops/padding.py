"""Padding with a constant, or with a tensor's own edges."""

from __future__ import annotations

from collections.abc import Sequence

from ...builder import Value
from .arrays import concatenate, replaced, slice_axis, spread
from .table import Site, aten, lowers


def _amounts(x: Value, padding: Sequence[int]) -> list[tuple[int, int]]:
    """A pair for each axis, from PyTorch's list, which starts at the last."""
    pairs = list(zip(padding[::2], padding[1::2], strict=True))
    return [(0, 0)] * (x.rank - len(pairs)) + pairs[::-1]


def _crop(x: Value, axis: int, low: int, high: int) -> Value:
    """Negative amounts remove elements, after the positive ones have been added."""
    return slice_axis(x, axis, max(-low, 0), x.shape[axis] - max(-high, 0))


@lowers(aten.constant_pad_nd.default)
def pad_with_constant(site: Site, x: Value, padding: Sequence[int], value: float = 0) -> Value:
    amounts = _amounts(x, padding)
    if not any(padding):
        return x
    low, high = zip(*amounts, strict=True)
    return site.builder.pad(x, low, high, fill=site.builder.constant(value, x.dtype))


@lowers(aten.replication_pad1d.default, aten.replication_pad2d.default, aten.replication_pad3d.default)
def replicate(site: Site, x: Value, padding: Sequence[int]) -> Value:
    def copies(axis: int, index: int, count: int) -> list[Value]:
        if count <= 0:
            return []
        return [spread(slice_axis(x, axis, index, index + 1), replaced(x.shape, axis, count), range(x.rank))]

    for axis, (low, high) in enumerate(_amounts(x, padding)):
        parts = [*copies(axis, 0, low), x, *copies(axis, x.shape[axis] - 1, high)]
        x = _crop(concatenate(parts, axis), axis, low, high)
    return x


@lowers(aten.reflection_pad1d.default, aten.reflection_pad2d.default, aten.reflection_pad3d.default)
def reflect(site: Site, x: Value, padding: Sequence[int]) -> Value:
    def mirrored(axis: int, start: int, count: int) -> list[Value]:
        return [site.builder.reverse(slice_axis(x, axis, start, start + count), [axis])] if count > 0 else []

    for axis, (low, high) in enumerate(_amounts(x, padding)):
        parts = [*mirrored(axis, 1, low), x, *mirrored(axis, x.shape[axis] - 1 - high, high)]
        x = _crop(concatenate(parts, axis), axis, low, high)
    return x
