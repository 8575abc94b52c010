"""Finding places in sorted sequences, and what is built on that: repeats and histograms."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import fx

from ...builder import Operand, Value
from .arrays import (
    apply,
    cast,
    compare,
    expand,
    extreme_of,
    flatten,
    promote,
    select,
    spread,
    sum_of,
    take,
)
from .bounds import as_places, require_within
from .coordinates import checked, stack, take_along
from .scans import scan
from .table import DTYPES, Site, aten, lowers


def search(rows: Value, wanted: Value, right: bool) -> Value:
    """Bisects each row for the elements of the same row of `wanted`. With `right`, equal ones are passed."""
    length, builder = rows.shape[-1], rows.builder
    low, high = (builder.constant(end, "i64", wanted.shape) for end in (0, length))
    for _ in range(length.bit_length()):
        middle = (low + high) / 2
        found = take(rows, 0, middle) if rows.rank == 1 else take_along(rows, rows.rank - 1, middle)
        # Written so that a NaN is after everything.
        stops = apply("or", compare(found, "GT" if right else "GE", wanted), compare(low, "EQ", high))
        low, high = select(stops, low, middle + 1), select(stops, middle, high)
    return low


@lowers(aten.searchsorted.Tensor, aten.searchsorted.Scalar)
def search_sorted(
    site: Site,
    rows: Value,
    wanted: Operand,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Value | None = None,
) -> Value:
    examples: Any = fx.node.map_arg(site.node.args[:2], lambda node: node.meta["val"])
    dtype, length = DTYPES[torch.result_type(*examples)], rows.shape[-1]
    if sorter is not None:
        rows = take_along(rows, rows.rank - 1, checked(site, sorter, length, "value"))
    places = search(cast(rows, dtype), promote(site, wanted, dtype), right or side == "right")
    return as_places(site, places, length + 1)


@lowers(aten.bucketize.Tensor, aten.bucketize.Scalar)
def bucketize(site: Site, x: Operand, boundaries: Value, **options: bool) -> Value:
    return search_sorted(site, boundaries, x, options.get("out_int32", False), options.get("right", False))


def _owners(counts: Value, total: int) -> Value:
    """For each of `total` places, the element of `counts` whose run covers it."""
    return search(scan(cast(counts, "i64"), 0, "add"), counts.builder.iota("i64", [total]), right=True)


@lowers(aten.repeat_interleave.Tensor)
def repeat_interleave(site: Site, repeats: Value, output_size: int | None = None) -> Value:
    (total,) = site.shape
    require_within(site, repeats, 0, 2**63 - 1, "repeats can not be negative", "value")
    site.require(
        compare(sum_of(cast(repeats, "i64"), [0]), "EQ", total), f"the repeats do not add up to {total}"
    )
    return as_places(site, _owners(repeats, total), repeats.shape[0])


@lowers(aten.nonzero_static.default)
def nonzero_static(site: Site, x: Value, size: int, fill_value: int = -1) -> Value:
    if 0 in site.shape or 0 in x.shape:
        return promote(site, fill_value)
    places = _owners(flatten(cast(x, "i1")), size)
    coordinates = [
        apply("remainder", places / math.prod(x.shape[axis + 1 :]), extent)
        for axis, extent in enumerate(x.shape)
    ]
    is_found = spread(compare(places, "LT", math.prod(x.shape)), site.shape, [0])
    return select(is_found, stack(coordinates), fill_value)


@lowers(aten.histc.default)
def histogram(site: Site, x: Value, bins: int = 100, min: float = 0, max: float = 0) -> Value:
    x, counts = flatten(x), site.builder.constant(0, "i64", [bins])
    if 0 in x.shape:
        return counts
    low, high = (site.builder.constant(end, "f64") for end in (min, max))
    if min == max:
        low, high = (cast(extreme_of(x, [0], combiner), "f64") for combiner in ("minimum", "maximum"))
        margin = cast(compare(low, "EQ", high), "f64")
        low, high = low - margin, high + margin
        site.require(apply("is_finite", high - low), "the range of a histogram is not finite")
    low, high = (expand(cast(end, x.dtype), x.shape) for end in (low, high))
    places = apply("minimum", cast((x - low) * bins / (high - low), "i64"), bins - 1)
    is_inside = apply("and", compare(x, "GE", low), compare(x, "LE", high))
    return site.builder.scatter(counts, stack([places]), cast(is_inside, "i64"), [0], "add")
