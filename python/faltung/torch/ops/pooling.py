"""Pooling over the last one to three axes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from ...builder import Value
from .arrays import per_axis, reshape, widen
from .coordinates import along, checked
from .table import Site, aten, lowers

Sizes = int | Sequence[int]


def _window(
    rank: int,
    kernel_size: Sizes,
    stride: Sizes = (),
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
) -> dict[str, Any]:
    return {
        "sizes": per_axis(kernel_size, rank),
        "strides": per_axis(stride or kernel_size, rank),
        "padding": [(amount, amount) for amount in per_axis(padding, rank)],
        "dilations": per_axis(dilation, rank),
        "ceil_mode": ceil_mode,
    }


def _max_pool(rank: int, site: Site, x: Value, *window: Any) -> Value:
    return site.builder.max_pool(x, **_window(rank, *window))


def _max_pool_with_indices(rank: int, site: Site, x: Value, *window: Any) -> tuple[Value, Value | None]:
    if not any(pick.args[1] == 1 and pick.users for pick in site.node.users):
        return _max_pool(rank, site, x, *window), None
    return site.builder.max_pool_with_indices(x, **_window(rank, *window))


def _average_pool(
    rank: int,
    site: Site,
    x: Value,
    size: Sizes,
    stride: Sizes = (),
    padding: Sizes = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Value:
    window = _window(rank, size, stride, padding, ceil_mode=ceil_mode)
    return site.builder.average_pool(
        x, count_padding=count_include_pad, divisor=divisor_override or 0, **window
    )


def _adaptive_average_pool(rank: int, site: Site, x: Value, output_size: Sizes) -> Value:
    return site.builder.adaptive_average_pool(x, site.shape[-rank:])


def _adaptive_max_pool(rank: int, site: Site, x: Value, output_size: Sizes) -> tuple[Value, Value]:
    return site.builder.adaptive_max_pool(x, site.shape[-rank:])


def _put_back(rank: int, site: Site, x: Value, indices: Value, combiner: str | None) -> Value:
    """Writes each element among zeros, at its flat position in the pooled axes."""
    planes, size = math.prod(x.shape[:-rank]), math.prod(site.shape[-rank:])
    shape = planes, math.prod(x.shape[-rank:])
    places = along(reshape(checked(site, indices, size, "value"), shape), 1)
    zeros = site.builder.constant(0, x.dtype, (planes, size))
    return reshape(site.builder.scatter(zeros, places, reshape(x, shape), [0, 1], combiner), site.shape)


def _max_unpool(rank: int, site: Site, x: Value, indices: Value, *sizes: Sizes) -> Value:
    return _put_back(rank, site, x, indices, None)


def _max_pool_gradient(rank: int, site: Site, gradient: Value, *arguments: Any) -> Value:
    return _put_back(rank, site, widen(gradient), arguments[-1], "add")


for _rank in (1, 2, 3):
    lowers(getattr(aten, f"max_pool{_rank}d").default)(partial(_max_pool, _rank))
    lowers(getattr(aten, f"avg_pool{_rank}d").default)(partial(_average_pool, _rank))
    lowers(getattr(aten, f"adaptive_avg_pool{_rank}d").default)(partial(_adaptive_average_pool, _rank))
for _rank in (2, 3):
    lowers(getattr(aten, f"max_pool{_rank}d_with_indices").default)(partial(_max_pool_with_indices, _rank))
    lowers(getattr(aten, f"_adaptive_avg_pool{_rank}d").default)(partial(_adaptive_average_pool, _rank))
    lowers(getattr(aten, f"adaptive_max_pool{_rank}d").default)(partial(_adaptive_max_pool, _rank))
    lowers(getattr(aten, f"max_unpool{_rank}d").default)(partial(_max_unpool, _rank))
    lowers(getattr(aten, f"max_pool{_rank}d_with_indices_backward").default)(
        partial(_max_pool_gradient, _rank)
    )
