"""An operator applied to operands of given geometries."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ...errors import UnsupportedError
from .placeholders import Geometry

_CURRENT_GPU = torch.device("cuda")


class Operand(Geometry):
    """Stands for a tensor among an operator's arguments."""

    __slots__ = ()
    # Far quicker. No other tuple stands among a form's arguments.
    __repr__ = tuple.__repr__


@dataclass(frozen=True, eq=False)
class Form:
    """Equal forms have equal texts, in any process."""

    text: str
    op: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    operands: list[Operand]
    default_dtype: torch.dtype

    def __hash__(self) -> int:
        return hash(self.text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Form) and self.text == other.text

    @classmethod
    def of(cls, op: Any, args: Sequence[Any], kwargs: dict[str, Any], tensors: list[Tensor]) -> Form:
        """Appends the tensors among the arguments to `tensors`."""
        operands = []

        def stand_in(tensor: Tensor) -> Operand:
            require_dense(tensor)
            tensors.append(tensor)
            operands.append(Operand(tensor.dtype, tuple(tensor.shape), tensor.stride(), tensor.device))
            return operands[-1]

        args, kwargs = map_arguments(Tensor, stand_in, args, kwargs)
        if kwargs.get("device") == _CURRENT_GPU:
            kwargs["device"] = torch.device("cuda", torch.cuda.current_device())
        default_dtype = torch.get_default_dtype()
        text = f"{op}{args}{kwargs}{default_dtype}"
        if "nan" in text:  # It is printed without its sign.
            text += str(_signs_in([args, [*kwargs.values()]]))
        return cls(text, op, args, kwargs, operands, default_dtype)

    def arguments(self, operands: Iterable[Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        supply = iter(operands)
        return map_arguments(Operand, lambda _: next(supply), self.args, self.kwargs)

    def apply(self, operands: Iterable[Tensor]) -> Any:
        args, kwargs = self.arguments(operands)
        with using_default(self.default_dtype):
            return self.op(*args, **kwargs)


@contextmanager
def using_default(dtype: torch.dtype | None) -> Iterator[None]:
    """For work on an op after its call. A model may have set another default type for a part of its code."""
    present = torch.get_default_dtype()
    if dtype is None or dtype is present:
        yield
        return
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(present)


def _signs_in(value: Any) -> list[float]:
    if isinstance(value, (list, tuple)):
        return [sign for part in value for sign in _signs_in(part)]
    parts = (value.real, value.imag) if isinstance(value, (float, complex)) else ()
    return [math.copysign(1, part) for part in parts]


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


def is_on_known_device(tensor: Tensor) -> bool:
    return tensor.is_cpu or tensor.is_cuda


def require_dense(tensor: Tensor) -> None:
    is_dense = tensor.layout == torch.strided and not tensor.is_quantized and not tensor.is_nested
    if not is_dense or not is_on_known_device(tensor):
        # `type()` raises for the compressed layouts.
        kind = tensor.type() if tensor.layout is torch.strided else tensor.layout
        raise UnsupportedError(
            f"only dense CPU and CUDA tensors are supported, not {kind} on {tensor.device}"
        )
