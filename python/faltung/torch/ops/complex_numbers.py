"""Ops on complex tensors.

An op that reads or gives one is lowered by `COMPLEX_RULES` alone, so that no rule meets a type that it was
not written for.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import fx

from ...builder import Operand, Value
from ...element_types import FLOATS
from ...errors import UnsupportedError
from .arrays import apply, cast, compare, concatenate, expand, reshape, select, slice_axis, widen
from .table import DTYPES, RULES, Site, aten, lowers, lowers_complex


def is_complex(x: Value) -> bool:
    return x.dtype.startswith("complex")


def parts_of(z: Value) -> tuple[Value, Value]:
    return apply("real", z), apply("imag", z)


def stack_parts(z: Value, axis: int) -> Value:
    """A real tensor with a new axis for the two parts. That of a real tensor has only the first."""
    shape = (*z.shape[:axis], 1, *z.shape[axis:])
    return concatenate([reshape(part, shape) for part in (parts_of(z) if is_complex(z) else [z])], axis)


def unstack_parts(x: Value, axis: int) -> Value:
    shape = (*x.shape[:axis], *x.shape[axis + 1 :])
    parts = [reshape(slice_axis(x, axis, i, i + 1), shape) for i in range(x.shape[axis])]
    return apply("complex", *parts) if len(parts) == 2 else parts[0]


def _promote(site: Site, operand: Operand, dtype: str | None = None) -> Value:
    if isinstance(operand, Value):
        return expand(cast(operand, dtype or site.dtype), site.shape)
    return site.builder.constant(operand, dtype or site.dtype, site.shape)


@lowers_complex(aten.view_as_real.default)
def view_as_real(site: Site, z: Value) -> Value:
    return stack_parts(z, z.rank)


@lowers_complex(aten.view_as_complex.default)
def view_as_complex(site: Site, x: Value) -> Value:
    return unstack_parts(x, x.rank - 1)


@lowers_complex(aten.complex.default)
def from_parts(site: Site, real: Value, imaginary: Value) -> Value:
    return apply("complex", expand(real, site.shape), expand(imaginary, site.shape))


@lowers_complex(aten.polar.default)
def polar(site: Site, radius: Value, angle: Value) -> Value:
    parts = (expand(radius, site.shape) * expand(apply(op, angle), site.shape) for op in ("cosine", "sine"))
    return apply("complex", *parts)


@lowers(aten.angle.default)
@lowers_complex(aten.angle.default)
def angle(site: Site, x: Value) -> Value:
    if is_complex(x):
        return apply("atan2", *reversed(parts_of(x)))
    x = widen(x if x.dtype in FLOATS else cast(x, site.dtype))
    return select(compare(x, "NE", x), x, cast(compare(x, "LT", 0), x.dtype) * math.pi)


@lowers_complex(aten._conj.default, aten._conj_physical.default)
def conjugate(site: Site, z: Value) -> Value:
    real, imaginary = parts_of(z)
    return apply("complex", real, -imaginary)


@lowers(aten._neg_view.default)
@lowers_complex(aten._neg_view.default, aten.neg.default)
def negate(site: Site, x: Value) -> Value:
    return -x


@lowers_complex(aten.abs.default)
def magnitude(site: Site, z: Value) -> Value:
    return apply("abs", z)


def _function(op: str, site: Site, *operands: Operand) -> Value:
    return apply(op, *(_promote(site, operand) for operand in operands))


_FUNCTIONS = {
    **{name: name for name in ("log", "rsqrt", "sqrt", "tan", "tanh", "sinh", "cosh")},
    **{name: name for name in ("acos", "acosh", "asin", "asinh", "atan", "atanh")},
    "cos": "cosine",
    "exp": "exponential",
    "expm1": "exponential_minus_one",
    "log1p": "log_plus_one",
    "sgn": "sign",
    "sigmoid": "logistic",
    "sin": "sine",
}
for _name, _mnemonic in _FUNCTIONS.items():
    lowers_complex(getattr(aten, _name).default)(partial(_function, _mnemonic))
lowers_complex(aten.mul.Tensor, aten.mul.Scalar)(partial(_function, "multiply"))
lowers_complex(aten.div.Tensor, aten.div.Scalar)(partial(_function, "divide"))


def _add(op: str, site: Site, x: Operand, y: Operand, alpha: float = 1) -> Value:
    return _function(op, site, x, y if alpha == 1 else _promote(site, y) * alpha)


lowers_complex(aten.add.Tensor, aten.add.Scalar)(partial(_add, "add"))
lowers_complex(aten.sub.Tensor, aten.sub.Scalar)(partial(_add, "subtract"))


@lowers_complex(aten.reciprocal.default)
def reciprocal(site: Site, z: Value) -> Value:
    return 1 / z


@lowers_complex(aten.pow.Tensor_Scalar, aten.pow.Tensor_Tensor, aten.pow.Scalar)
def power(site: Site, base: Operand, exponent: Operand) -> Value:
    z = _promote(site, base)
    if not isinstance(exponent, Value) and exponent in (1, 2, 3):
        return z if exponent == 1 else z * z if exponent == 2 else z * z * z
    return apply("power", z, _promote(site, exponent))


def _comparison(direction: str, site: Site, left: Value, right: Operand) -> Value:
    examples: Any = fx.node.map_arg(site.node.args, lambda node: node.meta["val"])
    dtype = DTYPES[torch.result_type(*examples)]
    return compare(_promote(site, left, dtype), direction, _promote(site, right, dtype))


lowers_complex(aten.eq.Tensor, aten.eq.Scalar)(partial(_comparison, "EQ"))
lowers_complex(aten.ne.Tensor, aten.ne.Scalar)(partial(_comparison, "NE"))


def _either_part(op: Any, site: Site, z: Value) -> Value:
    return apply("or", *(RULES[op](site, part) for part in parts_of(z)))


for _op in (aten.isnan.default, aten.isinf.default):
    lowers_complex(_op)(partial(_either_part, _op))


def _by_usual_rule(site: Site, *args: Any, **kwargs: Any) -> Any:
    if site.node.target not in RULES:
        raise UnsupportedError("it is not supported for complex numbers")
    return RULES[site.node.target](site, *args, **kwargs)


@lowers_complex(aten.var.correction)
def variance(site: Site, z: Value, *args: Any, **kwargs: Any) -> Value:
    real, imaginary = (cast(_by_usual_rule(site, part, *args, **kwargs), site.dtype) for part in parts_of(z))
    return real + imaginary


@lowers_complex(aten._to_copy.default, aten.copy.default)
@lowers_complex(*(getattr(op, form) for op in (aten.any, aten.all) for form in ("default", "dim", "dims")))
@lowers_complex(*(getattr(aten, f"logical_{name}").default for name in ("and", "or", "xor", "not")))
def converted(site: Site, *args: Any, **kwargs: Any) -> Any:
    """A real type keeps only the real part, but both count toward a truth value."""

    def narrowed(x: Any) -> Any:
        if not isinstance(x, Value) or not is_complex(x) or site.dtype.startswith("complex"):
            return x
        return compare(x, "NE", 0) if site.dtype == "i1" else apply("real", x)

    return _by_usual_rule(site, *map(narrowed, args), **kwargs)


# These only move elements, or add and multiply them, so their usual rules serve.
_SHARED: Sequence[str] = """
    alias clone detach lift_fresh_copy full full_like fill scalar_tensor empty empty_strided empty_permuted
    view _unsafe_view unsqueeze squeeze expand permute flip repeat slice select split_with_sizes cat unfold
    slice_scatter select_scatter diagonal as_strided where index _unsafe_index index_select gather embedding
    view_copy permute_copy repeat_interleave take put masked_fill masked_scatter diagonal_scatter lerp
    index_put _unsafe_index_put index_add index_copy index_fill scatter scatter_add constant_pad_nd
    reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d replication_pad3d
    _pad_circular sum mean prod cumsum cumprod matmul mm bmm mv dot addmm addmv addbmm baddbmm linear
    convolution transpose t roll tril triu
""".split()  # noqa: SIM905
# A view as another type, and scatters that combine otherwise than by adding.
_UNSHARED = ("dtype", "reduce", "value_reduce")
for _packet in (getattr(aten, name) for name in _SHARED):
    lowers_complex(*(getattr(_packet, name) for name in _packet.overloads() if name not in _UNSHARED))(
        _by_usual_rule
    )
