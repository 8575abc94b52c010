"""A compiled step on a GPU, which fits itself to the memory that is free."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from ...errors import Error, OutOfMemoryError
from ...options import Options
from ..bindings import Bindings
from ..guards.weights import Watch
from ..layouts import inverse, plain_in
from .prepared import Residence, vacate_all
from .program import TritonProgram

if TYPE_CHECKING:
    from ..blueprint import Blueprint

# The shares of the free memory that a step plans with: at first, and after each time that a call has run
# out. The rest is for the libraries' workspaces and the allocator's gaps.
_FIRST_SHARE, _LATER_SHARES = 0.9, (0.75, 0.5)


class GpuOutOfMemoryError(OutOfMemoryError, torch.OutOfMemoryError):
    """Code that was written for eager PyTorch catches the second."""


class GpuStep(Bindings[Residence]):
    """It takes tensors from any device, and leaves its results on the GPU."""

    def __init__(
        self, blueprint: Blueprint, device: torch.device, options: Options, parameters: Collection[int]
    ) -> None:
        super().__init__(blueprint.weights, parameters)
        self._blueprint, self._device, self._options = blueprint, device, options
        self._results = [(slot, order and inverse(order)) for slot, order in blueprint.results]
        self._has_limit = options.texts.get("memory_limit") is not None
        if self._has_limit:
            self._program = TritonProgram.compile(blueprint.text, options)
            return
        try:
            self._fit(_FIRST_SHARE)
        except OutOfMemoryError:
            vacate_all(device)
            self._fit(_FIRST_SHARE)

    def __call__(self, slots: list[Any]) -> None:
        if torch.cuda.is_current_stream_capturing():
            raise Error(
                "a compiled model cannot be captured in a CUDA graph, whose replays would outlive its "
                'prepared weights; capture the program from faltung.compile(model, x, target="triton")'
            )
        # The graph has autocast's conversions already.
        with torch.no_grad(), torch._C._DisableAutocast():
            results = self._run_making_room(slots)
        for (slot, permutation), result in zip(self._results, results, strict=True):
            # A placeholder takes over a result's whole storage.
            result = result if result.nbytes == result.untyped_storage().nbytes() else result.clone()
            slots[slot] = result if permutation is None else result.permute(permutation)

    def _run_making_room(self, slots: Sequence[Any]) -> list[Tensor]:
        """A run has no effects, so it is repeated: first as it is, and then compiled for less."""
        for share in (None, None, *(() if self._has_limit else _LATER_SHARES)):
            if share is not None:
                self._fit(share)
            try:
                return self._run(slots)
            except torch.OutOfMemoryError as error:
                message = str(error)
            # Only here have the failed run's tensors gone.
            vacate_all(self._device)
        raise GpuOutOfMemoryError(message)

    def _run(self, slots: Sequence[Any]) -> list[Tensor]:
        residence = self.instance_for(slots)
        loaded = residence.use() or residence.load(self._program, self._named_weights(slots))
        return loaded(
            [plain_in(order, slots[slot]).to(self._device) for slot, order in self._blueprint.inputs]
        )

    def _reserve(self, slots: Sequence[Any], watch: Watch) -> Callable[[], Residence]:
        return partial(Residence, [slots[slot] for slot in self._slots], self._device)

    def _named_weights(self, slots: Sequence[Any]) -> dict[str, Tensor]:
        names, weights = self._blueprint.names, {}
        for position, (slot, order) in enumerate(self._blueprint.weights, len(self._blueprint.inputs)):
            name = names[position]
            weights[name if name and names.count(name) == 1 else f"arg{position}"] = plain_in(
                order, slots[slot]
            )
        return weights

    def _fit(self, share: float) -> None:
        """Compiles for that share of what is free. The limit also covers the inputs, which are there."""
        free = _free_bytes(self._device)
        limit = _rounded_down(int(free * share)) + self._blueprint.input_bytes
        options = Options(self._options.texts | {"memory_limit": str(max(limit, 1))})
        try:
            self._program = TritonProgram.compile(self._blueprint.text, options)
        except OutOfMemoryError as error:
            note = f"note: that limit comes from the {free / 2**20:.0f} MiB that are free on {self._device}"
            raise GpuOutOfMemoryError(f"{error}\n{note}") from None


def _free_bytes(device: torch.device) -> int:
    """With what PyTorch's allocator holds unused."""
    free, total = torch.cuda.mem_get_info(device)
    allowed = int(total * torch.cuda.get_per_process_memory_fraction(device))
    return max(
        min(free + torch.cuda.memory_reserved(device), allowed) - torch.cuda.memory_allocated(device), 0
    )


def _rounded_down(count: int) -> int:
    """To five bits, so that a later process likely gets the same kernels, which Triton has cached."""
    dropped = max(count.bit_length() - 5, 0)
    return count >> dropped << dropped
