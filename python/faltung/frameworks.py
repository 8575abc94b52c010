"""Tells a PyTorch model from a JAX function, and imports only the front end that it needs."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

from .compiler import Source
from .errors import Error
from .forking import delaying_forks
from .options import Options
from .streams import Stream

Positions = int | Iterable[int]


def compile_callable(
    model: Any, args: Sequence[Any], kwargs: Mapping[str, Any], options: Options, parameters: Positions
) -> Any:
    framework = _framework_of(model, args, kwargs, parameters)
    if framework is None:
        return _Undecided(model, options)
    return _compile_as(framework, model, args, kwargs, options, parameters)


def _compile_as(
    framework: str,
    model: Any,
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    options: Options,
    parameters: Positions,
) -> Any:
    with delaying_forks():
        if framework == "torch":
            from .torch.module import compile_model

            return compile_model(model, args, kwargs, options)
        from .jax.function import CompiledFunction
        from .jax.tracing import Traceable

    function = CompiledFunction(Traceable.of(model, parameters), options)
    if args or kwargs:
        function.compile_for(*args, **kwargs)
    return function


def source_of_callable(
    model: Any, args: Sequence[Any], kwargs: Mapping[str, Any], parameters: Positions, checks: bool = False
) -> Source:
    """`checks` keeps PyTorch's checks of indices, for a program that can raise."""
    if _framework_of(model, args, kwargs, parameters) == "torch":
        with delaying_forks():
            from .torch.exporting import source_of

        return source_of(model, args, kwargs, checks)
    from .jax.tracing import Traceable

    return Traceable.of(model, parameters).trace(args, kwargs).source


def export_callable(
    model: Any, args: Sequence[Any], kwargs: Mapping[str, Any], parameters: Positions
) -> Source:
    """As `source_of_callable`, but an `ExportedProgram` keeps its dynamic axes."""
    if _framework_of(model, args, kwargs, parameters) == "torch":
        with delaying_forks():
            from .torch.dynamic.inputs import has_dynamic_inputs

        if has_dynamic_inputs(model):
            with delaying_forks():
                from .torch.dynamic.exporting import dynamic_source_of

            return dynamic_source_of(model, args, kwargs)
    return source_of_callable(model, args, kwargs, parameters)


def stream_callable(
    model: Any, args: Sequence[Any], kwargs: Mapping[str, Any], options: Options, parameters: Positions
) -> Stream:
    framework = _framework_of(model, args, kwargs, parameters)
    with delaying_forks():
        if framework == "torch":
            from .torch.streams import stream_model

            return stream_model(model, args, kwargs, options)
        from .jax.streams import stream_function
        from .jax.tracing import Traceable

    if not args and not kwargs:
        raise Error("a stream needs an example of its input, of a usual length")
    return stream_function(Traceable.of(model, parameters), args, kwargs, options)


def saver_of_callable(compiled: Any) -> Callable[..., None]:
    """It takes a path and the sizes."""
    # Many a model has a `save` of its own.
    owner = next((cls for cls in type(compiled).__mro__ if "save" in vars(cls)), object)
    if owner.__module__.startswith(f"{__package__}."):
        save: Callable[..., None] = compiled.save
        return save
    if "torch._dynamo" in sys.modules:
        with delaying_forks():
            from .torch.backend.wrappers import saver_of

        if (saver := saver_of(compiled)) is not None:
            return saver
    raise Error(
        f"a {type(compiled).__name__} is not compiled; give what faltung.compile, faltung.jit or "
        'torch.compile(model, backend="faltung") has returned'
    )


def _framework_of(
    model: Any, args: Sequence[Any], kwargs: Mapping[str, Any], parameters: Positions = ()
) -> Literal["torch", "jax"] | None:
    """None for a function that could be either's, until it is called."""
    torch, has_jax = sys.modules.get("torch"), "jax" in sys.modules
    owner = getattr(model, "__self__", model)
    if torch is not None and isinstance(owner, (torch.nn.Module, torch.export.ExportedProgram)):
        return "torch"
    if not callable(model) or (torch is None and not has_jax):
        raise Error(
            f"a {type(model).__name__} is not a model; give a torch.nn.Module, an ExportedProgram, "
            "a function of PyTorch tensors or of JAX arrays, or StableHLO"
        )
    if torch is None or parameters != ():
        return "jax"
    if not has_jax:
        return "torch"
    if not args and not kwargs:
        return None
    with delaying_forks():
        from .torch.structure import Contents, flatten

    contents = Contents()
    flatten((tuple(args), dict(kwargs)), contents)
    return "torch" if contents.tensors else "jax"


class _Undecided:
    """Becomes the compiled function of the framework whose arrays it is first given."""

    def __init__(self, function: Callable[..., Any], options: Options) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function, self._options = function, options
        self._compiled: Any = None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._decide(args, kwargs)(*args, **kwargs)

    def compile_for(self, *args: Any, **kwargs: Any) -> None:
        self._decide(args, kwargs).compile_for(*args, **kwargs)

    def save(self, path: Any, sizes: Any = None) -> None:
        self._require_decided().save(path, sizes)

    def report(self, sizes: Any = None) -> Any:
        return self._require_decided().report(sizes)

    def refresh(self) -> None:
        if self._compiled is not None:
            self._compiled.refresh()

    def _require_decided(self) -> Any:
        if self._compiled is None:
            raise Error(
                "nothing is compiled yet; pass examples to faltung.compile, or call the function first"
            )
        return self._compiled

    def _decide(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if self._compiled is None:
            framework = _framework_of(self._function, args, kwargs) or "jax"
            self._compiled = _compile_as(framework, self._function, (), {}, self._options, ())
        return self._compiled
