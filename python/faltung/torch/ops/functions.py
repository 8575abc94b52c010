"""Mathematical functions for which StableHLO has no op."""

from __future__ import annotations

import math
from decimal import Decimal

from ...builder import Operand, Value
from ...element_types import FLOATS
from .arrays import apply, cast, compare, promote, select, widen
from .elementwise import is_negative, unary, with_sign_of
from .table import Site, aten, lowers

# log10(2) in two parts. The first is short enough that its product with an exponent is exact.
_LOG10_2_HIGH = 1233 / 4096
_LOG10_2_LOW = float(Decimal(2).log10() - Decimal(_LOG10_2_HIGH))


def _split(x: Value) -> tuple[Value, Value]:
    """The exponent of the power of two that is nearest to `x`, and `x` divided by that power."""
    limit = 1022 if x.dtype == "f64" else 126
    exponent = apply("round_nearest_even", apply("log", x) * math.log2(math.e))
    exponent = apply("minimum", apply("maximum", exponent, -limit), limit)
    return exponent, x * apply("power", 2, -exponent)


@unary(aten.log2.default)
def log2(x: Value) -> Value:
    """A quotient of logarithms alone would miss the whole numbers, and so have the wrong floor."""
    rough = apply("log", x) * math.log2(math.e)
    whole = apply("round_nearest_even", rough)
    power = apply("power", 2, whole)
    is_on_its_side = select(compare(x, "LT", power), compare(rough, "LT", whole), compare(rough, "GT", whole))
    return select(apply("and", is_on_its_side, compare(x, "NE", power)), rough, whole)


@unary(aten.log10.default)
def log10(x: Value) -> Value:
    exponent, rest = _split(x)
    return exponent * _LOG10_2_HIGH + (exponent * _LOG10_2_LOW + apply("log", rest) * math.log10(math.e))


@unary(aten.exp2.default)
def exp2(x: Value) -> Value:
    return apply("power", 2, x)


@lowers(aten.ldexp.Tensor)
def ldexp(site: Site, x: Value, exponent: Value) -> Value:
    whole = promote(site, exponent)
    if exponent.dtype in FLOATS or x.dtype not in FLOATS:
        return promote(site, x) * widen(cast(exp2(whole), site.dtype))
    # In two factors, since the power alone may overflow where the product does not.
    half = apply("floor", whole * 0.5)
    scaled = promote(site, x) * exp2(half) * exp2(whole - half)
    return select(compare(promote(site, x), "EQ", 0), promote(site, x), scaled)


@lowers(aten.frexp.Tensor)
def frexp(site: Site, x: Value) -> tuple[Value, Value]:
    x = widen(x)
    is_ordinary = apply("and", apply("is_finite", x), compare(x, "NE", 0))
    # Twice, since one power of two does not reach the smallest numbers.
    first, rest = _split(apply("abs", x))
    second, rest = _split(rest)
    is_large = compare(rest, "GE", 1)
    mantissa = with_sign_of(select(is_large, rest * 0.5, rest), x)
    return select(is_ordinary, mantissa, x), select(is_ordinary, first + second + cast(is_large, x.dtype), 0)


@lowers(aten.copysign.Tensor, aten.copysign.Scalar)
def copy_sign(site: Site, x: Operand, sign: Operand) -> Value:
    return with_sign_of(promote(site, x), promote(site, sign))


@lowers(aten.signbit.default)
def sign_bit(site: Site, x: Value) -> Value:
    return is_negative(x) if x.dtype in FLOATS else compare(x, "LT", 0)


@lowers(aten.nextafter.default)
def next_after(site: Site, x: Value, y: Value) -> Value:
    return apply("next_after", promote(site, x, site.dtype), promote(site, y, site.dtype))


@lowers(aten.hypot.default)
def hypot(site: Site, x: Value, y: Value) -> Value:
    """Scaling by a power of two keeps the squares finite, and whole results exact."""
    x, y = (apply("abs", promote(site, side)) for side in (x, y))
    larger, step = apply("maximum", x, y), 2.0 ** (600 if x.dtype == "f64" else 90)
    scale = select(compare(larger, "GT", math.sqrt(step)), 1 / step, promote(site, 1))
    scale = select(compare(larger, "LT", 1 / math.sqrt(step)), step, scale)
    length = apply("sqrt", (x * scale) * (x * scale) + (y * scale) * (y * scale)) / scale
    return select(apply("or", compare(x, "EQ", math.inf), compare(y, "EQ", math.inf)), math.inf, length)


@unary(aten.round.decimals)
def round_to(x: Value, decimals: int) -> Value:
    scale = 10.0 ** abs(decimals)
    if decimals < 0:
        return apply("round_nearest_even", x / scale) * scale
    return apply("round_nearest_even", x * scale) / scale if x.dtype in FLOATS else x


@unary(aten.i0.default)
def bessel_i0(x: Value) -> Value:
    """Kaiser's window needs it. Its power series near zero, and its asymptotic series elsewhere."""
    x = apply("abs", x)
    change, near_terms, far_terms = (18, 36, 22) if x.dtype == "f64" else (9, 17, 9)
    quarter, inverse = x * x * 0.25, 0.125 / x
    near = far = x.builder.constant(1, x.dtype, x.shape)
    for k in range(near_terms, 0, -1):
        near = 1 + near * quarter * (1 / k**2)
    for k in range(far_terms, 0, -1):
        far = 1 + far * inverse * ((2 * k - 1) ** 2 / k)
    return select(
        compare(x, "LT", change), near, apply("exponential", x) * (far * math.tau**-0.5) * apply("rsqrt", x)
    )
