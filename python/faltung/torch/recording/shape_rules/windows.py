"""Convolutions, pooling and resizing."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

from ...layouts import channels_last
from ..placeholders import Geometry, make_placeholder
from .strides import are_vectors, copies_to_row_major, dense, is_row_major, resized
from .table import LARGEST_NUMBER, infers


def _for_each_axis(values: Sequence[int], rank: int) -> Sequence[int]:
    """One value stands for all. The result is empty if there are too few or too many."""
    return [*values] * rank if len(values) == 1 else values if len(values) == rank else ()


@infers("convolution")
def _convolution(x: Geometry, weight: Geometry, bias: Geometry | None, *options: Any) -> Geometry | None:
    *window, is_transposed, extra, groups = options
    rank = len(x.shape) - 2
    lists = [_for_each_axis(values, rank) for values in (*window, extra)]
    if not 1 <= rank <= 3 or len(weight.shape) != rank + 2 or not all(lists):
        return None
    if (order := _order_of_convolution(x, weight, bias, options)) is None:
        return None
    shape = [x.shape[0], weight.shape[1] * groups if is_transposed else weight.shape[0]]
    for size, taps, stride, pad, dilation, more in zip(x.shape[2:], weight.shape[2:], *lists, strict=True):
        reach = dilation * (taps - 1) + 1
        if not 0 <= more < (max(stride, dilation) if is_transposed else 1) or min(stride, dilation) < 1:
            return None
        if is_transposed:
            shape.append((size - 1) * stride - 2 * pad + reach + more)
        else:
            shape.append((size + 2 * pad - reach) // stride + 1)
    return dense(x.dtype, shape, order) if are_vectors(shape[1], bias) else None


def _order_of_convolution(x: Geometry, weight: Geometry, bias: Any, options: Any) -> Sequence[int] | None:
    """PyTorch's own choice of a kernel, which also checks the arguments."""
    is_1d, native = len(x.shape) == 3, torch._C
    if is_1d and not (is_row_major(weight) and copies_to_row_major(x)):
        return None
    # It would copy the input of one dimension into this order.
    if (given := dense(x.dtype, x.shape) if is_1d else x) is None:
        return None
    operands = make_placeholder(given._replace(device=x.device)), make_placeholder(weight)
    try:
        backend = native._select_conv_backend(*operands, bias and make_placeholder(bias), *options)
    except RuntimeError:
        return None
    if is_1d or native._conv_determine_backend_memory_format(*operands, backend) is torch.contiguous_format:
        return range(len(x.shape))
    return channels_last(len(x.shape))


def _pool(
    rank: int,
    x: Geometry,
    window: Sequence[int],
    strides: Sequence[int] = (),
    padding: Sequence[int] = (0,),
    dilations: Sequence[int] = (1,),
    ceil_mode: bool = False,
) -> Geometry | None:
    lists = [_for_each_axis(values, rank) for values in (window, strides or window, padding, dilations)]
    if len(x.shape) != rank + 2 or ceil_mode or not all(lists):
        return None
    shape = list(x.shape[:2])
    for size, taps, stride, pad, dilation in zip(x.shape[2:], *lists, strict=True):
        if min(taps, stride, dilation) < 1 or not 0 <= pad <= taps // 2 or size < taps:
            return None
        shape.append((size + 2 * pad - dilation * (taps - 1) - 1) // stride + 1)
    return resized(x, shape)


def _average_pool(rank: int, x: Geometry, *options: Any) -> Geometry | None:
    """It takes the window, the strides and the padding first. Further options are rare."""
    return _pool(rank, x, *options) if len(options) <= 3 else None


def _adaptive_pool(rank: int, x: Geometry, sizes: Sequence[int]) -> Geometry | None:
    is_usual = len(x.shape) == rank + 2 and len(sizes) == rank and is_row_major(x)
    return dense(x.dtype, (*x.shape[:2], *sizes)) if is_usual else None


def _upsample(rank: int, x: Geometry, sizes: Any, scales: Any) -> Geometry | None:
    if len(x.shape) != rank + 2 or (sizes is None) == (scales is None) or len(sizes or scales or ()) != rank:
        return None
    if sizes is None:
        if not all(0 < scale < LARGEST_NUMBER for scale in scales):
            return None
        sizes = [math.floor(size * scale) for size, scale in zip(x.shape[2:], scales, strict=True)]
    return dense(x.dtype, (*x.shape[:2], *sizes)) if is_row_major(x) else None


def _interpolate(rank: int, x: Geometry, sizes: Any, align_corners: bool, scales: Any) -> Geometry | None:
    return _upsample(rank, x, sizes, scales) if 1 not in x.shape[1:] else None


infers("upsample_bilinear2d.vec")(partial(_interpolate, 2))
infers("upsample_trilinear3d.vec")(partial(_interpolate, 3))
for _rank in (2, 3):
    infers(f"max_pool{_rank}d")(partial(_pool, _rank))
    infers(f"avg_pool{_rank}d")(partial(_average_pool, _rank))
    infers(f"adaptive_avg_pool{_rank}d")(partial(_adaptive_pool, _rank))
    infers(f"upsample_nearest{_rank}d.vec _upsample_nearest_exact{_rank}d.vec")(partial(_upsample, _rank))
