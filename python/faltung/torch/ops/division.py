"""Quotients and remainders."""

from __future__ import annotations

from ...builder import Operand, Value
from ...element_types import FLOATS
from .arrays import apply, cast, compare, extreme, promote, select, widen
from .bounds import bounds_of
from .elementwise import truncate
from .table import Site, aten, lowers


def _require_divisor(site: Site, divisor: Operand) -> None:
    if site.dtype in FLOATS or 0 in site.shape:
        return
    lowest, highest = bounds_of(site, divisor)
    # A larger number may wrap around to zero.
    if not (lowest > 0 and highest <= extreme(site.dtype, False)) and not (
        extreme(site.dtype, True) <= lowest <= highest < 0
    ):
        fitted = (
            cast(divisor, site.dtype)
            if isinstance(divisor, Value)
            else site.builder.constant(divisor, site.dtype)
        )
        site.require(compare(fitted, "NE", 0), "ZeroDivisionError: an integer is divided by zero")


def _wraps(remainder: Value, divisor: Value) -> Value:
    """Where rounding a quotient down differs from rounding it toward zero."""
    signs_differ = apply("xor", compare(remainder, "LT", 0), compare(divisor, "LT", 0))
    return apply("and", compare(remainder, "NE", 0), signs_differ)


def _is_one_number(site: Site, divisor: Operand) -> bool:
    if not isinstance(divisor, Value):
        return True
    example = site.node.args[1].meta["val"]  # type: ignore[union-attr]
    return all(size == 1 or stride == 0 for size, stride in zip(example.shape, example.stride(), strict=True))


def _floor_quotient(x: Value, y: Value) -> Value:
    """The rounded quotient can be a whole number when the true one is just below it."""
    rest, plain = apply("remainder", x, y), x / y
    quotient = (x - rest) / y
    quotient = select(_wraps(rest, y), quotient - 1, quotient)
    below = apply("floor", quotient)
    nearest = select(compare(quotient - below, "GT", 0.5), below + 1, below)
    # A zero has the sign of the true quotient.
    nearest = select(compare(quotient, "EQ", 0), plain * 0, nearest)
    return select(compare(y, "EQ", 0), plain, nearest)


@lowers(aten.div.Tensor, aten.div.Scalar, aten.div.Tensor_mode, aten.div.Scalar_mode)
def divide(site: Site, x: Operand, y: Operand, rounding_mode: str | None = None) -> Value:
    if rounding_mode is None:
        return promote(site, x) / promote(site, y)
    _require_divisor(site, y)
    # Only by one number does PyTorch divide 16-bit floats in f32. Otherwise it rounds every step.
    if _is_one_number(site, y):
        x, y = widen(promote(site, x, site.dtype)), promote(site, y)
    else:
        x, y = promote(site, x, site.dtype), promote(site, y, site.dtype)
    if rounding_mode == "trunc":
        return truncate(x / y)
    if x.dtype in FLOATS:
        return _floor_quotient(x, y)
    return x / y - cast(_wraps(apply("remainder", x, y), y), x.dtype)


@lowers(aten.fmod.Tensor, aten.fmod.Scalar)
def truncated_remainder(site: Site, x: Operand, y: Operand) -> Value:
    _require_divisor(site, y)
    return apply("remainder", promote(site, x, site.dtype), promote(site, y, site.dtype))


@lowers(aten.remainder.Tensor, aten.remainder.Scalar, aten.remainder.Scalar_Tensor)
def remainder(site: Site, x: Operand, y: Operand) -> Value:
    rest, y = truncated_remainder(site, x, y), promote(site, y, site.dtype)
    return select(_wraps(rest, y), rest + y, rest)
