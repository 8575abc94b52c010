"""Padding with a constant, or with a tensor's own edges."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ...builder import Value
from ...errors import UnsupportedError
from .table import Site, aten, lowers


def _amounts(x: Value, padding: Sequence[int]) -> tuple[list[int], list[int]]:
    """The low and the high amount of each axis, from PyTorch's pairs, which start at the last."""
    unpadded = [0] * (x.rank - len(padding) // 2)
    return [*unpadded, *reversed(padding[::2])], [*unpadded, *reversed(padding[1::2])]


@lowers(aten.constant_pad_nd.default)
def pad_with_constant(site: Site, x: Value, padding: Sequence[int], value: float = 0) -> Value:
    if not any(padding):
        return x
    return site.builder.pad(x, *_amounts(x, padding), fill=site.builder.constant(value, x.dtype))


def _pad_by_mode(mode: str, site: Site, x: Value, padding: Sequence[int]) -> Value:
    return site.builder.pad_by_mode(x, *_amounts(x, padding), mode)


@lowers(aten._pad_circular.default)
def wrap(site: Site, x: Value, padding: Sequence[int]) -> Value:
    """Unlike the other modes, this one first removes what negative amounts ask for."""
    for length, low, high in zip(x.shape, *_amounts(x, padding), strict=True):
        if max(low, high) > length + min(low, high, 0):
            raise UnsupportedError("it wraps more elements than remain, so PyTorch's result is undefined")
    x = _pad_by_mode("circular", site, x, [min(amount, 0) for amount in padding])
    return _pad_by_mode("circular", site, x, [max(amount, 0) for amount in padding])


for _rank in (1, 2, 3):
    lowers(getattr(aten, f"replication_pad{_rank}d").default)(partial(_pad_by_mode, "edge"))
    lowers(getattr(aten, f"reflection_pad{_rank}d").default)(partial(_pad_by_mode, "reflect"))
