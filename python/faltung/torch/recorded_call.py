"""A call whose Python code runs: its tape picks a program, which then gives the placeholders their data."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from ..errors import UnsupportedError
from .attempt import Attempt, describe_obstacle, roll_back
from .call import Call
from .collector import CollectorPause
from .effects import Assignments
from .gradients import bar_gradients
from .layouts import channels_last, order_of
from .lowering import describe_failures
from .program import Program, ProgramBuilder, Role
from .recording.constants import find_kept_constants
from .recording.dispatch import record
from .recording.forms import is_on_known_device
from .recording.placeholders import fill_placeholder
from .recording.provenance import Place
from .recording.recorder import Recorder
from .shortcut import Shortcut, find_shortcut, write_back
from .structure import Contents, flatten, unflatten
from .tape_compiler import TapeCompiler

if TYPE_CHECKING:
    from .engine import Engine


class RecordedCall:
    """Hosts the recorder of one call."""

    def __init__(self, engine: Engine, call: Call, pause: CollectorPause) -> None:
        """`pause` has begun. It is lifted for what may take long: compiling and running."""
        self._engine, self._pause = engine, pause
        self._attempt = Attempt(call, weakref.proxy(self), engine.is_backend, engine.options.uses_cache)
        self._error: UnsupportedError | None = None
        self._has_met_obstacle = False
        # The key of the latest tape that had no program.
        self.compiled_tape: bytes | None = None
        # The storages whose contents belong to this call.
        self._varying: weakref.WeakSet[torch.UntypedStorage] = weakref.WeakSet()
        for position, tensor in enumerate(call.contents.tensors):
            if position not in call.buffers and not isinstance(tensor, nn.Parameter):
                self._varying.add(tensor.untyped_storage())
        self._buffers = {id(call.contents.tensors[position]) for position in call.buffers}

    def complete(self, is_rehearsal: bool) -> tuple[Any, Shortcut | None]:
        attempt, recorder = self._attempt, self._attempt.recorder
        try:
            result = attempt.run()
            if self._error is not None:  # The model has caught it.
                raise self._error
            shortcut = None
            if not recorder.has_given_up:
                if not self._engine.is_backend:
                    result = _keep_channels_last(attempt, result)
                with recorder.suspended():
                    shortcut = self._finish(result, is_rehearsal)
        except BaseException as error:
            result = self._error = None
            roll_back([attempt], error)
            raise
        if is_rehearsal:
            result = None
            roll_back([attempt])
        return result, shortcut

    def run_early(self, recorder: Recorder) -> None:
        try:
            self._drop_garbage(())
            program, outputs = self._program(set(), ())
        except UnsupportedError as error:
            self._error = error
            raise
        for number in recorder.tape.written_sources():
            source = recorder.tape.sources[number]
            recorder.undo.append(partial(write_back, [source], [source.detach().clone()]))
        self._run(program, outputs)
        if self._has_met_obstacle:  # The rest runs in PyTorch.
            self._pause.end()

    def meet_obstacle(self, recorder: Recorder, what: str, place: Place, reason: str) -> None:
        self._has_met_obstacle = True
        if not self._engine.is_backend:
            self._error = self._attempt.refusal_at(what, place, reason)
            raise self._error
        line = describe_obstacle(what, self._attempt.locator().locate(place), reason)
        self._engine.warn(
            f"this op is not supported, so it and the rest of its graph run in PyTorch:\n{line}"
        )

    def allows_branches(self) -> bool:
        return not self._engine.is_backend

    def _finish(self, result: Any, is_rehearsal: bool) -> Shortcut | None:
        attempt = self._attempt
        assignments = Assignments(attempt)
        returned = _roots_of(attempt.recorder, result)
        self._drop_garbage([*returned, *_roots_of(attempt.recorder, assignments.values())])
        constants = find_kept_constants(attempt.recorder, returned)
        program, outputs = self._program(set(map(id, assignments.replaced.tensors)), constants)
        shortcut = find_shortcut(attempt, result, assignments, program, outputs)
        if not is_rehearsal:
            self._run(program, outputs)
        return shortcut

    def _drop_garbage(self, wanted: Sequence[int]) -> None:
        """A placeholder that only garbage holds would stay a result for good."""
        if not self._attempt.recorder.tape.survivors().keys() <= {*wanted}:
            self._pause.collect()

    def _program(self, replaced: set[int], constants: Sequence[int]) -> tuple[Program, list[int]]:
        """The program for the tape, and the tensors that it gives."""
        tape = self._attempt.recorder.tape
        tape_key, roles = tape.key(), [self._role_of(number, replaced) for number in tape.sources]
        outputs = [*tape.survivors(), *tape.written_sources()]

        def compile_anew() -> Program:
            self.compiled_tape = tape_key
            return self._compile(roles, outputs, constants)

        while True:
            program = self._engine.program_for((tape_key, *roles, *outputs, tuple(constants)), compile_anew)
            if not (unsteady := program.unsteady_slots):
                return program, outputs
            for step in program.compiled_steps:
                step.forget_weights()
            roles = [Role.INPUT if slot in unsteady else role for slot, role in enumerate(roles)]

    def _role_of(self, number: int, replaced: set[int]) -> Role:
        """What changes with each call cannot be prepared."""
        attempt, tape = self._attempt, self._attempt.recorder.tape
        source = tape.sources[number]
        if number in tape.written or id(source) in replaced:
            return Role.INPUT
        if isinstance(source, nn.Parameter):
            return Role.PARAMETER
        is_varying = source.untyped_storage() in self._varying or source in attempt.arguments
        return Role.INPUT if is_varying and id(source) not in self._buffers else Role.WEIGHT

    def _compile(self, roles: list[Role], outputs: list[int], constants: Sequence[int]) -> Program:
        compiler, options = TapeCompiler(self._attempt, roles, outputs, constants), self._engine.options
        lowered = compiler.lower(options)
        if isinstance(lowered, ProgramBuilder) and lowered.failures:
            if not self._engine.is_backend:
                lowered.require_support()
            lines = describe_failures(lowered.failures)
            self._engine.warn(f"these ops are not supported, so they run in PyTorch:\n{lines}")
        with self._pause.lifted():
            return compiler.compile(lowered, options)

    def _run(self, program: Program, outputs: list[int]) -> None:
        recorder, tape = self._attempt.recorder, self._attempt.recorder.tape
        sources, survivors = list(tape.sources.values()), tape.survivors()
        with self._pause.lifted():
            values = dict(zip(outputs, program(sources), strict=True))
        for number, storage in survivors.items():
            fill_placeholder(storage, values[number])
            self._varying.add(storage)
        tape.placeholders.clear()
        written = tape.written_sources()
        write_back([tape.sources[number] for number in written], [values[number] for number in written])
        bar_gradients(recorder.with_gradients(), sources)


def _roots_of(recorder: Recorder, result: Any) -> list[int]:
    """A real tensor that is only passed on becomes a source."""
    contents = Contents()
    flatten(result, contents)
    dense = [
        x for x in contents.tensors if is_on_known_device(x) and x.layout is torch.strided and not x.is_nested
    ]
    recorder.is_repeatable &= len(dense) == len(contents.tensors)
    return [recorder.tape.entries[recorder.number_of(tensor)].root for tensor in dense]


def _keep_channels_last(attempt: Attempt, result: Any) -> Any:
    """A channels-last input gives channels-last results of its rank. PyTorch's own kernels do not always."""
    inputs = attempt.call.contents.tensors
    ranks = {x.ndim for x in inputs if x.ndim in (4, 5) and order_of(x) == channels_last(x.ndim)}
    if not ranks:
        return result
    returned = Contents()
    structure = flatten(result, returned)
    if returned.unknown or any(x in attempt.state or x in attempt.arguments for x in returned.containers):
        return result

    def convert(x: Tensor) -> Tensor:
        memory_format = torch.channels_last if x.ndim == 4 else torch.channels_last_3d
        is_converted = x.ndim in ranks and x not in attempt.state and x not in attempt.arguments
        return x.contiguous(memory_format=memory_format) if is_converted else x

    converted = record(attempt.recorder, list, [map(convert, returned.tensors)], {})
    is_same = all(a is b for a, b in zip(converted, returned.tensors, strict=True))
    return result if is_same else unflatten(structure, iter(converted))
