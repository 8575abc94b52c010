"""Tells a walk which names the code of a call uses, just before that code runs."""

from __future__ import annotations

import dis
import importlib
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any, NamedTuple

import torch

from ..recording.provenance import OWN_FOLDER
from ..untraced import untraced
from .reach import Reach

# Code that runs only because the call is being recorded, and the lookup of modules that are loaded already.
_MACHINERY = (
    OWN_FOLDER,
    *(f"{torch.__path__[0]}/{part}" for part in ("_dynamo/", "_compile.py", "_library/simple_registry.py")),
    f"{torch.__path__[0]}/jit/_builtins.py",  # It lists each operator when that is first looked up.
    "<frozen importlib",
)
_IMPORT = importlib._bootstrap._find_and_load_unlocked.__code__  # type: ignore[attr-defined]


class _Names(NamedTuple):
    attributes: frozenset[str]
    globals: frozenset[str]
    imports: frozenset[str]


@lru_cache(maxsize=1 << 13)
def _names_in(code: CodeType) -> _Names:
    by_op = defaultdict(set)
    for instruction in dis.get_instructions(code):
        if instruction.opcode in dis.hasname:
            by_op[instruction.opname].add(instruction.argval)
    attributes = {name for op, names in by_op.items() if "GLOBAL" not in op for name in names}
    # A string may be for `getattr`. A name such as `__getitem__` is used without being spelled.
    strings = {value for value in code.co_consts if isinstance(value, str) and value.isidentifier()}
    return _Names(
        frozenset({*attributes, *strings, code.co_name}),
        frozenset(by_op["LOAD_GLOBAL"] | by_op["STORE_GLOBAL"] | by_op["LOAD_NAME"]),
        frozenset(by_op["IMPORT_NAME"]),
    )


def _modules_named(imports: frozenset[str], package: str) -> Iterator[object]:
    """An import may be relative to the package, or to any that holds it."""
    parts = package.split(".")
    for name in imports:
        yield sys.modules.get(name.partition(".")[0])
        for depth in range(len(parts) + 1):
            yield sys.modules.get(".".join(filter(None, (*parts[:depth], name))))


class _Observer:
    def __init__(self, state: Reach, arguments: Reach) -> None:
        self._state, self._arguments = state, arguments
        self._seen: dict[int, CodeType] = {}
        self._is_importing = False

    @untraced
    def on_call(self, frame: FrameType, event: str, _: object) -> Any:
        code = frame.f_code
        if id(code) in self._seen or self._is_importing:
            return None
        if code is _IMPORT:
            # An import happens once, and would lead everywhere. The next call is observed instead.
            self._is_importing = self._state.snapshot.is_incomplete = True
            return self._on_import_event
        self._seen[id(code)] = code
        if not code.co_filename.startswith(_MACHINERY):
            names = _names_in(code)
            with torch._C.DisableTorchFunction():
                self._arguments.add_names(names.attributes)
                self._state.add_names(names.attributes)
                modules = _modules_named(names.imports, frame.f_globals.get("__package__") or "")
                self._state.add_globals(frame.f_globals, names.globals, modules)
        return None

    @untraced
    def _on_import_event(self, frame: FrameType, event: str, _: object) -> Any:
        self._is_importing = event != "return"
        return self._on_import_event


@contextmanager
def observing(state: Reach, arguments: Reach) -> Iterator[None]:
    """Globals count as state."""
    outer, on_call = sys.gettrace(), _Observer(state, arguments).on_call
    sys.settrace(on_call)
    try:
        yield
    finally:
        if sys.gettrace() is on_call:
            sys.settrace(outer)
        else:  # A debugger has taken over.
            state.snapshot.is_incomplete = True
