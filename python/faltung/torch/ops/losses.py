"""The losses whose decompositions in PyTorch differ from their kernels."""

from __future__ import annotations

from ...builder import Value
from .arrays import apply, cast, compare, expand, replaced, reshape, select, sum_of, take, widen
from .coordinates import take_along
from .table import Site, aten, lowers

_NO_REDUCTION, _MEAN = 0, 1


@lowers(aten.nll_loss_forward.default, aten.nll_loss2d_forward.default)
def negative_log_likelihood(
    site: Site, x: Value, target: Value, weight: Value | None, reduction: int, ignore_index: int
) -> tuple[Value, Value]:
    x = reshape(x, (1, *x.shape)) if x.rank == 1 else x
    classes, target = x.shape[1], reshape(cast(target, "i64"), replaced(x.shape, 1, 1))
    counts = compare(target, "NE", ignore_index)
    is_class = apply("and", compare(target, "GE", 0), compare(target, "LT", classes))
    message = f"a target is out of bounds for {classes} classes"
    site.require(apply("or", is_class, apply("not", counts)), message, "index")

    chosen = widen(take_along(x, 1, target))
    weights = (
        cast(counts, chosen.dtype) if weight is None else select(counts, widen(take(weight, 0, target)), 0)
    )
    losses, axes = select(counts, -chosen * weights, 0), range(x.rank)
    total_weight = sum_of(weights, axes)
    if reduction == _NO_REDUCTION:
        return reshape(losses, site.shape), total_weight
    return sum_of(losses, axes) / total_weight if reduction == _MEAN else sum_of(losses, axes), total_weight


@lowers(aten.soft_margin_loss.default)
def soft_margin(site: Site, x: Value, target: Value, reduction: int = _MEAN) -> Value:
    """Each step is rounded to the input's type, so the power overflows where it does in PyTorch."""
    losses = widen(apply("log_plus_one", apply("exponential", -x * expand(cast(target, x.dtype), x.shape))))
    if reduction == _NO_REDUCTION:
        return losses
    return (site.builder.mean if reduction == _MEAN else sum_of)(losses, range(x.rank))
