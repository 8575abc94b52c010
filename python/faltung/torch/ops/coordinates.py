"""From PyTorch's index tensors to the coordinates of `Builder.gather` and `Builder.scatter`."""

from __future__ import annotations

from collections.abc import Sequence

import torch

from ...builder import Value
from ...errors import UnsupportedError
from .arrays import cast, compare, concatenate, expand, reshape, select
from .bounds import bounds_of, require_within
from .table import Site


def checked(site: Site, indices: Value, size: int, kind: str = "index", from_end: bool = False) -> Value:
    """`indices` as i64 places in an axis of `size`. A call fails if one is outside it.

    With `from_end`, negative ones count from the end. `kind` chooses the exception that PyTorch has.
    """
    lowest = -size if from_end else 0
    message = f"an index is out of bounds for a dimension of size {size}"
    require_within(site, indices, lowest, size - 1, message, kind)
    return _wrapped(site, indices, size) if from_end else cast(indices, "i64")


def _wrapped(site: Site, indices: Value, size: int) -> Value:
    places = cast(indices, "i64")
    if bounds_of(site, indices).lowest >= 0:
        return places
    return select(compare(places, "LT", 0), places + size, places)


def stack(coordinates: Sequence[Value]) -> Value:
    shape = tuple(torch.broadcast_shapes(*(coordinate.shape for coordinate in coordinates)))
    return concatenate([reshape(expand(part, shape), (*shape, 1)) for part in coordinates], len(shape))


def is_mask(index: Value | None) -> bool:
    return index is not None and index.dtype in ("i1", "ui8")


def advanced(
    site: Site, x: Value, indices: Sequence[Value | None], check: bool = True
) -> tuple[Value, list[int], int]:
    """For NumPy's advanced indexing: the coordinates, their axes, and where their own axes go."""
    given = {axis: index for axis, index in enumerate(indices) if index is not None}
    if any(map(is_mask, given.values())):
        raise UnsupportedError("the number of elements that a mask selects depends on the data")
    axes = list(given)
    # PyTorch looks at an index only when it reaches an element through it.
    others = [size for axis, size in enumerate(x.shape) if axis not in axes]
    check = check and 0 not in others and not any(0 in index.shape for index in given.values())
    places = [
        checked(site, index, x.shape[axis], from_end=True) if check else _wrapped(site, index, x.shape[axis])
        for axis, index in given.items()
    ]
    return stack(places), axes, axes[0] if axes[-1] - axes[0] == len(axes) - 1 else 0


def along(places: Value, axis: int) -> Value:
    """The coordinates of elements whose place along `axis` is in `places`, and elsewhere their own."""
    own = [places.builder.iota("i64", places.shape, other) for other in range(places.rank)]
    return stack([*own[:axis], cast(places, "i64"), *own[axis + 1 :]])


def take_along(x: Value, axis: int, places: Value) -> Value:
    if 0 in x.shape or 0 in places.shape:
        return x.builder.constant(0, x.dtype, places.shape)
    return x.builder.gather(x, along(places, axis), range(x.rank))
