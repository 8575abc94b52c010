"""How PyTorch's CPU kernels give a tensor or a Python number another element type."""

from __future__ import annotations

import math
from typing import Any

import torch

from ...builder import Operand, Value
from ...element_types import FLOATS
from ...errors import UnsupportedError
from .arrays import apply, cast, compare, expand, extreme, reshape, select, widen
from .table import DTYPES, STAND_INS, Site, aten, lowers

TORCH_DTYPES = {name: dtype for dtype, name in DTYPES.items()}


def is_integer(dtype: str) -> bool:
    return dtype.startswith(("i", "ui")) and dtype != "i1"


def convert(x: Value, dtype: str) -> Value:
    """As `Tensor.to`. Where `cast` saturates a float, this wraps it around, as x86-64 does."""
    if x.dtype not in FLOATS or not is_integer(dtype):
        return cast(x, dtype)
    x = widen(x)
    if dtype == "ui64":
        return select(compare(x, "LT", 0), cast(convert(x, "i64"), dtype), cast(x, dtype))
    # PyTorch takes a byte through 64 bits. An f32 that 32 do not hold ends in a zero byte either way.
    bits = 64 if dtype in ("i64", "ui32") or (dtype, x.dtype) == ("ui8", "f64") else 32
    # What does not fit in those bits becomes their lowest number.
    fits = compare(apply("abs", x), "LT", 2.0 ** (bits - 1))
    return cast(cast(select(fits, x, -math.inf), f"i{bits}"), dtype)


def held_by(dtype: str, number: float) -> float:
    """Arithmetic wraps a number into a tensor's type, but an op that stores the number refuses to."""
    if dtype in FLOATS:
        fits = not math.isfinite(number) or abs(number) <= torch.finfo(TORCH_DTYPES[dtype]).max
    elif is_integer(dtype):
        highest = extreme(dtype, lowest=False)
        lowest = (
            -highest if dtype.startswith("u") and isinstance(number, int) else extreme(dtype, lowest=True)
        )
        fits = lowest <= number <= highest
    else:
        fits = True
    if not fits:
        raise UnsupportedError(f"{number} cannot be converted to {TORCH_DTYPES[dtype]} without overflow")
    return number


def stored(site: Site, operand: Operand, shape: tuple[int, ...]) -> Value:
    """A tensor or a number that is to be written into the result, broadcast to `shape`."""
    if isinstance(operand, Value):
        return expand(convert(operand, site.dtype), shape)
    return site.builder.constant(held_by(site.dtype, operand), site.dtype, shape)


@lowers(aten.clone.default, aten.alias.default, aten.detach.default, aten._to_copy.default)
@lowers(aten.lift_fresh_copy.default, aten._pin_memory.default)
def same_values(site: Site, x: Value, device: torch.device | None = None, **placement: Any) -> Value:
    if device is not None and device.type not in ("cpu", "cuda"):
        raise UnsupportedError(f"it moves a tensor to {device}")
    return convert(x, site.dtype)


STAND_INS[aten._pin_memory.default] = lambda x, device=None: x.clone()


@lowers(torch.ops.prims.convert_element_type.default)
def convert_in_decomposition(site: Site, x: Value, dtype: torch.dtype) -> Value:
    return convert(x, site.dtype)


@lowers(aten.copy.default)
def copy(site: Site, destination: Value, source: Value, non_blocking: bool = False) -> Value:
    return stored(site, source, site.shape)


@lowers(aten.view.dtype)
def same_bits(site: Site, x: Value, dtype: torch.dtype) -> Value:
    if site.dtype == "i1":
        return compare(_bitcast(x, "ui8", site.shape), "NE", 0)
    return _bitcast(cast(x, "ui8") if x.dtype == "i1" else x, site.dtype, site.shape)


def _bitcast(x: Value, dtype: str, shape: tuple[int, ...]) -> Value:
    old, new = TORCH_DTYPES[x.dtype].itemsize, TORCH_DTYPES[dtype].itemsize
    if old > new:
        return reshape(x.builder.bitcast(x, dtype, (*x.shape, old // new)), shape)
    return x.builder.bitcast(x if old == new else reshape(x, (*shape, new // old)), dtype, shape)
