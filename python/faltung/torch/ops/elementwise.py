"""Arithmetic, comparisons and activations."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import fx

from ...builder import Operand, Value
from ...element_types import FLOATS
from ...errors import UnsupportedError
from .arrays import apply, cast, compare, extreme, promote, select, wide
from .conversions import held_by, is_integer, stored
from .table import DTYPES, Site, aten, lowers

_FUNCTIONS = {
    **{
        name: name
        for name in ("acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cosh", "erf", "erfc")
    },
    **{
        name: name for name in ("log", "maximum", "minimum", "rsqrt", "sinh", "sqrt", "tan", "tanh", "lgamma")
    },
    "bitwise_not": "not",
    "cos": "cosine",
    "erfinv": "erf_inv",
    "exp": "exponential",
    "expm1": "exponential_minus_one",
    "log1p": "log_plus_one",
    "neg": "negate",
    "sigmoid": "logistic",
    "sin": "sine",
}
_OPERATORS = {"mul": "multiply", **{f"bitwise_{op}": op for op in ("and", "or", "xor")}}


def _function(op: str, site: Site, *operands: Operand) -> Value:
    return apply(op, *(promote(site, operand) for operand in operands))


def _rounding(op: str, site: Site, x: Value) -> Value:
    return _function(op, site, x) if x.dtype in FLOATS else x


def _logical(op: str, site: Site, *operands: Value) -> Value:
    return apply(op, *(promote(site, operand, "i1") for operand in operands))


def _comparison(direction: str, site: Site, left: Value, right: Operand) -> Value:
    examples: Any = fx.node.map_arg(site.node.args, lambda node: node.meta["val"])
    dtype = DTYPES[torch.result_type(*examples)]
    return compare(promote(site, left, dtype), direction, promote(site, right, dtype))


for _name, _op in _FUNCTIONS.items():
    lowers(getattr(aten, _name).default)(partial(_function, _op))
for _name, _op in _OPERATORS.items():
    lowers(getattr(aten, _name).Tensor, getattr(aten, _name).Scalar)(partial(_function, _op))
for _name, _op in {"floor": "floor", "ceil": "ceil", "round": "round_nearest_even"}.items():
    lowers(getattr(aten, _name).default)(partial(_rounding, _op))
for _op in ("and", "or", "xor", "not"):
    lowers(getattr(aten, f"logical_{_op}").default)(partial(_logical, _op))
for _name in ("eq", "ne", "ge", "gt", "le", "lt"):
    lowers(getattr(aten, _name).Tensor, getattr(aten, _name).Scalar)(partial(_comparison, _name.upper()))


def unary(*ops: Any) -> Callable[[Callable[..., Value]], Callable[..., Value]]:
    """Registers a function of one promoted tensor, and of the op's other arguments as they are."""

    def register(function: Callable[..., Value]) -> Callable[..., Value]:
        lowers(*ops)(lambda site, x, *args, **kwargs: function(promote(site, x), *args, **kwargs))
        return function

    return register


def _scaled(site: Site, x: Operand, alpha: float) -> Value:
    return (
        promote(site, x) if alpha == 1 else promote(site, x) * promote(site, held_by(wide(site.dtype), alpha))
    )


@lowers(aten.add.Tensor, aten.add.Scalar)
def add(site: Site, x: Operand, y: Operand, alpha: float = 1) -> Value:
    return promote(site, x) + _scaled(site, y, alpha)


@lowers(aten.sub.Tensor, aten.sub.Scalar)
def subtract(site: Site, x: Operand, y: Operand, alpha: float = 1) -> Value:
    return promote(site, x) - _scaled(site, y, alpha)


@lowers(aten.pow.Tensor_Scalar, aten.pow.Tensor_Tensor, aten.pow.Scalar)
def power(site: Site, x: Operand, exponent: Operand) -> Value:
    x = promote(site, x)
    if not isinstance(exponent, Value) and is_integer(x.dtype):
        if exponent < 0:
            raise UnsupportedError("integers to negative integer powers are not allowed")
        held_by(x.dtype, exponent)
    match exponent:
        case 1:
            return x
        case 2:
            return x * x
        case 3:
            return x * x * x
        case 0.5 | -0.5:
            return apply("sqrt" if exponent == 0.5 else "rsqrt", x)
        case -1 if x.dtype in FLOATS:
            return 1 / x
    return apply("power", x, promote(site, exponent))


@lowers(aten.where.self)
def where(site: Site, condition: Value, x: Value, y: Value) -> Value:
    return select(promote(site, condition, "i1"), promote(site, x, site.dtype), promote(site, y, site.dtype))


@lowers(aten.masked_fill.Scalar, aten.masked_fill.Tensor)
def masked_fill(site: Site, x: Value, mask: Value, value: Operand) -> Value:
    return select(promote(site, mask, "i1"), stored(site, value, site.shape), promote(site, x, site.dtype))


