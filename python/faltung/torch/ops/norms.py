"""Normalisation."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch._prims_common import suggest_memory_format

from ...builder import Value
from ...errors import UnsupportedError
from .arrays import reshape
from .table import STAND_INS, Site, aten, lowers


@lowers(aten._native_batch_norm_legit_no_training.default)
def batch_norm(
    site: Site,
    x: Value,
    weight: Value | None,
    bias: Value | None,
    mean: Value,
    var: Value,
    momentum: float,
    eps: float,
) -> tuple[Value, None, None]:
    return site.builder.batch_norm(x, mean, var, weight, bias, eps), None, None


@lowers(aten._native_batch_norm_legit.no_stats)
def batch_norm_without_statistics(
    site: Site,
    x: Value,
    weight: Value | None,
    bias: Value | None,
    training: bool,
    momentum: float,
    eps: float,
) -> tuple[Value, Value, Value]:
    norm = site.builder.batch_norm_training(x, weight, bias, eps)
    return norm.result, norm.mean, norm.inverse_deviation


def _infer_batch_norm(op: Any, x: torch.Tensor, *arguments: Any) -> tuple[torch.Tensor, ...]:
    """Fake tensors keep any order of axes. The kernel gives a row-major or a channels-last result."""
    result, *statistics = op(x, *arguments)
    layouts = torch.contiguous_format, torch.channels_last, torch.channels_last_3d
    layout = next((one for one in layouts if x.is_contiguous(memory_format=one)), suggest_memory_format(x))
    return torch.empty_like(result, memory_format=layout), *statistics


for _op in (aten._native_batch_norm_legit_no_training.default, aten._native_batch_norm_legit.no_stats):
    STAND_INS[_op] = partial(_infer_batch_norm, _op)


@lowers(aten._native_batch_norm_legit_functional.default)
def batch_norm_in_training(site: Site, *_: Any) -> None:
    raise UnsupportedError("it updates running statistics; is the model in eval mode?")


@lowers(aten.group_norm.default)
def group_norm(
    site: Site,
    x: Value,
    groups: int,
    weight: Value | None = None,
    bias: Value | None = None,
    eps: float = 1e-5,
    cudnn_enabled: bool = True,
) -> Value:
    return site.builder.group_norm(x, groups, weight, bias, eps).result


@lowers(aten.layer_norm.default)
def layer_norm(
    site: Site,
    x: Value,
    shape: Sequence[int],
    weight: Value | None = None,
    bias: Value | None = None,
    eps: float = 1e-5,
    cudnn_enable: bool = True,
) -> Value:
    return site.builder.layer_norm(x, x.rank - len(shape), weight, bias, eps).result


@lowers(aten.native_layer_norm.default)
def native_layer_norm(
    site: Site, x: Value, shape: Sequence[int], weight: Value | None, bias: Value | None, eps: float
) -> tuple[Value, ...]:
    axis = x.rank - len(shape)
    norm, kept = site.builder.layer_norm(x, axis, weight, bias, eps), [*x.shape[:axis], *[1] * len(shape)]
    return norm.result, reshape(norm.mean, kept), reshape(norm.inverse_deviation, kept)


@lowers(aten.native_group_norm.default)
def native_group_norm(
    site: Site,
    x: Value,
    weight: Value | None,
    bias: Value | None,
    n: int,
    c: int,
    hw: int,
    groups: int,
    eps: float,
) -> tuple[Value, Value, Value]:
    norm = site.builder.group_norm(x, groups, weight, bias, eps)
    return norm.result, norm.mean, norm.inverse_deviation


@lowers(aten.rms_norm.default)
def rms_norm(
    site: Site, x: Value, shape: Sequence[int], weight: Value | None = None, eps: float | None = None
) -> Value:
    if eps is None:
        eps = torch.finfo(torch.float64 if x.dtype == "f64" else torch.float32).eps
    return site.builder.rms_norm(x, x.rank - len(shape), weight, eps)
