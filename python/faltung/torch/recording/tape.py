"""What a run of a model has asked of PyTorch, with its views and its writes in place."""

from __future__ import annotations

import hashlib
import math
import weakref
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor

from ...errors import UnsupportedError
from .forms import Form, tensors_in
from .operators import ASSERTIONS, is_random
from .placeholders import CPU, Geometry
from .provenance import Place


class Entry(NamedTuple):
    """A tensor of the tape, whose number is its index."""

    geometry: Geometry
    # The tensor that it is a view of, however indirectly, or itself.
    root: int
    # In bytes, from the root's first element.
    offset: int


class Step(NamedTuple):
    """Without a form, it copies its second operand into its first."""

    form: Form | None
    operands: tuple[int, ...]
    results: tuple[int, ...]
    place: Place


@dataclass
class Tape:
    entries: list[Entry] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    # The roots that are real tensors. The others are placeholders.
    sources: dict[int, Tensor] = field(default_factory=dict)
    placeholders: dict[int, weakref.ref[torch.UntypedStorage]] = field(default_factory=dict)
    written: set[int] = field(default_factory=set)

    def add_root(self, geometry: Geometry) -> int:
        number = len(self.entries)
        self.entries.append(Entry(geometry, number, 0))
        return number

    def add_view(self, geometry: Geometry, root: int, offset: int) -> int:
        self.entries.append(Entry(geometry, root, offset))
        return len(self.entries) - 1

    def key(self) -> bytes:
        """Equal, in any process, for two tapes that compute the same from their sources."""
        lines = [f"{form and form.text}{operands}{results}" for form, operands, results, _ in self.steps]
        lines += [f"{geometry[:]}{root} {offset}" for geometry, root, offset in self.entries]
        return hashlib.sha256("\n".join(lines).encode()).digest()

    def survivors(self) -> dict[int, torch.UntypedStorage]:
        """The placeholders that something still refers to."""
        storages = ((number, reference()) for number, reference in self.placeholders.items())
        return {number: storage for number, storage in storages if storage is not None}

    def written_sources(self) -> list[int]:
        return sorted(self.written & self.sources.keys())

    def device(self) -> torch.device:
        """Where it runs. If any step involves a GPU, all run there."""
        numbers = (number for step in self.steps for number in step.operands + step.results)
        gpus = {self.entries[number].geometry.device for number in numbers} - {CPU}
        if len(gpus) > 1:
            raise UnsupportedError(
                f"the call has tensors on {' and '.join(sorted(map(str, gpus)))}, but a compiled call runs "
                "on one GPU; compile the part on each by itself"
            )
        return gpus.pop() if gpus else CPU

    def steps_for(self, numbers: Iterable[int], with_effects: bool = False) -> list[Step]:
        """The steps that these tensors depend on. Effects are assertions, and all draws if one counts."""
        root_of = [entry.root for entry in self.entries]
        wanted, steps = {root_of[number] for number in numbers}, []
        for step in reversed(self.steps):
            op = step.form and step.form.op
            made = step.results if step.form else step.operands[:1]
            if any(root_of[number] in wanted for number in made) or (with_effects and op in ASSERTIONS):
                wanted.update(root_of[number] for number in step.operands)
                steps.append(step)
        draws = [step for step in self.steps if step.form and is_random(step.form.op)] if with_effects else []
        drawn = [number for step in draws for number in step.results]
        if wanted.intersection(drawn) and not wanted.issuperset(drawn):
            return self.steps_for([*wanted, *drawn], with_effects)
        return steps[::-1]

    def sources_for(self, numbers: Iterable[int]) -> set[int]:
        numbers = list(numbers)
        read = [*numbers, *(number for step in self.steps_for(numbers) for number in step.operands)]
        return {self.entries[number].root for number in read} & self.sources.keys()

    def roots_made_from(self, roots: Iterable[int]) -> set[int]:
        """These, and all that they go into."""
        found = set(roots)
        for _, operands, results, _ in self.steps:
            if any(self.entries[number].root in found for number in operands):
                found.update(self.entries[number].root for number in results or operands[:1])
        return found

    def largest_in(self, steps: Iterable[Step]) -> int:
        """The most elements that a tensor of these steps has."""
        numbers = [number for step in steps for number in step.operands + step.results]
        return max((math.prod(self.entries[number].geometry.shape) for number in numbers), default=0)

    def evaluate(self, numbers: list[int]) -> list[Tensor]:
        """Has PyTorch compute these tensors. No source changes."""
        roots: dict[int, Tensor] = {}

        def value_of(number: int) -> Tensor:
            geometry, root, offset = self.entries[number]
            if root not in roots:
                source = self.sources[root].detach()
                roots[root] = _copy_span(source) if root in self.written else source
            return roots[root] if number == root else view_of(roots[root], geometry, offset)

        views: dict[int, Tensor] = {}
        for form, operands, results, _ in self.steps_for(numbers):
            given = [views[number] if number in views else value_of(number) for number in operands]
            if form is None:
                given[0].copy_(given[1])
                continue
            for number, value in zip(results, tensors_in(form.apply(given)), strict=True):
                geometry, root, _ = self.entries[number]
                if root == number:
                    roots[number] = geometry.allocate().copy_(value)
                elif value.is_conj() or value.is_neg():
                    views[number] = value
        return [views[number] if number in views else value_of(number) for number in numbers]


def view_of(root: Tensor, geometry: Geometry, offset: int) -> Tensor:
    """`offset` is in bytes, from the first element of `root`."""
    start = int(root.storage_offset()) * root.element_size() + offset
    return geometry.over(root.untyped_storage(), start // geometry.dtype.itemsize)


def _copy_span(tensor: Tensor) -> Tensor:
    span = tensor.as_strided([Geometry.of(tensor).span], [1]).clone()
    return span.as_strided(tensor.shape, tensor.stride())
