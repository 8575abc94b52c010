"""The results of the usual layers in their usual cases, a hundred times faster than from fake tensors.

A rule takes the operator's arguments, with geometries for tensors. These are not empty, and all have one
floating-point type. It gives just what fake tensors would, or else None. That is also its answer to
arguments that are wrong, so every error is PyTorch's own.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch

from ..layouts import channels_last
from ..ops.table import aten, lowers
from .forms import Form
from .placeholders import Geometry, make_placeholder

SHAPE_RULES: dict[Any, Callable[..., Any]] = {}
_infers = partial(lowers, table=SHAPE_RULES)

_FLOATS = {torch.float16, torch.bfloat16, torch.float32, torch.float64}
# Beyond these, sizes and numbers may overflow, which PyTorch is to report.
_MOST_ELEMENTS, _LARGEST_NUMBER = 1 << 48, 65504


def infer_by_rule(form: Form) -> Any:
    if (rule := SHAPE_RULES.get(form.op)) is None:
        return None
    for operand in form.operands:
        if operand.dtype not in _FLOATS or operand.dtype != form.operands[0].dtype or 0 in operand.shape:
            return None
    return rule(*form.args, **form.kwargs)


def _dense(dtype: torch.dtype, shape: Sequence[int], order: Sequence[int] | None = None) -> Geometry | None:
    """`order` has the axes from outermost to innermost."""
    strides, step = [0] * len(shape), 1
    for axis in reversed(order or range(len(shape))):
        if shape[axis] <= 0:
            return None
        strides[axis], step = step, step * shape[axis]
    return Geometry(dtype, tuple(shape), tuple(strides)) if step <= _MOST_ELEMENTS else None


def _is_row_major(x: Geometry) -> bool:
    """Also along axes of one element, whose strides PyTorch consults when it lays out a result."""
    return x == _dense(x.dtype, x.shape)


def _copies_to_row_major(x: Geometry) -> bool:
    """`contiguous` leaves the strides of axes with one element as they are."""
    return 1 not in x.shape[1:] or _is_row_major(x)


def _plain_order_of(x: Geometry) -> Sequence[int] | None:
    """The axes from outermost to innermost, if the strides leave no doubt."""
    if _is_row_major(x):
        return range(len(x.shape))
    order = sorted(range(len(x.shape)), key=x.strides.__getitem__, reverse=True)
    are_distinct = len({0, *x.strides}) == len(order) + 1
    return order if are_distinct and 1 not in [x.shape[axis] for axis in order if axis or order[0]] else None


def _resized(x: Geometry, shape: Sequence[int]) -> Geometry | None:
    """For an operator that keeps a row-major or a channels-last layout."""
    order = tuple(_plain_order_of(x) or ())
    if order == tuple(range(len(shape))):
        return _dense(x.dtype, shape)
    is_channels_last = (
        order == channels_last(4) and 1 not in shape[1:] and x == _dense(x.dtype, x.shape, order)
    )
    return _dense(x.dtype, shape, order) if is_channels_last else None


def _for_each_axis(values: Sequence[int], rank: int) -> Sequence[int]:
    """One value stands for all. The result is empty if there are too few or too many."""
    return [*values] * rank if len(values) == 1 else values if len(values) == rank else ()


def _are_vectors(length: int, *operands: Geometry | None) -> bool:
    return all(x is None or (x.shape, x.strides) == ((length,), (1,)) for x in operands)


def _overloads(names: str) -> list[Any]:
    parts = (name.partition(".") for name in names.split())
    return [getattr(getattr(aten, packet), overload or "default") for packet, _, overload in parts]


# Elementwise operators


@_infers(*_overloads("relu leaky_relu silu sigmoid tanh hardswish hardsigmoid mish elu softplus"))
@_infers(*_overloads("abs neg exp log sqrt rsqrt reciprocal erf sin cos clamp_min clamp_max"))
@_infers(*_overloads("add.Tensor sub.Tensor mul.Tensor div.Tensor pow.Tensor_Scalar"))
def _elementwise(x: Any, *others: Any, alpha: Any = 1) -> Geometry | None:
    if not isinstance(x, Geometry):
        return None
    tensors = [other for other in others if isinstance(other, Geometry)]
    for number in (alpha, *others):
        is_modest = type(number) in (int, float) and abs(number) <= _LARGEST_NUMBER
        if not is_modest and not isinstance(number, Geometry):
            return None
    if (shape := _broadcast(x.shape, *(other.shape for other in tensors))) is None:
        return None
    if _is_row_major(x):
        if all(map(_is_row_major, tensors)):
            return _dense(x.dtype, shape)
        if 1 in shape[1:]:
            return None
    # The first operand decides, where it can.
    order = _plain_order_of(x) if shape == x.shape else None
    return None if order is None else _dense(x.dtype, shape, order)


def _broadcast(*shapes: tuple[int, ...]) -> tuple[int, ...] | None:
    rank = max(map(len, shapes))
    sizes = [{*along} - {1} for along in zip(*[(1,) * (rank - len(x)) + x for x in shapes], strict=True)]
    return None if any(len(found) > 1 for found in sizes) else tuple([max(x, default=1) for x in sizes])


@_infers(aten.gelu.default)
def _gelu(x: Geometry, approximate: str = "none") -> Geometry | None:
    return _elementwise(x) if approximate in ("none", "tanh") else None


@_infers(aten.clamp.default)
def _clamp(x: Geometry, *bounds: Any) -> Geometry | None:
    given = [bound for bound in bounds if bound is not None]
    return _elementwise(x, *given) if given else None


@_infers(aten.hardtanh.default)
def _hardtanh(x: Geometry, low: Any = -1, high: Any = 1) -> Geometry | None:
    result = _elementwise(x, low, high)
    return result if result and low <= high else None


@_infers(aten.clone.default)
def _clone(x: Geometry, memory_format: torch.memory_format | None = None) -> Geometry | None:
    if memory_format is torch.contiguous_format:
        return _dense(x.dtype, x.shape)
    return _elementwise(x) if memory_format in (None, torch.preserve_format) else None


# Products and windows


@_infers(aten.linear.default)
def _linear(x: Geometry, weight: Geometry, bias: Geometry | None = None) -> Geometry | None:
    if len(x.shape) < 2 or len(weight.shape) != 2 or x.shape[-1] != weight.shape[1]:
        return None
    is_usual = _are_vectors(weight.shape[0], bias) and _copies_to_row_major(x)
    return _dense(x.dtype, (*x.shape[:-1], weight.shape[0])) if is_usual and weight.shape[0] > 1 else None


@_infers(aten.matmul.default)
def _product(left: Geometry, right: Geometry) -> Geometry | None:
    if len(left.shape) != len(right.shape) or left.shape[:-2] != right.shape[:-2]:
        return None
    is_usual = len(left.shape) > 1 and left.shape[-1] == right.shape[-2]
    return _dense(left.dtype, (*left.shape[:-1], right.shape[-1])) if is_usual else None


@_infers(aten.convolution.default)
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
    return _dense(x.dtype, shape, order) if _are_vectors(shape[1], bias) else None


def _order_of_convolution(x: Geometry, weight: Geometry, bias: Any, options: Any) -> Sequence[int] | None:
    """PyTorch's own choice of a kernel, which also checks the arguments."""
    is_1d, native = len(x.shape) == 3, torch._C
    if is_1d and not (_is_row_major(weight) and _copies_to_row_major(x)):
        return None
    # It would copy the input of one dimension into this order.
    if (given := _dense(x.dtype, x.shape) if is_1d else x) is None:
        return None
    operands = make_placeholder(given), make_placeholder(weight)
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
    return _resized(x, shape)


