"""Chooses the sizes at which a program is recorded."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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


class Wish(NamedTuple):
    """For the first `count` of `points` that the program takes."""

    points: list[Point]
    count: int  # type: ignore[assignment]


def choose_points(ranges: Ranges, shapes: Sequence[Sequence[int]]) -> Iterator[Wish]:
    """`shapes` are those of the example's tensors."""
    example = np.array([axis.example for axis in ranges.axes])
    choices = {}
    for k, axis in enumerate(ranges.axes):
        if axis.formula is None:
            top = axis.highest if axis.highest <= _MOST_BOUNDED else 0
            line = np.tile(example, (int(max(top, _MOST_UNBOUNDED, 2 * axis.example)), 1))
            line[:, k] = np.arange(1, len(line) + 1)
            line = _admitted(ranges, shapes, line)
            # The graph is the same beyond the range, so a short one borrows from there.
            line = line[: max(np.count_nonzero(line[:, k] <= axis.highest), _LOWEST_COUNT)]
            choices[k] = line[:, k] if len(line) else example[k : k + 1]
            yield Wish(_points_of(line[:_MOST_TRIES]), _LOWEST_COUNT)
            yield Wish(_points_of(line[::-1][:_MOST_TRIES]), 1)

    # The first of the pool has every axis at its lowest. Small sizes are as likely as large ones.
    pool, generator = np.tile(example, (_POOL_SIZE, 1)), np.random.default_rng(0)
    for k, sizes in choices.items():
        pool[:, k] = sizes[(len(sizes) ** generator.random(_POOL_SIZE)).astype(int) - 1]
        pool[0, k] = sizes[0]
    points = _points_of(_telling_apart(ranges, _admitted(ranges, shapes, pool)))
    yield Wish(points, len(points))


def _admitted(ranges: Ranges, shapes: Sequence[Sequence[int]], points: NDArray[Any]) -> NDArray[Any]:
    """Completes the axes that follow from others, and leaves out the points that break a condition."""
    names = _names_of(points)
    resized: list[list[Any]] = [list(shape) for shape in shapes]
    keeps = np.ones(len(points), bool)
    for k, axis in enumerate(ranges.axes):
        if axis.formula is not None:
            points[:, k] = evaluate(axis.formula, names)
        resized[axis.position][axis.index] = points[:, k].astype(float)
        keeps &= points[:, k] >= axis.lowest
    for condition in ranges.conditions:
        keeps &= evaluate(condition, names)
    keeps &= sum(map(math.prod, resized)) <= max(_MOST_ELEMENTS, 4 * sum(map(math.prod, shapes)))
    return points[keeps]


def _telling_apart(ranges: Ranges, pool: NDArray[Any]) -> NDArray[Any]:
    """A few points, at which no linear relation holds between the program's sizes unless it does at all.

    So a length is both even and odd behind every stride, and on both sides of every `min`.
    """
    names = _names_of(pool)
    sizes = np.stack([np.ones(len(pool)), *(evaluate(size, names) for size in ranges.sizes)], 1)
    chosen: list[int] = []
    for row in range(len(pool)):
        if np.linalg.matrix_rank(sizes[[*chosen, row]]) > len(chosen):
            chosen.append(row)
    return np.concatenate([pool[chosen], pool[-_SPARE_COUNT:]])


def _names_of(points: NDArray[Any]) -> dict[str, NDArray[Any]]:
    return {f"axis{k}": points[:, k] for k in range(points.shape[1])}


def _points_of(rows: NDArray[Any]) -> list[Point]:
    return list(map(tuple, rows.tolist()))
