"""Operators that PyTorch picks only for CUDA tensors, restated in those that it has for every device."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .forms import map_arguments
from .operators import aten


def restatement_of(op: Any, args: Sequence[Any]) -> Callable[..., Any] | None:
    """A function that takes the operator's arguments."""
    if op in _RECURRENT and torch.cudnn_is_acceptable(args[0]):
        return partial(_recurrent_network, op)
    return _RESTATEMENTS.get(op)


def _recurrent_network(op: Any, *args: Any) -> Any:
    """Step by step. On its way to cuDNN, PyTorch would ask where the weights lie in memory."""
    if torch.is_autocast_enabled("cuda"):
        dtype = torch.get_autocast_dtype("cuda")
        args, _ = map_arguments(Tensor, lambda x: x.to(dtype) if _is_autocast(x) else x, args, {})
    with torch._C._DisableAutocast():
        return op.py_kernels[torch._C.DispatchKey.CompositeImplicitAutograd](*args)


def _is_autocast(x: Tensor) -> bool:
    return x.is_floating_point() and x.dtype is not torch.float64


def _biased(gates: Tensor, bias: Tensor | None) -> Tensor:
    """The cells compute in f32 at least."""
    wide = gates.to(torch.promote_types(gates.dtype, torch.float32))
    return wide if bias is None else wide + bias


def _lstm_cell(
    of_input: Tensor, of_hidden: Tensor, cell: Tensor, input_bias: Any = None, hidden_bias: Any = None
) -> tuple[Tensor, ...]:
    admit, keep, new, show = (_biased(of_input, input_bias) + _biased(of_hidden, hidden_bias)).chunk(4, 1)
    state = keep.sigmoid() * cell + admit.sigmoid() * new.tanh()
    return (show.sigmoid() * state.tanh()).to(cell.dtype), state.to(cell.dtype), cell.new_empty(0)


def _gru_cell(
    of_input: Tensor, of_hidden: Tensor, hidden: Tensor, input_bias: Any = None, hidden_bias: Any = None
) -> tuple[Tensor, ...]:
    reset, keep, new = _biased(of_input, input_bias).chunk(3, 1)
    old_reset, old_keep, old = _biased(of_hidden, hidden_bias).chunk(3, 1)
    new = (new + (reset + old_reset).sigmoid() * old).tanh()
    return (new + (keep + old_keep).sigmoid() * (hidden - new)).to(hidden.dtype), hidden.new_empty(0)


def _batch_norm(x: Tensor, *arguments: Any) -> tuple[Tensor, ...]:
    return *aten.native_batch_norm(x, *arguments), torch.empty(0, dtype=torch.uint8, device=x.device)


def _convolution(x: Tensor, weight: Tensor, padding: Any, strides: Any, dilations: Any, *rest: Any) -> Any:
    return aten.convolution(x, weight, None, strides, padding, dilations, False, [0], rest[0])


_RECURRENT = {
    getattr(getattr(aten, name), overload)
    for name in ("lstm", "gru", "rnn_tanh", "rnn_relu")
    for overload in ("input", "data")
}
# The last result of a cell or a norm is for the backward pass.
_RESTATEMENTS: dict[Any, Callable[..., Any]] = {
    aten._thnn_fused_lstm_cell.default: _lstm_cell,
    aten._thnn_fused_gru_cell.default: _gru_cell,
    aten.cudnn_batch_norm.default: _batch_norm,
    aten.cudnn_convolution.default: _convolution,
    aten.cudnn_grid_sampler.default: lambda x, grid: aten.grid_sampler_2d(x, grid, 0, 0, True),
}
