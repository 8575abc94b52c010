"""Makes sure that a stream, which is derived from one example, is the model at other lengths too.

A model's Python code may slice at a fixed position, divide by the length, or branch on it. One recording
does not show that, so the model is recorded again, and must give the same step.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable

from .compiler import Source, compare_steps
from .errors import Error, UnsupportedError
from .executable import Executable
from .options import Options

# Not far beyond this, the float32 coordinates of PyTorch's resizing are no longer exact.
_MOST_POSITIONS = 2**20
# A recording touches none of its input, but the system must be willing to reserve that.
_MOST_ELEMENTS = 2**28
# Python code that loops over the axis takes a time in proportion to the length, as its text takes space.
_MOST_TEXT, _LEAST_GROWTH, _MOST_GROWTH = 2**22, 4, 256
# At some lengths `x[:-1:2]` is recorded as `x[::2]` is. At which, depends on the strides before it.
_STRIDED_SLICE = re.compile(rb"stablehlo\.slice [^\]]*\d:\d+:\d")


def require_same_step(
    stream: Executable,
    example: Source,
    length: int,
    record: Callable[[int], Source],
    options: Options,
) -> None:
    """`stream` was compiled from `example`, with `length` frames. `record` gives the model at another."""
    assert stream.stream is not None
    shape = list(stream.arguments[stream.stream.position].shape)
    slab = shape.pop(stream.stream.axis)
    slabs = [info.shape[axis] for info, axis in zip(stream.results, stream.stream.result_axes, strict=True)]
    longest = min(_MOST_POSITIONS * slab // max(slab, *slabs), _MOST_ELEMENTS // max(math.prod(shape), 1))

    def compare_at(other: int) -> Source | None:
        """None if the model itself does not take that length."""
        try:
            try:
                source = record(other)
            except Error:
                raise
            except Exception:
                return None
            compare_steps(example, source, options)
        except UnsupportedError as error:
            raise UnsupportedError(
                f"{error}\nnote: this was found by recording the model at the length {other}; "
                "a length that the model rejects, as with an assert, is not tried"
            ) from None
        return source

    def first_taken(lengths: Iterable[int]) -> int | None:
        return next((other for other in lengths if compare_at(other)), None)

    distances = sorted({slab, length, *(2**power for power in range(length.bit_length()))})
    near = first_taken(length + distance for distance in distances)
    if near is None:
        return
    gap = near - length
    first_taken(other for distance in distances if (other := distance + (length - distance) % gap) < length)
    # Behind a stride, a tensor's length changes only when the input's does by that much.
    needs_all = _STRIDED_SLICE.search(example.content)
    for distance in range(2 * gap, slab, gap):
        if needs_all or slab % distance == 0 or distance == slab - gap:
            compare_at(length + distance)

    reached, growth = length, _LEAST_GROWTH
    while growth >= _LEAST_GROWTH and reached * _LEAST_GROWTH <= longest:
        far = min(reached * growth, longest)
        source = compare_at(far - (far - length) % gap)
        if source is None:
            # The model has a greatest length, so come within half of that.
            halved = (far >> power for power in range(1, (far // reached).bit_length()))
            first_taken(other - (other - length) % gap for other in halved)
            return
        reached, size = far, len(source.content)
        is_unrolled = size > 1.25 * len(example.content)
        growth = min(_MOST_GROWTH, _MOST_TEXT // size) if is_unrolled else _MOST_GROWTH
