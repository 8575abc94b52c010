"""Sorting, and picking elements by their rank.

PyTorch leaves the order of equal elements open, but 16-bit and integer scores tie all the time. So the rules
ask for the algorithms that its CPU kernels use, and give the same indices.
"""

from __future__ import annotations

import math
from functools import partial

from ...builder import Value
from ...element_types import FLOATS
from .arrays import (
    apply,
    at_least_vector,
    cast,
    compare,
    concatenate,
    extreme_of,
    flatten,
    promote,
    reshape,
    select,
    slice_axis,
    sum_of,
    transpose,
    widen,
)
from .bounds import as_places
from .coordinates import take_along
from .reductions import first_place_of
from .scans import scan
from .table import Site, aten, lowers

# From this length on, PyTorch has a radix sort, which is stable, for a rising vector of integers.
_RADIX_LENGTH = 32768
# It keeps the best of a row in a heap if the row is this many times longer.
_HEAP_RATIO = 64


def _rows_of(x: Value, dim: int) -> tuple[Value, int]:
    """`x` with the axis `dim` last, and where that axis was."""
    x = at_least_vector(x)
    axis = dim % x.rank
    return transpose(x, [*range(axis), *range(axis + 1, x.rank), axis]), axis


def _keys_of(x: Value, descending: bool) -> Value:
    """The largest key comes first. All NaNs are equal and above infinity, and both zeros are equal."""
    if x.dtype not in FLOATS:
        return x if descending else apply("not", x)
    x = widen(x)
    keys = select(compare(x, "EQ", 0), 0, x if descending else -x)
    return select(compare(x, "NE", x), math.copysign(math.nan, 1 if descending else -1), keys)


def _order(rows: Value, count: int, descending: bool, method: str | None) -> Value:
    """The places of the first `count` elements of each sorted row. Without a method it is stable."""
    return rows.builder.top_k(_keys_of(rows, descending), count, method)


def _picked(site: Site, rows: Value, axis: int, places: Value) -> tuple[Value, Value]:
    def restored(result: Value) -> Value:
        last = result.rank - 1
        return reshape(transpose(result, [*range(axis), last, *range(axis, last)]), site.shape)

    values = take_along(rows, rows.rank - 1, places)
    return restored(values), as_places(site, restored(places), rows.shape[-1])


@lowers(aten.sort.default, aten.sort.stable)
def sort(
    site: Site, x: Value, dim: int = -1, descending: bool = False, stable: bool | None = None
) -> tuple[Value, Value]:
    rows, axis = _rows_of(x, dim)
    length = rows.shape[-1]
    is_radix = x.rank == 1 and x.dtype not in (*FLOATS, "i1") and not descending and length >= _RADIX_LENGTH
    return _picked(site, rows, axis, _order(rows, length, descending, None if stable or is_radix else "sort"))


@lowers(aten.topk.default)
def top_k(
    site: Site, x: Value, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> tuple[Value, Value]:
    rows, axis = _rows_of(x, dim)
    method = "nth_element_then_sort" if sorted else "nth_element"
    if k * _HEAP_RATIO <= rows.shape[-1]:
        method = "partial_sort"
    return _picked(site, rows, axis, _order(rows, k, largest, method))


@lowers(aten.kthvalue.default)
def kth_value(site: Site, x: Value, k: int, dim: int = -1, keepdim: bool = False) -> tuple[Value, None]:
    """Which of equal elements PyTorch names depends on a selection of its own."""
    rows, axis = _rows_of(x, dim)
    places = slice_axis(_order(rows, k, False, "nth_element"), rows.rank - 1, k - 1, k)
    return _picked(site, rows, axis, places)[0], None


def _median(skips_nans: bool, site: Site, x: Value, dim: int, keepdim: bool = False) -> tuple[Value, Value]:
    """The lower of two middle elements. Otherwise, or where there is nothing else, the first NaN."""
    rows, axis = _rows_of(x, dim)
    last, length = rows.rank - 1, rows.shape[-1]
    half, kept = (length - 1) // 2, (*rows.shape[:-1], 1)
    order = cast(_order(rows, half + 1, False, None), "i64")
    places = slice_axis(order, last, half, half + 1)
    if x.dtype in FLOATS:
        is_nan = compare(rows, "NE", rows)
        if skips_nans:
            numbers = reshape(length - sum_of(cast(is_nan, "i64"), [last]), kept)
            places = take_along(order, last, select(compare(numbers, "EQ", 0), half, (numbers - 1) / 2))
        else:
            own = site.builder.iota("i64", rows.shape, last)
            first_nan = reshape(extreme_of(select(is_nan, own, length), [last], "minimum"), kept)
            places = select(compare(first_nan, "LT", length), first_nan, places)
    return _picked(site, rows, axis, places)


def _median_of_all(skips_nans: bool, site: Site, x: Value) -> Value:
    if 0 in x.shape:
        return promote(site, math.nan if x.dtype in FLOATS else 0)
    return _median(skips_nans, site, flatten(x), 0)[0]


for _op, _skips_nans in ((aten.median, False), (aten.nanmedian, True)):
    lowers(_op.dim)(partial(_median, _skips_nans))
    lowers(_op.default)(partial(_median_of_all, _skips_nans))


@lowers(aten.mode.default)
def mode(site: Site, x: Value, dim: int = -1, keepdim: bool = False) -> tuple[Value, Value]:
    """The end of the first of the longest runs of equal elements in the sorted row."""
    rows, axis = _rows_of(x, dim)
    last, length = rows.rank - 1, rows.shape[-1]
    order = _order(rows, length, False, "sort")
    ordered, own = take_along(rows, last, order), site.builder.iota("i64", rows.shape, last)
    before = concatenate([slice_axis(ordered, last, 0, 1), slice_axis(ordered, last, 0, length - 1)], last)
    repeats = own - scan(select(compare(ordered, "NE", before), own, 0), last, "maximum")
    end = first_place_of(extreme_of(repeats, [last]), repeats, last)
    return _picked(site, rows, axis, take_along(order, last, reshape(end, (*end.shape, 1))))
