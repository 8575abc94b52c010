"""Saves what `torch.compile` has returned.

A graph knows neither the model's signature nor the names of its weights. So each call is noted as it arrived
at TorchDynamo's wrapper, and the model itself is recorded for the file, as under `faltung.compile`.
"""

from __future__ import annotations

import inspect
import sys
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial, wraps
from types import FrameType, MethodType
from typing import Any

from torch import nn
from torch._dynamo import eval_frame

from ...errors import Error, UnsupportedError
from ...executable import Path
from ...options import Options
from ...sizes import Sizes
from .. import saving
from ..call import Call
from ..engine import Engine

_WRAPPER = "compile_wrapper"
_IS_NOTED = "faltung has noted this call"


@dataclass
class _Notes:
    options: Options
    calls: saving.Calls = field(default_factory=saving.Calls)
    # Why the latest call is not among them.
    obstacle: str | None = None

    def add(self, function: Any, args: Any, kwargs: Any) -> None:
        try:
            call = Call.of(function, args, kwargs)
            if call.contents.callables:  # A note would keep it alive.
                self.obstacle = "a module or a function is among its arguments; use faltung.compile for it"
            else:
                self.calls.note(call)
                self.obstacle = None
        except Exception as error:  # TorchDynamo takes any arguments, such as a list that holds itself.
            self.obstacle = f"its arguments cannot be described: {error}"


# By the context that `torch.compile` makes for each wrapper, which knows it as `self`.
_notes: weakref.WeakKeyDictionary[object, _Notes] = weakref.WeakKeyDictionary()


def note_calls(options: Options) -> None:
    """Notes the calls of wrappers that have led to a graph, if it is their first."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if frame.f_code.co_name == _WRAPPER and frame.f_globals is vars(eval_frame):
            variables = frame.f_locals
            if _IS_NOTED in variables:
                return
            variables[_IS_NOTED] = True
            notes = _notes.get(variables["self"]) or _notes.setdefault(variables["self"], _Notes(options))
            notes.add(variables["fn"], variables["args"], variables["kwargs"])
        frame = frame.f_back


def saver_of(compiled: Any) -> Callable[[Path, Sizes | None], None] | None:
    """None unless it comes from `torch.compile`."""
    if (context := _context_of(compiled)) is None:
        return None
    if (notes := _notes.get(context)) is None:
        raise Error('nothing is compiled yet; call the model first, with backend="faltung"')
    obstacle = notes.obstacle
    model: Callable[..., Any]
    if isinstance(compiled, eval_frame.OptimizedModule):
        model = compiled._orig_mod
        if compiled._forward_hooks or compiled._forward_pre_hooks:
            obstacle = "what torch.compile returned has hooks of its own; register them on the model"
    elif isinstance(compiled, nn.Module):
        model = _past_its_wrapper(compiled)
    else:
        model = compiled.__wrapped__
    if obstacle is not None:
        raise UnsupportedError(f"the model cannot be saved, since {obstacle}")
    return partial(saving.save, model, notes.calls, Engine(notes.options))


def _past_its_wrapper(model: nn.Module) -> Callable[..., Any]:
    """PyTorch 2.13 never compiles a function again once a wrapper has run it under a recorder."""

    @wraps(type(model).forward)
    def call(module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
        return module._call_impl(*args, **kwargs)

    return MethodType(call, model)


def _context_of(compiled: Any) -> object | None:
    if isinstance(compiled, eval_frame.OptimizedModule):
        return compiled.dynamo_ctx
    # `model.compile()` keeps the wrapper inside the model.
    wrapper: Any = compiled._compiled_call_impl if isinstance(compiled, nn.Module) else compiled
    if getattr(wrapper, "__globals__", None) is not vars(eval_frame) or wrapper.__code__.co_name != _WRAPPER:
        return None
    context: object = inspect.getclosurevars(wrapper).nonlocals["self"]
    return context
