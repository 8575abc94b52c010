"""Keeps the tape of one call, and knows which tensor is which of its entries.

The tape is run when the call ends, or earlier if Python needs data that only the whole of it can give.
"""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import Protocol

import torch
from torch import Tensor, nn

from ...errors import UnsupportedError
from .forms import Form, is_on_known_device, require_dense
from .operators import is_random
from .placeholders import Geometry, byte_range, make_placeholder, overlap
from .provenance import Place, find_place
from .tape import Step, Tape

# What Python reads is computed by PyTorch if no tensor on the way has more elements than this. So sizes,
# flags and masks do not split the graph.
_SMALL = 1 << 14
# The limit for what comes from no source of floating-point numbers, such as the padding mask of an image.
_SMALL_MASK = 1 << 24


class Host(Protocol):
    """Whoever wants the recording."""

    def run_early(self, recorder: Recorder) -> None:
        """Makes the tape's placeholders real and its writes happen, or raises."""

    def meet_obstacle(self, recorder: Recorder, what: str, place: Place, reason: str) -> None:
        """Raises, or else PyTorch runs the rest of the call."""

    def allows_branches(self) -> bool:
        """Whether Python may read what the call has computed."""


class Recorder:
    def __init__(self, host: Host, lent: list[range] | None = None, uses_cache: bool = False) -> None:
        """`lent` has the memory that NumPy arrays share, and may grow. The cache is the one on disk."""
        self._host, self.uses_cache = host, uses_cache
        self._lent = [] if lent is None else lent
        # The frame that calls the model.
        self.outermost: FrameType | None = None
        # Whether running the tape again would do all that the call did.
        self.is_repeatable = True
        self.has_given_up = False
        # Reverses what has happened to real tensors so far, from last to first.
        self.undo: list[Callable[[], object]] = []
        self._begin_tape()

    def _begin_tape(self) -> None:
        self.tape = Tape()
        # The sources whose values Python has seen, however indirectly.
        self.seen_sources: set[int] = set()
        self._known: dict[int, tuple[weakref.ref[Tensor], int]] = {}
        self._placeholder_roots: dict[int, int] = {}
        self._written_with_gradients: set[int] = set()
        self._made_from_arrays: set[int] = set()

    def number_of(self, tensor: Tensor) -> int:
        """Its entry on the tape. A real tensor that is new to the tape becomes a source."""
        known = self._known.get(id(tensor))
        if known is not None and known[0]() is tensor:
            return known[1]
        require_dense(tensor)
        if (root := self._root_of_placeholder(tensor)) is None:
            number = self.tape.add_root(Geometry.of(tensor))
            self.tape.sources[number] = tensor
            return self._remember(tensor, number)
        if tensor.is_conj() or tensor.is_neg():
            raise UnsupportedError("a conjugated view was made outside PyTorch's operators")
        return self.add_view(tensor, root, int(tensor.storage_offset()) * tensor.element_size())

    def numbers_in_use(self, tensors: Sequence[Tensor]) -> tuple[int, ...]:
        """For tensors whose data are about to be read or written."""
        numbers = tuple([self.number_of(tensor) for tensor in tensors])
        tape = self.tape
        if tape.written and (written := tape.written_sources()):
            # The tape takes two sources for two memories. Where they are one, a write has to happen first.
            for root in {tape.entries[number].root for number in numbers} & tape.sources.keys():
                memory = byte_range(tape.sources[root])
                if any(
                    other != root and overlap(memory, byte_range(tape.sources[other])) for other in written
                ):
                    self.flush()
                    return self.numbers_in_use(tensors)
        return numbers

    def operands_for(self, tensors: Sequence[Tensor]) -> tuple[int, ...]:
        return self.numbers_in_use([self._unshared(tensor) for tensor in tensors] if self._lent else tensors)

    def add_placeholder(self, geometry: Geometry) -> tuple[Tensor, int]:
        tensor, number = make_placeholder(geometry), self.tape.add_root(geometry)
        storage = tensor.untyped_storage()
        self.tape.placeholders[number] = weakref.ref(storage)
        self._placeholder_roots[id(storage)] = number
        return tensor, self._remember(tensor, number)

    def add_view(self, tensor: Tensor, root: int, offset: int) -> int:
        return self._remember(tensor, self.tape.add_view(Geometry.of(tensor), root, offset))

    def add_step(self, form: Form | None, operands: Sequence[int], results: Sequence[int]) -> None:
        self.tape.steps.append(Step(form, tuple(operands), tuple(results), find_place(self.outermost)))

    def add_write(self, destination: Tensor, value: Tensor) -> None:
        operands = self.numbers_in_use([destination, self._unshared(value) if self._lent else value])
        root = self.tape.entries[operands[0]].root
        self.add_step(None, operands, ())
        self.tape.written.add(root)
        if self.has_gradient([value], operands[1:]):
            self._written_with_gradients.add(root)
        if self._is_lent(root):
            self.flush()

    def add_array(self, tensor: Tensor) -> None:
        """For a tensor that the call has made over a NumPy array."""
        self._lent.append(byte_range(tensor))
        self._made_from_arrays.add(self.number_of(tensor))

    def become(self, tensor: Tensor, other: Tensor) -> None:
        """Makes `tensor` stand for what `other` does, as assigning to `.data` would."""
        tape, old, new = self.tape, self.number_of(tensor), self.number_of(other)
        if tape.entries[old] == tape.entries[new] and tensor.is_conj() == other.is_conj():
            return
        if old in tape.sources:
            before = tape.sources[old] = tensor.detach()
            self.undo.append(lambda: setattr(tensor, "data", before))
            self.is_repeatable = False
        tensor.data = other
        self._remember(tensor, new)

    def has_gradient(self, tensors: Sequence[Tensor], numbers: Sequence[int]) -> bool:
        """Whether PyTorch would record an operator on these for the backward pass."""
        return torch.is_grad_enabled() and any(
            tensor.requires_grad or self.tape.entries[number].root in self._written_with_gradients
            for tensor, number in zip(tensors, numbers, strict=True)
        )

    def living(self) -> list[tuple[Tensor, int]]:
        """The tensors that something still refers to, with their numbers."""
        known = [(reference(), number) for reference, number in self._known.values()]
        return [(tensor, number) for tensor, number in known if tensor is not None]

    def with_gradients(self) -> list[Tensor]:
        """The living tensors that PyTorch would have given a gradient function."""
        found = []
        for tensor, number in self.living():
            if not can_have_gradient(tensor):
                continue
            if tensor.requires_grad and (number in self.tape.sources or isinstance(tensor, nn.Parameter)):
                continue
            if tensor.requires_grad or self.tape.entries[number].root in self._written_with_gradients:
                found.append(tensor)
        return found

    def read(self, tensor: Tensor) -> Tensor:
        """A real tensor with the same values, which is only to be read."""
        if not is_on_known_device(tensor):
            return tensor
        (number,) = self.numbers_in_use([tensor])
        tape = self.tape
        steps, sources = tape.steps_for([number]), tape.sources_for([number])
        computed = [tape.entries[result] for step in steps for result in step.results]
        computed = [entry for entry in computed if entry.root not in tape.sources]
        if computed and sources and not self._host.allows_branches():
            self.give_up(
                "a read of a tensor's data", "what follows depends on a number that the graph computes"
            )
            return tensor
        has_data = any(_is_inexact(tape.sources[source]) for source in sources)
        is_large = computed and tape.largest_in(steps) > (_SMALL if has_data else _SMALL_MASK)
        if is_large or any(step.form and is_random(step.form.op) for step in steps):
            self.flush()
            return tensor
        self.seen_sources |= sources
        with self.suspended(), torch.no_grad():
            return tape.evaluate([number])[0]

    def lend(self, tensor: Tensor) -> None:
        """Makes a tensor real, for code that will use its memory directly."""
        self.flush()
        if is_on_known_device(tensor):
            self._lent.append(byte_range(tensor))

    def flush(self) -> None:
        self.is_repeatable = False
        if self.tape.steps:
            with self.suspended():
                self._host.run_early(self)
            self._begin_tape()

    def give_up(self, what: str, reason: str) -> None:
        """Raises, or else PyTorch runs the rest of the call."""
        with self.suspended():
            self._host.meet_obstacle(self, what, find_place(self.outermost), reason)
        self.flush()
        self.has_given_up = True

    @staticmethod
    @contextmanager
    def suspended() -> Iterator[None]:
        """For work on the model's behalf, which is neither recorded nor observed."""
        tracer = sys.gettrace()
        sys.settrace(None)
        modes = [
            torch._C._pop_torch_dispatch_stack(None) for _ in range(torch._C._len_torch_dispatch_stack())
        ]
        try:
            with torch._C.DisableTorchFunction(), torch._C._DisableAutocast():
                yield
        finally:
            for mode in reversed(modes):
                torch._C._push_on_torch_dispatch_stack(mode)
            sys.settrace(tracer)

    def _is_lent(self, root: int) -> bool:
        source = self.tape.sources.get(root) if self._lent else None
        if source is None or isinstance(source, nn.Parameter):
            return False
        memory = byte_range(source)
        return any(overlap(memory, lent) for lent in self._lent)

    def _unshared(self, tensor: Tensor) -> Tensor:
        """NumPy may change memory that it shares before the tape runs, so the tape gets a copy."""
        root = self.tape.entries[self.number_of(tensor)].root
        if not self._is_lent(root):
            return tensor
        self.is_repeatable &= root in self._made_from_arrays
        return Geometry.of(tensor).over(tensor.untyped_storage().clone(), int(tensor.storage_offset()))

    def _root_of_placeholder(self, tensor: Tensor) -> int | None:
        storage = tensor.untyped_storage()
        root = self._placeholder_roots.get(id(storage))
        return root if root is not None and self.tape.placeholders[root]() is storage else None

    def _remember(self, tensor: Tensor, number: int) -> int:
        self._known[id(tensor)] = weakref.ref(tensor), number
        return number


def can_have_gradient(tensor: Tensor) -> bool:
    return _is_inexact(tensor) and not tensor.is_inference()


def _is_inexact(tensor: Tensor) -> bool:
    return tensor.is_floating_point() or tensor.is_complex()
