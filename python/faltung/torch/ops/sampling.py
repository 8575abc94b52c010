"""Reading images and volumes between their elements, at places that a tensor holds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import torch

from ...builder import Value
from .arrays import (
    apply,
    cast,
    compare,
    reshape,
    select,
    slice_axis,
    spread,
    transpose,
    wide,
    widen,
)
from .coordinates import stack
from .table import Site, aten, lowers

# As ATen numbers them.
_LINEAR, _NEAREST, _CUBIC = range(3)
_ZEROS, _BORDER, _REFLECTION = range(3)


class Tap(NamedTuple):
    """One of the elements along an axis that each sample reads. All three have the samples' shape."""

    position: Value
    weight: Value | None
    # Where this is false, zero is read instead.
    is_inside: Value | None

    def spread(self, shape: Sequence[int], axes: Sequence[int]) -> Tap:
        weight, is_inside = (None if part is None else spread(part, shape, axes) for part in self[1:])
        return Tap(spread(self.position, shape, axes), weight, is_inside)


def clamp(x: Value, low: float, high: float) -> Value:
    return apply("minimum", apply("maximum", x, low), high)


def bounded_tap(position: Value, weight: Value | None, length: int) -> Tap:
    """`position` holds whole floats, which may be anywhere, or NaN."""
    position = widen(position)
    is_inside = apply("and", compare(position, "GE", 0), compare(position, "LT", length))
    return Tap(cast(select(is_inside, position, 0), "i32"), weight, is_inside)


def linear_taps(place: Value, length: int) -> list[Tap]:
    below = apply("floor", place)
    share = place - below
    return [bounded_tap(below, 1 - share, length), bounded_tap(widen(below) + 1, share, length)]


def sample(x: Value, images: Value, taps: Sequence[Sequence[Tap]]) -> Value:
    """Weighted sums from `x`, [images, channels, *space], with taps for each axis of space.

    `images` says which image each sample is from. The result has its axes, and then the channels.
    """
    shape = (*images.shape, x.shape[1])
    if 0 in shape:
        return x.builder.constant(0, wide(x.dtype), shape)

    planes = reshape(x, (*x.shape[:2], math.prod(x.shape[2:])))
    index_type = "i32" if planes.shape[2] < 2**31 else "i64"

    def for_channels(value: Value) -> Value:
        return spread(value, shape, range(images.rank))

    def read(chosen: Sequence[Tap]) -> Value:
        position = cast(chosen[0].position, index_type)
        for tap, length in zip(chosen[1:], x.shape[3:], strict=True):
            position = position * length + cast(tap.position, index_type)
        values = widen(x.builder.gather(planes, stack([cast(images, index_type), position]), [0, 2]))
        # A weight of zero would not do, since the element that is read instead may be NaN.
        for tap in chosen:
            if tap.is_inside is not None:
                values = select(for_channels(tap.is_inside), values, 0)
        return values

    def total(chosen: Sequence[Tap]) -> Value:
        if len(chosen) == len(taps):
            return read(chosen)
        terms = []
        for tap in taps[len(chosen)]:
            term = total([*chosen, tap])
            terms.append(term if tap.weight is None else term * for_channels(widen(tap.weight)))
        return reduce(Value.__add__, terms)

    return total([])


