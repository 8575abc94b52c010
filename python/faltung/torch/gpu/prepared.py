"""Prepared weights on a GPU. Each program has its own, so only those of a few sizes stay."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from ...forking import delaying_forks
from ..guards.weights import MARKING
from .program import TritonProgram

# Of a GPU's memory, the share that further copies of weights may take.
_SHARE_FOR_COPIES = 1 / 8

_clock = itertools.count()


class _Loaded:
    """A program with its weights, which any stream may use."""

    def __init__(self, program: TritonProgram, weights: Mapping[str, Tensor], device: torch.device) -> None:
        self._program, self._device = program, device
        self._prepared = program.prepare(weights, device)
        home = torch.cuda.current_stream(device)
        home.synchronize()
        self._streams = {home}
        # This runs before the memory goes back to the allocator, which gives it at once to work on `home`.
        weakref.finalize(self, _wait_for_others, home, self._streams).atexit = False

    def __call__(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        self._streams.add(torch.cuda.current_stream(self._device))
        return self._program.forward(self._prepared, inputs, self._device)


def _wait_for_others(home: torch.cuda.Stream, streams: set[torch.cuda.Stream]) -> None:
    for stream in streams - {home}:
        home.wait_stream(stream)


class Residence:
    """The place of one step's copy of one set of weights. It may be vacated at any time."""

    def __init__(self, weights: Sequence[Tensor], device: torch.device) -> None:
        self.device, self.last_use = device, next(_clock)
        # By address.
        self.weight_bytes = {weight.const_data_ptr(): weight.nbytes for weight in weights}
        self._loaded: _Loaded | None = None
        with delaying_forks(), MARKING:
            _residences.add(self)

    def use(self) -> _Loaded | None:
        self.last_use = next(_clock)
        return self._loaded

    def load(self, program: TritonProgram, weights: Mapping[str, Tensor]) -> _Loaded:
        _limit_copies(self)
        loaded = self._loaded = _Loaded(program, weights, self.device)
        return loaded

    def vacate(self) -> None:
        self._loaded = None

    @property
    def is_vacant(self) -> bool:
        return self._loaded is None


# Guarded by MARKING.
_residences: weakref.WeakSet[Residence] = weakref.WeakSet()


def vacate_all(device: torch.device) -> None:
    for residence in _occupied_on(device):
        residence.vacate()


def _occupied_on(device: torch.device) -> list[Residence]:
    with delaying_forks(), MARKING:
        return [x for x in _residences if x.device == device and not x.is_vacant]


def _limit_copies(newest: Residence) -> None:
    """The first copy of a weight is free, so the graphs of one model never drive each other out."""
    room = torch.cuda.get_device_properties(newest.device).total_memory * _SHARE_FOR_COPIES
    held = set(newest.weight_bytes)
    for other in sorted(_occupied_on(newest.device), key=lambda x: -x.last_use):
        repeated = sum(size for address, size in other.weight_bytes.items() if address in held)
        if repeated > room:
            other.vacate()
        else:
            room -= repeated
            held.update(other.weight_bytes)
