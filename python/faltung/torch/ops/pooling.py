"""Pooling over the last one to three axes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...builder import Value
from .arrays import (
    apply,
    compare,
    extreme,
    extreme_of,
    mean_of,
    per_axis,
    reshape,
    select,
    spread_over,
    spread_table,
    sum_of,
    take,
    widen,
)
from .coordinates import along, checked
from .table import Site, aten, lowers

Sizes = int | Sequence[int]


class _Window:
    """A pooling's window, for the pooled axes. The result's shape says whether the last one overhangs."""

    def __init__(
        self, site: Site, x: Value, rank: int, size: Sizes, stride: Sizes, padding: Sizes, dilation: Sizes = 1
    ) -> None:
        self.axes = range(x.rank - rank, x.rank)
        self.lengths, self.counts = x.shape[-rank:], site.shape[-rank:]
        self.sizes, self.strides = per_axis(size, rank), per_axis(stride or size, rank)
        self.lows, self.dilations = per_axis(padding, rank), per_axis(dilation, rank)

    def taps(self, i: int) -> NDArray[Any]:
        """The positions that are read along pooled axis `i`, by result and tap."""
        starts = np.arange(self.counts[i]) * self.strides[i] - self.lows[i]
        return starts[:, None] + np.arange(self.sizes[i]) * self.dilations[i]

    def reduce(self, x: Value, combiner: str, init: float) -> Value:
        ones = [1] * self.axes.start
        highs = [max(int(self.taps(i).max()) + 1 - length, 0) for i, length in enumerate(self.lengths)]
        return x.builder.reduce_window(
            x,
            combiner,
            ones + self.sizes,
            strides=ones + self.strides,
            padding=[(0, 0)] * len(ones) + list(zip(self.lows, highs, strict=True)),
            dilations=ones + self.dilations,
            init=init,
        )


def _max_pool(
    rank: int,
    site: Site,
    x: Value,
    size: Sizes,
    stride: Sizes = (),
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
) -> Value:
    window = _Window(site, x, rank, size, stride, padding, dilation)
    return window.reduce(x, "maximum", extreme(x.dtype, lowest=True))


def _max_of_taps(x: Value, taps: list[NDArray[Any]]) -> tuple[Value, Value]:
    """The largest element of each window, and its flat position. A tap may be repeated.

    Among equals that is the first, but among NaNs the last. A tap past the end reads the lowest value.
    """
    first = x.rank - len(taps)
    lengths, axes = x.shape[first:], range(first + 1, x.rank + len(taps), 2)
    for i in reversed(range(len(taps))):
        x = take(x, first + i, taps[i])
    table = np.zeros((), np.int64)
    for axis, length, positions in zip(axes, lengths, taps, strict=True):
        table = np.add.outer(table * length, positions)
        if positions.max() >= length:
            is_inside = spread_table(positions < length, x, [axis - 1, axis], "i1")
            x = select(is_inside, x, extreme(x.dtype, lowest=True))
    best, dtype = extreme_of(x, axes), "i32" if table.max() < 2**31 - 1 else "i64"
    places = spread_table(table, x, range(first, x.rank), dtype)
    # NaNs rank below all places, and in the opposite order.
    is_nan = compare(x, "NE", x)
    is_best = apply("or", is_nan, compare(x, "EQ", spread_over(best, x, axes)))
    ranks = select(is_best, places, extreme(dtype, lowest=False))
    rank = extreme_of(select(is_nan, -ranks, ranks), axes, "minimum")
    return best, apply("abs", rank)


def _max_pool_with_indices(
    rank: int,
    site: Site,
    x: Value,
    size: Sizes,
    stride: Sizes = (),
    padding: Sizes = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
) -> tuple[Value, Value | None]:
    if not any(pick.args[1] == 1 and pick.users for pick in site.node.users):
        return _max_pool(rank, site, x, size, stride, padding, dilation), None
    window, taps = _Window(site, x, rank, size, stride, padding, dilation), []
    for i, length in enumerate(window.lengths):
        positions = window.taps(i)
        is_inside = (positions >= 0) & (positions < length)
        # A dilated window can step over a whole axis.
        first = np.take_along_axis(positions, (positions >= 0).argmax(1)[:, None], 1)
        taps.append(np.where(is_inside, positions, first))
    return _max_of_taps(x, taps)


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
    window = _Window(site, x, rank, size, stride, padding)
    sums = window.reduce(widen(x), "add", 0)
    if divisor_override is not None:
        return sums / divisor_override
    divisor = 1
    for i, axis in enumerate(window.axes):
        margin, taps = window.lows[i] if count_include_pad else 0, window.taps(i)
        counts = ((taps >= -margin) & (taps < window.lengths[i] + margin)).sum(1)
        if counts.min() == counts.max():
            divisor *= int(counts[0])
        else:
            sums /= spread_table(counts, sums, [axis])
    return sums if divisor == 1 else sums / divisor


def _adaptive_taps(length: int, count: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """The positions that each result reads, the last repeated to fill a row, and how many differ."""
    results = np.arange(count)
    starts, ends = results * length // count, -(-(results + 1) * length // count)
    return np.minimum(starts[:, None] + np.arange((ends - starts).max()), ends[:, None] - 1), ends - starts


def _adaptive_average_pool(rank: int, site: Site, x: Value, output_size: Sizes) -> Value:
    x, axes = widen(x), range(x.rank - rank, x.rank)
    if 0 in site.shape:
        return site.builder.constant(0, x.dtype, site.shape)
    if math.prod(site.shape[-rank:]) == 1:
        return reshape(mean_of(x, axes), site.shape)
    if all(x.shape[axis] % site.shape[axis] == 0 for axis in axes):
        return _average_pool(rank, site, x, [x.shape[axis] // site.shape[axis] for axis in axes])
    for axis in axes:
        taps, counts = _adaptive_taps(x.shape[axis], site.shape[axis])
        x = take(x, axis, taps)
        is_counted = spread_table(np.arange(taps.shape[1]) < counts[:, None], x, [axis, axis + 1], "i1")
        x = sum_of(select(is_counted, x, 0), [axis + 1])
        x /= spread_table(counts, x, [axis])
    return x


def _adaptive_max_pool(rank: int, site: Site, x: Value, output_size: Sizes) -> tuple[Value, Value]:
    if 0 in site.shape:
        return site.builder.constant(0, x.dtype, site.shape), site.builder.constant(0, "i64", site.shape)
    return _max_of_taps(x, [_adaptive_taps(x.shape[axis], site.shape[axis])[0] for axis in range(-rank, 0)])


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
