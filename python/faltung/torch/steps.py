"""The steps of a compiled call. Each reads and writes numbered slots, which hold the call's tensors."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import fx

from ..executable import Executable
from .bindings import BoundExecutable
from .layouts import Order, export_tensor, inverse


class Port(NamedTuple):
    """An argument or a result of a compiled step."""

    slot: int
    order: Order


class CompiledStep(BoundExecutable):
    """Runs an executable whose arguments are its inputs followed by its weights."""

    def __init__(
        self,
        executable: Executable,
        inputs: list[Port],
        weights: list[Port],
        results: list[Port],
        parameters: Collection[int],
    ) -> None:
        """`parameters` has the slots that hold an `nn.Parameter`."""
        super().__init__(executable, weights, parameters)
        self.inputs, self.results = inputs, results
        self._permutations = [(slot, order and inverse(order)) for slot, order in results]

    def __call__(self, slots: list[Any]) -> None:
        instance = self.instance_for(slots)
        given = [export_tensor(slots[slot], order) for slot, order in self.inputs]
        if lent := instance.lent_weights:
            given += self.export_weights(slots, lent).values()
        arrays = instance.run(given, False)
        for (slot, permutation), array in zip(self._permutations, arrays, strict=True):
            tensor = torch.from_dlpack(array.__dlpack__())
            slots[slot] = tensor if permutation is None else tensor.permute(permutation)


@dataclass
class PyTorchStep:
    """Runs one node of the graph in PyTorch."""

    node: fx.Node
    slot_of: dict[fx.Node, int]
    # The program's. Its steps leave their results there, wherever eager PyTorch would have them.
    device: torch.device

    def __call__(self, slots: list[Any]) -> None:
        node, devices = self.node, iter(self.node.meta.get("devices", ()))

        def value_of(operand: fx.Node) -> Any:
            value = slots[self.slot_of[operand]]
            return value.to(next(devices, self.device)) if isinstance(value, torch.Tensor) else value

        args, kwargs = fx.node.map_arg((node.args, node.kwargs), value_of)
        assert callable(node.target)
        # The graph has autocast's conversions already.
        with torch.no_grad(), torch._C._DisableAutocast():
            slots[self.slot_of[node]] = node.target(*args, **kwargs)


@dataclass
class ReleaseStep:
    """Lets go of tensors that no later step reads."""

    unused: list[int]

    def __call__(self, slots: list[Any]) -> None:
        for slot in self.unused:
            slots[slot] = None


Step = Callable[[list[Any]], None]
