"""One run of a model's Python code, which can be taken back."""

from __future__ import annotations

import traceback
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from typing import Any

import torch

from ..builder import Location
from ..errors import Error, UnsupportedError
from .call import Call
from .guards.memos import forget_if_useless
from .guards.observing import observing
from .guards.reach import Reach
from .layouts import order_of
from .lowering import describe_failures
from .names import name_inputs, name_parts, persistent_parts
from .program import Argument, ProgramBuilder, Role, refusal
from .recording.dispatch import record
from .recording.functional import make_functional
from .recording.placeholders import fill_placeholder
from .recording.provenance import Locator, Place
from .recording.recorder import Host, Recorder
from .recording.tape import Tape


class Attempt:
    def __init__(self, call: Call, host: Host, is_guarded: bool = False, uses_cache: bool = False) -> None:
        """The Python state of a guarded call is watched by someone else."""
        self.call, self._is_guarded = call, is_guarded
        arrays: list[range] = []
        self.state, self.arguments = Reach(arrays), Reach(arrays, left_out=call.contents.callables)
        if not is_guarded:
            self.state.add(call.function, *call.contents.callables)
            self.arguments.add(*call.args, *call.kwargs.values())
        self.recorder = Recorder(host, arrays, uses_cache)
        # TorchDynamo lists a graph's inputs differently in each trace, so they are numbered as they are read.
        self.input_numbers = [] if is_guarded else list(map(self.recorder.number_of, call.contents.tensors))

    def run(self) -> Any:
        # Autocast would keep placeholders as the converted weights.
        has_cache = torch.is_autocast_cache_enabled()
        torch.set_autocast_cache_enabled(False)
        try:
            with nullcontext() if self._is_guarded else observing(self.state, self.arguments):
                result = record(self.recorder, self.call.function, self.call.args, self.call.kwargs)
        finally:
            torch.set_autocast_cache_enabled(has_cache)
        for memo in self.state.memos:
            forget_if_useless(memo)
        return result

    def describe_sources(self, roles: Sequence[Role]) -> list[Argument]:
        inputs = zip(map(id, self.call.contents.tensors), name_inputs(self.call), strict=True)
        parts = self.names
        names = parts | dict(reversed(list(inputs)))
        kept = {*names.keys() - parts.keys(), *persistent_parts(self.state.modules)}
        sources = zip(self.recorder.tape.sources.values(), roles, strict=True)
        return [
            Argument(names.get(id(x), f"constant.{slot}"), role, order_of(x), id(x) not in kept)
            for slot, (x, role) in enumerate(sources)
        ]

    @property
    def names(self) -> dict[int, str]:
        return name_parts(self.call, self.state.modules)

    def locator(self) -> Locator:
        return Locator(self.names)

    def refusal_at(self, what: str, place: Place, reason: str) -> UnsupportedError:
        """For an operator that ends the recording. It also lists the unsupported ones before it."""
        tape = self.recorder.tape
        outputs = list(tape.survivors())
        trace = make_functional(tape, outputs, self.locator().locate)
        arguments = self.describe_sources([Role.INPUT] * len(tape.sources))
        failures = ProgramBuilder(trace, arguments, [tape.entries[n].geometry for n in outputs]).failures
        last = describe_obstacle(what, self.locator().locate(place), reason)
        return refusal("\n".join(filter(None, (describe_failures(failures), last))))


def roll_back(attempts: Sequence[Attempt], error: BaseException | None = None) -> None:
    """Leaves the model and the arguments as they were before the first. The results have been let go of."""
    if isinstance(error, Error):
        _release_locals(error)
    for attempt in reversed(attempts):
        attempt.state.restore()
        attempt.arguments.restore()
        # An attempt holds on to the placeholders of the one before it.
        attempt.state = attempt.arguments = Reach([])
        if not attempt.recorder.tape.survivors():
            attempt.recorder.tape.sources.clear()
    try:
        for attempt in attempts if error is None or isinstance(error, Exception) else ():
            # PyTorch may meet the same fault, and the first report is the better one.
            with nullcontext() if error is None else suppress(Exception):
                _settle(attempt.recorder.tape)
    finally:
        for attempt in reversed(attempts):
            while attempt.recorder.undo:
                attempt.recorder.undo.pop()()


def _settle(tape: Tape) -> None:
    """A placeholder that is out of reach, as in a `functools.cache`, gets its value from PyTorch."""
    if survivors := tape.survivors():
        with Recorder.suspended(), torch.no_grad():
            for storage, value in zip(survivors.values(), tape.evaluate(list(survivors)), strict=True):
                fill_placeholder(storage, value)


def describe_obstacle(what: str, location: Location, reason: str) -> str:
    return f"  {what} at {location}: {reason}"


def _release_locals(error: BaseException) -> None:
    """A traceback keeps every tensor of the model's frames alive."""
    traceback.clear_frames(error.__traceback__)
    for frame, _ in traceback.walk_tb(error.__traceback__):
        frame.f_locals  # noqa: B018 (before Python 3.13 this is a copy, which reading renews)
