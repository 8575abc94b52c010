"""The prepared weights of a JAX function, which all its sizes share by the weights' names."""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from operator import is_
from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray

from .. import _runtime
from ..element_types import to_storage
from ..executable import Executable
from .tracing import is_random_key

# Of JAX's arrays, by their identities. They never change, so other functions can use the same names.
_array_names: dict[int, bytes] = {}


def export_leaves(executable: Executable, leaves: Iterable[tuple[int, Any]]) -> dict[int, NDArray[Any]]:
    """Takes and gives them with their positions."""
    arrays = {}
    for position, leaf in leaves:
        is_key = isinstance(leaf, jax.Array) and is_random_key(leaf.dtype)
        array = np.asarray(jax.random.key_data(leaf) if is_key else leaf)
        arrays[position] = to_storage(array, executable.arguments[position].dtype)
    return arrays


def positions_of(executable: Executable, is_weight: bool) -> list[int]:
    return [i for i, info in enumerate(executable.arguments) if info.is_weight == is_weight]


class _Bound(NamedTuple):
    # As they were bound. NumPy's arrays are copies.
    values: list[Any]
    names: list[bytes]
    instances: weakref.WeakKeyDictionary[Executable, _runtime.Instance]


class Weights:
    """The latest values of weights that have certain types, and the instances that were made from them."""

    def __init__(self) -> None:
        self._bound: _Bound | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Weights, ()

    def instance_for(self, executable: Executable, weights: list[Any]) -> _runtime.Instance:
        bound = self._follow(weights)
        if (instance := bound.instances.get(executable)) is None:
            positions = positions_of(executable, is_weight=True)
            names = dict(zip(positions, bound.names, strict=True))
            values = dict(zip(positions, bound.values, strict=True))
            pieces = executable.find_pieces([names.get(i, b"") for i in range(len(executable.arguments))])
            # What is still good is held by now. The rest goes first, so that there are never two sets.
            self._bound = bound
            arrays = export_leaves(executable, ((i, values[i]) for i in pieces.needed_weights))
            instance = bound.instances[executable] = executable.bind(arrays, pieces)
        return instance

    def _follow(self, weights: list[Any]) -> _Bound:
        old = self._bound
        if old is not None and all(map(is_, weights, old.values)):
            return old
        values, names = [], []
        for place, weight in enumerate(weights):
            if old is not None and _is_unchanged(weight, old.values[place]):
                value, name = old.values[place], old.names[place]
            elif isinstance(weight, jax.Array):
                value, name = weight, _name_of(weight)
            else:
                value, name = np.array(weight), _runtime.new_weight_name()
            values.append(value)
            names.append(name)
        if old is not None and names == old.names:
            return old
        return _Bound(values, names, weakref.WeakKeyDictionary())


def _is_unchanged(weight: Any, bound: Any) -> bool:
    if isinstance(weight, jax.Array) or isinstance(bound, jax.Array):
        return weight is bound
    return np.array_equal(np.ravel(weight).view(np.uint8), np.ravel(bound).view(np.uint8))


def _name_of(array: jax.Array) -> bytes:
    if id(array) not in _array_names:
        weakref.finalize(array, _array_names.pop, id(array), None)
    return _array_names.setdefault(id(array), _runtime.new_weight_name())
