"""Which sizes of a PyTorch model or a JAX function are saved."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Callable, Hashable, Iterable, Sequence
from numbers import Integral
from typing import Any, Generic, NamedTuple, TypeVar

from .errors import Error, listed
from .executable import Bundle, Executable, Shapes
from .recent import Recent

# Each is a shape or an array, or a sequence of those with one for each input.
Sizes = Iterable[Any]

_MOST_REMEMBERED = 256

_Kind = TypeVar("_Kind", bound=Hashable)


class Part(NamedTuple):
    """One size, compiled."""

    executable: Executable
    # By their positions.
    weights: dict[int, Any]
    # What holds the results, which a file has as one flat list for all sizes.
    result_structure: object


class History(Generic[_Kind]):
    """A model's calls. A call's kind is all that tells it from others, but for the shapes of its inputs."""

    def __init__(self) -> None:
        self._latest: tuple[_Kind, Shapes] | None = None
        self._calls: Recent[tuple[_Kind | None, Shapes]] = Recent(_MOST_REMEMBERED)
        self._has_forgotten = False

    def note(self, kind: _Kind, shapes: Shapes) -> None:
        call = self._latest = kind, shapes
        if self._calls.get(call) is None:
            self._has_forgotten |= len(self._calls) == _MOST_REMEMBERED
            self._calls.put(call, call)

    def portable(self, convert: Callable[[_Kind], _Kind] = lambda kind: kind) -> History[_Kind]:
        """For pickling, a copy that holds no kind but the latest, after `convert`."""
        other: History[_Kind] = History()
        if self._latest is not None:
            latest, kept = self._latest[0], convert(self._latest[0])
            other._latest, other._has_forgotten = (kept, self._latest[1]), self._has_forgotten
            for kind, shapes in self._calls.values():
                call = kept if kind == latest else None, shapes
                other._calls.put(call, call)
        return other

    def bundle(self, compile_size: Callable[[_Kind, Shapes], Part], sizes: Sizes | None) -> Bundle:
        """The latest kind of call at `sizes`, or at its own size and at all others that it has had.

        A size that is named must be there. Of any other that is left out, the caller's caller is warned.
        """
        if self._latest is None:
            raise Error("nothing is compiled yet; pass examples to faltung.compile, or call the model first")
        (kind, latest), calls = self._latest, self._calls.values()
        if sizes is None:
            wanted = [latest, *sorted(shapes for other, shapes in calls if other == kind)]
        elif not (wanted := [_read_size(size, latest) for size in sizes]):
            raise Error("sizes must name at least one")

        first = compile_size(kind, wanted[0])
        bundle = Bundle(first.executable, first.weights)
        left_out: dict[str, set[Shapes]] = {}
        for shapes in list(dict.fromkeys(wanted))[1:]:
            try:
                part = compile_size(kind, shapes)
                if part.result_structure != first.result_structure:
                    raise Error("the results differ from those of the first size in more than their shapes")
                bundle.add(part.executable, part.weights)
            except Exception as error:
                if sizes is not None:
                    error.add_note(f"note: this is for the size {_describe(shapes)}")
                    raise
                # The model may have changed since it took this size.
                left_out.setdefault(str(error), set()).add(shapes)
        if sizes is None:
            reason = "those calls differ from the latest in more than the shapes of their inputs"
            left_out[reason] = {shapes for _, shapes in calls} - {*wanted}
            self._warn(left_out)
        return bundle

    def _warn(self, left_out: dict[str, set[Shapes]]) -> None:
        lines = [
            f"{listed(map(_describe, sorted(sizes)))}: {reason}"
            for reason, sizes in left_out.items()
            if sizes
        ]
        if self._has_forgotten:
            lines.append(f"any before the last {_MOST_REMEMBERED} different calls")
        if lines:
            heading = "faltung: these sizes are left out of the file; sizes=[...] names the ones to save:"
            warnings.warn("\n  ".join([heading, *lines]), stacklevel=5)


def _describe(shapes: Shapes) -> str:
    return str(shapes[0] if len(shapes) == 1 else shapes)


def _read_size(size: Any, latest: Shapes) -> Shapes:
    def is_shape(value: Any) -> bool:
        return hasattr(value, "shape") or (
            isinstance(value, Sequence) and all(isinstance(n, Integral) and int(n) >= 0 for n in value)
        )

    def shape_of(value: Any) -> tuple[int, ...]:
        return tuple(map(operator.index, getattr(value, "shape", value)))

    given = [size] if is_shape(size) and latest else size
    if isinstance(given, Sequence) and all(map(is_shape, given)):
        shapes = tuple(map(shape_of, given))
        if [*map(len, shapes)] == [*map(len, latest)]:
            return shapes
        size = _describe(shapes)
    raise Error(
        "each of sizes must have a shape or an array for each input, with the ranks of the latest call's "
        f"{_describe(latest)}, but one is {size}"
    )
