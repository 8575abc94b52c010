"""`faltung.compile` for a function or a method of PyTorch tensors."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import nn
from torch._C import _get_dispatch_mode, _is_tracing, _len_torch_dispatch_stack, _TorchDispatchModeKey
from torch.compiler import is_exporting

from ..errors import UnsupportedError
from ..executable import Path
from ..sizes import Sizes
from . import saving
from .call import Call
from .engine import Engine
from .guards.reach import Transparent
from .recording.dispatch import is_recording
from .untraced import untraced


@dataclass
class _Called:
    """What a function and its siblings have been called with, which is what gets saved."""

    latest: Callable[..., Any]
    calls: saving.Calls = field(default_factory=saving.Calls)

    def note(self, call: Call) -> None:
        self.latest = call.function
        self.calls.note(call)


class CompiledFunction(Transparent):
    """Call it as you would the function.

    It follows the weights and the Python state that the function uses, and compiles again where it has to.
    """

    def __init__(self, function: Callable[..., Any], engine: Engine, called: _Called | None = None) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function, self._engine, self._called = function, engine, called or _Called(function)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._call(args, kwargs)

    @untraced
    def compile_for(self, *args: Any, **kwargs: Any) -> None:
        """Compiles for a call without making it."""
        call = Call.of(self._function, args, kwargs)
        self._engine.rehearse(call)
        self._called.note(call)

    def refresh(self) -> None:
        """Reads the weights again at the next call. Needed only after writes that PyTorch cannot see."""
        self._engine.refresh()

    def save(self, path: Path, sizes: Sizes | None = None) -> None:
        """Writes the latest kind of call as one file, with one copy of the weights.

        The file holds `sizes`, or else each size that such a call has had. A size is a shape or a tensor,
        or a tuple with one for each tensor among the arguments.
        """
        saving.save(self._called.latest, self._called.calls, self._engine, path, sizes)

    def report(self, sizes: Sizes | None = None) -> str:
        """What `faltung inspect` prints for that file."""
        return saving.report(self._called.latest, self._called.calls, self._engine, sizes)

    def sibling(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Shares what has been compiled. It is a plain function, which tools expect of a `forward`."""
        compiled = CompiledFunction(function, self._engine, self._called)
        return functools.wraps(function)(lambda *args, **kwargs: compiled(*args, **kwargs))

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledFunction, (self._function, self._engine, self._called)

    def _stands_for(self) -> Callable[..., Any]:
        return self._function

    @untraced
    def _call(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if _is_traced():
            return self._function(*args, **kwargs)
        call = Call.of(self._function, args, kwargs)
        if call.settings.has_gradients and any(map(_asks_for_gradient, call.contents.tensors)):
            raise UnsupportedError(
                "an input requires gradients, but faltung.compile is for inference; "
                "call the model under torch.no_grad(), or detach the input"
            )
        result = self._engine.run(call)
        self._called.note(call)
        return result


def _asks_for_gradient(x: torch.Tensor) -> bool:
    return x.requires_grad and x.is_leaf and not isinstance(x, nn.Parameter)


def _is_traced() -> bool:
    """A tracer has to see the model's operators, or it would take their results for constants."""
    # Counting the modes is far quicker than looking at them.
    if _len_torch_dispatch_stack() > 0 and (
        is_recording() or _get_dispatch_mode(_TorchDispatchModeKey.PROXY) is not None
    ):
        return True
    return is_exporting() or _is_tracing()
