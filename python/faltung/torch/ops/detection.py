"""torchvision's ops. Their rules go by name, since the ops exist only once a model has imported it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ...builder import Value
from .arrays import (
    apply,
    cast,
    compare,
    extreme_of,
    reshape,
    select,
    slice_axis,
    spread,
    sum_of,
    transpose,
    widen,
)
from .sampling import Tap, clamp, linear_taps, sample
from .table import Site, lowers


class _Bins(NamedTuple):
    """How the boxes are divided along an axis of the image. The values have an entry for each box."""

    start: Value
    size: Value
    bin_count: int
    length: int

    def starts(self, shape: tuple[int, ...], axis: int) -> Value:
        """Of each bin, with the boxes along the first axis of `shape` and their bins along `axis`."""
        bins = self.start.builder.iota(self.start.dtype, shape, axis)
        return spread(self.start, shape, [0]) + bins * spread(self.size, shape, [0])

    def taps(self, place: Value) -> list[Tap]:
        """A sample up to one element outside the image reads its edge."""
        is_inside = apply("and", compare(place, "GE", -1), compare(place, "LE", self.length))
        place = clamp(select(is_inside, place, 0), 0, self.length - 1)
        below = apply("floor", place)
        above = apply("minimum", below + 1, self.length - 1)
        return [
            Tap(cast(below, "i32"), 1 - (place - below), is_inside),
            Tap(cast(above, "i32"), place - below, is_inside),
        ]


def _align_evenly(x: Value, images: Value, bins: list[_Bins], ratio: int) -> Value:
    """The mean of `ratio` by `ratio` samples in each bin, as [boxes, rows, columns, channels]."""
    shape = (*images.shape, *(axis.bin_count for axis in bins), ratio, ratio)
    taps = []
    for i, axis in enumerate(bins):
        own = (*images.shape, axis.bin_count, ratio)
        steps = x.builder.iota(axis.size.dtype, own, 2) + 0.5
        along = axis.taps(axis.starts(own, 1) + steps * spread(axis.size, own, [0]) / ratio)
        taps.append([tap.spread(shape, [0, 1 + i, 3 + i]) for tap in along])
    return sum_of(sample(x, spread(images, shape, [0]), taps), [3, 4]) / ratio**2


def _adaptive_weights(axis: _Bins) -> tuple[Value, Value]:
    """By box, bin and element of the axis: the element's weight, and whether any sample reads it."""
    builder, dtype = axis.size.builder, axis.size.dtype
    # Samples are over half an element apart, so few of a bin's are near any one element.
    shape = (*axis.size.shape, axis.bin_count, axis.length, 6)
    start, size = axis.starts(shape, 1), spread(axis.size, shape, [0])
    count = apply("ceil", size)
    first = apply("floor", (builder.iota(dtype, shape, 2) - 1 - start) * count / size - 0.5)
    index = apply("maximum", first, 0) + builder.iota(dtype, shape, 3)
    weights, reads = [], []
    for position, weight, is_inside in axis.taps(start + (index + 0.5) * size / count):
        assert weight is not None and is_inside is not None
        is_here = compare(position, "EQ", builder.iota("i32", shape, 2))
        reads.append(apply("and", is_here, apply("and", is_inside, compare(index, "LT", count))))
        weights.append(select(reads[-1], weight / count, 0))
    return sum_of(weights[0] + weights[1], [3]), extreme_of(apply("or", *reads), [3])


def _is_marked(marks: Value, images: Value, reads: list[Value]) -> Value:
    """Whether each bin reads a marked element. It reads a rectangle, so running sums at its corners tell."""
    builder = marks.builder
    shape = (*images.shape, *(read.shape[1] for read in reads))
    counts, taps = cast(marks, "f32" if math.prod(marks.shape[1:3]) < 2**23 else "f64"), []
    for i, read in enumerate(reads):
        length = read.shape[2]
        summed, limit = (builder.iota("i32", (length, length + 1), axis) for axis in (0, 1))
        triangle = cast(compare(summed, "LT", limit), counts.dtype)
        counts = builder.move_axes(
            builder.dot_general(triangle, counts, ([0], [1 + i]), precise=True), 0, 1 + i
        )
        positions = builder.iota("i32", read.shape, 2)
        end = extreme_of(select(read, positions + 1, 0), [2])
        first = apply("minimum", extreme_of(select(read, positions, length), [2], "minimum"), end)
        signs = (builder.constant(sign, counts.dtype, end.shape) for sign in (1, -1))
        corners = (Tap(corner, sign, None) for corner, sign in zip((end, first), signs, strict=True))
        taps.append([tap.spread(shape, [0, 1 + i]) for tap in corners])
    return compare(sample(transpose(counts, [0, 3, 1, 2]), spread(images, shape, [0]), taps), "GT", 0)


