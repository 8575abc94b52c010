"""Tensors that are made from nothing."""

from __future__ import annotations

import math
from typing import Any

from torch.utils._python_dispatch import _disable_current_modes

from ...builder import Operand, Value
from ...element_types import FLOATS
from .arrays import apply, cast, compare, promote, select
from .conversions import TORCH_DTYPES, convert, stored
from .table import Site, aten, lowers


@lowers(aten.full.default, aten.full_like.default, aten.fill.Scalar, aten.fill.Tensor)
def full(site: Site, _: Any, value: Operand, **placement: Any) -> Value:
    # PyTorch lets a single 16-bit float overflow, which `torch.where` relies on.
    if site.dtype in ("f16", "bf16") and math.prod(site.shape) == 1:
        return promote(site, value, site.dtype)
    return stored(site, value, site.shape)


@lowers(aten.scalar_tensor.default)
def scalar(site: Site, value: float, **placement: Any) -> Value:
    return full(site, (), value)


@lowers(aten.empty.memory_format, aten.empty_strided.default, aten.empty_permuted.default)
def empty(site: Site, *sizes: Any, **placement: Any) -> Value:
    return promote(site, 0, site.dtype)


@lowers(aten.arange.start_step)
def arange(site: Site, start: float, end: float, step: float = 1, **placement: Any) -> Value:
    if site.dtype not in FLOATS:
        start, step = int(start), int(step)
    counts = site.builder.iota("f64" if site.dtype in FLOATS else "i64", site.shape)
    return counts if (start, step) == (0, 1) else counts * step + start


@lowers(aten.tril_indices.default, aten.triu_indices.default, aten.range.step, aten.kaiser_window.beta)
@lowers(aten.hamming_window.periodic_alpha, aten.hamming_window.periodic_alpha_beta)
def _table_of(site: Site, *args: float, **placement: Any) -> Value:
    """The op's result from PyTorch's own kernel, and so rounded as there. It depends on numbers alone."""
    op: Any = site.node.target
    with _disable_current_modes():
        table = op(*args, dtype=TORCH_DTYPES[site.dtype], device="cpu")
        return site.builder.constant(
            table.double().numpy() if site.dtype in FLOATS else table.numpy(), site.dtype
        )


for _name in ("bartlett", "blackman", "hamming", "hann", "kaiser"):
    lowers(getattr(aten, f"{_name}_window").default, getattr(aten, f"{_name}_window").periodic)(_table_of)


def _from_both_ends(site: Site, start: Value, end: Value) -> Value:
    (count,), places = site.shape, site.builder.iota("f64", site.shape)
    if count <= 1:
        return start
    step = (end - start) / (count - 1)
    return select(compare(places, "LT", count // 2), start + step * places, end - step * (count - 1 - places))


@lowers(
    *(getattr(aten.linspace, ends) for ends in ("default", "Tensor_Tensor", "Tensor_Scalar", "Scalar_Tensor"))
)
def linspace(site: Site, start: Operand, end: Operand, steps: int, **placement: Any) -> Value:
    if not isinstance(start, Value) and not isinstance(end, Value):
        return _table_of(site, start, end, steps)
    ends = (cast(stored(site, bound, site.shape), "f64") for bound in (start, end))
    return convert(_from_both_ends(site, *ends), site.dtype)


@lowers(
    *(getattr(aten.logspace, ends) for ends in ("default", "Tensor_Tensor", "Tensor_Scalar", "Scalar_Tensor"))
)
def logspace(
    site: Site, start: Operand, end: Operand, steps: int, base: float = 10, **placement: Any
) -> Value:
    if not isinstance(start, Value) and not isinstance(end, Value):
        return _table_of(site, start, end, steps, base)
    if steps == 1:
        return convert(apply("power", base, promote(site, start, "f64")), site.dtype)
    ends = (cast(stored(site, bound, site.shape), "f64") for bound in (start, end))
    return convert(apply("power", base, _from_both_ends(site, *ends)), site.dtype)
