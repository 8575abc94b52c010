"""Sums and extremes along axes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from ...builder import Value
from .arrays import (
    apply,
    axes_of,
    cast,
    compare,
    extreme_of,
    reshape,
    select,
    sum_of,
    wide,
    widen,
)
from .bounds import as_places
from .conversions import convert
from .table import Site, aten, lowers

Dims = int | Sequence[int] | None


def _accumulator(site: Site, x: Value) -> Value:
    return widen(convert(x, site.dtype))


@lowers(aten.sum.default, aten.sum.dim_IntList)
def total(site: Site, x: Value, dim: Dims = None, keepdim: bool = False, dtype: Any = None) -> Value:
    return reshape(sum_of(_accumulator(site, x), axes_of(x, dim)), site.shape)


@lowers(aten.mean.default, aten.mean.dim)
def mean(site: Site, x: Value, dim: Dims = None, keepdim: bool = False, dtype: Any = None) -> Value:
    return reshape(site.builder.mean(cast(x, wide(site.dtype)), axes_of(x, dim)), site.shape)


@lowers(aten.prod.default, aten.prod.dim_int)
def product(site: Site, x: Value, dim: Dims = None, keepdim: bool = False, dtype: Any = None) -> Value:
    return reshape(site.builder.reduce(_accumulator(site, x), "multiply", axes_of(x, dim), 1), site.shape)


@lowers(aten.var_mean.correction)
def variance_and_mean(
    site: Site, x: Value, dim: Dims = None, correction: float | None = None, keepdim: bool = False
) -> tuple[Value, Value]:
    x, axes = widen(x), axes_of(x, dim)
    centre = x.builder.mean(x, axes)
    deviation = x - x.builder.spread_over(centre, x, axes)
    freedom = max(math.prod(x.shape[axis] for axis in axes) - (1 if correction is None else correction), 0)
    return reshape(sum_of(deviation * deviation, axes) / freedom, site.shape), reshape(centre, site.shape)


@lowers(aten.var.correction)
def variance(site: Site, *args: Any, **kwargs: Any) -> Value:
    return variance_and_mean(site, *args, **kwargs)[0]


def _extreme(combiner: str, site: Site, x: Value, dim: Dims = None, keepdim: bool = False) -> Value:
    return reshape(extreme_of(x, axes_of(x, dim), combiner), site.shape)


def _truth(combiner: str, site: Site, x: Value, dim: Dims = None, keepdim: bool = False) -> Value:
    x = cast(x, "i1")
    return x if dim == [] else _extreme(combiner, site, x, dim)


def first_place_of(best: Value, x: Value, axis: int) -> Value:
    """The first position along `axis` where `x` has its extreme `best`, which may be NaN."""
    size = x.shape[axis]
    is_best = apply("or", compare(x, "EQ", x.builder.spread_over(best, x, [axis])), compare(x, "NE", x))
    places = x.builder.iota("i32" if size < 2**31 else "i64", x.shape, axis)
    return cast(extreme_of(select(is_best, places, size - 1), [axis], "minimum"), "i64")


def _extreme_with_index(
    combiner: str, site: Site, x: Value, dim: int | None = None, keepdim: bool = False
) -> tuple[Value, Value]:
    if dim is None or x.rank == 0:
        x, dim = reshape(x, [math.prod(x.shape)]), 0
    axes = axes_of(x, dim)
    best = extreme_of(x, axes, combiner)
    index = first_place_of(best, x, axes[0])
    return reshape(best, site.shape), as_places(site, reshape(index, site.shape), x.shape[axes[0]])


def _index_of_extreme(combiner: str, *args: Any, **kwargs: Any) -> Value:
    return _extreme_with_index(combiner, *args, **kwargs)[1]


for _name, _combiner, _quantifier in (("max", "maximum", aten.any), ("min", "minimum", aten.all)):
    lowers(getattr(aten, f"a{_name}").default, getattr(aten, _name).default)(partial(_extreme, _combiner))
    lowers(getattr(aten, _name).dim)(partial(_extreme_with_index, _combiner))
    lowers(getattr(aten, f"arg{_name}").default)(partial(_index_of_extreme, _combiner))
    lowers(_quantifier.default, _quantifier.dim, _quantifier.dims)(partial(_truth, _combiner))