@lowers(aten.lerp.Scalar, aten.lerp.Tensor)
def lerp(site: Site, start: Value, end: Value, weight: Operand) -> Value:
    """From the nearer end, so that the weights 0 and 1 are exact."""
    start, end, weight = (promote(site, operand) for operand in (start, end, weight))
    is_near_start = compare(apply("abs", weight), "LT", 0.5)
    return select(is_near_start, start, end) + select(is_near_start, weight, weight - 1) * (end - start)


def _extreme_of_numbers(op: str, site: Site, x: Value, y: Value) -> Value:
    x, y = promote(site, x), promote(site, y)
    return select(compare(x, "NE", x), y, select(compare(y, "NE", y), x, apply(op, x, y)))


lowers(aten.fmax.default)(partial(_extreme_of_numbers, "maximum"))
lowers(aten.fmin.default)(partial(_extreme_of_numbers, "minimum"))


def _shift(is_left: bool, site: Site, x: Operand, amount: Operand) -> Value:
    right = "shift_right_logical" if site.dtype.startswith("u") else "shift_right_arithmetic"
    return _function("shift_left" if is_left else right, site, x, amount)


for _side in ("left", "right"):
    _named, _operator = getattr(aten, f"bitwise_{_side}_shift"), getattr(aten, f"__{_side[0]}shift__")
    _overloads = _named.Tensor, _named.Tensor_Scalar, _named.Scalar_Tensor, _operator.Tensor, _operator.Scalar
    lowers(*_overloads)(partial(_shift, _side == "left"))


def _is_beyond(bound: float, dtype: str, lowest: bool) -> bool:
    """Whether no integer of the type reaches a lower bound, or an upper one."""
    limit = extreme(dtype, lowest)
    return is_integer(dtype) and (bound < limit if lowest else bound > limit)


@lowers(aten.clamp.default, aten.clamp.Tensor)
def clamp(site: Site, x: Value, min: Operand | None = None, max: Operand | None = None) -> Value:
    x = promote(site, x)
    for op, bound in (("maximum", min), ("minimum", max)):
        if isinstance(bound, Value):
            x = apply(op, x, promote(site, bound))
        elif bound is not None and not _is_beyond(bound, x.dtype, lowest=op == "maximum"):
            x = apply(op, x, promote(site, held_by(site.dtype, bound)))
    return x


@lowers(aten.hardtanh.default)
def hardtanh(site: Site, x: Value, min_val: float = -1, max_val: float = 1) -> Value:
    if is_integer(x.dtype):
        min_val, max_val = int(min_val), int(max_val)
    return clamp(site, x, min_val, max_val)


def is_negative(x: Value) -> Value:
    """Whether a float's sign bit is set, as it is in -0."""
    return compare(x.builder.bitcast(x, f"i{x.dtype[-2:]}"), "LT", 0)


def with_sign_of(x: Value, sign: Value) -> Value:
    return select(is_negative(sign), -apply("abs", x), apply("abs", x))


@lowers(aten.isnan.default)
def is_nan(site: Site, x: Value) -> Value:
    return compare(x, "NE", x)


@lowers(aten.isinf.default)
def is_infinite(site: Site, x: Value) -> Value:
    return (
        compare(apply("abs", cast(x, wide(x.dtype))), "EQ", math.inf)
        if x.dtype in FLOATS
        else promote(site, False)
    )


@unary(aten.abs.default)
def absolute(x: Value) -> Value:
    return x if x.dtype.startswith("u") or x.dtype == "i1" else apply("abs", x)


@unary(aten.sign.default)
def sign(x: Value) -> Value:
    if x.dtype == "i1":
        return x
    return cast(compare(x, "GT", 0), x.dtype) - cast(compare(x, "LT", 0), x.dtype)


@unary(aten.trunc.default)
def truncate(x: Value) -> Value:
    return select(compare(x, "LT", 0), apply("ceil", x), apply("floor", x)) if x.dtype in FLOATS else x


@unary(aten.reciprocal.default)
def reciprocal(x: Value) -> Value:
    return 1 / x


@unary(aten.relu.default)
def relu(x: Value) -> Value:
    return apply("maximum", x, 0)


@unary(aten.leaky_relu.default)
def leaky_relu(x: Value, negative_slope: float = 0.01) -> Value:
    return select(compare(x, "GT", 0), x, x * negative_slope)


@unary(aten.rrelu.default)
def random_relu(
    x: Value, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False, generator: Any = None
) -> Value:
    if training:
        raise UnsupportedError("it draws random numbers; is the model in eval mode?")
    return leaky_relu(x, (lower + upper) / 2)


@unary(aten.silu.default)
def silu(x: Value) -> Value:
    return x * apply("logistic", x)


@unary(aten.gelu.default)
def gelu(x: Value, approximate: str = "none") -> Value:
    if approximate == "tanh":
        return x * 0.5 * (1 + apply("tanh", math.sqrt(2 / math.pi) * (x + 0.044715 * (x * x * x))))
    return x * 0.5 * (1 + apply("erf", x * math.sqrt(0.5)))


@lowers(aten._assert_async.default, aten._assert_async.msg)
def assertion(site: Site, x: Value, assert_msg: str = "") -> None:
    site.require(cast(x, "i1"), assert_msg or "an assertion has failed")
