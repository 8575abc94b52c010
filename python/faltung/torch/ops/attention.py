"""Softmax and attention."""

from __future__ import annotations

from ...builder import Value
from ...errors import UnsupportedError
from .arrays import axes_of, widen
from .table import Site, aten, lowers


@lowers(aten._softmax.default)
def softmax(site: Site, x: Value, dim: int, half_to_float: bool) -> Value:
    return site.builder.softmax(widen(x), axes_of(x, dim))


@lowers(aten._log_softmax.default)
def log_softmax(site: Site, x: Value, dim: int, half_to_float: bool) -> Value:
    return site.builder.log_softmax(widen(x), axes_of(x, dim))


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
    return site.builder.attention(query, key, value, mask=attn_mask, is_causal=is_causal, scale=scale)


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
    return attention(site, query, key, value, attn_mask, dropout_p, is_causal, scale), None


# What is left of attention in a CUDA model that was exported and decomposed. Their other results are for
# the backward pass.
@lowers(aten._scaled_dot_product_efficient_attention.default)
@lowers(aten._scaled_dot_product_cudnn_attention.default)
def attention_with_bias(
    site: Site,
    query: Value,
    key: Value,
    value: Value,
    attn_bias: Value | None,
    compute_log_sumexp: bool,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    return_debug_mask: bool = False,
    scale: float | None = None,
) -> tuple[Value | None, ...]:
    return attention(site, query, key, value, attn_bias, dropout_p, is_causal, scale), *[None] * 8


@lowers(aten._scaled_dot_product_flash_attention.default)
def flash_attention_on_gpu(
    site: Site,
    query: Value,
    key: Value,
    value: Value,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    return_debug_mask: bool = False,
    scale: float | None = None,
) -> tuple[Value | None, ...]:
    if is_causal and query.shape[2] != key.shape[2]:
        raise UnsupportedError("its causal mask ends at the last key; give the mask as a tensor")
    return attention_with_bias(site, query, key, value, None, False, dropout_p, is_causal, scale=scale)
