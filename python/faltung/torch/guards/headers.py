"""Tells in one native call which of hundreds of tensors need a closer look.

A tensor's *header* is the bytes of its `TensorImpl` and its `StorageImpl`. They hold its type, device, shape,
strides and address, and the copy-on-write mark, but neither its values nor `requires_grad`.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn

from ... import _runtime

# The shape of a tensor with more lies outside the header.
_MOST_AXES = 5


class Headers:
    """Those of the time when this was made. It holds none of the tensors."""

    def __init__(self, tensors: list[Tensor]) -> None:
        copies = _runtime.TensorHeaders(tensors, [*map(_addresses_of, tensors)])
        self.find_doubtful = copies.find_doubtful
        # The places of the tensors that their headers do not describe.
        self.always_doubtful = copies.find_doubtful(tensors)


def _addresses_of(x: Tensor) -> tuple[int, int] | None:
    is_plain = type(x) in (Tensor, nn.Parameter) and x.layout is torch.strided and torch._C._has_storage(x)
    return (x._cdata, torch._C._storage_address(x)) if is_plain and x.dim() <= _MOST_AXES else None
