"""`faltung.compile` for PyTorch modules."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any, SupportsIndex

from torch import nn

from ..options import Options
from .engine import Engine
from .exporting import as_function
from .function import CompiledFunction
from .guards.reach import Transparent


def compile_model(model: Any, args: Sequence[Any], kwargs: Mapping[str, Any], options: Options) -> Any:
    """`model` is a module, an exported program or a function."""
    function, args, kwargs = as_function(model, args, kwargs)
    if isinstance(function, Transparent):
        function = function._stands_for()
    compiled = CompiledFunction(function, Engine(options))
    if args or kwargs:
        compiled.compile_for(*args, **kwargs)
    return _wrap(compiled) if isinstance(function, nn.Module) else compiled


def _offered(name: str, get: Callable[[CompiledModule], Any]) -> property:
    """A property goes before the model's own attributes, which stay the model's to use and to set."""

    def assign(module: CompiledModule, value: Any) -> None:
        vars(module)[name] = value

    return property(get, assign, lambda module: vars(module).pop(name))


class CompiledModule(Transparent):
    """A model compiled for inference.

    Each instance's class also derives from its model's, and the two objects share one `__dict__`. So they
    have the same parameters, submodules, hooks and attributes, whichever of them a library changes.
    """

    __slots__ = ()
    _compiled: CompiledFunction

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        """A model that makes another of its class, as a slice of a `Sequential` does, gets a plain one."""
        return cls.__bases__[-1](*args, **kwargs)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._compiled._call(args, kwargs)

    forward = _offered("forward", lambda self: self._compiled.sibling(self._stands_for().forward))
    refresh = _offered("refresh", lambda self: self._compiled.refresh)
    save = _offered("save", lambda self: self._compiled.save)
    report = _offered("report", lambda self: self._compiled.report)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stands_for(), name)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return _wrap, (self._compiled,)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return _wrap(copy.deepcopy(self._compiled, memo))

    def _stands_for(self) -> Any:
        return self._compiled._stands_for()


def _wrap(compiled: CompiledFunction) -> CompiledModule:
    model = compiled._stands_for()
    base: Any = type(model)
    # Libraries write a model's class into the configurations that they save.
    names = {"__module__": base.__module__, "__qualname__": base.__qualname__, "__doc__": base.__doc__}
    kind = type(base)(base.__name__, (CompiledModule, base), {**names, "__slots__": ("_compiled",)})
    module: CompiledModule = object.__new__(kind)
    object.__setattr__(module, "__dict__", vars(model))
    object.__setattr__(module, "_compiled", compiled)
    return module
