"""`faltung.compile` for a function or a method of PyTorch tensors."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import nn

from ..errors import Error, UnsupportedError
from ..executable import Path
from ..forking import delaying_forks
from .call import Call
from .engine import Engine
from .exporting import CallType, Frozen, freeze
from .guards.reach import Transparent
from .recording.dispatch import is_recording
from .steps import CompiledStep
from .untraced import untraced


class Latest:
    """The kind of the latest call, which is what gets saved."""

    def __init__(self) -> None:
        self.function: Callable[..., Any] | None = None
        self.kind: CallType | UnsupportedError | None = None
        self._key: object = None

    def note(self, call: Call) -> None:
        if call.key is None or call.key != self._key:
            try:
                kind: CallType | UnsupportedError = CallType.of(call)
            except UnsupportedError as error:
                kind = UnsupportedError(str(error))
            self.function, self.kind, self._key = call.function, kind, call.key

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_key": None}


class CompiledFunction(Transparent):
    """Call it as you would the function.

    It follows the weights and the Python state that the function uses, and compiles again where it has to.
    """

    def __init__(self, function: Callable[..., Any], engine: Engine, latest: Latest | None = None) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function, self._engine, self._latest = function, engine, latest or Latest()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._call(args, kwargs)

    @untraced
    def compile_for(self, *args: Any, **kwargs: Any) -> None:
        """Compiles for a call without making it."""
        call = Call.of(self._function, args, kwargs)
        self._engine.rehearse(call)
        self._latest.note(call)

    def refresh(self) -> None:
        """Reads the weights again at the next call. Needed only after writes that PyTorch cannot see."""
        self._engine.refresh()

    def save(self, path: Path) -> None:
        """Writes the code for the latest kind of call, with the weights, as one file."""
        frozen, step = self._freeze(allows_state=False)
        if frozen.changes_buffers:
            raise UnsupportedError("the model cannot be saved, since it changes its buffers")
        step.executable.save(path, step.export_weights(frozen.tensors))

    def report(self) -> str:
        """What `faltung inspect` prints, for the latest kind of call."""
        return self._freeze(allows_state=True)[1].executable.report()

    def sibling(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Shares what has been compiled. It is a plain function, which tools expect of a `forward`."""
        compiled = CompiledFunction(function, self._engine, self._latest)
        return functools.wraps(function)(lambda *args, **kwargs: compiled(*args, **kwargs))

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledFunction, (self._function, self._engine, self._latest)

    def _stands_for(self) -> Callable[..., Any]:
        return self._function

    @untraced
    def _call(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if is_recording() or _is_traced_by_pytorch():
            return self._function(*args, **kwargs)
        call = Call.of(self._function, args, kwargs)
        if call.settings.has_gradients and any(map(_asks_for_gradient, call.contents.tensors)):
            raise UnsupportedError(
                "an input requires gradients, but faltung.compile is for inference; "
                "call the model under torch.no_grad(), or detach the input"
            )
        result = self._engine.run(call)
        self._latest.note(call)
        return result

    def _freeze(self, allows_state: bool) -> tuple[Frozen, CompiledStep]:
        function, kind, engine = self._latest.function, self._latest.kind, self._engine
        if function is None or kind is None:
            raise Error("nothing is compiled yet; pass examples to faltung.compile, or call the model first")
        if isinstance(kind, UnsupportedError):
            raise UnsupportedError(str(kind))
        with delaying_forks(), engine.locked():
            frozen = freeze(function, kind, allows_state=allows_state)
            program = engine.program_for(
                frozen.key, lambda: frozen.builder.compile(engine.options, frozen.result_names)
            )
        if not program.compiled_steps:
            raise UnsupportedError("the model cannot be saved, since it returns no tensor")
        return frozen, program.compiled_steps[0]


def _asks_for_gradient(x: torch.Tensor) -> bool:
    return x.requires_grad and x.is_leaf and not isinstance(x, nn.Parameter)


def _is_traced_by_pytorch() -> bool:
    """A tracer has to see the model's operators, or it would take their results for constants."""
    makes_graph = torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.PROXY) is not None
    return makes_graph or torch.compiler.is_exporting() or torch._C._is_tracing()
