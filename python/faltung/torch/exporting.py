"""A call as one function of its inputs and weights, for a file or for another tool."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, NoReturn

import torch
from torch import Tensor, nn

from ..compiler import Source
from ..errors import UnsupportedError
from ..forking import delaying_forks
from .attempt import Attempt, roll_back
from .call import Autocast, Call, using_autocast
from .dynamic.inputs import has_dynamic_inputs
from .layouts import Order, channels_last, is_dense, order_of
from .names import name_results
from .program import ProgramBuilder, Role
from .recording.functional import make_functional
from .recording.placeholders import Geometry
from .recording.provenance import Place, find_place
from .recording.recorder import Recorder
from .structure import Contents, Structure, flatten, unflatten


class CallType(NamedTuple):
    """A call without its data."""

    structure: Structure
    inputs: list[Geometry]
    autocast: Autocast

    @classmethod
    def of(cls, call: Call) -> CallType:
        call.contents.require_known()
        inputs = [
            Geometry.of(x) if is_dense(x) else _row_major(Geometry.of(x)) for x in call.contents.tensors
        ]
        return cls(call.structure, inputs, call.settings.autocast)

    def row_major(self) -> CallType:
        return self._replace(inputs=list(map(_row_major, self.inputs)))

    def resized(self, position: int, axis: int, length: int) -> CallType:
        """With another length along an axis of one input, which becomes row-major."""
        inputs, shape = list(self.inputs), self.inputs[position].shape
        inputs[position] = _row_major(
            inputs[position]._replace(shape=(*shape[:axis], length, *shape[axis + 1 :]))
        )
        return self._replace(inputs=inputs)


class Frozen(NamedTuple):
    builder: ProgramBuilder
    # For each of the builder's arguments.
    tensors: list[Tensor]
    result_names: list[str | None]
    result_structure: Structure
    result_orders: list[Order]
    changes_buffers: bool
    # Equal for two that compile to the same.
    key: Any

    def require_cpu(self, action: str, advice: str) -> None:
        if gpu := next((x.device for x in self.tensors if x.is_cuda), None):
            raise UnsupportedError(
                f"a model on {gpu} cannot be {action}; {advice}, or move the model and its inputs to the CPU"
            )


def source_of(model: Any, args: Sequence[Any], kwargs: Mapping[str, Any], checks: bool = False) -> Source:
    """StableHLO of one size, whose arguments are the inputs and then the weights, all row-major."""
    if not args and not kwargs and has_dynamic_inputs(model):
        warnings.warn(
            "the exported program has dynamic shapes, but the result is for the sizes of its example alone; "
            "pass examples to choose the sizes",
            stacklevel=5,
        )
    function, args, kwargs = as_function(model, args, kwargs)
    kind = CallType.of(Call.of(function, args, kwargs)).row_major()
    return source_from(freeze(function, kind, checks), kind)


def source_from(frozen: Frozen, kind: CallType) -> Source:
    piece, arguments = frozen.builder.whole, frozen.builder.arguments
    slots = [slot for slot, _ in (*piece.inputs, *piece.weights) if slot >= len(kind.inputs)]
    weights = {arguments[slot].name: frozen.tensors[slot].detach().contiguous() for slot in slots}
    return replace(piece.source(frozen.result_names), weights=weights)


def as_function(
    model: Any, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> tuple[Callable[..., Any], Sequence[Any], Mapping[str, Any]]:
    """An exported program brings its own examples."""
    if not isinstance(model, torch.export.ExportedProgram):
        return model, args, kwargs
    if not args and not kwargs and model.example_inputs:
        args, kwargs = model.example_inputs
    return model.module(), args, kwargs


def freeze(
    function: Callable[..., Any],
    kind: CallType,
    checks: bool = True,
    allows_state: bool = False,
    is_trial: bool = False,
    result_orders: Sequence[Order] = (),
) -> Frozen:
    """Leaves the model as it was. Weights have their own shapes, whatever their strides.

    A trial may have inputs of any size, since it neither touches them nor computes anything from them.
    `result_orders` are those that another size has, and that this one is to have too.
    """
    with delaying_forks():
        from torch._export.utils import _compiling_state_context  # It takes a second.

    # Libraries leave out their looks at the data while they take themselves to be exported.
    with delaying_forks(), torch.no_grad(), using_autocast(kind.autocast), _compiling_state_context():
        runs: list[_Run] = []

        def run_again() -> _Run:
            runs.append(_Run(function, kind, is_trial))
            return runs[-1].record()

        def take_back(error: BaseException | None = None) -> None:
            for run in runs if is_trial else ():
                run.abandon_results()
            roll_back([run.attempt for run in runs], error)

        try:
            first = run_again()
            if not allows_state and not first.attempt.arguments.snapshot.holds():
                _refuse("it writes to a list or an object among its arguments")
            if not allows_state and not first.attempt.state.snapshot.holds():
                _require_no_memory(first, run_again(), run_again())
            with Recorder.suspended():
                frozen = first.freeze(checks, result_orders)
        except BaseException as error:
            take_back(error)
            raise
        take_back()
        return frozen


def _refuse(reason: str) -> NoReturn:
    raise UnsupportedError(f"the model cannot be saved, exported or streamed, since {reason}")


class _Run:
    """Hosts a recorder that has no data."""

    def __init__(self, function: Callable[..., Any], kind: CallType, is_trial: bool) -> None:
        self._kind = kind
        self.inputs = [x.allocate() if is_trial else x.allocate().zero_() for x in kind.inputs]
        self.attempt = Attempt(Call.of(function, *unflatten(kind.structure, iter(self.inputs))), self)
        self.results: list[int] = []
        self._structure = flatten(None, Contents())

    def record(self) -> _Run:
        returned = Contents()
        self._structure = flatten(self.attempt.run(), returned)
        self.results = list(map(self.attempt.recorder.number_of, returned.tensors))
        returned.require_known()
        return self

    def run_early(self, recorder: Recorder) -> NoReturn:
        location = self.attempt.locator().locate(find_place(recorder.outermost))
        _refuse(f"its Python code needs a tensor's data at {location}")

    def meet_obstacle(self, recorder: Recorder, what: str, place: Place, reason: str) -> NoReturn:
        raise self.attempt.refusal_at(what, place, reason)

    def allows_branches(self) -> bool:
        return True

    def abandon_results(self) -> None:
        """Whatever still holds a placeholder that comes from the inputs never gets its value."""
        tape = self.attempt.recorder.tape
        for number in tape.roots_made_from(self.attempt.input_numbers):
            tape.placeholders.pop(number, None)

    def sources_read(self) -> list[Tensor]:
        tape = self.attempt.recorder.tape
        return [tape.sources[n] for n in tape.sources_for(self.results) | self.attempt.recorder.seen_sources]

    def freeze(self, checks: bool, result_orders: Sequence[Order]) -> Frozen:
        attempt, tape = self.attempt, self.attempt.recorder.tape
        numbers, written = list(tape.sources), tape.written_sources()
        seen, read = attempt.recorder.seen_sources, tape.sources_for([*self.results, *written])
        arguments = attempt.describe_sources([self._role_of(number) for number in numbers])
        for number, argument in zip(numbers, arguments, strict=True):
            if number in seen and (number in attempt.input_numbers or number in read):
                _refuse(f"its Python code reads the values of {argument.name}")

        count = len(self.inputs)
        ranks = {part: rank for rank, part in enumerate(attempt.names)}
        arguments[count:] = [argument._replace(order=None) for argument in arguments[count:]]
        weights = [slot for slot, number in enumerate(numbers) if slot >= count and number in read]
        weights.sort(key=lambda slot: ranks.get(id(tape.sources[numbers[slot]]), len(ranks)))

        outputs = [*self.results, *written]
        geometries = [tape.entries[number].geometry for number in outputs]
        orders = [self._order_of(geometry, result_orders[i : i + 1]) for i, geometry in enumerate(geometries)]
        trace = make_functional(tape, outputs, attempt.locator().locate)
        builder = ProgramBuilder(trace, arguments, geometries, [*range(count), *weights], checks)
        builder.require_support()
        builder.whole.outputs = list(zip(trace.outputs, orders, strict=True))
        names = [*name_results(self._structure), *[None] * len(written)]
        key = tape.key(), *arguments, *outputs, *names, *orders
        changes_buffers = not set(written) <= set(attempt.input_numbers)
        tensors = [*tape.sources.values(), *trace.constants]
        return Frozen(builder, tensors, names, self._structure, orders, changes_buffers, key)

    def _role_of(self, number: int) -> Role:
        tape = self.attempt.recorder.tape
        if number in self.attempt.input_numbers or number in tape.written:
            return Role.INPUT
        return Role.PARAMETER if isinstance(tape.sources[number], nn.Parameter) else Role.WEIGHT

    def _order_of(self, result: Geometry, wanted: Sequence[Order]) -> Order:
        """Row-major inputs give row-major results, whatever order eager PyTorch would leave them in."""
        orders = [order_of(x) for x in self.inputs]
        rank = len(result.shape)
        if rank in (4, 5) and channels_last(rank) in orders:
            return channels_last(rank)
        if wanted and (wanted[0] is None or len(wanted[0]) == rank):
            return wanted[0]
        return order_of(result.on("meta")) if any(orders) else None


def _require_no_memory(first: _Run, second: _Run, third: _Run) -> None:
    """A model may fill a cache, or keep a result to be looked at, as long as later calls give the same."""
    tape = first.attempt.recorder.tape
    inputs = set(first.attempt.input_numbers)
    carried = [storage for number, storage in tape.survivors().items() if tape.sources_for([number]) & inputs]
    carried += second.attempt.recorder.tape.survivors().values()
    carried += [x.untyped_storage() for x in (*first.inputs, *second.inputs)]
    own = {id(x.untyped_storage()) for x in second.inputs}
    read = {id(x.untyped_storage()) for x in second.sources_read()} - own
    read |= {id(x.untyped_storage()) for x in third.sources_read()}
    is_steady = second.attempt.recorder.tape.key() == third.attempt.recorder.tape.key()
    if not is_steady or not read.isdisjoint(map(id, carried)):
        _refuse("it keeps state from one call to the next; make that state an input and a result")


def _row_major(geometry: Geometry) -> Geometry:
    return geometry._replace(strides=torch.empty(geometry.shape, device="meta").stride())
