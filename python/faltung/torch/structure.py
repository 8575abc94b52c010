"""Separates the tensors in a call's arguments or results from what holds them.

PyTorch's pytree takes the containers apart. This adds what a cache needs to know of the leaves.
"""

from __future__ import annotations

import dataclasses
import enum
from collections import OrderedDict, namedtuple
from collections.abc import Hashable, Iterable, Iterator
from types import FunctionType, MethodType
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils import _pytree as pytree

from ..errors import UnsupportedError

_CONSTANTS = (
    *(type(None), bool, int, complex, str, bytes, range, type(...), enum.Enum, np.generic),
    *(torch.Size, torch.dtype, torch.device, torch.layout, torch.memory_format),
)


class Structure(NamedTuple):
    """It can be hashed and pickled, and is equal for two values that differ only in their tensors."""

    spec: pytree.TreeSpec
    # None for a tensor, and otherwise a pair of a type and a value, a float's digits or a structure.
    leaves: tuple[tuple[type, Any] | None, ...]


@dataclasses.dataclass
class Contents:
    """What `flatten` finds in a value."""

    tensors: list[Tensor] = dataclasses.field(default_factory=list)
    # Whatever holds them, and can be changed.
    containers: list[Any] = dataclasses.field(default_factory=list)
    tuples: list[object] = dataclasses.field(default_factory=list)
    # Modules and functions, which count by their identities.
    callables: list[object] = dataclasses.field(default_factory=list)
    # Types whose instances cannot be compared or built again.
    unknown: list[type] = dataclasses.field(default_factory=list)

    def require_known(self) -> None:
        if self.unknown:
            raise UnsupportedError(
                f"a {self.unknown[0].__qualname__} cannot be among the inputs or results of a model that is "
                "saved, exported or streamed; use tensors, numbers, strings and None, in tuples, lists, "
                "dicts, dataclasses or types registered with torch.utils._pytree"
            )


def flatten(value: Any, contents: Contents) -> Structure:
    nodes: list[Any] = []

    def is_leaf(node: Any) -> bool:
        if isinstance(node, _CONSTANTS) or _is_dataclass(node):
            return True
        if not pytree.tree_is_leaf(node):
            nodes.append(node)
        return False

    leaves, spec = pytree.tree_flatten(value, is_leaf)
    for node in nodes:
        _add_holder(node, contents)
    nodes.clear()  # `is_leaf` is left in a cycle, which would keep the tensors alive.
    return Structure(spec, tuple([_describe(leaf, contents) for leaf in leaves]))


def unflatten(structure: Structure, tensors: Iterator[Tensor]) -> Any:
    if structure.leaves == (None,) and structure.spec.type is None:
        return next(tensors)  # The usual result, which is worth sparing the pytree's 30 µs.
    leaves = [next(tensors) if leaf is None else _rebuild(*leaf, tensors) for leaf in structure.leaves]
    return pytree.tree_unflatten(leaves, structure.spec)


def paths_of(structure: Structure) -> Iterator[tuple[str | int, ...]]:
    """For each tensor, the keys, field names and positions that lead to it."""
    for path, leaf in zip(_leaf_paths(structure.spec), structure.leaves, strict=True):
        if leaf is None:
            yield path
        elif isinstance(leaf[1], Structure):
            yield from (path + rest for rest in paths_of(leaf[1]))


def _leaf_paths(spec: pytree.TreeSpec) -> Iterator[tuple[str | int, ...]]:
    """PyTorch's own key paths fail on the types that libraries register without keys."""
    if spec.is_leaf():
        yield ()
    keys: Iterable[str | int]
    keys = map(str, spec.context) if spec.type in (dict, OrderedDict) else range(spec.num_children)
    for key, child in zip(
        spec.context._fields if spec.type is namedtuple else keys, spec.children(), strict=True
    ):
        yield from ((key, *path) for path in _leaf_paths(child))


def _is_dataclass(value: Any) -> bool:
    """These go by their fields even if they are registered, which may leave some out."""
    return dataclasses.is_dataclass(value) and not isinstance(value, (type, nn.Module))


def _add_holder(value: Any, contents: Contents) -> None:
    (contents.tuples if isinstance(value, tuple) else contents.containers).append(value)


def _describe(leaf: Any, contents: Contents) -> tuple[type, Any] | None:
    if isinstance(leaf, Tensor):
        contents.tensors.append(leaf)
        return None
    if type(leaf) is float:
        return float, leaf.hex()  # Tells 0.0 from -0.0, and makes NaN equal itself.
    if isinstance(leaf, _CONSTANTS):
        return type(leaf), leaf
    if isinstance(leaf, (nn.Module, FunctionType, MethodType)) and isinstance(leaf, Hashable):
        contents.callables.append(leaf)
        return type(leaf), leaf
    if (parts := _parts_of(leaf)) is None:
        contents.unknown.append(type(leaf))
        return type(leaf), None
    _add_holder(leaf, contents)
    return type(leaf), flatten(parts, contents)


def _parts_of(leaf: Any) -> dict[str, Any] | list[Any] | None:
    """What is in a container that the pytree leaves closed."""
    if _is_dataclass(leaf):
        parts = {field.name: getattr(leaf, field.name) for field in dataclasses.fields(leaf)}
        return parts if getattr(leaf, "__dict__", {}).keys() <= parts.keys() else None
    if isinstance(leaf, slice):
        return [leaf.start, leaf.stop, leaf.step]
    return list(leaf) if isinstance(leaf, tuple) else None


def _rebuild(cls: type, description: Any, tensors: Iterator[Tensor]) -> Any:
    if not isinstance(description, Structure):
        return float.fromhex(description) if cls is float else description
    parts = unflatten(description, tensors)
    if isinstance(parts, list):
        return slice(*parts) if cls is slice else cls(parts)
    if issubclass(cls, dict):  # As the outputs of transformers are, whose constructors fill them.
        return cls(**parts)
    instance: object = object.__new__(cls)
    for name, part in parts.items():
        object.__setattr__(instance, name, part)
    return instance