class _GridAxis(NamedTuple):
    """How a grid's coordinates along one axis become taps.

    PyTorch's kernels for images and for volumes are written apart. They round at different steps, which shows
    in 16-bit floats and at ties, and differ on coordinates that are not finite. Each is followed here.
    """

    length: int
    padding: int
    align_corners: bool
    in_volume: bool

    def _unnormalize(self, coordinate: Value) -> Value:
        shifted = coordinate + 1
        if self.align_corners:
            return shifted * ((self.length - 1) / 2)
        if shifted.dtype == "f32" and not self.in_volume:
            # One rounding, as in a fused multiply-add.
            return cast(cast(shifted, "f64") * (self.length / 2) - 0.5, "f32")
        return shifted * (self.length / 2) - 0.5

    def _reflect(self, place: Value) -> Value:
        low, span = (0, self.length - 1) if self.align_corners else (-0.5, self.length)
        if span == 0:
            return place.builder.constant(0, place.dtype, place.shape)
        distance = apply("abs", place - low)
        if self.in_volume:
            rest, turns = apply("remainder", distance, span), apply("floor", distance / span)
            is_even = compare(apply("floor", turns * 0.5) * 2, "EQ", turns)
            return select(is_even, rest, span - rest) + low
        rest = distance - apply("floor", distance / (2 * span)) * (2 * span)
        return apply("minimum", rest, 2 * span - rest) + low

    def _pad(self, place: Value) -> Value:
        if self.padding == _ZEROS:
            return place
        if self.padding == _REFLECTION:
            place = self._reflect(place)
        place, last = widen(place), self.length - 1
        return select(compare(place, "NE", place), last if self.in_volume else 0, clamp(place, 0, last))

    def taps(self, coordinate: Value, mode: int) -> list[Tap]:
        if mode == _CUBIC:
            place = self._unnormalize(widen(coordinate) if self.in_volume else coordinate)
            below = apply("floor", place)
            weights = _cubic_weights(place - below)
            return [self._tap(self._pad(below + step), weight) for step, weight in enumerate(weights, -1)]
        place = self._pad(self._unnormalize(coordinate))
        if mode == _NEAREST:
            return [self._tap(apply("round_nearest_even", place), None)]
        taps = linear_taps(place, self.length)
        if self.in_volume:
            # This kernel skips what is outside, even with a weight that is NaN.
            return [Tap(at, select(inside, weight, 0), inside) for at, weight, inside in taps]  # type: ignore[arg-type]
        return taps

    def _tap(self, position: Value, weight: Value | None) -> Tap:
        if self.padding == _ZEROS:
            return bounded_tap(position, weight, self.length)
        return Tap(cast(position, "i32"), weight, None)


def _cubic_weights(share: Value) -> list[Value]:
    """Of the four elements around a place, by Keys' kernel with a = -0.75."""

    def near(distance: Value) -> Value:
        return (distance * 1.25 - 2.25) * distance * distance + 1

    def far(distance: Value) -> Value:
        return ((distance * -0.75 + 3.75) * distance - 6) * distance + 3

    return [far(share + 1), near(share), near(1 - share), far(2 - share)]


@lowers(aten.grid_sampler_2d.default, aten.grid_sampler_3d.default)
def grid_sample(site: Site, x: Value, grid: Value, mode: int, padding: int, align_corners: bool) -> Value:
    rank, shape = x.rank - 2, grid.shape[:-1]
    taps = []
    # A grid lists the innermost coordinate first.
    for length, part in zip(x.shape[2:], reversed(range(rank)), strict=True):
        coordinate = reshape(slice_axis(grid, rank + 1, part, part + 1), shape)
        taps.append(_GridAxis(length, padding, align_corners, rank == 3).taps(coordinate, mode))
    samples = sample(x, site.builder.iota("i32", shape), taps)
    return transpose(samples, [0, rank + 1, *range(1, rank + 1)])


@lowers(aten.affine_grid_generator.default)
def affine_grid(site: Site, theta: Value, size: Sequence[int], align_corners: bool) -> Value:
    rank, shape = len(size) - 2, site.shape
    traced = site.node.all_input_nodes[0].meta["val"]
    identity = torch.eye(2, 3, dtype=traced.dtype, device="cpu")[None]

    def column(index: int) -> Value:
        entries = reshape(slice_axis(widen(theta), 2, index, index + 1), theta.shape[:2])
        return spread(entries, shape, [0, rank + 1])

    terms = []
    for index, axis in enumerate(range(rank, 0, -1)):
        # PyTorch's own steps, whose rounding decides ties in nearest sampling.
        steps = aten.affine_grid_generator(identity, [1, 1, 2, shape[axis]], align_corners)[0, 0, :, 0]
        table = site.builder.constant(steps.double().numpy(), wide(theta.dtype))
        terms.append(spread(table, shape, [axis]) * column(index))
    return reduce(Value.__add__, terms) + column(rank)
