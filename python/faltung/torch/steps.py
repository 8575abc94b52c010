"""The steps of a compiled call. Each reads and writes numbered slots, which hold the call's tensors."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, fx

from .. import _runtime
from ..executable import Executable
from ..forking import delaying_forks
from .guards.weights import MARKING, Watch
from .layouts import Order, export_tensor, inverse
from .recording.forms import require_dense_cpu


class Port(NamedTuple):
    """An argument or a result of a compiled step."""

    slot: int
    order: Order


class _Binding(NamedTuple):
    instance: _runtime.Instance
    watch: Watch
    # Weak references that drop the binding when a parameter's memory goes.
    anchors: list[Any]
    # The slots that had changed, if this binding has only just replaced another.
    changed: frozenset[int] = frozenset()


class CompiledStep:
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
        self.executable = executable
        self._inputs, self._weights = inputs, weights
        self._weight_slots = [port.slot for port in weights]
        self._parameter_slots = [slot for slot in self._weight_slots if slot in parameters]
        self._results = [(slot, order and inverse(order)) for slot, order in results]
        # By the identities of the parameters, since one graph of `torch.compile` serves every instance.
        self._bindings: dict[tuple[int, ...], _Binding] = {}
        # Weights that changed for two calls in a row while no parameter did. They are really state.
        self.unsteady_slots: set[int] = set()

    def __call__(self, slots: list[Any]) -> None:
        instance = self.instance_for(slots)
        arrays = instance.run([export_tensor(slots[slot], order) for slot, order in self._inputs], False)
        for (slot, permutation), array in zip(self._results, arrays, strict=True):
            tensor = torch.from_dlpack(array.__dlpack__())
            slots[slot] = tensor if permutation is None else tensor.permute(permutation)

    def export_weights(self, slots: Sequence[Any]) -> dict[int, Any]:
        ports = enumerate(self._weights, len(self._inputs))
        with delaying_forks(), MARKING:
            return {position: export_tensor(slots[slot], order) for position, (slot, order) in ports}

    def forget_weights(self) -> None:
        self._bindings.clear()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_bindings": {}}

    def instance_for(self, slots: Sequence[Any]) -> _runtime.Instance:
        """Prepares the weights, unless that has been done since they last changed."""
        weights = list(map(slots.__getitem__, self._weight_slots))
        owners = tuple(map(id, map(slots.__getitem__, self._parameter_slots)))
        binding = self._bindings.get(owners)
        if binding is not None and binding.watch.surely_holds(weights):
            if binding.changed:
                self._bindings[owners] = binding._replace(changed=frozenset())
            return binding.instance

        for weight in weights:
            require_dense_cpu(weight)
        changed: frozenset[int] = frozenset()
        if binding is not None:
            watch = Watch(weights)
            pairs = zip(self._weight_slots, watch.contents, binding.watch.contents, strict=True)
            changed = frozenset(slot for slot, now, before in pairs if now != before)
            if not changed:
                self._bindings[owners] = _Binding(binding.instance, watch, self._anchor(slots, owners))
                return binding.instance
            if binding.changed and changed.isdisjoint(self._parameter_slots):
                self.unsteady_slots |= changed & binding.changed
            # The old prepared weights go first, so that there are never two sets.
            del binding
            self._bindings.pop(owners, None)
        instance = self.executable.bind(self.export_weights(slots))
        self._bindings[owners] = _Binding(instance, Watch(weights), self._anchor(slots, owners), changed)
        return instance

    def _anchor(self, slots: Sequence[Tensor], owners: tuple[int, ...]) -> list[Any]:
        step = weakref.ref(self)

        def drop(_: object) -> None:
            if (owner := step()) is not None:
                owner._bindings.pop(owners, None)

        return [weakref.ref(slots[slot].untyped_storage(), drop) for slot in self._parameter_slots]


@dataclass
class PyTorchStep:
    """Runs one node of the graph in PyTorch."""

    node: fx.Node
    slot_of: dict[fx.Node, int]

    def __call__(self, slots: list[Any]) -> None:
        node = self.node
        args, kwargs = fx.node.map_arg((node.args, node.kwargs), lambda read: slots[self.slot_of[read]])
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
