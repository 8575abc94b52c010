"""Objects whose state is not made of Python values, but can be asked for."""

from __future__ import annotations

import array
import contextvars
import random
import threading
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _runtime
from .snapshot import Snapshot

# A larger array is data that the model looks things up in. It is watched, but no copy is kept.
_LARGEST_COPY = 1 << 24


def keep_native_state(snapshot: Snapshot, value: Any) -> None:
    kind = type(value)
    if issubclass(kind, np.ndarray):
        is_copied = value.flags.writeable and value.nbytes <= _LARGEST_COPY
        snapshot.keep_probe(
            value,
            partial(_contents_of, value),
            partial(np.copyto, value, value.copy()) if is_copied else None,
        )
    elif issubclass(kind, (bytearray, array.array)):
        snapshot.keep_probe(value, partial(bytes, value), partial(value.__setitem__, slice(None), value[:]))
    elif issubclass(kind, random.Random):
        snapshot.keep_probe(value, value.getstate, partial(value.setstate, value.getstate()))
    elif issubclass(kind, (np.random.RandomState, np.random.Generator)):
        is_new = issubclass(kind, np.random.Generator)
        get = (
            partial(getattr, value.bit_generator, "state")
            if is_new
            else partial(value.get_state, legacy=False)
        )
        put = partial(setattr, value.bit_generator, "state") if is_new else value.set_state
        snapshot.keep_probe(value, lambda: _comparable(get()), partial(put, get()))
    elif kind is contextvars.ContextVar:
        snapshot.keep_probe(value, lambda: _Identity(value.get(None)))
    elif issubclass(kind, threading.local):
        snapshot.keep_probe(value, lambda: {name: _Identity(item) for name, item in vars(value).items()})


def _contents_of(values: NDArray[Any]) -> object:
    dense = np.ascontiguousarray(values)
    return values.shape, values.dtype, _runtime.digest(dense.ctypes.data, dense.nbytes)


def _comparable(state: Any) -> object:
    if isinstance(state, dict):
        return [_comparable(part) for part in state.values()]
    return state.tobytes() if isinstance(state, np.ndarray) else state


class _Identity:
    def __init__(self, value: object) -> None:
        self._value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other._value is self._value
