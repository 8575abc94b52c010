"""Writing at indices that tensors hold. Of writes that meet, the last one stays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

from ...builder import Operand, Value
from ...element_types import FLOATS
from .arrays import (
    apply,
    at_least_vector,
    cast,
    compare,
    expand,
    flatten,
    replaced,
    reshape,
    select,
    slice_axis,
    spread,
    sum_of,
    take,
    transpose,
    widen,
)
from .conversions import stored
from .coordinates import advanced, along, checked, is_mask, stack
from .scans import scan
from .table import Site, aten, lowers

_COMBINERS = {
    **{"add": "add", "sum": "add", "mean": "add", "multiply": "multiply", "prod": "multiply"},
    **{"amax": "maximum", "max": "maximum", "amin": "minimum", "min": "minimum"},
}


def write_at(
    x: Value,
    coordinates: Value,
    updates: Value,
    axes: Sequence[int],
    reduce: str | None,
    include_self: bool = True,
) -> Value:
    """`Builder.scatter` with one of PyTorch's reductions. Without `include_self`, it starts afresh."""
    builder = x.builder
    if 0 in x.shape or 0 in updates.shape:
        return x
    if reduce is None:
        return builder.scatter(x, coordinates, updates, axes)
    combiner = _COMBINERS[reduce]
    if combiner in ("add", "multiply"):
        x, updates = widen(x), widen(updates)
    if not include_self:
        x = builder.scatter(x, coordinates, builder.identity(combiner, x.dtype, updates.shape), axes)
    result = builder.scatter(x, coordinates, updates, axes, combiner)
    if reduce != "mean":
        return result
    before, ones = (
        builder.constant(include_self, x.dtype, x.shape),
        builder.constant(1, x.dtype, updates.shape),
    )
    counts = builder.scatter(before, coordinates, ones, axes, "add")
    counts = select(compare(counts, "EQ", 0), 1, counts)
    if x.dtype in FLOATS:
        return result / counts
    return result / counts - cast(compare(apply("remainder", result, counts), "LT", 0), x.dtype)


def _ranks_of(mask: Value) -> Value:
    """For each element of a mask, how many before it are set."""
    flags = cast(flatten(mask), "i64")
    return reshape(scan(flags, 0, "add") - flags, mask.shape)


def _put_by_mask(site: Site, x: Value, first: int, mask: Value, values: Value, accumulate: bool) -> Value:
    mask, end = cast(mask, "i1"), first + mask.rank
    # The axes of the values are those of `x`, with one for the selected elements in place of the mask's.
    rank = x.rank - mask.rank + 1
    values = reshape(values, ((1,) * rank + values.shape)[-rank:])
    count = values.shape[first]
    if count == 1:
        values = reshape(values, replaced(values.shape, first, *[1] * mask.rank))
    else:
        selected = sum_of(cast(mask, "i64"), range(mask.rank))
        site.require(compare(selected, "EQ", count), f"shape mismatch: a mask does not select {count} places")
        if count == 0:
            return x
        values = take(values, first, _ranks_of(mask))
    values = expand(values, x.shape)
    return select(spread(mask, x.shape, range(first, end)), x + values if accumulate else values, x)


@lowers(aten.index_put.default, aten._unsafe_index_put.default)
def index_put(
    site: Site, x: Value, indices: Sequence[Value | None], values: Value, accumulate: bool = False
) -> Value:
    values = stored(site, values, values.shape)
    given = [(axis, index) for axis, index in enumerate(indices) if index is not None]
    if len(given) == 1 and is_mask(given[0][1]):
        return _put_by_mask(site, x, *given[0], values, accumulate)

    coordinates, axes, start = advanced(site, x, indices)
    kept = [size for axis, size in enumerate(x.shape) if axis not in axes]
    shape, end = [*kept[:start], *coordinates.shape[:-1], *kept[start:]], start + coordinates.rank - 1
    values = expand(reshape(values, values.shape[max(values.rank - len(shape), 0) :]), shape)
    updates = transpose(values, [*range(start, end), *range(start), *range(end, len(shape))])
    return write_at(x, coordinates, updates, axes, "add" if accumulate else None)


