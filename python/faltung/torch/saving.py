"""Writes and reports on the sizes that a PyTorch model has been called with."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import torch

from ..errors import Error, UnsupportedError
from ..executable import Path, Shapes
from ..forking import delaying_forks
from ..sizes import History, Part, Sizes
from .call import Autocast, Call
from .engine import Engine
from .exporting import CallType, freeze
from .layouts import Order, order_of
from .recording.placeholders import CPU, Geometry
from .steps import CompiledStep
from .structure import Structure


class _Input(NamedTuple):
    dtype: torch.dtype
    rank: int
    order: Order
    device: torch.device

    def with_shape(self, shape: tuple[int, ...]) -> Geometry:
        order = self.order or tuple(range(self.rank))
        example = torch.empty_permuted(shape, order, dtype=self.dtype, device="meta")
        if order_of(example) != self.order:
            raise Error(f"a tensor of the shape {shape} cannot have the latest call's order of axes, {order}")
        return Geometry.of(example)._replace(device=self.device)


class _Kind(NamedTuple):
    structure: Structure
    inputs: tuple[_Input, ...]
    autocast: Autocast


class Calls:
    """What a model has been called with. It keeps neither the model nor any tensor alive."""

    def __init__(self) -> None:
        # In place of its kind, a call that cannot be saved has the reason.
        self.history: History[_Kind | str] = History()
        self._key: Hashable | None = None

    def note(self, call: Call) -> None:
        tensors = call.contents.tensors
        # Most calls are like the one before, which is quicker to see than their kind.
        key = call.key and call.key[1:]
        if key is not None and key == self._key:
            return
        try:
            call.contents.require_known()
            inputs = tuple(_Input(x.dtype, x.ndim, order_of(x), x.device) for x in tensors)
            kind: _Kind | str = _Kind(call.structure, inputs, call.settings.autocast)
        except UnsupportedError as error:
            kind = str(error)
        self.history.note(kind, tuple(tuple(x.shape) for x in tensors))
        self._key = key

    def __getstate__(self) -> dict[str, Any]:
        return {"history": self.history.portable(), "_key": None}


def save(
    function: Callable[..., Any], calls: Calls, engine: Engine, path: Path, sizes: Sizes | None = None
) -> None:
    calls.history.bundle(_Sizes(function, engine, allows_state=False).compile, sizes).save(path)


def report(function: Callable[..., Any], calls: Calls, engine: Engine, sizes: Sizes | None = None) -> str:
    return calls.history.bundle(_Sizes(function, engine, allows_state=True).compile, sizes).report()


class _Sizes:
    """Those of one file. The results of all have their axes in the order of the first's."""

    def __init__(self, function: Callable[..., Any], engine: Engine, allows_state: bool) -> None:
        self._function, self._engine, self._allows_state = function, engine, allows_state
        self._orders: list[Order] = []

    def compile(self, kind: _Kind | str, shapes: Shapes) -> Part:
        if isinstance(kind, str):
            raise UnsupportedError(kind)
        inputs, engine = list(map(_Input.with_shape, kind.inputs, shapes)), self._engine
        call = CallType(kind.structure, inputs, kind.autocast)
        with delaying_forks(), engine.locked():
            frozen = freeze(self._function, call, allows_state=self._allows_state, result_orders=self._orders)
            frozen.require_cpu(
                "saved or reported on",
                'write its program with faltung.compile(model, x, target="triton").save(path)',
            )
            if frozen.changes_buffers and not self._allows_state:
                raise UnsupportedError("the model cannot be saved, since it changes its buffers")
            program = engine.program_for(
                frozen.key, lambda: frozen.builder.compile(CPU, engine.options, frozen.result_names)
            )
        if not program.compiled_steps:
            raise UnsupportedError("the model cannot be saved, since it returns no tensor")
        self._orders = self._orders or frozen.result_orders
        step, results = program.compiled_steps[0], frozen.result_structure
        assert isinstance(step, CompiledStep)
        # What is no tensor, such as a number that depends on the size, is not in the file.
        structure = results.spec, [leaf is None for leaf in results.leaves]
        return Part(step.executable, step.export_weights(frozen.tensors), structure)
