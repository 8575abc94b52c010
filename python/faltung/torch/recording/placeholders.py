"""Tensors that have no data yet.

A placeholder is a plain tensor over a storage with a size and no memory. PyTorch makes views of it as of any
other, and raises if something reads it. Filling the storage makes it and all its views real, wherever the
model has put them.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from torch import Tensor

CPU = torch.device("cpu")
_UNREADABLE = (
    "faltung: this tensor has no data yet, since it comes from a compiled call that has not ended. "
    "Code that runs outside PyTorch's operators, or on another thread, cannot read it."
)


class Geometry(NamedTuple):
    """Where a tensor's elements lie, from its first."""

    dtype: torch.dtype
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    device: torch.device = CPU

    @classmethod
    def of(cls, tensor: Tensor) -> Geometry:
        return cls(tensor.dtype, tuple(tensor.shape), tensor.stride(), tensor.device)

    @property
    def span(self) -> int:
        """The number of elements from the first to the last."""
        if 0 in self.shape:
            return 0
        return 1 + sum((size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True))

    def on(self, device: str | torch.device) -> Tensor:
        return torch.empty_strided(self.shape, self.strides, dtype=self.dtype, device=device)

    def allocate(self) -> Tensor:
        return self.on(self.device)

    def over(self, storage: torch.UntypedStorage, offset: int = 0) -> Tensor:
        """`offset` counts elements."""
        empty = torch.empty(0, dtype=self.dtype, device=self.device)
        return empty.set_(storage, offset, self.shape, self.strides)


def make_placeholder(geometry: Geometry) -> Tensor:
    storage: Any = torch._C._construct_storage_from_data_pointer(
        0, geometry.device, geometry.span * geometry.dtype.itemsize
    )
    tensor = geometry.over(storage)
    torch._C._set_storage_data_ptr_access_error_msg(storage._cdata, _UNREADABLE)
    return tensor


def fill_placeholder(storage: torch.UntypedStorage, value: Tensor) -> None:
    """Moves the memory of `value`, which has the placeholder's geometry, into the placeholder's storage."""
    torch._C._clear_storage_data_ptr_access_error_msg(storage._cdata)
    storage._swap_data_ptr_(value.untyped_storage())  # type: ignore[attr-defined]


def byte_range(tensor: Tensor) -> range:
    """The addresses from a real tensor's first byte to its last."""
    start = tensor.const_data_ptr()
    return range(start, start + Geometry.of(tensor).span * tensor.element_size())


def overlap(one: range, other: range) -> bool:
    return max(one.start, other.start) < min(one.stop, other.stop)
