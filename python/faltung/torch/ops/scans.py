"""Running sums, products and extremes along an axis."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from ...builder import Operand, Value
from .arrays import (
    apply,
    at_least_vector,
    axes_of,
    compare,
    replaced,
    reshape,
    select,
    slice_axis,
    widen,
)
from .bounds import as_places
from .conversions import convert
from .table import Site, aten, lowers


def _doubling(x: Value, axis: int, combine: Callable[[Value, Value], Value], identity: Operand) -> Value:
    """Each step doubles the number of elements that have been combined."""
    size, zeros = x.shape[axis], [0] * x.rank
    for shift in (1 << step for step in range(max(size - 1, 0).bit_length())):
        earlier = slice_axis(x, axis, 0, size - shift)
        x = combine(x, x.builder.pad(earlier, replaced(zeros, axis, shift), zeros, fill=identity))
    return x


def scan(x: Value, axis: int, combiner: str) -> Value:
    return _doubling(x, axis, partial(apply, combiner), x.builder.identity(combiner, x.dtype))


def _accumulate(combiner: str, site: Site, x: Value, dim: int, dtype: Any = None) -> Value:
    x = widen(convert(x, site.dtype))
    return scan(x, dim % x.rank, combiner) if x.rank else x


def _running_extreme(combiner: str, site: Site, x: Value, dim: int) -> tuple[Value, Value]:
    """Of equal elements, and of NaNs, the last one counts."""
    x = at_least_vector(x)
    (axis,) = axes_of(x, dim)
    best = scan(x, axis, combiner)
    is_best = apply("or", compare(x, "EQ", best), compare(x, "NE", x))
    places = scan(select(is_best, site.builder.iota("i64", x.shape, axis), 0), axis, "maximum")
    return reshape(best, site.shape), as_places(site, reshape(places, site.shape), x.shape[axis])


lowers(aten.cumsum.default)(partial(_accumulate, "add"))
lowers(aten.cumprod.default)(partial(_accumulate, "multiply"))
lowers(aten.cummax.default)(partial(_running_extreme, "maximum"))
lowers(aten.cummin.default)(partial(_running_extreme, "minimum"))


def _log_add_exp(x: Value, y: Value) -> Value:
    # Two equal infinities have no difference.
    gap = select(compare(x, "EQ", y), 0, apply("abs", x - y))
    return apply("maximum", x, y) + apply("log_plus_one", apply("exponential", -gap))


@lowers(aten.logcumsumexp.default, aten._logcumsumexp.default)
def log_sum_exp(site: Site, x: Value, dim: int) -> Value:
    return _doubling(widen(x), dim % x.rank, _log_add_exp, -math.inf) if x.rank else x
