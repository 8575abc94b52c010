"""An operator applied to operands of given geometries, and what PyTorch says its results are like."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import torch
from torch import Tensor
from torch._dynamo.convert_frame import compile_lock
from torch._subclasses import fake_tensor
from torch.utils import _pytree as pytree

from ...errors import UnsupportedError
from ...forking import wait_also_for
from ..ops.table import STAND_INS
from .placeholders import Geometry

wait_also_for(compile_lock)


class Operand(Geometry):
    """Stands for a tensor among an operator's arguments."""

    __slots__ = ()


@dataclass(frozen=True, eq=False)
class Form:
    """Equal forms have equal texts, in any process."""

    text: str
    op: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def __hash__(self) -> int:
        return hash(self.text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Form) and self.text == other.text

    @classmethod
    def of(cls, op: Any, args: Sequence[Any], kwargs: dict[str, Any], tensors: list[Tensor]) -> Form:
        """Appends the tensors among the arguments to `tensors`."""

        def stand_in(tensor: Tensor) -> Operand:
            require_dense_cpu(tensor)
            tensors.append(tensor)
            return Operand(tensor.dtype, tuple(tensor.shape), tensor.stride())

        args, kwargs = map_arguments(Tensor, stand_in, args, kwargs)
        return cls(f"{op}{args}{kwargs}{torch.get_default_dtype()}", op, args, kwargs)

    def arguments(self, operands: Iterable[Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        supply = iter(operands)
        return map_arguments(Operand, lambda _: next(supply), self.args, self.kwargs)

    def apply(self, operands: Iterable[Tensor]) -> Any:
        args, kwargs = self.arguments(operands)
        return self.op(*args, **kwargs)


def map_arguments(
    kind: type, change: Callable[[Any], Any], args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """An operator's arguments hold tensors directly or in flat lists."""

    def one(value: Any) -> Any:
        if isinstance(value, kind):
            return change(value)
        if isinstance(value, (list, tuple)):
            return [change(item) if isinstance(item, kind) else item for item in value]
        return value

    return tuple([one(value) for value in args]), {name: one(value) for name, value in kwargs.items()}


def tensors_in(result: Any) -> list[Tensor]:
    """Of what an operator returns."""
    if isinstance(result, Tensor):
        return [result]
    return (
        [tensor for part in result for tensor in tensors_in(part)]
        if isinstance(result, (list, tuple))
        else []
    )


@lru_cache(maxsize=1 << 15)
def infer_results(form: Form) -> tuple[list[Any], pytree.TreeSpec]:
    """The flat results, with geometries for tensors. Raises as PyTorch does if the arguments disagree."""
    # Fake tensors keep global state, which TorchDynamo protects with this lock.
    with compile_lock, torch.inference_mode(False), torch.no_grad(), _fake_mode():
        log = logging.getLogger(fake_tensor.__name__)
        was_silent, log.disabled = log.disabled, True  # It logs each error before it raises it.
        try:
            args, kwargs = map_arguments(Operand, lambda operand: operand.on("cpu"), form.args, form.kwargs)
            results, structure = pytree.tree_flatten(STAND_INS.get(form.op, form.op)(*args, **kwargs))
        except (fake_tensor.DynamicOutputShapeException, fake_tensor.DataDependentOutputException):
            raise UnsupportedError("a shape depends on the data") from None
        except (fake_tensor.UnsupportedOperatorException, NotImplementedError):
            raise UnsupportedError("PyTorch cannot tell its result's shape without running it") from None
        finally:
            log.disabled = was_silent
    for result in tensors_in(results):
        require_dense_cpu(result)
    return [Geometry.of(result) if isinstance(result, Tensor) else result for result in results], structure


def require_dense_cpu(tensor: Tensor) -> None:
    if not tensor.is_cpu or tensor.layout != torch.strided or tensor.is_quantized or tensor.is_nested:
        raise UnsupportedError(
            f"only dense CPU tensors are supported, not {tensor.type()} on {tensor.device}"
        )


@cache
def _fake_mode() -> Any:
    return fake_tensor.FakeTensorMode(allow_fallback_kernels=False)
