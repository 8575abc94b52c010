"""One call of a model, and what tells it from calls of other kinds."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from .structure import Contents, Structure, flatten

# The type for each kind of device on which it is enabled.
Autocast = tuple[tuple[str, torch.dtype], ...]


class Settings(NamedTuple):
    """PyTorch's state that changes which operators a model runs."""

    has_gradients: bool
    is_inference: bool
    autocast: Autocast
    default_dtype: torch.dtype
    # The GPU that "cuda" stands for.
    current_gpu: int
    mode_count: int
    # By `torch.func`, or for derivatives in forward mode.
    is_transformed: bool

    @classmethod
    def now(cls) -> Settings:
        return cls(
            torch.is_grad_enabled(),
            torch.is_inference_mode_enabled(),
            _find_autocast() if torch._C._is_any_autocast_enabled() else (),
            torch.get_default_dtype(),
            torch.cuda.current_device() if torch.cuda.is_initialized() else 0,
            torch._C._len_torch_function_stack(),
            torch._C._are_functorch_transforms_active() or torch.autograd.forward_ad._current_level >= 0,
        )


def _find_autocast() -> Autocast:
    kinds = filter(torch.is_autocast_enabled, ("cpu", "cuda"))
    return tuple([(kind, torch.get_autocast_dtype(kind)) for kind in kinds])


@contextmanager
def using_autocast(autocast: Autocast) -> Iterator[None]:
    with torch._C._DisableAutocast(), ExitStack() as blocks:
        for kind, dtype in autocast:
            blocks.enter_context(torch.autocast(kind, dtype))
        yield


class Call(NamedTuple):
    function: Callable[..., Any]
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    # Of the pair (args, kwargs).
    structure: Structure
    contents: Contents
    settings: Settings
    # Equal for calls that differ only in their tensors' data. None if the arguments cannot be compared.
    # It starts with the function.
    key: tuple[Hashable, ...] | None
    # The positions, among the tensors, of weights that are not an `nn.Parameter`.
    buffers: Collection[int] = ()

    @classmethod
    def of(cls, function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Call:
        contents, settings = Contents(), Settings.now()
        # Making and comparing a pytree would take a tenth of a small layer's time.
        is_flat = not kwargs and all(isinstance(x, Tensor) for x in args)
        if is_flat:
            structure, contents.tensors = _structure_of_tensors(len(args)), list(args)
        else:
            structure = flatten((tuple(args), dict(kwargs)), contents)
        key = None
        if not contents.unknown and are_plain(contents.tensors):
            key = function, is_flat or structure, settings, describe_tensors(contents.tensors)
        return cls(function, args, kwargs, structure, contents, settings, key)


@cache
def _structure_of_tensors(count: int) -> Structure:
    return Structure(flatten((count * (None,), {}), Contents()).spec, count * (None,))


def are_plain(tensors: Sequence[Tensor]) -> bool:
    """A subclass carries state of its own from operands to results."""
    return all(
        type(x) in (Tensor, nn.Parameter) and x.layout is torch.strided and not x.is_nested for x in tensors
    )


def describe_tensors(tensors: Sequence[Tensor]) -> Hashable:
    # A model may ask whether two of them are one.
    firsts: dict[int, int] = {}
    return *[firsts.setdefault(id(x), i) for i, x in enumerate(tensors)], *map(describe_tensor, tensors)


def describe_tensor(x: Tensor) -> Hashable:
    place = x.is_cpu or x.device  # The first is quicker.
    return type(x), x.shape, x.stride(), x.dtype, place, x.requires_grad, x.is_conj(), x.is_neg()