def _align_adaptively(x: Value, images: Value, bins: list[_Bins]) -> Value:
    """A box's size sets its number of samples, so their weights are gathered into a matrix for each axis."""
    builder, x = x.builder, widen(x)
    (rows, reads_rows), (columns, reads_columns) = map(_adaptive_weights, bins)
    shape = (*rows.shape[:2], x.shape[0], x.shape[2])
    is_own = compare(spread(images, shape, [0]), "EQ", builder.iota("i32", shape, 2))
    rows = select(is_own, spread(rows, shape, [0, 1, 3]), 0)

    # The products would carry a NaN or an infinity to every bin, so those are put back afterwards.
    x = transpose(x, [0, 2, 3, 1])
    finite = select(apply("is_finite", x), x, 0)
    by_rows = builder.dot_general(rows, finite, ([2, 3], [0, 1]), precise=True)
    result = transpose(
        builder.dot_general(columns, by_rows, ([2], [2]), ([0], [0]), precise=True), [0, 2, 1, 3]
    )
    for infinity in (math.inf, -math.inf):
        marks = apply("or", compare(x, "EQ", infinity), compare(x, "NE", x))
        result = select(_is_marked(marks, images, [reads_rows, reads_columns]), result + infinity, result)
    return result


@lowers("torchvision.roi_align.default")
def roi_align(
    site: Site, x: Value, boxes: Value, scale: float, rows: int, columns: int, ratio: int, aligned: bool
) -> Value:
    if 0 in site.shape:
        return site.builder.constant(0, x.dtype, site.shape)
    image, left, top, right, bottom = (
        reshape(slice_axis(widen(boxes), 1, i, i + 1), boxes.shape[:1]) for i in range(5)
    )
    is_valid = apply("and", compare(image, "GT", -1), compare(image, "LT", x.shape[0]))
    site.require(is_valid, f"a box of roi_align names an image outside the batch of {x.shape[0]}")

    bins = []
    for low, high, count, length in ((top, bottom, rows, x.shape[2]), (left, right, columns, x.shape[3])):
        start, end = (edge * scale - (0.5 if aligned else 0) for edge in (low, high))
        size = end - start if aligned else apply("maximum", end - start, 1)
        bins.append(_Bins(start, size / count, count, length))
    images = cast(image, "i32")
    pooled = _align_evenly(x, images, bins, ratio) if ratio > 0 else _align_adaptively(x, images, bins)
    return transpose(pooled, [0, 3, 1, 2])


@lowers("torchvision.deform_conv2d.default")
def deformable_convolution(
    site: Site, x: Value, weight: Value, offsets: Value, mask: Value, bias: Value, *settings: int
) -> Value:
    strides, paddings, dilations = settings[0:2], settings[2:4], settings[4:6]
    groups, offset_groups, uses_mask = settings[6:]
    if 0 in site.shape:
        return site.builder.constant(0, x.dtype, site.shape)
    (batch, channels, *lengths), window, counts = x.shape, weight.shape[2:], site.shape[2:]
    # Each group of channels that shares its offsets is sampled as an image of its own.
    shape = (batch * offset_groups, *window, *counts)
    offsets = reshape(widen(offsets), (*shape[:3], 2, *counts))
    taps = []
    for i, length in enumerate(lengths):
        offset = reshape(slice_axis(offsets, 3, i, i + 1), shape)
        usual = np.add.outer(
            np.arange(window[i]) * dilations[i], np.arange(counts[i]) * strides[i] - paddings[i]
        )
        # Whatever is a whole element outside reads nothing, even from infinitely far.
        place = spread(site.builder.constant(usual, offset.dtype), shape, [1 + i, 3 + i]) + offset
        taps.append(
            linear_taps(select(compare(place, "LE", -1), -2, apply("minimum", place, length)), length)
        )
    images = reshape(x, (shape[0], channels // offset_groups, *lengths))
    samples = sample(images, site.builder.iota("i32", shape), taps)
    if uses_mask:
        samples *= spread(reshape(widen(mask), shape), samples.shape, range(len(shape)))

    size, places = math.prod(window), math.prod(counts)
    samples = reshape(samples, (batch, offset_groups, size, places, channels // offset_groups))
    samples = reshape(transpose(samples, [0, 1, 4, 2, 3]), (batch, channels, size, places))
    filters = reshape(widen(weight), (*weight.shape[:2], size, 1))
    result = reshape(site.builder.convolution(samples, filters, feature_groups=groups), site.shape)
    return result + spread(widen(bias), site.shape, [1])
