"""The assignments that a call makes, in a form in which they can be made again.

A streaming model replaces a few tensors in every call, such as the frames that its next window reaches back
to. What it finds in those places is like a further argument, and what it leaves there like a further result.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from .attempt import Attempt
from .call import Call, describe_tensors
from .guards.snapshot import Snapshot, item_of
from .structure import Contents, flatten


@dataclass
class Effects:
    # The state that the call leaves alone.
    rest: Snapshot
    # Pairs of a container and a key. One of the arguments is given by its position among their containers.
    state_places: list[tuple[Any, Any]]
    argument_places: list[tuple[int, Any]]
    # Of what the call found in the state's places.
    found: Hashable
    state_containers: set[int]

    def carried_into(self, call: Call) -> list[Tensor] | None:
        """The tensors in the state's places, if all is as the recorded call found it."""
        if not self.rest.holds():
            return None
        if not self.state_places and not self.argument_places:
            return []
        contents = Contents()
        found = _describe([item_of(*place) for place in self.state_places], contents)
        is_alike = found is not None and found == self.found
        return contents.tensors if is_alike and _are_apart(call, contents, self.state_containers) else None

    def assign(self, call: Call, values: Sequence[Any]) -> None:
        arguments = [(call.contents.containers[position], key) for position, key in self.argument_places]
        for (container, key), value in zip([*self.state_places, *arguments], values, strict=True):
            container[key] = value


class Assignments:
    """Those of an attempt that has just ended."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt
        self._in_state = attempt.state.snapshot.assignments()
        self._in_arguments = attempt.arguments.snapshot.assignments()
        # What the state's places held before.
        self.replaced = Contents()
        self._found = _describe([before for *_, before in self._in_state], self.replaced)

    def values(self) -> list[Any]:
        return [container[key] for container, key, _ in (*self._in_state, *self._in_arguments)]

    def as_effects(self) -> Effects | None:
        """None if the call has changed anything else, or if it is unclear how it came by what it replaced."""
        attempt, replaced = self._attempt, self.replaced
        state, arguments = attempt.state.snapshot, attempt.arguments.snapshot
        old = {id(x) for x in (*replaced.tensors, *replaced.containers, *filter(None, replaced.tuples))}
        positions = {id(container): i for i, container in enumerate(attempt.call.contents.containers)}
        state_containers = set()
        if self._in_state or self._in_arguments:
            state, arguments = state.without(self._in_state, old), arguments.without(self._in_arguments, ())
            state_containers = state.container_ids()
            if (
                self._found is None
                or not old.isdisjoint(attempt.state.met_twice)
                or not old.isdisjoint(id(container) for container, *_ in self._in_state)
                or not _are_apart(attempt.call, replaced, state_containers)
                or not all(id(container) in positions for container, *_ in self._in_arguments)
                # What has been replaced must not have been changed as well.
                or not attempt.state.snapshot.without(self._in_state, ()).holds()
            ):
                return None
        if any(snapshot.is_incomplete or not snapshot.holds() for snapshot in (state, arguments)):
            return None
        state_places = [(container, key) for container, key, _ in self._in_state]
        argument_places = [(positions[id(container)], key) for container, key, _ in self._in_arguments]
        return Effects(state, state_places, argument_places, self._found, state_containers)


def _describe(values: list[Any], contents: Contents) -> Hashable | None:
    structure = flatten(tuple(values), contents)
    if contents.unknown or contents.callables or (described := describe_tensors(contents.tensors)) is None:
        return None
    return structure, described


def _are_apart(call: Call, carried: Contents, state_containers: set[int]) -> bool:
    """Whether an assignment can be seen by one way only."""
    containers = [*map(id, call.contents.containers), *map(id, carried.containers)]
    return len(set(containers)) == len(containers) and state_containers.isdisjoint(containers)