@lowers(aten.masked_scatter.default)
def masked_scatter(site: Site, x: Value, mask: Value, source: Value) -> Value:
    x, mask, count = expand(x, site.shape), expand(mask, site.shape), math.prod(source.shape)
    if count < math.prod(site.shape):
        selected = sum_of(cast(mask, "i64"), range(mask.rank))
        site.require(
            compare(selected, "LE", count), f"a mask selects more than the source's {count} elements"
        )
    return select(mask, take(flatten(source), 0, _ranks_of(mask)), x) if count else x


@lowers(aten.put.default)
def put(site: Site, x: Value, indices: Value, source: Value, accumulate: bool = False) -> Value:
    places = flatten(checked(site, indices, math.prod(x.shape), from_end=True))
    return reshape(
        write_at(flatten(x), stack([places]), flatten(source), [0], "add" if accumulate else None), x.shape
    )


@lowers(aten.scatter.src, aten.scatter.value, aten.scatter.reduce, aten.scatter.value_reduce)
@lowers(aten.scatter_reduce.two)
def scatter(
    site: Site,
    x: Value,
    dim: int,
    indices: Value,
    source: Operand,
    reduce: str | None = None,
    include_self: bool = True,
) -> Value:
    if 0 in indices.shape:
        return x
    x = at_least_vector(x)
    places = at_least_vector(checked(site, indices, x.shape[dim], "value"))
    if isinstance(source, Value):
        source = at_least_vector(source)
        for axis, size in enumerate(places.shape):
            source = slice_axis(source, axis, 0, size)
    updates = stored(site, source, places.shape)
    return reshape(
        write_at(x, along(places, dim % x.rank), updates, range(x.rank), reduce, include_self), site.shape
    )


lowers(aten.scatter_add.default)(partial(scatter, reduce="add"))


def _write_slices(
    site: Site,
    x: Value,
    dim: int,
    places: Value,
    source: Operand,
    reduce: str | None = None,
    include_self: bool = True,
) -> Value:
    x, places = at_least_vector(x), at_least_vector(places)
    axis = dim % x.rank
    updates = stored(site, source, replaced(x.shape, axis, *places.shape))
    updates = transpose(updates, [axis, *range(axis), *range(axis + 1, x.rank)])
    return reshape(write_at(x, stack([places]), updates, [axis], reduce, include_self), site.shape)


def _length(x: Value, dim: int) -> int:
    return x.shape[dim] if x.rank else 1


@lowers(aten.index_copy.default, aten.index_reduce.default)
def index_reduce(
    site: Site,
    x: Value,
    dim: int,
    indices: Value,
    source: Value,
    reduce: str | None = None,
    include_self: bool = True,
) -> Value:
    return _write_slices(site, x, dim, checked(site, indices, _length(x, dim)), source, reduce, include_self)


@lowers(aten.index_add.default)
def index_add(site: Site, x: Value, dim: int, indices: Value, source: Value, alpha: float = 1) -> Value:
    # PyTorch hands these cases to `scatter_add`, which has another exception.
    is_scatter = x.rank > 1 and dim % x.rank in (0, x.rank - 1) and indices.dtype == "i64" and alpha == 1
    places = checked(site, indices, _length(x, dim), "value" if is_scatter else "index")
    if alpha != 1:
        source = source * stored(site, alpha, source.shape)
    return _write_slices(site, x, dim, places, source, "add")


@lowers(aten.index_fill.int_Scalar, aten.index_fill.int_Tensor)
def index_fill(site: Site, x: Value, dim: int, indices: Value, value: Operand) -> Value:
    return _write_slices(site, x, dim, checked(site, indices, _length(x, dim), from_end=True), value)


@lowers(aten.diagonal_scatter.default)
def diagonal_scatter(
    site: Site, x: Value, source: Value, offset: int = 0, dim1: int = 0, dim2: int = 1
) -> Value:
    steps = site.builder.iota("i64", source.shape[-1:])
    coordinates = stack([steps + max(-offset, 0), steps + max(offset, 0)])
    updates = site.builder.move_axes(stored(site, source, source.shape), source.rank - 1, 0)
    return write_at(x, coordinates, updates, [dim1 % x.rank, dim2 % x.rank], None)
