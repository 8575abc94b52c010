"""Faltung has no backward pass. One that reaches a compiled call fails, and does not just skip it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NoReturn

import torch
from torch import Tensor

from ..errors import UnsupportedError


class FaltungHasNo(torch.autograd.Function):
    """Named for how it is printed: `grad_fn=<FaltungHasNoBackward>`."""

    @staticmethod
    def forward(context: Any, result: Tensor, *sources: Tensor) -> Tensor:
        context.mark_dirty(result)
        return result

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> NoReturn:
        raise UnsupportedError(
            "this gradient goes through a model from faltung.compile, which is for inference. Call it "
            'under torch.no_grad(), or use torch.compile(model, backend="faltung"), which trains in PyTorch'
        )


def bar_gradients(results: Iterable[Tensor], sources: Iterable[Tensor]) -> None:
    """`results` are those that PyTorch would have given a gradient function."""
    wanting = [source for source in sources if source.requires_grad]
    with torch.enable_grad():
        for result in results if wanting else ():
            if result.is_leaf:
                result.requires_grad = False
            FaltungHasNo.apply(result, *(source for source in wanting if source is not result))
