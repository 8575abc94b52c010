"""Finds the Python state that a call can read or write, and puts it into a snapshot first.

All that is reachable from a model is far too much: its trainer, its data and half the interpreter. But code
reaches an attribute or a global only by a name that it holds. So as each function is about to run for the
first time, its names are followed, from the model and from that function's globals.
"""

from __future__ import annotations

import dataclasses
import functools
import gc
import logging
import queue
import random
import sys
import time
import types
import weakref
from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from numpy.lib.array_utils import byte_bounds
from torch import Tensor, nn

from .memos import forget_if_useless
from .native_state import keep_native_state
from .snapshot import Snapshot

_ATOMS = frozenset(
    {
        type(None),
        bool,
        int,
        float,
        complex,
        str,
        bytes,
        torch.Size,
        torch.dtype,
        torch.device,
        dataclasses.Field,
    }
)
_CONTAINERS = (dict, list, tuple, set, deque, Tensor, np.ndarray)
# They cannot change, but what they hold can.
_WRAPPERS = (types.MethodType, functools.partial, property, staticmethod, classmethod, types.MappingProxyType)
# Their state is out of sight.
_OPAQUE = (Iterator, queue.SimpleQueue, random.SystemRandom, torch.jit.ScriptModule, torch.ScriptObject)
_CLOCKS = {
    time.time,
    time.time_ns,
    time.monotonic,
    time.monotonic_ns,
    time.perf_counter,
    time.perf_counter_ns,
}
_MODULE_TABLES = frozenset(vars(nn.Module()))
_IS_HEAP_TYPE, _IS_IMMUTABLE_TYPE = 1 << 9, 1 << 8


class Transparent:
    """An object of Faltung's own, which only stands for the user's."""

    __slots__ = ()

    def _stands_for(self) -> object:
        raise NotImplementedError


