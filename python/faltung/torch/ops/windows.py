"""Adding up windows that overlap: fold and istft."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import reduce

import torch

from ...builder import Value
from .arrays import (
    apply,
    cast,
    compare,
    per_axis,
    replaced,
    reshape,
    slice_axis,
    spread,
    sum_of,
    transpose,
    widen,
)
from .fourier import complex_to_complex, complex_to_real, with_length
from .table import STAND_INS, Site, aten, lowers, lowers_complex

# More pieces of a window than this are added by a reduction, and not one by one.
_MAX_TERMS = 16


def _add_shifted(x: Value, axis: int, gap: int) -> Value:
    """The sum over `axis`, each of whose entries lies `gap` further along the next axis."""
    before, (pieces, count), after = x.shape[:axis], x.shape[axis : axis + 2], x.shape[axis + 2 :]
    rows = count + (pieces - 1) * gap
    if pieces <= _MAX_TERMS:
        zeros, terms = [0] * (x.rank - 1), []
        for piece in range(pieces):
            term = reshape(slice_axis(x, axis, piece, piece + 1), (*before, count, *after))
            low, high = (replaced(zeros, axis, n * gap) for n in (piece, pieces - 1 - piece))
            terms.append(x.builder.pad(term, low, high))
        return reduce(Value.__add__, terms)
    # Read as rows that are `gap` shorter, each entry starts that much after the one above.
    x = reshape(with_length(x, axis + 1, rows + gap), (*before, pieces * (rows + gap), *after))
    return sum_of(reshape(slice_axis(x, axis, 0, pieces * rows), (*before, pieces, rows, *after)), [axis])


def _overlap_add(x: Value, axis: int, step: int, dilation: int = 1) -> Value:
    """Joins `axis`, which counts windows `step` apart, and the next axis, which runs along each window."""
    gap = dilation if step == 1 else 1
    if dilation > gap:
        zeros = [0] * x.rank
        x = x.builder.pad(x, zeros, zeros, replaced(zeros, axis + 1, dilation - 1))
    before, (count, size), after = x.shape[:axis], x.shape[axis : axis + 2], x.shape[axis + 2 :]
    pieces = -(-size // step)
    x = reshape(with_length(x, axis + 1, pieces * step), (*before, count, pieces, step, *after))
    x = _add_shifted(transpose(x, [*range(axis), axis + 1, axis, *range(axis + 2, x.rank)]), axis, gap)
    x = reshape(x, (*before, x.shape[axis] * step, *after))
    return slice_axis(x, axis, 0, (count - 1) * step + (size - 1) * gap + 1)


@lowers(aten.col2im.default)
@lowers_complex(aten.col2im.default)
def fold(site: Site, x: Value, *settings: Sequence[int]) -> Value:
    axes = list(zip(*(per_axis(setting, 2) for setting in settings), strict=True))
    counts = [(length + 2 * pad - gap * (size - 1) - 1) // step + 1 for length, size, gap, pad, step in axes]
    x = reshape(widen(x), (math.prod(site.shape[:-2]), *(axis[1] for axis in axes), *counts))
    x = transpose(x, [0, 3, 1, 4, 2])
    for axis, (length, _, gap, pad, step) in enumerate(axes, 1):
        x = _overlap_add(x, axis, step, gap)
        x = slice_axis(with_length(x, axis, pad + length), axis, pad, pad + length)
    return reshape(x, site.shape)


# The op reads the window's values to test them, which its rule does instead.
STAND_INS[aten.istft.default] = torch._refs.istft


@lowers(aten.istft.default)
@lowers_complex(aten.istft.default)
def istft(
    site: Site,
    z: Value,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Value | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Value:
    step, count = hop_length or n_fft // 4, z.shape[-1]
    z = transpose(reshape(z, (math.prod(z.shape[:-2]), *z.shape[-2:])), [0, 2, 1])
    normalization = 1 if normalized else 2
    if return_complex:
        frames = complex_to_complex(site, z, [2], normalization, False)
    else:
        frames = complex_to_real(site, z, [2], normalization, n_fft)

    if window is None:
        window = site.builder.constant(1, site.dtype, [win_length or n_fft])
    frames, window = cast(frames, site.dtype), cast(window, site.dtype)
    margin = n_fft - window.shape[0]
    window = site.builder.pad(window, [margin // 2], [margin - margin // 2])
    signal = _overlap_add(frames * spread(window, frames.shape, [2]), 1, step)
    envelope = _overlap_add(spread(window * window, (count, n_fft), [1]), 0, step)

    start = n_fft // 2 if center else 0
    end = min(start + site.shape[-1], envelope.shape[0])
    signal, envelope = slice_axis(signal, 1, start, end), slice_axis(envelope, 0, start, end)
    is_covered = apply("not", compare(apply("abs", envelope), "LT", 1e-11))
    site.require(is_covered, "istft: the windows' squares add up to zero somewhere (window overlap add min)")
    return reshape(with_length(signal / spread(envelope, signal.shape, [1]), 1, site.shape[-1]), site.shape)
