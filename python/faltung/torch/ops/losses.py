"""Losses whose targets are indices, and distances. PyTorch's decompositions cover the other losses."""

from __future__ import annotations

import math

import numpy as np

from ...builder import Value
from .arrays import (
    apply,
    cast,
    compare,
    expand,
    extreme_of,
    replaced,
    reshape,
    select,
    sum_of,
    take,
    widen,
)
from .coordinates import take_along
from .table import Site, aten, lowers

_NO_REDUCTION, _MEAN = 0, 1


@lowers(aten.nll_loss_forward.default, aten.nll_loss2d_forward.default)
def negative_log_likelihood(
    site: Site, x: Value, target: Value, weight: Value | None, reduction: int, ignore_index: int
) -> tuple[Value, Value]:
    x = reshape(x, (1, *x.shape)) if x.rank == 1 else x
    classes, target = x.shape[1], reshape(cast(target, "i64"), replaced(x.shape, 1, 1))
    counts = compare(target, "NE", ignore_index)
    is_class = apply("and", compare(target, "GE", 0), compare(target, "LT", classes))
    message = f"a target is out of bounds for {classes} classes"
    site.require(apply("or", is_class, apply("not", counts)), message, "index")

    chosen = widen(take_along(x, 1, target))
    weights = (
        cast(counts, chosen.dtype) if weight is None else select(counts, widen(take(weight, 0, target)), 0)
    )
    losses, axes = select(counts, -chosen * weights, 0), range(x.rank)
    total_weight = sum_of(weights, axes)
    if reduction == _NO_REDUCTION:
        return reshape(losses, site.shape), total_weight
    return sum_of(losses, axes) / total_weight if reduction == _MEAN else sum_of(losses, axes), total_weight


def _norm_of_rows(x: Value, p: float) -> Value:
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
    return _norm_of_rows(expand(widen(x), shape) - expand(widen(y), shape), p)


@lowers(aten._pdist_forward.default)
def distances_within(site: Site, x: Value, p: float = 2) -> Value:
    if 0 in x.shape or 0 in site.shape:
        return site.builder.constant(0, x.dtype, site.shape)
    first, second = np.triu_indices(x.shape[0], 1)
    return _norm_of_rows(widen(take(x, 0, first)) - widen(take(x, 0, second)), p)
