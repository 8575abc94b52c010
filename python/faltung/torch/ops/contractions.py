"""Convolutions and matrix products. Those of 16-bit floats give f32, and are rounded after the bias."""

from __future__ import annotations

from collections.abc import Sequence

from ...builder import Value
from .arrays import per_axis, promote, reshape, spread, transpose, wide, widen
from .table import Site, aten, lowers


def _add_bias(x: Value, bias: Value | None, axis: int) -> Value:
    return x if bias is None else x + spread(widen(bias), x.shape, [axis])


def _untranspose_filter(weight: Value, groups: int) -> Value:
    """From [in, out / groups, ...] to the filter [out, in / groups, ...] of an ordinary convolution."""
    inputs, outputs, *window = weight.shape
    if groups == 1:
        weight = transpose(weight, [1, 0, *range(2, weight.rank)])
    else:
        grouped = reshape(weight, [groups, inputs // groups, outputs, *window])
        swapped = transpose(grouped, [0, 2, 1, *range(3, grouped.rank)])
        weight = reshape(swapped, [groups * outputs, inputs // groups, *window])
    return weight.builder.reverse(weight, range(2, weight.rank))


@lowers(aten.convolution.default)
def convolution(
    site: Site,
    x: Value,
    weight: Value,
    bias: Value | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
) -> Value:
    rank = weight.rank - 2
    stride, padding, dilation = (per_axis(values, rank) for values in (stride, padding, dilation))
    if transposed:
        lows = [
            step * (size - 1) - pad
            for step, size, pad in zip(dilation, weight.shape[2:], padding, strict=True)
        ]
        pairs = [(low, low + extra) for low, extra in zip(lows, per_axis(output_padding, rank), strict=True)]
        weight = _untranspose_filter(weight, groups)
    else:
        pairs = [(pad, pad) for pad in padding]
    result = site.builder.convolution(
        x,
        weight,
        strides=() if transposed else stride,
        input_dilations=stride if transposed else (),
        padding=pairs,
        filter_dilations=dilation,
        feature_groups=groups,
        dtype=wide(x.dtype),
    )
    return _add_bias(result, bias, 1)


@lowers(aten.linear.default)
def linear(site: Site, x: Value, weight: Value, bias: Value | None = None) -> Value:
    product = site.builder.dot_general(x, weight, ([x.rank - 1], [weight.rank - 1]), dtype=wide(x.dtype))
    return product if bias is None else product + promote(site, bias)


@lowers(aten.matmul.default, aten.mm.default, aten.bmm.default, aten.mv.default, aten.dot.default)
def matmul(site: Site, left: Value, right: Value) -> Value:
    return site.builder.matmul(left, right)


@lowers(aten.addmm.default, aten.addmv.default, aten.baddbmm.default, aten.addbmm.default)
def add_product(site: Site, x: Value, left: Value, right: Value, beta: float = 1, alpha: float = 1) -> Value:
    if site.node.target is aten.addbmm.default:
        product = site.builder.dot_general(left, right, ([0, 2], [0, 1]), dtype=wide(left.dtype))
    else:
        product = matmul(site, left, right)
    if alpha != 1:
        product *= promote(site, alpha)
    if beta == 0:  # `x` is then not read, and often not initialised.
        return product
    return product + (promote(site, x) if beta == 1 else promote(site, x) * promote(site, beta))
