"""Softmax and attention."""

from __future__ import annotations

import math

from ...builder import Value
from ...errors import UnsupportedError
from .arrays import (
    apply,
    axes_of,
    cast,
    compare,
    expand,
    extreme_of,
    replaced,
    reshape,
    select,
    spread_over,
    sum_of,
    widen,
)
from .contractions import batched_product
from .table import Site, aten, lowers


def _softmax(x: Value, axes: list[int], zero_masked_rows: bool = False) -> Value:
    largest = spread_over(extreme_of(x, axes), x, axes)
    powers = apply("exponential", x - largest)
    result = powers / spread_over(sum_of(powers, axes), x, axes)
    return select(compare(largest, "EQ", -math.inf), 0, result) if zero_masked_rows else result


@lowers(aten._softmax.default)
def softmax(site: Site, x: Value, dim: int, half_to_float: bool) -> Value:
    return _softmax(widen(x), axes_of(x, dim))


@lowers(aten._log_softmax.default)
def log_softmax(site: Site, x: Value, dim: int, half_to_float: bool) -> Value:
    x, axes = widen(x), axes_of(x, dim)
    shifted = x - spread_over(extreme_of(x, axes), x, axes)
    return shifted - spread_over(apply("log", sum_of(apply("exponential", shifted), axes)), x, axes)


def _repeat_heads(x: Value, heads: int) -> Value:
    axis = x.rank - 3
    grouped = replaced(x.shape, axis, x.shape[axis], heads // x.shape[axis])
    repeated = x.builder.broadcast(x, grouped, (kept for kept in range(x.rank + 1) if kept != axis + 1))
    return reshape(repeated, replaced(x.shape, axis, heads))


@lowers(aten.scaled_dot_product_attention.default)
def attention(
    site: Site,
    query: Value,
    key: Value,
    value: Value,
    attn_mask: Value | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Value:
    if dropout_p > 0:
        raise UnsupportedError("it has dropout; is the model in eval mode?")
    if enable_gqa:
        key, value = _repeat_heads(key, query.shape[-3]), _repeat_heads(value, query.shape[-3])
    scores = batched_product(query, key, -1) * (query.shape[-1] ** -0.5 if scale is None else scale)
    if is_causal:
        rows, columns = (site.builder.iota("i32", scores.shape, scores.rank - back) for back in (2, 1))
        scores = select(compare(columns, "LE", rows), scores, -math.inf)
    if attn_mask is not None:
        mask = expand(attn_mask, scores.shape)
        scores = select(mask, scores, -math.inf) if mask.dtype == "i1" else scores + cast(mask, scores.dtype)
    weights = _softmax(scores, [scores.rank - 1], zero_masked_rows=attn_mask is not None)
    return batched_product(weights, widen(value), -2)


@lowers(aten._scaled_dot_product_flash_attention_for_cpu.default)
def flash_attention(
    site: Site,
    query: Value,
    key: Value,
    value: Value,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    attn_mask: Value | None = None,
    scale: float | None = None,
) -> tuple[Value, None]:
    """PyTorch's decomposition gives the weights as the second result, where its kernel gives their totals."""
    has_groups = query.shape[-3] != key.shape[-3]
    return attention(site, query, key, value, attn_mask, dropout_p, is_causal, scale, has_groups), None
