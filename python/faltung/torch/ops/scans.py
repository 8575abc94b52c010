"""Running sums, products and extremes along an axis."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ...builder import Value
from .arrays import (
    apply,
    at_least_vector,
    axes_of,
    cast,
    compare,
    concatenate,
    replaced,
    reshape,
    select,
    slice_axis,
    spread,
    widen,
)
from .bounds import as_places
from .conversions import convert
from .table import Site, aten, lowers

# Of any number of terms, in their order.
Combine = Callable[[Sequence[Value]], Value]

# A block fills a vector of a CPU.
_BLOCK = 8


def _columns_of(x: Value, axis: int) -> list[Value]:
    return [reshape(slice_axis(x, axis, k, k + 1), replaced(x.shape, axis)) for k in range(x.shape[axis])]


def _within_block(
    x: Value, axis: int, before: list[Value], combine: Combine, identity: Value, lag: int
) -> Value:
    """Each result takes all that is `before` the block, and a term for each place in it."""

    def along(column: Value) -> Value:
        return spread(column, x.shape, [other for other in range(x.rank) if other != axis])

    places, unused = x.builder.iota("i32", x.shape, axis), spread(identity, x.shape, [])
    terms = [
        select(compare(places, "GE", first), along(column), unused) if first else along(column)
        for first, column in zip(range(lag, x.shape[axis]), _columns_of(x, axis), strict=False)
    ]
    return combine([*map(along, before), *terms] or [unused])


def _scan(x: Value, axis: int, combine: Combine, identity: Value, lag: int = 0) -> Value:
    """Takes linear time. With a `lag` of 1, each result leaves its own element out."""
    size = x.shape[axis]
    if size <= _BLOCK:
        return _within_block(x, axis, [], combine, identity, lag)
    count = size // _BLOCK
    whole = slice_axis(x, axis, 0, count * _BLOCK)
    blocks = reshape(whole, replaced(x.shape, axis, count, _BLOCK))
    totals = combine(_columns_of(blocks, axis + 1))
    before = _scan(totals, axis, combine, identity, lag=1)
    result = reshape(_within_block(blocks, axis + 1, [before], combine, identity, lag), whole.shape)
    if whole.shape == x.shape:
        return result
    last = [_columns_of(slice_axis(part, axis, count - 1, count), axis)[0] for part in (before, totals)]
    rest = _within_block(slice_axis(x, axis, count * _BLOCK, size), axis, last, combine, identity, lag)
    return concatenate([result, rest], axis)


def _in_pairs(combiner: str, terms: Sequence[Value]) -> Value:
    """A tree is quicker than a chain, and rounds less."""
    if len(terms) == 1:
        return terms[0]
    half = len(terms) // 2
    return apply(combiner, _in_pairs(combiner, terms[:half]), _in_pairs(combiner, terms[half:]))


def scan(x: Value, axis: int, combiner: str) -> Value:
    return _scan(x, axis, partial(_in_pairs, combiner), x.builder.identity(combiner, x.dtype))


def _accumulate(combiner: str, site: Site, x: Value, dim: int, dtype: Any = None) -> Value:
    x = widen(convert(x, site.dtype))
    return scan(x, dim % x.rank, combiner) if x.rank else x


def _running_extreme(combiner: str, site: Site, x: Value, dim: int) -> tuple[Value, Value]:
    """Of equal elements, and of NaNs, the last one counts."""
    x = at_least_vector(x)
    (axis,) = axes_of(x, dim)
    best = scan(x, axis, combiner)
    is_best = apply("or", compare(x, "EQ", best), compare(x, "NE", x))
    places = site.builder.iota("i32" if x.shape[axis] < 2**31 else "i64", x.shape, axis)
    places = cast(scan(select(is_best, places, 0), axis, "maximum"), "i64")
    return reshape(best, site.shape), as_places(site, reshape(places, site.shape), x.shape[axis])


lowers(aten.cumsum.default)(partial(_accumulate, "add"))
lowers(aten.cumprod.default)(partial(_accumulate, "multiply"))
lowers(aten.cummax.default)(partial(_running_extreme, "maximum"))
lowers(aten.cummin.default)(partial(_running_extreme, "minimum"))


def _log_sum_exp(terms: Sequence[Value]) -> Value:
    peak = _in_pairs("maximum", terms)
    powers = [apply("exponential", term - peak) for term in terms]
    # Beside the one of a peak, small powers would be rounded away.
    peaks = _in_pairs("add", [apply("floor", power) for power in powers])
    rest = _in_pairs("add", [power - apply("floor", power) for power in powers])
    # An infinity has no difference from itself.
    return select(apply("is_finite", peak), peak + apply("log_plus_one", peaks - 1 + rest), peak)


@lowers(aten.logcumsumexp.default, aten._logcumsumexp.default)
def log_sum_exp(site: Site, x: Value, dim: int) -> Value:
    x = widen(x)
    return _scan(x, dim % x.rank, _log_sum_exp, site.builder.constant(-math.inf, x.dtype)) if x.rank else x
