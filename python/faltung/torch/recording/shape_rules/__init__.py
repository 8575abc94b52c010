"""The results of the usual layers in their usual cases, far faster than from fake tensors.

A rule takes the operator's arguments, with geometries for tensors. These are not empty, and all have one
floating-point type and one device, on which the results are put. It gives just what fake tensors would, or
else None. That is also its answer to arguments that are wrong, so every error is PyTorch's own.
"""

from __future__ import annotations

from typing import Any

import torch

from ..forms import Form
from ..placeholders import CPU, Geometry
from . import copies, elementwise, reductions, windows  # noqa: F401 (importing them fills the table)
from .table import SHAPE_RULES

_FLOATS = {torch.float16, torch.bfloat16, torch.float32, torch.float64}


def infer_by_rule(form: Form) -> Any:
    if (rule := SHAPE_RULES.get(form.op)) is None:
        return None
    for operand in form.operands:
        if operand.dtype not in _FLOATS or operand.dtype != form.operands[0].dtype or 0 in operand.shape:
            return None
    devices = {operand.device for operand in form.operands} or {form.kwargs.get("device", CPU)}
    if len(devices) > 1 or (device := devices.pop()).type not in ("cpu", "cuda"):
        return None
    results = rule(*form.args, **form.kwargs)
    if results is None or device == CPU:
        return results
    if isinstance(results, Geometry):
        return results._replace(device=device)
    return tuple(result._replace(device=device) for result in results)
