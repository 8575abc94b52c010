"""What is known of integers before the model runs. An index that must be in range needs no check."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...builder import Operand, Value
from .arrays import compare, extreme
from .conversions import is_integer
from .table import Site, aten


class Bounds(NamedTuple):
    lowest: int
    highest: int


def bounds_of(site: Site, x: Operand) -> Bounds:
    if not isinstance(x, Value):
        return Bounds(int(x), int(x))
    return Bounds(*site.bounds.get(x, _limits(x.dtype)))


def require_within(site: Site, x: Value, lowest: int, highest: int, message: str, kind: str) -> None:
    """Makes a call fail if an element of the integers `x` is below `lowest` or above `highest`."""
    known = bounds_of(site, x)
    if site.checks and (known.lowest < lowest or known.highest > highest):
        x = site.builder.convert(x, "i64")
        inside = site.builder.elementwise("and", compare(x, "GE", lowest), compare(x, "LE", highest))
        site.require(inside, message, kind)


def as_places(site: Site, places: Value, size: int) -> Value:
    """For a rule's result that holds indices into an axis of `size`."""
    places = site.builder.convert(places, "i64")
    site.bounds[places] = 0, size - 1
    return places


def note_bounds(site: Site, result: Value, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
    """Remembers what the op's arguments tell of one of its results."""
    rule = _RULES.get(getattr(site.node.target, "overloadpacket", None))
    if (
        rule is None
        or site.node.target is aten.view.dtype
        or not is_integer(result.dtype)
        or result in site.bounds
    ):
        return
    found, limits = rule(site, result, *args, **kwargs), _limits(result.dtype)
    # Beyond its type's limits the result may have wrapped around.
    if found and limits.lowest <= found.lowest and found.highest <= limits.highest:
        site.bounds[result] = found


def _limits(dtype: str) -> Bounds:
    if dtype != "i1" and not is_integer(dtype):
        return Bounds(-(2**64), 2**64)
    return Bounds(int(extreme(dtype, lowest=True)), int(extreme(dtype, lowest=False)))


def _spanning(*numbers: int) -> Bounds:
    return Bounds(min(numbers), max(numbers))


def _fitted(site: Site, x: Operand, result: Value) -> Bounds:
    """Of an operand once it has the result's type."""
    known, limits = bounds_of(site, x), _limits(result.dtype)
    return known if limits.lowest <= known.lowest and known.highest <= limits.highest else limits


def _moved(site: Site, result: Value, x: Value, *_: Any, **__: Any) -> Bounds:
    return bounds_of(site, x)


def _joined(site: Site, result: Value, parts: Sequence[Value], dim: int = 0) -> Bounds:
    return _spanning(*(end for part in parts for end in bounds_of(site, part)))


def _filled(site: Site, result: Value, _: Any, value: Operand, **__: Any) -> Bounds:
    return bounds_of(site, value)


def _counted(site: Site, result: Value, start: float, end: float, step: float = 1, **_: Any) -> Bounds:
    return _spanning(int(start), int(start) + int(step) * max(result.shape[0] - 1, 0))


def _product(left: Bounds, right: Bounds) -> Bounds:
    return _spanning(*(one * other for one in left for other in right))


def _multiplied(site: Site, result: Value, x: Operand, y: Operand) -> Bounds:
    return _product(bounds_of(site, x), bounds_of(site, y))


def _added(site: Site, result: Value, x: Operand, y: Operand, alpha: int = 1) -> Bounds:
    left, right = bounds_of(site, x), _product(bounds_of(site, y), bounds_of(site, alpha))
    return Bounds(left.lowest + right.lowest, left.highest + right.highest)


def _subtracted(site: Site, result: Value, x: Operand, y: Operand, alpha: int = 1) -> Bounds:
    return _added(site, result, x, y, -alpha)


def _divided(site: Site, result: Value, x: Operand, y: Operand, rounding_mode: str) -> Bounds | None:
    dividend, divisor = _fitted(site, x, result), _fitted(site, y, result)
    if dividend.lowest < 0 or divisor.lowest <= 0:
        return None
    return Bounds(dividend.lowest // divisor.highest, dividend.highest // divisor.lowest)


def _remainder(site: Site, result: Value, x: Operand, y: Operand) -> Bounds | None:
    divisor = _fitted(site, y, result)
    return Bounds(0, divisor.highest - 1) if divisor.lowest > 0 else None


def _clamped(
    site: Site, result: Value, x: Value, min: Operand | None = None, max: Operand | None = None
) -> Bounds:
    known = _fitted(site, x, result)
    for bound, end in ((min, -1), (max, 0)):
        if bound is not None:
            pairs = zip(known, _fitted(site, bound, result), strict=True)
            known = Bounds(*(sorted(pair)[end] for pair in pairs))
    return known


_MOVES = (
    *(
        "view",
        "_unsafe_view",
        "unsqueeze",
        "squeeze",
        "expand",
        "permute",
        "transpose",
        "t",
        "flip",
        "repeat",
        "slice",
        "select",
    ),
    *(
        "split_with_sizes",
        "unfold",
        "index",
        "index_select",
        "gather",
        "clone",
        "alias",
        "detach",
        "_to_copy",
    ),
)
_RULES: dict[Any, Callable[..., Bounds | None]] = {
    **{getattr(aten, name): _moved for name in _MOVES},
    aten.cat: _joined,
    aten.full: _filled,
    aten.full_like: _filled,
    aten.arange: _counted,
    aten.add: _added,
    aten.sub: _subtracted,
    aten.mul: _multiplied,
    aten.div: _divided,
    aten.remainder: _remainder,
    aten.clamp: _clamped,
}
