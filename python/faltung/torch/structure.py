"""Separates the tensors in a call's arguments or results from what holds them."""

from __future__ import annotations

import dataclasses
import enum
from collections import OrderedDict
from collections.abc import Hashable, Iterator
from types import FunctionType, MethodType
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils import _pytree as pytree

from ..errors import UnsupportedError

# None for a tensor, and otherwise (kind, type, context, the structures of the children). It can be hashed
# and pickled, and is equal for two values that differ only in their tensors.
Structure = tuple[str, type, Any, tuple[Any, ...]] | None

_CONSTANTS = (
    *(type(None), bool, int, complex, str, bytes, range, type(...), enum.Enum, np.generic),
    *(torch.Size, torch.dtype, torch.device, torch.layout, torch.memory_format),
)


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
                "saved or exported; use tensors, numbers, strings and None, in tuples, lists, dicts, "
                "dataclasses or types registered with torch.utils._pytree"
            )


def flatten(value: Any, contents: Contents) -> Structure:
    if isinstance(value, Tensor):
        contents.tensors.append(value)
        return None
    kind, context, children = _take_apart(value)
    if kind == "unknown":
        contents.unknown.append(type(value))
    elif kind == "callable":
        contents.callables.append(value)
    elif kind not in ("constant", "float"):
        (contents.tuples if isinstance(value, tuple) else contents.containers).append(value)
    return kind, type(value), context, tuple([flatten(child, contents) for child in children])


def paths_of(structure: Structure) -> Iterator[tuple[str | int, ...]]:
    """For each tensor, the keys, field names and positions that lead to it."""
    if structure is None:
        yield ()
        return
    kind, cls, context, children = structure
    keys = map(str, context) if kind in ("mapping", "keywords", "fields") else getattr(cls, "_fields", None)
    for key, child in zip(keys or range(len(children)), children, strict=True):
        yield from ((key, *path) for path in paths_of(child))


def _take_apart(value: Any) -> tuple[str, Any, Any]:
    if type(value) in (tuple, list):
        return "sequence", None, value
    if type(value) in (dict, OrderedDict):
        return "mapping", tuple(value), value.values()
    if type(value) is float:
        return "float", value.hex(), ()  # Tells 0.0 from -0.0, and makes NaN equal itself.
    if isinstance(value, _CONSTANTS):
        return "constant", value, ()
    if isinstance(value, tuple):
        return "record" if hasattr(value, "_fields") else "sequence", None, value
    if dataclasses.is_dataclass(value) and not isinstance(value, (type, nn.Module)):
        # The outputs of transformers and diffusers are dictionaries too, which their constructors fill.
        names = tuple(field.name for field in dataclasses.fields(value))
        if not getattr(value, "__dict__", {}).keys() <= set(names):
            return "unknown", None, ()
        return "keywords" if isinstance(value, dict) else "fields", names, [getattr(value, n) for n in names]
    if isinstance(value, slice):
        return "record", None, (value.start, value.stop, value.step)
    if type(value) in pytree.SUPPORTED_NODES:
        children, spec = pytree.tree_flatten(value, is_leaf=lambda child: child is not value)
        return "pytree", spec, children
    if isinstance(value, (nn.Module, FunctionType, MethodType)) and isinstance(value, Hashable):
        return "callable", value, ()
    return "unknown", None, ()


def unflatten(structure: Structure, tensors: Iterator[Tensor]) -> Any:
    if structure is None:
        return next(tensors)
    kind, cls, context, structures = structure
    children = [unflatten(child, tensors) for child in structures]
    match kind:
        case "constant" | "callable":
            return context
        case "float":
            return float.fromhex(context)
        case "sequence":
            return cls(children)
        case "record":
            return cls(*children)
        case "mapping":
            return cls(zip(context, children, strict=True))
        case "keywords":
            return cls(**dict(zip(context, children, strict=True)))
        case "fields":
            instance: object = object.__new__(cls)
            for name, child in zip(context, children, strict=True):
                object.__setattr__(instance, name, child)
            return instance
    return pytree.tree_unflatten(children, context)