def _average_pool(rank: int, x: Geometry, *options: Any) -> Geometry | None:
    """It takes the window, the strides and the padding first. Further options are rare."""
    return _pool(rank, x, *options) if len(options) <= 3 else None


def _adaptive_pool(rank: int, x: Geometry, sizes: Sequence[int]) -> Geometry | None:
    is_usual = len(x.shape) == rank + 2 and len(sizes) == rank and _is_row_major(x)
    return _dense(x.dtype, (*x.shape[:2], *sizes)) if is_usual else None


def _upsample(rank: int, x: Geometry, sizes: Any, scales: Any) -> Geometry | None:
    if len(x.shape) != rank + 2 or (sizes is None) == (scales is None) or len(sizes or scales or ()) != rank:
        return None
    if sizes is None:
        if not all(0 < scale < _LARGEST_NUMBER for scale in scales):
            return None
        sizes = [math.floor(size * scale) for size, scale in zip(x.shape[2:], scales, strict=True)]
    return _dense(x.dtype, (*x.shape[:2], *sizes)) if _is_row_major(x) else None


for _rank in (2, 3):
    _infers(*_overloads(f"max_pool{_rank}d"))(partial(_pool, _rank))
    _infers(*_overloads(f"avg_pool{_rank}d"))(partial(_average_pool, _rank))
    _infers(*_overloads(f"adaptive_avg_pool{_rank}d"))(partial(_adaptive_pool, _rank))
    _infers(*_overloads(f"upsample_nearest{_rank}d.vec _upsample_nearest_exact{_rank}d.vec"))(
        partial(_upsample, _rank)
    )


# Norms and reductions


