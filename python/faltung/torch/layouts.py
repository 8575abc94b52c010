"""The order of a tensor's axes in memory.

A compiled model takes row-major tensors. One that is dense in another order, such as channels-last, crosses
permuted to that order, and the graph holds the transpose that undoes this.
"""

from __future__ import annotations

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

# The axes from outermost to innermost, or None for row-major.
Order = tuple[int, ...] | None


def channels_last(rank: int) -> tuple[int, ...]:
    return (0, *range(2, rank), 1)


def inverse(order: Sequence[int]) -> tuple[int, ...]:
    return tuple(sorted(range(len(order)), key=order.__getitem__))


def order_of(tensor: Tensor) -> Order:
    """An order in which the tensor is dense, and else row-major."""
    shape, strides = tensor.shape, tensor.stride()
    if not all(isinstance(size, int) for size in shape) or tensor.is_contiguous():
        return None
    by_stride = tuple(sorted(range(len(shape)), key=lambda axis: -strides[axis]))
    for order in (channels_last(len(shape)), by_stride) if len(shape) > 2 else (by_stride,):
        step, fits = 1, True
        for axis in reversed(order):
            fits &= shape[axis] == 1 or strides[axis] == step
            step *= shape[axis]
        if fits:
            return order
    return None


def is_dense(tensor: Tensor) -> bool:
    return tensor.is_contiguous() or order_of(tensor) is not None


def export_tensor(tensor: Tensor, order: Order) -> Any:
    """A DLPack capsule of the tensor with its axes in `order`. It is a copy only if it has to be."""
    return to_dlpack(_dense_in(order, tensor))


def view_weight(tensor: Tensor, order: Order) -> Any:
    """The same as a read-only array. DLPack asks for a writable pointer, which would look like a write."""
    dense = _dense_in(order, tensor)
    if dense.numel() == 0:
        return to_dlpack(dense)
    # The runtime takes bfloat16 as its bits.
    kind = "uint16" if dense.dtype is torch.bfloat16 else str(dense.dtype).removeprefix("torch.")
    interface = {
        "version": 3,
        "shape": tuple(dense.shape),
        "typestr": np.dtype(kind).str,
        "data": (dense.const_data_ptr(), True),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=dense.detach()))


def is_viewable(tensor: Tensor, order: Order) -> bool:
    """Whether `view_weight` needs no copy."""
    is_in_order = (tensor if order is None else tensor.detach().permute(order)).is_contiguous()
    return is_in_order and _is_aligned(tensor) and not tensor.is_conj() and not tensor.is_neg()


def _is_aligned(tensor: Tensor) -> bool:
    """Weights that are mapped from a file lie wherever its header ends."""
    return tensor.const_data_ptr() % tensor.element_size() == 0


def plain_in(order: Order, tensor: Tensor) -> Tensor:
    """With its axes in `order`, and with neither a gradient nor a pending conjugation or negation."""
    if order is not None:
        tensor = tensor.permute(order)
    if tensor.requires_grad:
        tensor = tensor.detach()
    # Asking is quicker than two operators that would do nothing.
    return tensor.resolve_conj().resolve_neg() if tensor.is_conj() or tensor.is_neg() else tensor


def _dense_in(order: Order, tensor: Tensor) -> Tensor:
    tensor = plain_in(order, tensor).contiguous()
    return tensor if _is_aligned(tensor) else tensor.clone()
