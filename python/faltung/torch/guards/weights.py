"""Notices every write to a weight, at a cost that does not grow with its size.

Version counters miss `.data`, fused optimisers and a batch norm's statistics. PyTorch's copy-on-write mark
does not: it stays on a storage until someone asks for a pointer to write through. Some ask without writing,
so a cleared mark means that a digest of the bytes has to decide.

A storage's *version* is a name that it has for as long as its bytes stay as they are, and that nothing ever
has again, whatever becomes of its address.
"""

from __future__ import annotations

import re
import threading
import weakref
from bisect import bisect_right
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor, UntypedStorage

from ... import _runtime
from ...forking import delaying_forks
from .headers import Likeness

# Marking has a moment in which taking a pointer would move the data.
MARKING = threading.RLock()

# Up to this many bytes, a weight that is no parameter is named by its digest.
_LARGEST_NAMED_BY_CONTENT = 64 << 10

_is_marked = torch._C._is_cow_tensor


@dataclass
class _Record:
    """What is known of a storage. All watches share it, as they share the mark."""

    digest: bytes
    version: bytes = field(default_factory=_runtime.new_weight_name)
    # The value of `_trust` before the digest was taken.
    trust: object = None
    is_markable: bool = True
    # Whether the mark was set after that.
    is_marked: bool = False
    # The file's memory that it had at first, which older pointers may still use.
    mapping: UntypedStorage | None = None


_records: weakref.WeakKeyDictionary[UntypedStorage, _Record] = weakref.WeakKeyDictionary()
# Counts the changes that any watch has found, since it then sets the mark that another would look for.
_changes_found = 0
_trust = object()


def doubt_marks() -> None:
    """New watches read each weight once more, and so see the writes that left its mark in place."""
    # This takes no lock, since TorchDynamo calls it with its own held.
    global _trust
    _trust = object()


class Watch:
    """The contents of some weights at one time."""

    def __init__(self, weights: Sequence[Tensor]) -> None:
        with delaying_forks(), MARKING:
            mappings = _PrivateMappings()
            self._records = [_update_record(weight, mappings) for weight in weights]
            digests = [record.digest for record in self._records]
            self._versions = [record.version for record in self._records]
            self._changes_found = _changes_found
            self._likeness = Likeness(_form_of, [*map(_form_of, weights)])
            self._unmarked = [i for i, weight in enumerate(weights) if not _is_marked(weight)]
        self._contents = [
            (digest, *_place_of(weight)) for digest, weight in zip(digests, weights, strict=True)
        ]
        # The identities of what stays when a weight is edited: a parameter can also be given other memory.
        self.holders = [
            id(weight if isinstance(weight, torch.nn.Parameter) else record)
            for weight, record in zip(weights, self._records, strict=True)
        ]
        self.versions = dict(zip(self.holders, self._versions, strict=True))
        self._digests = [digests[i] for i in self._unmarked]
        # No other storage can take the address of one that is held. A parameter's is the owner's to watch.
        self._held = [
            weight.untyped_storage() for weight in weights if not isinstance(weight, torch.nn.Parameter)
        ]

    def surely_holds(self, weights: list[Tensor]) -> bool:
        """If not, a new watch tells whether the contents differ."""
        return self._likeness.holds(weights) and self.holds_beside_headers(weights)

    def holds_beside_headers(self, weights: list[Tensor]) -> bool:
        return self._changes_found == _changes_found and (
            not self._unmarked
            or self._digests == [_digest(weights[i].untyped_storage()) for i in self._unmarked]
        )

    def differences_from(self, earlier: Watch) -> list[int]:
        """The places of the weights whose contents differ."""
        pairs = zip(self._contents, earlier._contents, strict=True)
        return [place for place, (now, before) in enumerate(pairs) if now != before]

    def names(self, weights: Sequence[Tensor], orders: Sequence[Hashable]) -> list[bytes]:
        """For the runtime, which gets each of the weights with its axes in some order."""
        names = []
        for weight, version, order in zip(weights, self._versions, orders, strict=True):
            view: tuple[Hashable, ...] = (tuple(weight.shape), weight.dtype, order)
            # A model may make such a tensor anew for each call.
            if weight.nbytes <= _LARGEST_NAMED_BY_CONTENT and not isinstance(weight, torch.nn.Parameter):
                view += (digest_of(weight),)
            else:
                view += (version, *_place_of(weight))
            names.append(repr(view).encode())
        return names


def _form_of(weight: Tensor) -> tuple[Hashable, ...] | None:
    """What a header tells. A watched weight is dense, but what has taken its place need not be."""
    if weight.layout is not torch.strided or weight.is_nested:
        return None
    return (
        type(weight),
        weight.shape,
        weight.dtype,
        weight.const_data_ptr(),
        _is_marked(weight),
        *_place_of(weight),
    )


def _place_of(weight: Tensor) -> tuple[Hashable, ...]:
    """How it reads its storage."""
    return weight.storage_offset(), weight.stride(), weight.is_conj(), weight.is_neg()


def digest_of(tensor: Tensor) -> bytes:
    dense = tensor.detach().resolve_conj().resolve_neg().contiguous().cpu()
    return _runtime.digest(dense.const_data_ptr(), dense.nbytes)


def _digest(storage: UntypedStorage) -> bytes:
    """Clears the mark."""
    address = storage.data_ptr()
    if storage.device.type == "cpu":
        return _runtime.digest(address, storage.nbytes())
    return _digest(storage.cpu())


def _update_record(weight: Tensor, mappings: _PrivateMappings) -> _Record:
    global _changes_found
    storage = weight.untyped_storage()
    record = _records.get(storage)
    if record is not None and record.is_marked and record.trust is _trust and _is_marked(weight):
        return record
    trust, digest = _trust, _digest(storage)
    if record is None:
        record = _records[storage] = _Record(digest)
    elif record.digest != digest:
        record.digest, record.version = digest, _runtime.new_weight_name()
        _changes_found += 1
    if record.is_markable and (weight.is_cuda or not _may_be_written_unseen(storage, mappings)):
        record.is_markable = _mark(weight)
        if not record.is_markable and weight.is_cpu and storage.data_ptr() in mappings:
            # PyTorch marks only its own memory. No one else sees a private mapping, so a copy can replace it.
            record.mapping = storage.clone()
            storage._swap_data_ptr_(record.mapping)  # type: ignore[attr-defined]
            record.is_markable = _mark(weight)
    record.trust, record.is_marked = trust, _is_marked(weight)
    return record


def _mark(weight: Tensor) -> bool:
    try:
        torch._lazy_clone(weight.detach())
    except RuntimeError:
        return False
    return True


def _may_be_written_unseen(storage: UntypedStorage, mappings: _PrivateMappings) -> bool:
    """By another process, or through a NumPy view, which pins the storage's size and counts as a user."""
    users = torch._C._storage_Use_Count(storage._cdata)
    return storage.is_shared() or (
        not storage.resizable() and users > 2 and storage.data_ptr() not in mappings
    )


class _PrivateMappings:
    """The addresses at which files are mapped so that writes reach neither the file nor another process."""

    def __init__(self) -> None:
        self._bounds: list[int] | None = None

    def __contains__(self, address: int) -> bool:
        if self._bounds is None:
            rows = re.findall(rb"(?m)^(\w+)-(\w+) ...p \w+ \S+ [1-9]", Path("/proc/self/maps").read_bytes())
            self._bounds = [int(bound, 16) for row in rows for bound in row]
        return bisect_right(self._bounds, address) % 2 == 1
