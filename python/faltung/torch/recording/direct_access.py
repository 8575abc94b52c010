"""Catches the methods that reach a tensor's data without going through an operator."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils import _pytree as pytree

from ...errors import UnsupportedError
from .recorder import Recorder


class DirectAccess(TorchFunctionMode):
    """Being there, it also turns off the fused kernels that `nn.Transformer` would take."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__()
        self._recorder = recorder

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        handler = _HANDLERS.get(func)
        if handler is None or self._recorder.has_given_up:
            return func(*args, **(kwargs or {}))
        return handler(self._recorder, func, *args, **(kwargs or {}))


def _read(recorder: Recorder, method: Callable[..., Any], tensor: Tensor, *args: Any, **kwargs: Any) -> Any:
    with recorder.suspended():
        return method(recorder.read(tensor), *args, **kwargs)


def _copy(recorder: Recorder, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    recorder.flush()
    with recorder.suspended():
        return method(*args, **kwargs)


def _lend(recorder: Recorder, method: Callable[..., Any], tensor: Tensor, *args: Any, **kwargs: Any) -> Any:
    with recorder.suspended():
        recorder.lend(tensor)
        return method(tensor, *args, **kwargs)


def _construct(recorder: Recorder, constructor: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Tensors in a list are read element by element, with the operators turned off."""

    def read_lists(value: Any) -> Any:
        if not isinstance(value, (list, tuple)) or not pytree.tree_any_only(Tensor, lambda _: True, value):
            return value
        return pytree.tree_map_only(Tensor, recorder.read, value)

    with recorder.suspended():
        args, kwargs = tuple(map(read_lists, args)), {key: read_lists(value) for key, value in kwargs.items()}
    return constructor(*args, **kwargs)


def _get_data(recorder: Recorder, getter: Any, tensor: Tensor) -> Tensor:
    if torch.nn.parameter.is_lazy(tensor):
        raise UnsupportedError("a lazy module has no weights yet; call the model once before compiling it")
    return tensor.detach()


def _set_data(recorder: Recorder, setter: Any, tensor: Tensor, value: Tensor) -> None:
    with recorder.suspended():
        recorder.become(tensor, value)


def _differentiate(recorder: Recorder, *args: Any, **kwargs: Any) -> None:
    raise UnsupportedError("the model computes gradients itself, and Faltung is for inference")


def _methods(names: str) -> list[Any]:
    return [getattr(Tensor, name) for name in names.split()]


_DATA: Any = Tensor.data
_CUDA_ARRAY: Any = Tensor.__cuda_array_interface__
_HANDLERS: dict[Any, Callable[..., Any]] = {
    **dict.fromkeys(_methods("item tolist __bool__ __int__ __index__ __float__ __complex__"), _read),
    **dict.fromkeys(_methods("__repr__ __format__"), _read),
    **dict.fromkeys(_methods("__deepcopy__ __reduce_ex__ apply_ map_ map2_ share_memory_"), _copy),
    **dict.fromkeys(
        _methods("numpy __array__ __dlpack__ data_ptr const_data_ptr storage untyped_storage"), _lend
    ),
    **dict.fromkeys(
        [torch.tensor, torch.as_tensor, torch.asarray, Tensor.new_tensor, Tensor.new], _construct
    ),
    **dict.fromkeys([Tensor.backward, torch.autograd.backward, torch.autograd.grad], _differentiate),
    _CUDA_ARRAY.__get__: _lend,
    _DATA.__get__: _get_data,
    _DATA.__set__: _set_data,
}
