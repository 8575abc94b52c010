"""Products, norms and reductions."""

from __future__ import annotations

from typing import Any

import torch

from ...layouts import channels_last
from ..placeholders import Geometry
from .elementwise import elementwise
from .strides import are_vectors, copies_to_row_major, dense, is_row_major, plain_order_of
from .table import infers


@infers("linear")
def _linear(x: Geometry, weight: Geometry, bias: Geometry | None = None) -> Geometry | None:
    if len(x.shape) < 2 or len(weight.shape) != 2 or x.shape[-1] != weight.shape[1]:
        return None
    is_usual = are_vectors(weight.shape[0], bias) and copies_to_row_major(x)
    return dense(x.dtype, (*x.shape[:-1], weight.shape[0])) if is_usual and weight.shape[0] > 1 else None


@infers("matmul")
def _product(left: Geometry, right: Geometry) -> Geometry | None:
    if len(left.shape) != len(right.shape) or left.shape[:-2] != right.shape[:-2]:
        return None
    is_usual = len(left.shape) > 1 and left.shape[-1] == right.shape[-2]
    return dense(left.dtype, (*left.shape[:-1], right.shape[-1])) if is_usual else None


def _normalized(x: Geometry) -> Geometry | None:
    """A batch norm's result is row-major or channels-last, whatever the input's order."""
    rank = len(x.shape)
    order = tuple(plain_order_of(x) or ()) if rank in (4, 5) else tuple(range(rank))
    is_plain = order in (tuple(range(rank)), channels_last(rank))
    return dense(x.dtype, x.shape, order) if is_plain else None


def _statistics(x: Geometry, count: int) -> list[Geometry]:
    dtype = x.dtype if x.device.type == "cpu" else torch.promote_types(x.dtype, torch.float32)
    return [Geometry(dtype, (count,), (1,))] * 2


@infers("_native_batch_norm_legit_no_training")
def _batch_norm(x: Geometry, *arguments: Any) -> Any:
    *vectors, _momentum, _eps = arguments
    result = _normalized(x) if len(x.shape) > 1 and are_vectors(x.shape[1], *vectors) else None
    return result and (result, *_statistics(x, 0 if x.device.type == "cpu" else x.shape[1]))


@infers("_native_batch_norm_legit.no_stats")
def _instance_norm(x: Geometry, weight: Any, bias: Any, is_training: bool, *_: Any) -> Any:
    is_usual = is_training and len(x.shape) > 1 and are_vectors(x.shape[1], weight, bias)
    result = _normalized(x) if is_usual else None
    return result and (result, *_statistics(x, x.shape[1]))


@infers("group_norm")
def _group_norm(x: Geometry, groups: int, weight: Any = None, bias: Any = None, *_: Any) -> Geometry | None:
    is_usual = len(x.shape) > 2 and groups > 0 and x.shape[1] % groups == 0 and is_row_major(x)
    return elementwise(x) if is_usual and are_vectors(x.shape[1], weight, bias) else None


@infers("layer_norm")
def _layer_norm(x: Geometry, sizes: Any, weight: Any = None, bias: Any = None, *_: Any) -> Geometry | None:
    is_usual = len(sizes) == 1 and x.shape[-1:] == tuple(sizes) and are_vectors(sizes[0], weight, bias)
    return dense(x.dtype, x.shape) if is_usual and copies_to_row_major(x) else None


@infers("_softmax")
def _softmax(x: Geometry, axis: int, half_to_float: bool) -> Geometry | None:
    is_usual = -len(x.shape) <= axis < len(x.shape) and not half_to_float and is_row_major(x)
    return dense(x.dtype, x.shape) if is_usual else None


@infers("mean.dim sum.dim_IntList")
def _reduction(x: Geometry, axes: Any = None, keeps: bool = False, dtype: Any = None) -> Geometry | None:
    rank = len(x.shape)
    reduced = {axis % rank for axis in axes or () if -rank <= axis < rank}
    if not axes or len(reduced) < len(axes) or dtype is not None:
        return None
    sizes = enumerate(x.shape)
    return dense(x.dtype, [1 if i in reduced else size for i, size in sizes if keeps or i not in reduced])


@infers("linalg_vector_norm")
def _vector_norm(x: Geometry, order: Any = 2, *options: Any, **keywords: Any) -> Geometry | None:
    is_usual = type(order) in (int, float) and order == 2 and 1 not in x.shape[1:2] and is_row_major(x)
    return _reduction(x, *options, **keywords) if is_usual else None