@_infers(aten._native_batch_norm_legit_no_training.default)
def _batch_norm(x: Geometry, *arguments: Any) -> Any:
    *vectors, _momentum, _eps = arguments
    result = _elementwise(x) if len(x.shape) > 1 and _are_vectors(x.shape[1], *vectors) else None
    return result and (result, *[Geometry(x.dtype, (0,), (1,))] * 2)


@_infers(aten._native_batch_norm_legit.no_stats)
def _instance_norm(x: Geometry, weight: Any, bias: Any, is_training: bool, *_: Any) -> Any:
    is_usual = is_training and len(x.shape) > 1 and _are_vectors(x.shape[1], weight, bias)
    result = _elementwise(x) if is_usual else None
    return result and (result, *[_dense(x.dtype, x.shape[1:2])] * 2)


@_infers(aten.group_norm.default)
def _group_norm(x: Geometry, groups: int, weight: Any = None, bias: Any = None, *_: Any) -> Geometry | None:
    is_usual = len(x.shape) > 2 and groups > 0 and x.shape[1] % groups == 0 and _is_row_major(x)
    return _elementwise(x) if is_usual and _are_vectors(x.shape[1], weight, bias) else None


@_infers(aten.layer_norm.default)
def _layer_norm(x: Geometry, sizes: Any, weight: Any = None, bias: Any = None, *_: Any) -> Geometry | None:
    is_usual = len(sizes) == 1 and x.shape[-1:] == tuple(sizes) and _are_vectors(sizes[0], weight, bias)
    return _dense(x.dtype, x.shape) if is_usual and _copies_to_row_major(x) else None


@_infers(aten._softmax.default)
def _softmax(x: Geometry, axis: int, half_to_float: bool) -> Geometry | None:
    is_usual = -len(x.shape) <= axis < len(x.shape) and not half_to_float and _is_row_major(x)
    return _dense(x.dtype, x.shape) if is_usual else None


@_infers(aten.mean.dim, aten.sum.dim_IntList)
def _reduction(x: Geometry, axes: Any = None, keeps: bool = False, dtype: Any = None) -> Geometry | None:
    rank = len(x.shape)
    reduced = {axis % rank for axis in axes or () if -rank <= axis < rank}
    if not axes or len(reduced) < len(axes) or dtype is not None:
        return None
    sizes = enumerate(x.shape)
    return _dense(x.dtype, [1 if i in reduced else size for i, size in sizes if keeps or i not in reduced])


@_infers(aten.linalg_vector_norm.default)
def _vector_norm(x: Geometry, order: Any = 2, *options: Any, **keywords: Any) -> Geometry | None:
    is_usual = type(order) in (int, float) and order == 2 and 1 not in x.shape[1:2] and _is_row_major(x)
    return _reduction(x, *options, **keywords) if is_usual else None


# Copies


@_infers(aten.cat.default)
def _concatenation(parts: Sequence[Geometry], axis: int = 0) -> Geometry | None:
    if not parts or not -len(parts[0].shape) <= axis < len(parts[0].shape):
        return None
    first, axis = parts[0], axis % len(parts[0].shape)
    before, after = first.shape[:axis], first.shape[axis + 1 :]
    if any(len(x.shape) <= axis or (x.shape[:axis], x.shape[axis + 1 :]) != (before, after) for x in parts):
        return None
    shape = (*before, sum(x.shape[axis] for x in parts), *after)
    results = {_resized(x, shape) for x in parts}
    return results.pop() if len(results) == 1 else None


@_infers(aten.constant_pad_nd.default)
def _padding(x: Geometry, amounts: Sequence[int], value: Any = 0) -> Geometry | None:
    if len(amounts) % 2 or len(amounts) > 2 * len(x.shape) or not any(amounts) or min(amounts) < 0:
        return None
    shape = list(x.shape)
    for position, amount in enumerate(amounts):
        shape[-1 - position // 2] += amount
    return _resized(x, shape) if _elementwise(x, value) else None


@_infers(aten.repeat.default)
def _repeat(x: Geometry, counts: Sequence[int]) -> Geometry | None:
    if len(counts) != len(x.shape):
        return None
    return _dense(x.dtype, [size * count for size, count in zip(x.shape, counts, strict=True)])


@_infers(aten.empty.memory_format)
def _empty(shape: Sequence[int], dtype: torch.dtype | None = None, **placement: Any) -> Geometry | None:
    """A batch norm asks for one with no elements."""
    usual = {"layout": torch.strided, "device": torch.device("cpu"), "pin_memory": False}
    is_usual = dtype is torch.uint8 and list(shape) == [0] and placement.items() <= usual.items()
    return Geometry(torch.uint8, (0,), (1,)) if is_usual else None