class Reach:
    """One walk over objects, into one snapshot."""

    def __init__(self, arrays: list[range], left_out: Iterable[object] = ()) -> None:
        """The memory of each NumPy array that is found is added to `arrays`."""
        self.snapshot = Snapshot()
        self.modules: list[nn.Module] = []
        self.memos: list[object] = []
        self.met_twice: set[int] = set()
        self._arrays = arrays
        self._seen = {id(value): value for value in (sys.modules, *left_out)}
        self._names: set[str] = set()
        self._namespaces: list[tuple[object, Mapping[str, Any]]] = []
        self._kept_entries: set[tuple[int, str]] = set()
        # A model owns what it leads to directly. What lies behind a global or a class, it shares with all.
        self._owned: set[int] = set()
        self._pending_owned: list[object] = []
        self._pending_shared: list[object] = []
        # The one of those two that the object being visited adds to.
        self._pending = self._pending_owned
        self._waiting: defaultdict[str, list[tuple[list[object], object]]] = defaultdict(list)

    def __contains__(self, value: object) -> bool:
        return id(value) in self._seen

    def add(self, *values: object) -> None:
        owned, shared, seen = self._pending_owned, self._pending_shared, self._seen
        owned += values
        while pending := owned or shared:
            value = pending.pop()
            if type(value) in _ATOMS:
                continue
            if id(value) in seen:
                self.met_twice.add(id(value))
            else:
                seen[id(value)] = value
                self._pending = owned if issubclass(type(value), nn.Module) else pending
                if self._pending is owned:
                    self._owned.add(id(value))
                self._visit(value)

    def add_names(self, names: frozenset[str]) -> None:
        if new := names - self._names:
            self._names |= new
            for name in new:
                for pending, value in self._waiting.pop(name, ()):
                    pending.append(value)
            for owner, namespace in self._namespaces:
                self._keep_entries(owner, namespace, namespace.keys() & new)
            self.add()

    def add_globals(self, namespace: dict[str, Any], names: Iterable[str], modules: Iterable[object]) -> None:
        self._keep_entries(namespace, namespace, names)
        self._pending_shared += modules
        self.add()

    def restore(self) -> None:
        """Leaves shared state alone, since libraries and other threads rely on what they have put there."""
        self.snapshot.restore(self._owned)

    def _keep_entries(self, owner: object, namespace: Mapping[str, Any], names: Iterable[str]) -> None:
        for name in names:
            if (id(owner), name) not in self._kept_entries:
                self._kept_entries.add((id(owner), name))
                self.snapshot.keep_entry(namespace, name)
                self._pending_shared.append(namespace.get(name))

    def _visit(self, value: Any) -> None:
        kind, snapshot = type(value), self.snapshot
        if issubclass(kind, dict):
            snapshot.keep_dict(value)
            self._pending += dict.values(value)
        elif issubclass(kind, (list, set, deque)):
            snapshot.keep_collection(value)
            self._pending += value
        elif issubclass(kind, (tuple, frozenset)):
            self._pending += value
        elif issubclass(kind, Tensor):
            if nn.parameter.is_lazy(value) or value.is_nested:
                snapshot.is_incomplete = True
            else:
                snapshot.keep_tensor(value)
            return
        elif issubclass(kind, Transparent):
            self._pending.append(value._stands_for())
            return
        elif issubclass(kind, (types.ModuleType, type)):
            self._visit_namespace(value)
            return
        elif issubclass(kind, logging.Logger) or value is sys.stdout or value is sys.stderr:
            return  # What a model prints is not its state.
        elif kind is types.FunctionType:
            self._visit_function(value)
        elif not issubclass(kind, nn.Module) or issubclass(kind, _OPAQUE):
            self._visit_native(value, kind)
        self._visit_attributes(value, kind)

    def _visit_namespace(self, owner: Any) -> None:
        if isinstance(owner, type):
            if not _is_changeable(owner):
                return
            self._pending_shared += owner.__bases__
            # An added entry can hide an inherited one.
            self.snapshot.keep_size(vars(owner), len(vars(owner)))
        namespace = vars(owner)
        self._namespaces.append((owner, namespace))
        self._keep_entries(owner, namespace, namespace.keys() & self._names)

    def _visit_function(self, function: types.FunctionType) -> None:
        self.snapshot.keep_attribute(function, "__code__")
        self._pending += function.__defaults__, function.__kwdefaults__, *(function.__closure__ or ())

    def _visit_native(self, value: Any, kind: type) -> None:
        """State that is not in attributes."""
        snapshot = self.snapshot
        if kind is types.CellType:
            snapshot.keep_attribute(value, "cell_contents")
            self._pending += gc.get_referents(value)
        elif issubclass(kind, _WRAPPERS):
            self._pending += gc.get_referents(value)
        elif kind is functools._lru_cache_wrapper:
            forget_if_useless(value)
            self.memos.append(value)
            self._pending_shared += gc.get_referents(value)
        elif kind is types.BuiltinFunctionType:
            snapshot.is_incomplete |= value in _CLOCKS
            if not isinstance(value.__self__, types.ModuleType):
                self._pending.append(value.__self__)
        elif issubclass(kind, weakref.ref):
            self._pending.append(value())
        elif issubclass(kind, _OPAQUE):
            snapshot.is_incomplete = True
        else:
            keep_native_state(snapshot, value)
            if issubclass(kind, np.ndarray):
                self._arrays.append(range(*byte_bounds(value)))

    def _visit_attributes(self, value: Any, kind: type) -> None:
        snapshot = self.snapshot
        if _is_changeable(kind):
            snapshot.keep_attribute(value, "__class__")
            self._pending.append(kind)
            for name in _slots_of(kind):
                snapshot.keep_attribute(value, name)
                self._follow(name, getattr(value, name, None))
        # An `OrderedDict` has room for attributes, and a model has thousands of them for hooks.
        if not kind.__dictoffset__ or kind is OrderedDict:
            return
        attributes = object.__getattribute__(value, "__dict__")
        if id(attributes) in self._seen:
            return
        self._seen[id(attributes)] = attributes
        if id(value) in self._owned:
            self._owned.add(id(attributes))
        snapshot.keep_dict(attributes)
        is_module = issubclass(kind, nn.Module)
        if is_module:
            self.modules.append(value)
        for name, attribute in attributes.items():
            if type(attribute) in _ATOMS:
                continue
            # Models often make up the names of their own parts as they run.
            if is_module and name not in _MODULE_TABLES and issubclass(type(attribute), _CONTAINERS):
                self._pending.append(attribute)
            else:
                self._follow(name, attribute)

    def _follow(self, name: str, value: object) -> None:
        if name in self._names:
            self._pending.append(value)
        else:
            self._waiting[name].append((self._pending, value))


def _is_changeable(kind: type) -> bool:
    return kind.__flags__ & (_IS_HEAP_TYPE | _IS_IMMUTABLE_TYPE) == _IS_HEAP_TYPE


@functools.lru_cache(maxsize=1 << 10)
def _slots_of(kind: type) -> list[str]:
    members = {name: member for base in reversed(kind.__mro__) for name, member in vars(base).items()}
    is_slotted = any("__slots__" in vars(base) for base in kind.__mro__)
    return [name for name, x in members.items() if is_slotted and type(x) is types.MemberDescriptorType]
