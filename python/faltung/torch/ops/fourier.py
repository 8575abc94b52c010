"""Discrete Fourier transforms, as matrix products.

A short transform is one product with a table. A longer one is split into two shorter ones (Cooley and Tukey),
and one of a large prime length becomes a convolution of a length that splits well (Bluestein). Tables are
computed in the model from a few roots of unity, once, so that they take no room in its text.

Signals are real tensors [batch, parts, length], with one part if they are real and else two.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...builder import Builder, Value
from ...errors import UnsupportedError
from .arrays import (
    apply,
    cast,
    compare,
    concatenate,
    replaced,
    reshape,
    select,
    slice_axis,
    spread,
    take,
    transpose,
)
from .complex_numbers import parts_of, stack_parts, unstack_parts
from .table import Site, aten, lowers_complex

MAX_LENGTH = 2**24
# One product is quicker than factors up to a table of this size, and than a convolution up to this length.
_MAX_TABLE = 300_000
_MAX_PRIME = 1024
_MAX_LISTED_ROOTS = 2048


def with_length(x: Value, axis: int, length: int) -> Value:
    """Cuts the end of an axis off, or goes on with zeros."""
    if length <= x.shape[axis]:
        return slice_axis(x, axis, 0, length)
    zeros = [0] * x.rank
    return x.builder.pad(x, zeros, replaced(zeros, axis, length - x.shape[axis]))


def _listed_roots(builder: Builder, exponents: Value, turns: NDArray[Any], order: int) -> Value:
    # Whole quarters of a turn are taken out first, so that they give exact zeros.
    quarters, rest = np.divmod(4 * turns, order)
    roots = np.array([1, 1j, -1, -1j])[quarters % 4] * np.exp(0.5j * np.pi * rest / order)
    return take(builder.constant(roots), 0, exponents)


def _roots(exponents: Value, order: int, sign: int) -> Value:
    """exp(sign 2 pi i exponents / order) in double precision, for exponents that are not negative."""
    builder, exponents = exponents.builder, apply("remainder", exponents, order)
    if order <= _MAX_LISTED_ROOTS:
        return _listed_roots(builder, exponents, sign * np.arange(order), order)
    base = math.isqrt(order) + 1
    coarse = _listed_roots(builder, exponents / base, sign * base * np.arange(base), order)
    return coarse * _listed_roots(builder, apply("remainder", exponents, base), sign * np.arange(base), order)


def _root_table(builder: Builder, shape: tuple[int, int], order: int, sign: int) -> Value:
    """The roots whose exponent is the product of the row and the column."""
    return _roots(builder.iota("i64", shape, 0) * builder.iota("i64", shape, 1), order, sign)


def _multiply(x: Value, factors: Value) -> Value:
    """By complex `factors`, whose axes are the last of `x`. Its parts are along axis 1."""
    shape = (x.shape[0], 2, *x.shape[2:])
    real, imaginary = (reshape(cast(part, x.dtype), (1, *factors.shape)) for part in parts_of(factors))
    axes = range(1, x.rank)
    if x.shape[1] == 1:
        return spread(x, shape, range(x.rank)) * spread(concatenate([real, imaginary], 0), shape, axes)
    crossed = x.builder.reverse(x, [1]) * spread(concatenate([-imaginary, imaginary], 0), shape, axes)
    return x * spread(real, shape, axes) + crossed


def _by_table(x: Value, order: int, sign: int, count: int, parts: int) -> Value:
    roots = _root_table(x.builder, (x.shape[2], count), order, sign)
    real, imaginary = (reshape(cast(part, x.dtype), (1, x.shape[2], 1, count)) for part in parts_of(roots))
    rows = [[real, imaginary], [-imaginary, real]][: x.shape[1]]
    table = concatenate([concatenate(row[:parts], 2) for row in rows], 0)
    return x.builder.dot_general(x, table, ([1, 2], [0, 1]), precise=True)


def _by_factors(x: Value, first: int, second: int, sign: int, count: int, parts: int) -> Value:
    batch, rows, needed = x.shape[0], -(-x.shape[2] // second), -(-count // first)
    x = reshape(with_length(x, 2, rows * second), (*x.shape[:2], rows, second))
    columns = reshape(transpose(x, [0, 3, 1, 2]), (batch * second, x.shape[1], rows))
    x = reshape(_transform(columns, first, sign, first, 2), (batch, second, 2, first))
    x = _multiply(transpose(x, [0, 2, 1, 3]), _root_table(x.builder, (second, first), first * second, sign))
    x = reshape(transpose(x, [0, 3, 1, 2]), (batch * first, 2, second))
    x = reshape(_transform(x, second, sign, needed, parts), (batch, first, parts, needed))
    return slice_axis(reshape(transpose(x, [0, 2, 3, 1]), (batch, parts, needed * first)), 2, 0, count)


def _by_convolution(x: Value, order: int, sign: int, count: int, parts: int) -> Value:
    """As 2jk = j² + k² - (k - j)², the transform is a convolution with a chirp, between two others."""
    builder, length = x.builder, x.shape[2]
    size = 1 << (length + count - 2).bit_length()

    def chirp(steps: Value, direction: int) -> Value:
        return _roots(steps * steps, 2 * order, direction)

    steps = builder.iota("i64", [size])
    lags = select(compare(steps, "LT", count), steps, size - steps)
    kernel = reshape(cast(stack_parts(chirp(lags, -sign), 0), x.dtype), (1, 2, size))
    response = unstack_parts(reshape(_transform(kernel, size, -1, size, 2), (2, size)) / size, 0)
    spectrum = _transform(_multiply(x, chirp(builder.iota("i64", [length]), sign)), size, -1, size, 2)
    x = _transform(_multiply(spectrum, response), size, 1, count, 2)
    return slice_axis(_multiply(x, chirp(builder.iota("i64", [count]), sign)), 1, 0, parts)


def _transform(x: Value, order: int, sign: int, count: int, parts: int) -> Value:
    """The first `count` frequencies and `parts` parts of a transform of length `order`, unscaled.

    A signal that is shorter goes on with zeros.
    """
    first = next(factor for factor in range(math.isqrt(order), 0, -1) if order % factor == 0)
    if math.prod((*x.shape[1:], count, parts)) <= _MAX_TABLE or (first == 1 and order <= _MAX_PRIME):
        return _by_table(x, order, sign, count, parts)
    if first == 1:
        return _by_convolution(x, order, sign, count, parts)
    return _by_factors(x, first, order // first, sign, count, parts)


def _along(z: Value, axis: int, order: int, sign: int, count: int, parts: int = 2) -> Value:
    """`_transform` for an axis of a real or complex tensor."""
    if order > MAX_LENGTH:
        raise UnsupportedError(f"its length is {order}, and the limit is {MAX_LENGTH}")
    others = [other for other in range(z.rank) if other != axis]
    kept = [z.shape[other] for other in others]
    x = stack_parts(reshape(transpose(z, [*others, axis]), (math.prod(kept), z.shape[axis])), 1)
    z = reshape(unstack_parts(_transform(x, order, sign, count, parts), 1), (*kept, count))
    return transpose(z, [*range(axis), z.rank - 1, *range(axis, z.rank - 1)])


def _scaled(z: Value, normalization: int, lengths: Sequence[int]) -> Value:
    """ATen divides by nothing, by the root of the number of elements, or by that number."""
    if normalization == 0:
        return z
    factor = math.prod(lengths) ** (-normalization / 2)
    return apply("complex", *(part * factor for part in parts_of(z))) if "complex" in z.dtype else z * factor


def _is_own_mirror(like: Value, axis: int, order: int) -> Value:
    """At the frequencies zero and half of `order`, where the transform of a real signal is real."""
    doubled = like.builder.iota("i32", like.shape, axis) * 2
    return apply("or", compare(doubled, "EQ", 0), compare(doubled, "EQ", order))


@lowers_complex(aten._fft_c2c.default)
def complex_to_complex(site: Site, z: Value, axes: Sequence[int], normalization: int, forward: bool) -> Value:
    for axis in axes:
        z = _along(z, axis, z.shape[axis], -1 if forward else 1, z.shape[axis])
    return _scaled(z, normalization, [z.shape[axis] for axis in axes])


@lowers_complex(aten._fft_r2c.default)
def real_to_complex(site: Site, x: Value, axes: Sequence[int], normalization: int, onesided: bool) -> Value:
    last = x.shape[axes[-1]]
    z = _along(x, axes[-1], last, -1, last // 2 + 1 if onesided else last)
    real, imaginary = parts_of(complex_to_complex(site, z, axes[:-1], 0, True))
    # Rounding noise there would turn an angle of pi into -pi.
    is_real = _is_own_mirror(real, axes[-1], last)
    for axis in axes[:-1]:
        is_real = apply("and", is_real, _is_own_mirror(real, axis, x.shape[axis]))
    z = apply("complex", real, select(is_real, 0, imaginary))
    return _scaled(z, normalization, [x.shape[axis] for axis in axes])


@lowers_complex(aten._fft_c2r.default)
def complex_to_real(site: Site, z: Value, axes: Sequence[int], normalization: int, length: int) -> Value:
    z = complex_to_complex(site, with_length(z, axes[-1], length // 2 + 1), axes[:-1], 0, False)
    real, imaginary = parts_of(z)
    # Each other frequency also stands for its mirror image.
    is_single = _is_own_mirror(real, axes[-1], length)
    z = apply("complex", select(is_single, real, real * 2), select(is_single, 0, imaginary * 2))
    x = _along(z, axes[-1], length, 1, length, parts=1)
    return _scaled(x, normalization, [x.shape[axis] for axis in axes])
