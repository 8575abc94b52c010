"""The prepared weights of compiled steps.

On the CPU the runtime shares them between all steps by the weights' names, so a new size prepares only what
it alone needs. A weight that has changed has a new name.
"""

from __future__ import annotations

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from torch import Tensor

from .. import _runtime
from ..executable import Executable
from ..forking import delaying_forks
from .guards.weights import MARKING, Watch
from .layouts import Order, is_viewable, view_weight
from .recording.forms import require_dense

# Handing over a weight in each call takes some microseconds, so a smaller one is copied once instead.
_SMALLEST_LENT = 4 << 20

_Instance = TypeVar("_Instance")


@dataclass(eq=False)
class Binding(Generic[_Instance]):
    # None once any step has found one of its weights changed.
    instance: _Instance | None
    watch: Watch
    # Weak references that drop the binding when a parameter's memory goes.
    anchors: list[Any]
    # The slots that had changed, if this binding has only just replaced another.
    changed: frozenset[int]


# Guarded by MARKING.
_all_bindings: weakref.WeakSet[Binding[Any]] = weakref.WeakSet()


class Bindings(ABC, Generic[_Instance]):
    """What a step has prepared from each set of weights that it is called with."""

    def __init__(self, weights: Sequence[tuple[int, Order]], parameters: Collection[int]) -> None:
        """`weights` has the slot and the order of each."""
        self._slots, self._orders = [slot for slot, _ in weights], [order for _, order in weights]
        self._parameter_slots = [slot for slot in self._slots if slot in parameters]
        # By the identities of the parameters, since one graph of `torch.compile` serves every instance.
        self._by_owners: dict[tuple[int, ...], Binding[_Instance]] = {}
        # Weights that changed for two calls in a row while no parameter did. They are really state.
        self.unsteady_slots: set[int] = set()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_by_owners": {}}

    def forget_weights(self) -> None:
        self._by_owners.clear()

    def weights_among(self, slots: Sequence[Any]) -> list[Any]:
        return list(map(slots.__getitem__, self._slots))

    def binding_for(self, slots: Sequence[Any]) -> Binding[_Instance] | None:
        """The last one that was made. Its weights may have changed since."""
        return self._by_owners.get(self._owners_among(slots))

    def instance_for(self, slots: Sequence[Any]) -> _Instance:
        """Prepares the weights, unless that has been done since they last changed."""
        weights, owners = self.weights_among(slots), self._owners_among(slots)
        old = self._by_owners.get(owners)
        instance = old.instance if old is not None else None
        if old is not None and instance is not None and old.watch.surely_holds(weights):
            old.changed = frozenset()
            return instance

        for weight in weights:
            require_dense(weight)
        watch = Watch(weights)
        places = watch.differences_from(old.watch) if old is not None else []
        changed = frozenset(self._slots[place] for place in places)
        if old is not None and changed.isdisjoint(self._parameter_slots):
            self.unsteady_slots |= changed & old.changed
        if instance is None or changed:
            del instance
            make = self._reserve(slots, watch)
            # What is still good is held by now. The rest goes first, so that there are never two sets.
            if old is not None:
                old.instance = None
            _let_go_of_others(watch, [old.watch.holders[place] for place in places] if old else [])
            instance = make()
        binding = self._by_owners[owners] = Binding(instance, watch, self._anchor(slots, owners), changed)
        with delaying_forks(), MARKING:
            _all_bindings.add(binding)
        return instance

    @abstractmethod
    def _reserve(self, slots: Sequence[Any], watch: Watch) -> Callable[[], _Instance]:
        """Holds on to what older instances have that is still good. The result makes the instance."""

    def _owners_among(self, slots: Sequence[Any]) -> tuple[int, ...]:
        return tuple(map(id, map(slots.__getitem__, self._parameter_slots)))

    def _anchor(self, slots: Sequence[Tensor], owners: tuple[int, ...]) -> list[Any]:
        reference = weakref.ref(self)

        def drop(_: object) -> None:
            if (owner := reference()) is not None:
                owner._by_owners.pop(owners, None)

        return [weakref.ref(slots[slot].untyped_storage(), drop) for slot in self._parameter_slots]


class BoundExecutable(Bindings[_runtime.Instance]):
    """An executable whose last arguments are weights."""

    def __init__(
        self, executable: Executable, weights: Sequence[tuple[int, Order]], parameters: Collection[int]
    ) -> None:
        super().__init__(weights, parameters)
        self.executable = executable
        self._first_position = len(executable.arguments) - len(weights)

    def export_weights(self, slots: Sequence[Any], positions: Sequence[int] | None = None) -> dict[int, Any]:
        first = self._first_position
        return {
            position: view_weight(slots[self._slots[position - first]], self._orders[position - first])
            for position in (range(first, first + len(self._slots)) if positions is None else positions)
        }

    def _reserve(self, slots: Sequence[Any], watch: Watch) -> Callable[[], _runtime.Instance]:
        weights = self.weights_among(slots)
        names = [b""] * self._first_position + watch.names(weights, self._orders)
        pieces = self.executable.find_pieces(names, lendable=self._list_lendable(weights))
        return lambda: self.executable.bind(self.export_weights(slots, pieces.needed_weights), pieces)

    def _list_lendable(self, weights: Sequence[Tensor]) -> list[int]:
        """The positions of those that calls can read where they are. A stream outlives a call."""
        return [
            position
            for position, (weight, order) in enumerate(
                zip(weights, self._orders, strict=True), self._first_position
            )
            if weight.nbytes >= _SMALLEST_LENT
            and self.executable.stream is None
            and is_viewable(weight, order)
        ]


def _let_go_of_others(watch: Watch, replaced: list[int]) -> None:
    """Frees the instances, of any size or graph, that were made from what the weights were before."""
    versions = dict.fromkeys(replaced, b"") | watch.versions
    with delaying_forks(), MARKING:
        others = list(_all_bindings)
    for other in others:
        bound = other.watch.versions
        if bound != versions and any(bound[key] != versions[key] for key in bound.keys() & versions.keys()):
            other.instance = None
