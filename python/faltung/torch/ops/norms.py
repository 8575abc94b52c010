"""Normalisation. Statistics are written in the form that the CPU target computes in one pass."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import torch

from ...builder import Value
from ...errors import UnsupportedError
from .arrays import apply, cast, mean_of, reshape, spread, spread_over, widen
from .table import Site, aten, lowers


def _standardize(x: Value, axes: Sequence[int], eps: float) -> tuple[Value, Value, Value]:
    """Also gives the mean, and the reciprocal of the standard deviation."""
    mean = mean_of(x, axes)
    deviation = x - spread_over(mean, x, axes)
    scale = apply("rsqrt", mean_of(deviation * deviation, axes) + eps)
    return deviation * spread_over(scale, x, axes), mean, scale


def _affine(x: Value, weight: Value | None, bias: Value | None, axes: Iterable[int]) -> Value:
    if weight is not None:
        x *= spread(cast(weight, x.dtype), x.shape, axes)
    return x if bias is None else x + spread(cast(bias, x.dtype), x.shape, axes)


@lowers(aten._native_batch_norm_legit_no_training.default)
def batch_norm(
    site: Site,
    x: Value,
    weight: Value | None,
    bias: Value | None,
    mean: Value,
    var: Value,
    momentum: float,
    eps: float,
) -> tuple[Value, None, None]:
    x = widen(x)
    scale = apply("rsqrt", cast(var, x.dtype) + eps)
    if weight is not None:
        scale *= cast(weight, x.dtype)
    offset = cast(mean, x.dtype) * scale
    return _affine(x, scale, -offset if bias is None else cast(bias, x.dtype) - offset, [1]), None, None


@lowers(aten._native_batch_norm_legit.no_stats)
def batch_norm_without_statistics(
    site: Site,
    x: Value,
    weight: Value | None,
    bias: Value | None,
    training: bool,
    momentum: float,
    eps: float,
) -> tuple[Value, Value, Value]:
    standard, mean, scale = _standardize(widen(x), [0, *range(2, x.rank)], eps)
    return _affine(standard, weight, bias, [1]), mean, scale


@lowers(aten._native_batch_norm_legit_functional.default)
def batch_norm_in_training(site: Site, *_: Any) -> None:
    raise UnsupportedError("it updates running statistics; is the model in eval mode?")


@lowers(aten.group_norm.default)
def group_norm(
    site: Site,
    x: Value,
    groups: int,
    weight: Value | None = None,
    bias: Value | None = None,
    eps: float = 1e-5,
    cudnn_enabled: bool = True,
) -> Value:
    batch, channels, *space = x.shape
    return native_group_norm(site, x, weight, bias, batch, channels, math.prod(space), groups, eps)[0]


@lowers(aten.layer_norm.default)
def layer_norm(
    site: Site,
    x: Value,
    shape: Sequence[int],
    weight: Value | None = None,
    bias: Value | None = None,
    eps: float = 1e-5,
    cudnn_enable: bool = True,
) -> Value:
    axes = range(x.rank - len(shape), x.rank)
    return _affine(_standardize(widen(x), axes, eps)[0], weight, bias, axes)


@lowers(aten.native_layer_norm.default)
def native_layer_norm(
    site: Site, x: Value, shape: Sequence[int], weight: Value | None, bias: Value | None, eps: float
) -> tuple[Value, ...]:
    axes = range(x.rank - len(shape), x.rank)
    standard, *statistics = _standardize(widen(x), axes, eps)
    kept = [*x.shape[: axes.start], *[1] * len(shape)]
    return _affine(standard, weight, bias, axes), *(reshape(statistic, kept) for statistic in statistics)


@lowers(aten.native_group_norm.default)
def native_group_norm(
    site: Site,
    x: Value,
    weight: Value | None,
    bias: Value | None,
    n: int,
    c: int,
    hw: int,
    groups: int,
    eps: float,
) -> tuple[Value, Value, Value]:
    grouped = reshape(widen(x), [n, groups, c // groups, *x.shape[2:]])
    standard, mean, scale = _standardize(grouped, range(2, grouped.rank), eps)
    return _affine(reshape(standard, x.shape), weight, bias, [1]), mean, scale


@lowers(aten.rms_norm.default)
def rms_norm(
    site: Site, x: Value, shape: Sequence[int], weight: Value | None = None, eps: float | None = None
) -> Value:
    x, axes = widen(x), range(x.rank - len(shape), x.rank)
    if eps is None:
        eps = torch.finfo(torch.float64 if x.dtype == "f64" else torch.float32).eps
    return _affine(x * spread_over(apply("rsqrt", mean_of(x * x, axes) + eps), x, axes), weight, None, axes)
