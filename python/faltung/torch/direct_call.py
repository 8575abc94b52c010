"""The usual shortcut: one run of an executable on the CPU, with fixed weights and no effects.

A model's call pushes the interpreter out of the caches, so each Python function in the next one takes some
microseconds. This has few of them, and reads each tensor's header once for both guards.
"""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import call
from typing import Any

from torch import Tensor, from_dlpack

from .. import _runtime
from .bindings import Binding
from .guards.headers import copy_headers
from .guards.identities import Check
from .guards.snapshot import Snapshot
from .layouts import Order, export_tensor
from .program import Output, Program
from .recording.placeholders import Geometry
from .steps import CompiledStep
from .structure import Structure, unflatten


@dataclass(slots=True)
class DirectCall:
    step: CompiledStep
    state: Snapshot
    # The program's, with None for the call's tensors.
    slots: list[Any]
    # For each of the step's inputs, its position among those.
    inputs: list[tuple[int, Order]]
    # For each of its results: whether it is row-major, and what eager PyTorch gives.
    results: list[tuple[bool, Geometry]]
    # For each tensor in the structure, its index in `results`.
    result_order: list[int]
    structure: Structure
    # One value, since threads replace it. The prepared weights must be free to go.
    _guard: tuple[list[Check], weakref.ref[Binding[_runtime.Instance]]] | None = None

    @classmethod
    def of(
        cls,
        program: Program,
        state: Snapshot,
        sources: list[Any],
        positions: Sequence[tuple[int, int]],
        returned: Sequence[Output],
        structure: Structure,
    ) -> DirectCall | None:
        """If the program is such a run. `positions` pairs slots with places among a call's tensors."""
        if len(program.steps) != 1 or not isinstance(step := program.steps[0], CompiledStep):
            return None
        slots, position_of = [*sources, *program.constants], dict(positions)
        geometries = {slot: geometry for slot, geometry, needs_copy in returned if not needs_copy}
        index_of = {slot: index for index, (slot, _) in enumerate(step.results)}
        if (
            any(weight is None for weight in step.weights_among(slots))
            or any(slot not in position_of for slot, _ in step.inputs)
            or not index_of.keys() == geometries.keys() == {output.slot for output in returned}
        ):
            return None
        inputs = [(position_of[slot], order) for slot, order in step.inputs]
        results = [(order is None, geometries[slot]) for slot, order in step.results]
        return cls(step, state, slots, inputs, results, [index_of[x.slot] for x in returned], structure)

    def renew(self) -> bool:
        """After the shortcut has run. False if its guards have no quick form."""
        weights, binding = self.step.weights_among(self.slots), self.step.binding_for(self.slots)
        if binding is None or (instance := binding.instance) is None or instance.lent_weights:
            return False
        if binding.changed:
            return True  # The shortcut has yet to see whether they keep changing.
        tensors = [*{id(x): x for x in (*self.state.tensors, *weights)}.values()]
        # The headers come first, so that they never vouch for what another thread changes meanwhile.
        keep_headers = partial(copy_headers(tensors).hold_for, tensors)
        if not (keep_headers() and self.state.holds() and binding.watch.surely_holds(weights)):
            return False
        keep_contents = partial(binding.watch.holds_beside_headers, weights)
        self._guard = [keep_headers, *self.state.checks_beside_headers(), keep_contents], weakref.ref(binding)
        return True

    def find_instance(self) -> _runtime.Instance | None:
        """None if the shortcut has to look at what may have changed."""
        if (guard := self._guard) is None:
            return None
        checks, reference = guard
        if (binding := reference()) is not None and all(map(call, checks)):
            return binding.instance
        self._guard = None
        return None

    def run(self, instance: _runtime.Instance, tensors: Sequence[Tensor]) -> Any:
        values = instance.run([export_tensor(tensors[i], order) for i, order in self.inputs], False)
        for index, (is_row_major, geometry) in enumerate(self.results):
            tensor = from_dlpack(values[index].__dlpack__())
            is_exact = is_row_major and tensor.stride() == geometry.strides
            values[index] = tensor if is_exact else geometry.over(tensor.untyped_storage())
        return unflatten(self.structure, map(values.__getitem__, self.result_order))
