"""What a model's tensors and modules are called in messages and in saved files."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Sequence
from itertools import groupby

from torch import Tensor, nn

from .call import Call
from .structure import Structure, paths_of


def name_inputs(call: Call) -> list[str]:
    """Each tensor is named for the parameter of `forward` that it arrives in."""
    try:
        parameters = [
            *inspect.signature(getattr(call.function, "forward", call.function)).parameters.values()
        ]
    except ValueError:  # A built-in function has no signature.
        parameters = []
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    result = []
    for (_, key), paths in groupby(paths_of(call.structure), key=lambda path: path[:2]):
        name = key if isinstance(key, str) else names[key] if key < len(names) else f"input{key}"
        result += [name if len(path) == 2 else f"{name}.{i}" for i, path in enumerate(paths)]
    return result


def name_results(structure: Structure) -> list[str | None]:
    """The keys and fields that lead to a tensor. Positions alone make no name."""
    names = [
        ".".join(map(str, path)) if any(isinstance(key, str) for key in path) else None
        for path in paths_of(structure)
    ]
    return [name if names.count(name) == 1 else None for name in names]


def name_parts(call: Call, reached: Sequence[nn.Module]) -> dict[int, str]:
    """The paths of modules and of their tensors, by `id`: parameters first, then buffers, then the others.

    A function may use several models. The paths of all but the first then begin with a number.
    """
    owner = getattr(call.function, "__self__", call.function)
    inner = {id(child) for module in reached for child in module._modules.values()}
    roots = [owner] if isinstance(owner, nn.Module) else []
    roots += [module for module in reached if id(module) not in inner and module is not owner]
    names: dict[int, str] = {}
    for i, root in enumerate(roots):
        for name, part in _parts_of(root, f"model{i}" if i else ""):
            names.setdefault(id(part), name)
    return names


def persistent_parts(reached: Sequence[nn.Module]) -> Iterator[int]:
    """The `id`s of the tensors that a `state_dict` has."""
    for _, module in _modules_under(reached, ""):
        yield from map(id, module._parameters.values())
        yield from (
            id(x) for name, x in module._buffers.items() if name not in module._non_persistent_buffers_set
        )


def _modules_under(roots: Sequence[nn.Module], prefix: str) -> Iterator[tuple[str, nn.Module]]:
    """Each once, with its first path, as from `named_modules`."""
    seen: set[int] = set()
    pending = [(prefix, root) for root in reversed(roots)]
    while pending:
        path, module = pending.pop()
        if id(module) not in seen:
            seen.add(id(module))
            yield path, module
            children = reversed(module._modules.items())
            pending += [(_join(path, name), child) for name, child in children if child is not None]


def _parts_of(root: nn.Module, prefix: str) -> Iterator[tuple[str, object]]:
    modules = list(_modules_under([root], prefix))
    for table in ("_parameters", "_buffers"):
        for path, module in modules:
            yield from ((_join(path, name), x) for name, x in getattr(module, table).items() if x is not None)
    for path, module in modules:
        yield path, module
        for name, value in vars(module).items():
            if issubclass(type(value), Tensor):
                yield _join(path, name), value


def _join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name
