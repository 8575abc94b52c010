"""Views, slices and concatenation."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from ...builder import Value
from .arrays import (
    axes_of,
    cast,
    compare,
    concatenate,
    expand,
    flatten,
    per_axis,
    replaced,
    reshape,
    select,
    slice_axis,
    spread,
    take,
    transpose,
)
from .conversions import convert
from .table import Site, aten, lowers


@lowers(aten.view.default, aten.view_copy.default, aten._unsafe_view.default, aten.unsqueeze.default)
@lowers(aten.squeeze.default, aten.squeeze.dim, aten.squeeze.dims)
def view(site: Site, x: Value, *_: Any) -> Value:
    return reshape(x, site.shape)


@lowers(aten.expand.default)
def expand_to(site: Site, x: Value, size: Sequence[int], implicit: bool = False) -> Value:
    return expand(x, site.shape)


@lowers(aten.permute.default, aten.permute_copy.default)
def permute(site: Site, x: Value, dims: Sequence[int]) -> Value:
    return transpose(x, [dim % x.rank for dim in dims])


@lowers(aten.transpose.int, aten.t.default)
def swap_axes(site: Site, x: Value, first: int = 0, second: int = -1) -> Value:
    order = list(range(x.rank))
    if order:
        order[first], order[second] = order[second], order[first]
    return transpose(x, order)


@lowers(aten.flip.default)
def flip(site: Site, x: Value, dims: Sequence[int]) -> Value:
    return site.builder.reverse(x, axes_of(x, dims)) if dims else x


@lowers(aten.roll.default)
def roll(site: Site, x: Value, shifts: int | Sequence[int], dims: int | Sequence[int] = ()) -> Value:
    if not x.rank or 0 in x.shape:
        return x
    axes = [dims] if isinstance(dims, int) else dims
    if not axes:
        x, axes = flatten(x), [0]
    for shift, dim in zip(per_axis(shifts, len(axes)), axes, strict=True):
        axis, size = dim % x.rank, x.shape[dim]
        cut = -shift % size
        x = concatenate([slice_axis(x, axis, cut, size), slice_axis(x, axis, 0, cut)], axis)
    return reshape(x, site.shape)


def _triangle(direction: str, site: Site, x: Value, diagonal: int = 0) -> Value:
    # Vectors hold twice as many of the narrower positions.
    dtype = "i32" if sum(x.shape[-2:]) < 2**31 else "i64"
    rows, columns = (site.builder.iota(dtype, x.shape, x.rank - back) for back in (2, 1))
    diagonal = max(-x.shape[-2], min(diagonal, x.shape[-1]))
    return select(compare(columns, direction, rows + diagonal), x, 0)


lowers(aten.tril.default)(partial(_triangle, "LE"))
lowers(aten.triu.default)(partial(_triangle, "GE"))


@lowers(aten.repeat.default)
def repeat(site: Site, x: Value, repeats: Sequence[int]) -> Value:
    sizes = (1,) * (len(repeats) - x.rank) + x.shape
    paired = [size for pair in zip(repeats, sizes, strict=True) for size in pair]
    return reshape(spread(x, paired, range(len(paired) - 2 * x.rank + 1, len(paired), 2)), site.shape)


@lowers(aten.slice.Tensor)
def slice_of(
    site: Site, x: Value, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Value:
    start, end, _ = slice(start, end, step).indices(x.shape[dim])
    return slice_axis(x, dim % x.rank, start, max(start, end), step)


@lowers(aten.select.int)
def select_index(site: Site, x: Value, dim: int, index: int) -> Value:
    index %= x.shape[dim]
    return reshape(slice_axis(x, dim % x.rank, index, index + 1), site.shape)


@lowers(aten.split_with_sizes.default)
def split(site: Site, x: Value, sizes: Sequence[int], dim: int = 0) -> list[Value]:
    ends = accumulate(sizes)
    return [slice_axis(x, dim % x.rank, end - size, end) for size, end in zip(sizes, ends, strict=True)]


@lowers(aten.cat.default)
def cat(site: Site, parts: Sequence[Value], dim: int = 0) -> Value:
    # An empty vector may stand among tensors of any shape.
    rank = len(site.shape)
    return concatenate([cast(part, site.dtype) for part in parts if part.rank == rank], dim % rank)


@lowers(aten.slice_scatter.default)
def slice_scatter(
    site: Site,
    x: Value,
    source: Value,
    dim: int = 0,
    start: int | None = None,
    end: int | None = None,
    step: int = 1,
) -> Value:
    axis, source = dim % x.rank, convert(source, x.dtype)
    size, count = x.shape[axis], source.shape[axis]
    start = slice(start, end, step).indices(size)[0]
    if step == 1 or count <= 1:
        return concatenate(
            [slice_axis(x, axis, 0, start), source, slice_axis(x, axis, start + count, size)], axis
        )
    amounts = start, size - start - (count - 1) * step - 1, step - 1
    low, high, interior = (replaced([0] * x.rank, axis, amount) for amount in amounts)
    places = site.builder.pad(site.builder.constant(1, "i8", source.shape), low, high, interior)
    return select(compare(places, "NE", 0), site.builder.pad(source, low, high, interior), x)


@lowers(aten.select_scatter.default)
def select_scatter(site: Site, x: Value, source: Value, dim: int, index: int) -> Value:
    axis = dim % x.rank
    return slice_scatter(site, x, reshape(source, replaced(x.shape, axis, 1)), axis, index % x.shape[axis])


@lowers(aten.unfold.default)
def unfold(site: Site, x: Value, dim: int, size: int, step: int) -> Value:
    x = reshape(x, x.shape or [1])
    axis = dim % x.rank
    starts = np.arange(0, x.shape[axis] - size + 1, step)
    windows = take(x, axis, starts[:, None] + np.arange(size))
    return reshape(
        transpose(windows, [*range(axis + 1), *range(axis + 2, windows.rank), axis + 1]), site.shape
    )
