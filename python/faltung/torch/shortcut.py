"""Repeats a call without running its Python code."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .attempt import Attempt
from .call import Call, Settings
from .direct_call import DirectCall
from .effects import Assignments, Effects
from .gradients import bar_gradients
from .guards.weights import digest_of
from .program import Program
from .recording.placeholders import Geometry, byte_range, overlap
from .recording.tape import view_of
from .structure import Contents, Structure, flatten, unflatten


class _Result(NamedTuple):
    # Among the sources, followed by the program's outputs.
    position: int
    # Its geometry and its offset in bytes, if it is a view.
    view: tuple[Geometry, int] | None
    has_gradient: bool


@dataclass
class Shortcut:
    program: Program
    effects: Effects
    # With None in the slots that each call fills.
    sources: list[Any]
    # Pairs of a slot and a position among the call's tensors, followed by those that the state carries.
    inputs: list[tuple[int, int]]
    # The slots whose values Python has seen, with their digests.
    seen: list[tuple[int, bytes]]
    written: list[int]
    results: list[_Result]
    # For each tensor in the structure, its index in `results`.
    result_order: list[int]
    # Of the result, or of the pair of it and the values that are assigned, if there are any.
    result_structure: Structure
    direct: DirectCall | None = None

    def sources_for(self, call: Call) -> list[Tensor] | None:
        """None unless the Python code would do what it did."""
        if (carried := self.effects.carried_into(call)) is None:
            return None
        tensors = call.contents.tensors + carried
        sources: list[Tensor] = self.sources.copy()
        for slot, position in self.inputs:
            sources[slot] = tensors[position]
        if any(digest_of(sources[slot]) != digest for slot, digest in self.seen):
            return None
        return None if self.written and _share_memory(sources, self.written) else sources

    def __call__(self, call: Call, sources: list[Tensor]) -> Any:
        outputs = self.program(sources)
        if self.written:
            write_back([sources[slot] for slot in self.written], outputs[-len(self.written) :])
        values = sources + outputs
        results = [values[i] if view is None else view_of(values[i], *view) for i, view, _ in self.results]
        if marked := [
            value for value, result in zip(results, self.results, strict=True) if result.has_gradient
        ]:
            bar_gradients(marked, sources)
        result = unflatten(self.result_structure, map(results.__getitem__, self.result_order))
        if self.effects.state_places or self.effects.argument_places:
            result, assigned = result
            self.effects.assign(call, assigned)
        return result


def write_back(destinations: Sequence[Tensor], values: Sequence[Tensor]) -> None:
    for destination, value in zip(destinations, values, strict=True):
        with torch.inference_mode(destination.is_inference()), torch.no_grad():
            if 0 in destination.stride():  # `copy_` refuses these, but a view of one may have been written.
                places = tuple(slice(None if step else 1) for step in destination.stride())
                destination, value = destination[places], value[places]
            destination.copy_(value)


def _share_memory(sources: Sequence[Tensor], written: Sequence[int]) -> bool:
    ranges = list(map(byte_range, sources))
    return any(
        slot != other and overlap(ranges[slot], found)
        for slot in written
        for other, found in enumerate(ranges)
    )


def find_shortcut(
    attempt: Attempt, result: Any, assignments: Assignments, program: Program, outputs: Sequence[int]
) -> Shortcut | None:
    """If running `program`, which gives the tape's `outputs`, and assigning does all that the attempt did."""
    call, recorder, tape = attempt.call, attempt.recorder, attempt.recorder.tape
    if call.key is None or not recorder.is_repeatable or Settings.now() != call.settings:
        return None
    returned, assigned = Contents(), tuple(assignments.values())
    structure = flatten((result, assigned) if assigned else result, returned)
    if not _can_be_rebuilt(attempt, returned) or (effects := assignments.as_effects()) is None:
        return None
    tensors = list({id(tensor): tensor for tensor in returned.tensors}.values())
    numbers = [recorder.number_of(tensor) for tensor in tensors]
    returned_roots = {tape.entries[number].root for number in numbers}
    has_leaked = not set(outputs) <= returned_roots | tape.sources.keys()
    if has_leaked or not _knows_its_sources(attempt, returned_roots):
        return None

    slots = {number: slot for slot, number in enumerate(tape.sources)}
    positions = {number: len(slots) + i for i, number in enumerate(outputs)} | slots
    with_gradients = set(map(id, recorder.with_gradients()))
    if with_gradients and tape.written_sources():
        return None
    results = []
    for tensor, number in zip(tensors, numbers, strict=True):
        geometry, root, offset = tape.entries[number]
        if number not in slots and (type(tensor) is not Tensor or tensor.is_conj() or tensor.is_neg()):
            return None
        view = None if number == root else (geometry, offset)
        results.append(_Result(positions[root], view, id(tensor) in with_gradients))

    given = {id(x): i for i, x in enumerate([*call.contents.tensors, *assignments.replaced.tensors])}
    inputs = {slot: given[id(x)] for slot, x in enumerate(tape.sources.values()) if id(x) in given}
    indices = {id(tensor): i for i, tensor in enumerate(tensors)}
    shortcut = Shortcut(
        program,
        effects,
        [None if slot in inputs else source for slot, source in enumerate(tape.sources.values())],
        list(inputs.items()),
        [(slots[number], digest_of(tape.sources[number])) for number in recorder.seen_sources],
        [slots[number] for number in tape.written_sources()],
        results,
        [indices[id(tensor)] for tensor in returned.tensors],
        structure,
    )
    shortcut.direct = _find_direct_call(shortcut)
    return shortcut


def _find_direct_call(shortcut: Shortcut) -> DirectCall | None:
    """If it only gives the program's outputs, as they are."""
    effects, first_output = shortcut.effects, len(shortcut.sources)
    results = [shortcut.results[index] for index in shortcut.result_order]
    if effects.state_places or effects.argument_places or shortcut.seen or shortcut.written:
        return None
    if any(result.position < first_output or result.view or result.has_gradient for result in results):
        return None
    outputs = [shortcut.program.outputs[result.position - first_output] for result in results]
    return DirectCall.of(
        shortcut.program, effects.rest, shortcut.sources, shortcut.inputs, outputs, shortcut.result_structure
    )


def _can_be_rebuilt(attempt: Attempt, returned: Contents) -> bool:
    """A container that was there before, or that stands in two places, would become a copy."""
    containers = returned.containers
    return not (
        returned.unknown
        or returned.callables
        or len(set(map(id, containers))) < len(containers)
        or any(container in attempt.state or container in attempt.arguments for container in containers)
    )


def _knows_its_sources(attempt: Attempt, returned_roots: set[int]) -> bool:
    """Whether each source is an argument, a part of the state, or a constant that the call only reads."""
    tape, state, inputs = attempt.recorder.tape, attempt.state, attempt.call.contents.tensors
    if any(tensor in state for tensor in inputs):
        return False  # There is no telling by which way the code came to it.
    given = set(map(id, inputs))
    others = {number: x for number, x in tape.sources.items() if id(x) not in given and x not in state}
    if not others:
        return True
    dense = [tensor for tensor in (*inputs, *state.snapshot.tensors) if tensor.layout is torch.strided]
    known = {id(tensor.untyped_storage()) for tensor in dense}
    return others.keys().isdisjoint(tape.written | returned_roots) and not any(
        id(tensor.untyped_storage()) in known for tensor in others.values()
    )
