"""Distances between rows."""

from __future__ import annotations

import math

import numpy as np

from ...builder import Value
from .arrays import apply, expand, extreme_of, replaced, reshape, sum_of, take, widen
from .table import Site, aten, lowers


def norm_of_rows(x: Value, p: float) -> Value:
    x, last = apply("abs", x), [x.rank - 1]
    if p == 0:
        return sum_of(apply("minimum", apply("ceil", x), 1), last)
    if p == 1:
        return sum_of(x, last)
    if p == 2:
        return apply("sqrt", sum_of(x * x, last))
    if p == math.inf:
        return apply("maximum", extreme_of(x, last), 0)
    return apply("power", sum_of(apply("power", x, p), last), 1 / p)


@lowers(aten._cdist_forward.default)
def distances(site: Site, x: Value, y: Value, p: float, compute_mode: int | None) -> Value:
    shape = (*site.shape, x.shape[-1])
    x, y = (
        reshape(x, replaced(x.shape, x.rank - 1, 1, shape[-1])),
        reshape(y, (*y.shape[:-2], 1, *y.shape[-2:])),
    )
    return norm_of_rows(expand(widen(x), shape) - expand(widen(y), shape), p)


@lowers(aten._pdist_forward.default)
def distances_within(site: Site, x: Value, p: float = 2) -> Value:
    if 0 in x.shape or 0 in site.shape:
        return site.builder.constant(0, x.dtype, site.shape)
    first, second = np.triu_indices(x.shape[0], 1)
    return norm_of_rows(widen(take(x, 0, first)) - widen(take(x, 0, second)), p)
