"""Resizing, one axis at a time.

PyTorch has several kernels for each mode, which round positions and treat edges in their own ways. So the
rules do not work out which elements a result reads, or with what weights: they ask the kernel, by giving it
small tensors.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...builder import Value
from ...element_types import FLOATS
from ...errors import UnsupportedError
from .arrays import apply, cast, reshape, slice_axis, spread, spread_table, sum_of, take, widen
from .table import STAND_INS, Site, aten, lowers

# With more taps than this, a result is a reduction instead of one expression.
_MAX_UNROLLED_TAPS = 16


class _Axis(NamedTuple):
    place: int
    length: int
    result_length: int
    scale: float | None


def _axes_of(site: Site, x: Value, scales: Sequence[Any]) -> list[_Axis]:
    """The `vec` overloads take one list of scales, and the others a number for each axis."""
    listed = list(scales[0] if scales and isinstance(scales[0], (list, tuple)) else scales)
    listed += [None] * (x.rank - 2 - len(listed))
    return [_Axis(place, x.shape[place], site.shape[place], scale) for place, scale in enumerate(listed, 2)]


def _nearest_sources(op: Any, example: Tensor, axes: Sequence[_Axis], axis: _Axis) -> NDArray[Any]:
    """The position that each result along `axis` copies.

    The probe is small, but gets the kernel that `example` would. That depends on the type, on whether more
    than three channels are innermost, and in 2D on whether the result's two lengths add up to over 128.
    """
    longest = 128 if len(axes) == 2 else 2
    counts = [axis.result_length if other is axis else min(other.result_length, longest) for other in axes]
    lengths = [
        axis.length if other is axis else count + (other.length != other.result_length)
        for other, count in zip(axes, counts, strict=True)
    ]
    # Two digits, since a float does not hold every position.
    digits = torch.from_numpy(np.stack(np.divmod(np.arange(axis.length), 4096)))
    probe = digits.to(torch.promote_types(example.dtype, torch.float32))
    probe = probe.view(2, 1, *(-1 if other is axis else 1 for other in axes))
    if example.shape[1] > 3 and example.movedim(1, -1).is_contiguous():
        probe = probe.expand(2, 4, *lengths).movedim(1, -1).contiguous().movedim(-1, 1)
    else:
        probe = probe.expand(2, 1, *lengths).contiguous()
    resized = op(probe, counts, *(axis.scale if other is axis else None for other in axes))
    high, low = resized.movedim(axis.place, 1).flatten(2)[:, :, 0].long().numpy()
    return np.asarray(high * 4096 + low)


def _nearest(op: Any, site: Site, x: Value, output_size: Any, *scales: Any) -> Value:
    traced: Any = site.node.args[0]
    val = traced.meta["val"]
    example = torch.empty_strided(val.shape, val.stride(), dtype=val.dtype, device="meta")
    axes, factors = _axes_of(site, x, scales), [1] * x.rank
    for axis in axes:
        place, length, count, _ = axis
        sources = _nearest_sources(op, example, axes, axis)
        if count % length == 0 and np.array_equal(sources, np.arange(count) // (count // length)):
            factors[place] = count // length
        elif count > 1 and (step := int(sources[1] - sources[0])) > 0 and (np.diff(sources) == step).all():
            x = slice_axis(x, place, int(sources[0]), int(sources[-1]) + 1, step)
        else:
            x = take(x, place, sources)

    shape: list[int] = []
    kept = []
    for size, factor in zip(x.shape, factors, strict=True):
        kept.append(len(shape))
        shape += [size] if factor == 1 else [size, factor]
    return x if len(shape) == x.rank else reshape(spread(x, shape, kept), site.shape)


def _infer_nearest(op: Any, x: Tensor, *arguments: Any) -> Any:
    """PyTorch's own account of the result fails on an empty batch, such as a detector's with no boxes."""
    return op(x, *arguments) if len(x) else op(x.new_empty(1, *x.shape[1:]), *arguments)[:0]


class _Filter(NamedTuple):
    """A mode of interpolation that takes weighted sums."""

    op: Any
    # How far from its centre a result reads, and whether that grows as the axis shrinks.
    radius: int
    widens: bool


class _Taps(NamedTuple):
    """By result and tap. A result with fewer taps than others repeats its last position with no weight."""

    positions: NDArray[Any]
    weights: NDArray[Any]


_RowResizer = Callable[[NDArray[Any]], NDArray[Any]]


def _resize_rows(
    op: Any, flags: Sequence[bool], axis: _Axis, others: Sequence[int], rows: NDArray[Any]
) -> NDArray[Any]:
    """Runs the kernel along each row. The other axes have one element, which becomes `others`."""
    probe = torch.from_numpy(rows).view(len(rows), 1, *[1] * len(others), axis.length)
    resized = op(probe, [*others, axis.result_length], *flags, *[None] * len(others), axis.scale)
    return np.asarray(resized.reshape(len(rows), -1, axis.result_length)[:, 0].numpy())


def _learn_taps(resize: _RowResizer, mode: _Filter, axis: _Axis, align_corners: bool, real: Any) -> _Taps:
    """Resizes combs whose teeth are so far apart that a result meets one at most.

    Teeth of one give the weights. Teeth of NaN show what is read, even with a weight of zero.
    """
    _, length, count, scale = axis
    if align_corners:
        step = (length - 1) / (count - 1) if count > 1 else 0
    else:
        step = 1 / scale if scale and scale > 0 else length / count
    # The margin covers the kernel's rounding, and the half step by which modes place their centres.
    reach = math.ceil(mode.radius * (max(step, 1) if mode.widens else 1)) + 2 + (length >> 21)
    period = min(2 * reach + 1, length)
    centres = (np.arange(count) + (0 if align_corners and not mode.widens else 0.5)) * step
    window = np.clip(centres.astype(np.int64) - reach, 0, length - period)[:, None] + np.arange(period)

    combs = np.arange(length) % period == np.arange(period)[:, None]
    weights, marks = (
        np.take_along_axis(resize(np.where(combs, real(tooth), real(0))).T, window % period, 1)
        for tooth in (1, np.nan)
    )
    is_read = np.isnan(marks)
    first, last = is_read.argmax(1)[:, None], period - 1 - is_read[:, ::-1].argmax(1)[:, None]
    if not is_read.any(1).all():
        raise UnsupportedError("PyTorch's kernel reads nothing for some of the results")
    wanted = first + np.arange((last - first).max() + 1)
    chosen = np.minimum(wanted, last)
    weights = np.where(wanted <= last, np.take_along_axis(weights, chosen, 1), 0)
    return _Taps(np.take_along_axis(window, chosen, 1), weights)


def _weighted_sum(x: Value, place: int, taps: _Taps, dtype: str) -> Value:
    if taps.positions.shape[1] > _MAX_UNROLLED_TAPS:
        read = cast(take(x, place, taps.positions.T), dtype)
        return sum_of(read * spread_table(taps.weights.T, read, [place, place + 1]), [place])
    terms = []
    for positions, weights in zip(taps.positions.T, taps.weights.T, strict=True):
        read = cast(take(x, place, positions), dtype)
        terms.append(read * spread_table(weights, read, [place]))
    return sum(terms[1:], terms[0])


def _resize_floats(x: Value, axis: _Axis, taps: _Taps) -> Value:
    positions, weights = taps
    if np.array_equal(positions, np.arange(axis.length)[:, None]) and (weights == 1).all():
        return x
    # The repeats of a position share its weight, since none would make a NaN of an infinity.
    is_last = positions == positions[:, -1:]
    share = (weights * is_last).sum(1, keepdims=True) / is_last.sum(1, keepdims=True)
    return _weighted_sum(x, axis.place, _Taps(positions, np.where(is_last, share, weights)), x.dtype)


def _resize_bytes(x: Value, axis: _Axis, taps: _Taps, resize: _RowResizer) -> Value:
    """PyTorch sums in fixed point, with weights of 16 bits, and rounds to a byte after each axis."""
    rows = np.random.default_rng(0).integers(0, 256, (2**14 // axis.result_length + 2, axis.length), np.uint8)
    wanted, read = resize(rows), rows[:, taps.positions]
    finest = max(bits for bits in range(1, 23) if taps.weights.max() * 2**bits + 0.5 < 2**15)
    # It may spare a bit for a weight that it merges with others at an edge.
    for bits in (finest, finest - 1):
        weights = np.trunc(taps.weights * 2**bits + np.copysign(0.5, taps.weights)).astype(np.int32)
        half = 1 << (bits - 1)
        if np.array_equal(np.clip(((read * weights).sum(2) + half) >> bits, 0, 255), wanted):
            total = _weighted_sum(x, axis.place, _Taps(taps.positions, weights), "i32")
            rounded = apply("shift_right_arithmetic", total + half, bits)
            return cast(apply("minimum", apply("maximum", rounded, 0), 255), "ui8")
    raise UnsupportedError("this build of PyTorch rounds resized bytes in an unknown way")


def _interpolate(
    mode: _Filter, x: Value, axes: list[_Axis], flags: Sequence[bool], other_length: int = 1
) -> Value:
    if x.dtype in FLOATS:
        x = widen(x)
        # Reading along the last axis costs most, so that is done where the tensor is smallest.
        axes.sort(
            key=lambda axis: axis.place - x.rank if axis.result_length < axis.length else -axis.place + x.rank
        )
    elif x.dtype == "ui8" and x.rank == 4:
        axes = axes[::-1]
    else:
        raise UnsupportedError("PyTorch interpolates no integers other than 2D images of uint8")
    for axis in axes:
        resize = partial(_resize_rows, mode.op, flags, axis, [other_length] * (x.rank - 3))
        taps = _learn_taps(resize, mode, axis, any(flags), np.float32 if x.dtype == "f32" else np.float64)
        x = _resize_bytes(x, axis, taps, resize) if x.dtype == "ui8" else _resize_floats(x, axis, taps)
    return x


def _filtered(
    mode: _Filter, site: Site, x: Value, output_size: Any, align_corners: bool, *scales: Any
) -> Value:
    axes = _axes_of(site, x, scales)
    if x.dtype == "ui8":
        axes = [axis for axis in axes if axis.result_length != axis.length]
    return _interpolate(mode, x, axes, [align_corners])


def _by_area(mode: _Filter, site: Site, x: Value, output_size: Any, *scales: Any) -> Value:
    """As in OpenCV, one axis that grows changes the filter of both."""
    axes = _axes_of(site, x, scales)
    grows = any((axis.scale or axis.result_length / axis.length) > 1 for axis in axes)
    return x if x.shape == site.shape else _interpolate(mode, x, axes, [], 2 if grows else 1)


for _rank in (1, 2, 3):
    for _name in ("upsample_nearest", "_upsample_nearest_exact"):
        _op = getattr(aten, f"{_name}{_rank}d")
        lowers(_op.vec, _op.default)(partial(_nearest, _op.default))
        STAND_INS.update({form: partial(_infer_nearest, form) for form in (_op.vec, _op.default)})
for _name, _rule, _radius, _widens in (
    ("upsample_linear1d", _filtered, 1, False),
    ("upsample_bilinear2d", _filtered, 1, False),
    ("upsample_trilinear3d", _filtered, 1, False),
    ("upsample_bicubic2d", _filtered, 2, False),
    ("_upsample_bilinear2d_aa", _filtered, 1, True),
    ("_upsample_bicubic2d_aa", _filtered, 2, True),
    ("_upsample_lanczos2d_aa", _filtered, 3, True),
    ("_upsample_inter_area2d", _by_area, 1, True),
):
    # Older releases of PyTorch lack the last two.
    if _op := getattr(aten, _name, None):
        lowers(_op.vec, _op.default)(partial(_rule, _Filter(_op.default, _radius, _widens)))
