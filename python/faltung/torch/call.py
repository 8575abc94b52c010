"""One call of a model, and what tells it from calls of other kinds."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from operator import call
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn, strided

from .structure import Contents, Structure, flatten

# The type for each kind of device on which it is enabled.
Autocast = tuple[tuple[str, torch.dtype], ...]

# Each call asks these, and looking them up in `torch` would take longer than that.
_READERS: tuple[Callable[[], Any], ...] = (
    torch.is_grad_enabled,
    torch.is_inference_mode_enabled,
    torch._C._is_any_autocast_enabled,
    torch.get_default_dtype,
    torch.cuda.is_initialized,
    torch._C._len_torch_function_stack,
    torch._C._are_functorch_transforms_active,
    partial(getattr, torch.autograd.forward_ad, "_current_level"),
)
_PLAIN_TYPES = Tensor, nn.Parameter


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
        has_gradients, is_inference, has_autocast, dtype, has_gpu, modes, is_mapped, level = map(
            call, _READERS
        )
        autocast = _find_autocast() if has_autocast else ()
        gpu = torch.cuda.current_device() if has_gpu else 0
        return cls(has_gradients, is_inference, autocast, dtype, gpu, modes, is_mapped or level >= 0)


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
        described = None if kwargs else describe_tensors(args)
        if is_flat := described is not None:
            structure, contents.tensors = _structure_of_tensors(len(args)), list(args)
        else:
            structure = flatten((tuple(args), dict(kwargs)), contents)
            described = None if contents.unknown else describe_tensors(contents.tensors)
        key = None if described is None else (function, is_flat or structure, settings, described)
        return cls(function, args, kwargs, structure, contents, settings, key)


@cache
def _structure_of_tensors(count: int) -> Structure:
    return Structure(flatten((count * (None,), {}), Contents()).spec, count * (None,))


def is_plain(x: Any) -> bool:
    """A subclass carries state of its own from operands to results."""
    return type(x) in _PLAIN_TYPES and x.layout is strided and not x.is_nested


def describe_tensors(values: Sequence[Any]) -> Hashable | None:
    """None unless all are plain tensors."""
    firsts: dict[int, int] = {}
    described: list[Hashable] = []
    for x in values:
        if not is_plain(x):
            return None
        # A model may ask whether two of them are one.
        described += firsts.setdefault(id(x), len(described)), describe_tensor(x)
    return tuple(described)


def describe_tensor(x: Tensor) -> Hashable:
    place = x.is_cpu or x.device  # The first is quicker.
    return type(x), x.shape, x.stride(), x.dtype, place, x.requires_grad, x.is_conj(), x.is_neg()
