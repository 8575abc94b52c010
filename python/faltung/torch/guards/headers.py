"""Spares asking PyTorch about hundreds of tensors in every call.

A tensor's *header* is the bytes of its `TensorImpl`, `StorageImpl` and `AutogradMeta`. They hold its type,
device, shape, strides, address and `requires_grad`, and the copy-on-write mark, but not its values.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

from ... import _runtime
from ..call import is_plain

# The shape of a tensor with more lies outside the header.
_MOST_AXES = 5


class Likeness:
    """Tells whether tensors fit their descriptions, which must follow from their headers. It holds none."""

    def __init__(self, describe: Callable[[Tensor], object], descriptions: list[object]) -> None:
        self._describe, self._descriptions = describe, descriptions
        # The headers when they last did, and the places of the tensors that have none.
        self._last: tuple[_runtime.TensorHeaders, list[int]] | None = None

    def holds(self, tensors: list[Tensor]) -> bool:
        if self._last is not None:
            headers, headless = self._last
            if headers.find_doubtful(tensors) == headless:
                return all(self._describe(tensors[i]) == self._descriptions[i] for i in headless)
        # The headers come first, so that they never vouch for what another thread changes meanwhile.
        headers = copy_headers(tensors)
        if self._descriptions != [*map(self._describe, tensors)]:
            return False
        self._last = headers, headers.find_doubtful(tensors)
        return True


def copy_headers(tensors: list[Tensor]) -> _runtime.TensorHeaders:
    return _runtime.TensorHeaders(tensors, [*map(_locate_parts, tensors)])


@cache
def _find_autograd_field() -> int | None:
    """The word that is set when a tensor first requires gradients. Without one, no tensor has a header."""
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
        probe = torch.empty(0, dtype=torch.float32, device="cpu")
        before = _runtime.list_tensor_fields(probe._cdata)
        after = _runtime.list_tensor_fields(probe.requires_grad_()._cdata)
    changed = [field for field, word in enumerate(before) if word != after[field]]
    return changed[0] if [before[field] for field in changed] == [0] else None


def _locate_parts(x: Tensor) -> tuple[int, int, int] | None:
    if not is_plain(x) or not torch._C._has_storage(x) or x.dim() > _MOST_AXES:
        return None
    # A view requires gradients whenever its base does.
    if x._is_view() or (field := _find_autograd_field()) is None:
        return None
    return x._cdata, torch._C._storage_address(x), field  # type: ignore[attr-defined]
