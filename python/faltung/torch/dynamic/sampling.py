"""Chooses the sizes at which a program is recorded."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import UnsupportedError
from .formulas import evaluate
from .ranges import Ranges

# A size for each dynamic axis.
Point = tuple[int, ...]

# Rules treat the smallest sizes in ways of their own. A formula needs some more to show.
_LOWEST_COUNT = 4
# Not far beyond this, the float32 coordinates of PyTorch's resizing are no longer exact.
_MOST_BOUNDED, _MOST_UNBOUNDED = 2**20, 2**14
# A recording touches none of its inputs, but the system must be willing to reserve them.
_MOST_ELEMENTS = 2**28
_MOST_TRIES, _POOL_SIZE, _SPARE_COUNT = 64, 1024, 2
# The largest size that `get_dimension_size` can give, and a prime.
_LARGEST = 2**31 - 1


class Wish(NamedTuple):
    """For the first `most` of `points` that the program takes."""

    points: list[Point]
    most: int


def choose_points(ranges: Ranges, shapes: Sequence[Sequence[int]]) -> Iterator[Wish]:
    """`shapes` are those of the example's tensors."""
    choices, tops = {}, []
    for k, axis in enumerate(ranges.axes):
        if axis.formula is None:
            top = max(axis.highest if axis.highest <= _MOST_BOUNDED else 0, _MOST_UNBOUNDED, 2 * axis.example)
            line = _recordable(ranges, shapes, _along(ranges, k, np.arange(1, int(top) + 1)))
            # The graph is the same beyond the range, so a short one borrows from there.
            line = line[: max(np.count_nonzero(line[:, k] <= axis.highest), _LOWEST_COUNT)]
            choices[k] = line[:, k] if len(line) else np.array([axis.example])
            tops.append(line[-1:])
            yield Wish(_points_of(line[:_MOST_TRIES]), _LOWEST_COUNT)
            yield Wish(_points_of(line[::-1][:_MOST_TRIES]), 1)

    # The first of the pool has every axis at its lowest. Small sizes are as likely as large ones.
    pool, generator = np.tile(list(ranges.example.values()), (_POOL_SIZE, 1)), np.random.default_rng(0)
    for k, sizes in choices.items():
        pool[:, k] = sizes[(len(sizes) ** generator.random(_POOL_SIZE)).astype(int) - 1]
        pool[0, k] = sizes[0]
    pool = _recordable(ranges, shapes, _admitted(ranges, pool))
    chosen = np.concatenate([pool[[row for row, _ in _telling_apart(ranges, pool)]], pool[-_SPARE_COUNT:]])
    for k, sizes in choices.items():
        _require_nothing_new(ranges, np.concatenate([chosen, *tops]), k, int(sizes[-1]))
    yield Wish(_points_of(chosen), len(chosen))


def _along(ranges: Ranges, k: int, sizes: NDArray[Any]) -> NDArray[Any]:
    """The example with those sizes of one axis that the program takes."""
    line = np.tile(list(ranges.example.values()), (len(sizes), 1))
    line[:, k] = sizes
    return _admitted(ranges, line)


def _admitted(ranges: Ranges, points: NDArray[Any]) -> NDArray[Any]:
    """Completes the axes that follow from others, and leaves out the points that break a condition."""
    names, keeps = _names_of(points), np.ones(len(points), bool)
    for k, axis in enumerate(ranges.axes):
        if axis.formula is not None:
            points[:, k] = evaluate(axis.formula, names)
        keeps &= points[:, k] >= axis.lowest
    for condition in ranges.conditions:
        keeps &= evaluate(condition, names)
    return points[keeps]


def _recordable(ranges: Ranges, shapes: Sequence[Sequence[int]], points: NDArray[Any]) -> NDArray[Any]:
    resized: list[list[Any]] = [list(shape) for shape in shapes]
    for k, axis in enumerate(ranges.axes):
        resized[axis.position][axis.dimension] = points[:, k].astype(float)
    most = max(_MOST_ELEMENTS, 4 * sum(map(math.prod, shapes)))
    fits: NDArray[np.bool_] = np.asarray(sum(map(math.prod, resized))) <= most
    return points[fits]


def _telling_apart(ranges: Ranges, points: NDArray[Any]) -> Iterator[tuple[int, str]]:
    """Each point at which one of the program's sizes breaks a linear relation that has held so far.

    So a length is both even and odd behind every stride, and on both sides of every `min`. This is Gaussian
    elimination, modulo a prime so as to be exact.
    """
    formulas, names = ["1", *ranges.sizes], _names_of(points)
    rows = np.stack([np.broadcast_to(evaluate(size, names), len(points)) for size in formulas], 1) % _LARGEST
    while rows.any():
        row, column = np.argwhere(rows)[0]
        yield row, formulas[column]
        rows = (rows * rows[row, column] - np.outer(rows[:, column], rows[row])) % _LARGEST


def _require_nothing_new(ranges: Ranges, recorded: NDArray[Any], k: int, top: int) -> None:
    """Sizes above `top` are too large to record, so no `min` may wait for them."""
    axis = ranges.axes[k]
    sizes = np.geomspace(top, min(axis.highest, _LARGEST), _POOL_SIZE).round().astype(int)
    # The multiples are for a condition that few sizes meet.
    sizes = np.concatenate([sizes, sizes // top * top])
    points = np.concatenate([recorded, _along(ranges, k, sizes[sizes > top])])
    for row, size in _telling_apart(ranges, points):
        if row >= len(recorded):
            raise UnsupportedError(
                f"the size {ranges.spell(size)} takes another course when {axis.name} goes from {top} to "
                f"{points[row, k]}, which is too large to check, so the shape cannot stay dynamic"
            )


def _names_of(points: NDArray[Any]) -> dict[str, NDArray[Any]]:
    return {f"axis{k}": points[:, k] for k in range(points.shape[1])}


def _points_of(rows: NDArray[Any]) -> list[Point]:
    return list(map(tuple, rows.tolist()))
