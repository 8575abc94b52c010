"""Python values as they were at one time."""

from __future__ import annotations

from collections import OrderedDict, deque
from collections.abc import Callable, Container, Mapping, Sequence, Sized
from itertools import chain
from operator import attrgetter, call, is_
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from .headers import Likeness
from .identities import Check, check_identities, check_sizes

_Action = Callable[[], object]

_ABSENT = object()
_EMPTY: dict[Any, Any] = {}
_type_of = attrgetter("shape", "dtype", "device", "requires_grad")


class Assignment(NamedTuple):
    container: Any
    key: Any
    before: Any


class Snapshot:
    """Tells whether they are still the same objects, and can put them back."""

    def __init__(self) -> None:
        self._dicts: list[dict[Any, Any]] = []
        self._dict_copies: list[dict[Any, Any]] = []
        self._collections: list[list[Any] | set[Any] | deque[Any]] = []
        self._collection_copies: list[list[Any]] = []
        self._entries: list[tuple[Any, Any, Any]] = []
        self._attributes: list[tuple[object, str, Any]] = []
        self._probes: list[tuple[object, _Action, object, _Action | None]] = []
        self._sized: list[Sized] = []
        self._sizes: list[int] = []
        self.tensors: list[Tensor] = []
        self._types: list[object] = []
        self._likeness = Likeness(_type_of, self._types)
        self._quick_checks: list[Check] = []
        # For each parameter and module: how to read its place, that place's owner and key, and itself.
        self._parts: list[tuple[Callable[[Any, Any], Any], Any, Any, Any]] | None = None
        # Whether there is state that cannot be looked at, such as a clock or an iterator.
        self.is_incomplete = False

    def keep_dict(self, table: dict[Any, Any]) -> None:
        self._dicts.append(table)
        self._dict_copies.append(dict(dict.items(table)) if dict.__len__(table) else _EMPTY)

    def keep_collection(self, items: list[Any] | set[Any] | deque[Any]) -> None:
        self._collections.append(items)
        self._collection_copies.append(list(items))

    def keep_entry(self, table: Mapping[str, Any], key: str) -> None:
        self._entries.append((table, key, item_of(table, key)))

    def keep_attribute(self, owner: object, name: str) -> None:
        self._attributes.append((owner, name, _attribute(owner, name)))

    def keep_probe(self, owner: object, probe: _Action, put_back: _Action | None = None) -> None:
        """What `probe` gives is compared by value."""
        self._probes.append((owner, probe, probe(), put_back))

    def keep_size(self, container: Sized, size: int) -> None:
        self._sized.append(container)
        self._sizes.append(size)

    def keep_tensor(self, tensor: Tensor) -> None:
        """Its type. Its contents are the concern of whatever reads them."""
        self.tensors.append(tensor)
        self._types.append(_type_of(tensor))

    def holds(self) -> bool:
        """Nothing may be added afterwards."""
        return self._holds_objects() and self._likeness.holds(self.tensors) and self._holds_probes()

    def checks_beside_headers(self) -> list[Check]:
        """Once it has held. It would again while these pass and the tensors keep the headers they had."""
        return self._quick_checks + ([self._holds_probes] if self._probes else [])

    def has_lost_weights(self) -> bool:
        """Whether a parameter or a module has left its place. Nothing may be added afterwards."""
        if self._parts is None:
            tables = zip(self._dicts, self._dict_copies, strict=True)
            items = [(table, *item) for table, copy in tables for item in copy.items()]
            self._parts = [
                *((dict.get, *part) for part in items if _has_weights(part[2])),
                *((item_of, *part) for part in self._entries if _has_weights(part[2])),
                *((_attribute, *part) for part in self._attributes if _has_weights(part[2])),
            ]
        return any(read(owner, key) is not value for read, owner, key, value in self._parts)

    def restore(self, chosen: Container[int]) -> None:
        """Puts back the contents of the objects with these `id`s."""
        for table, copy in zip(self._dicts, self._dict_copies, strict=True):
            if id(table) in chosen and not _are_same(
                [*dict.keys(table), *dict.values(table)], [*copy, *copy.values()]
            ):
                base: Any = OrderedDict if isinstance(table, OrderedDict) else dict
                base.clear(table)
                for key, value in copy.items():
                    base.__setitem__(table, key, value)
        for items, saved in zip(self._collections, self._collection_copies, strict=True):
            if id(items) in chosen and not _are_same(list(items), saved):
                items.clear()
                items.update(saved) if isinstance(items, set) else items.extend(saved)
        for owner, name, value in self._attributes:
            if id(owner) in chosen and _attribute(owner, name) is not value:
                _assign(owner, name, value)
        for owner, probe, value, put_back in self._probes:
            if id(owner) in chosen and put_back is not None and probe() != value:
                put_back()

    def assignments(self) -> list[Assignment]:
        """The items of plain dicts and lists that have been replaced. Other changes are not among them."""
        found = []
        for table, copy in zip(self._dicts, self._dict_copies, strict=True):
            if (
                copy
                and type(table) in (dict, OrderedDict)
                and not all(map(is_, table.values(), copy.values()))
            ):
                keys = [key for key in copy if key in table and not _is_same(table[key], copy[key])]
                found += [Assignment(table, key, copy[key]) for key in keys]
        for items, saved in zip(self._collections, self._collection_copies, strict=True):
            if type(items) in (list, deque) and len(items) == len(saved):
                pairs = enumerate(zip(items, saved, strict=True))
                found += [
                    Assignment(items, i, before) for i, (now, before) in pairs if not _is_same(now, before)
                ]
        return found

    def without(self, assignments: Sequence[Assignment], dropped: Container[int]) -> Snapshot:
        """Takes no notice of those items, or of the tensors and containers with the `id`s in `dropped`."""
        free = {(id(container), key) for container, key, _ in assignments}
        opened = {identity for identity, _ in free}
        rest = Snapshot()
        rest.is_incomplete, rest._entries = self.is_incomplete, self._entries.copy()
        rest._attributes, rest._probes = self._attributes, self._probes
        rest._sized, rest._sizes = self._sized.copy(), self._sizes.copy()

        def keep(containers: list[Any], copies: list[Any], kept: list[Any], kept_copies: list[Any]) -> None:
            for container, copy in zip(containers, copies, strict=True):
                if id(container) in opened:
                    items = copy.items() if isinstance(copy, dict) else enumerate(copy)
                    rest._entries += [(container, k, x) for k, x in items if (id(container), k) not in free]
                    rest.keep_size(container, len(copy))
                elif id(container) not in dropped:
                    kept.append(container)
                    kept_copies.append(copy)

        keep(self._dicts, self._dict_copies, rest._dicts, rest._dict_copies)
        keep(self._collections, self._collection_copies, rest._collections, rest._collection_copies)
        for tensor, kind in zip(self.tensors, self._types, strict=True):
            if id(tensor) not in dropped:
                rest.tensors.append(tensor)
                rest._types.append(kind)
        return rest

    def container_ids(self) -> set[int]:
        return {*map(id, self._dicts), *map(id, self._collections), *(id(x) for x, _, _ in self._entries)}

    def _holds_probes(self) -> bool:
        return all(probe() == value for _, probe, value, _ in self._probes)

    def _holds_objects(self) -> bool:
        if self._quick_checks and all(map(call, self._quick_checks)):
            return True
        containers = [*self._dicts, *self._collections]
        copies = [*self._dict_copies, *self._collection_copies]
        if not (
            [*map(len, containers)] == [*map(len, copies)]
            and self._sizes == [*map(len, self._sized)]
            and _are_same([*chain(*map(dict.keys, self._dicts))], [*chain(*self._dict_copies)])
            and _are_same(self._current_values(), self._saved_values())
        ):
            return False
        entries = [(table, key) for table, key, _ in self._entries]
        attributes = [(owner, name) for owner, name, _ in self._attributes]
        self._quick_checks = [
            *check_identities(self._dicts, self._collections, entries, attributes),
            check_sizes(self._sized, self._sizes),
        ]
        return True

    def _saved_values(self) -> list[Any]:
        return [
            *chain.from_iterable(map(dict.values, self._dict_copies)),
            *chain.from_iterable(self._collection_copies),
            *(value for *_, value in (*self._entries, *self._attributes)),
        ]

    def _current_values(self) -> list[Any]:
        return [
            *chain.from_iterable(map(dict.values, self._dicts)),
            *chain.from_iterable(self._collections),
            *(item_of(table, key) for table, key, _ in self._entries),
            *(_attribute(owner, name) for owner, name, _ in self._attributes),
        ]


def item_of(container: Any, key: Any) -> Any:
    """An object that nothing else is, if there is no such item."""
    try:
        return container[key]
    except LookupError:
        return _ABSENT


def _has_weights(value: object) -> bool:
    return issubclass(type(value), (nn.Parameter, nn.Module))


def _attribute(owner: object, name: str) -> Any:
    try:
        return object.__getattribute__(owner, name)
    except (AttributeError, ValueError):  # The second is that of an empty cell.
        return _ABSENT


def _assign(owner: object, name: str, value: Any) -> None:
    object.__delattr__(owner, name) if value is _ABSENT else object.__setattr__(owner, name, value)


def _are_same(values: list[Any], others: list[Any]) -> bool:
    return len(values) == len(others) and (
        all(map(is_, values, others)) or all(map(_is_same, values, others))
    )


def _is_same(value: Any, other: Any) -> bool:
    """A model may assign an equal number or shape in every call."""
    if value is other:
        return True
    if type(value) is not type(other):
        return False
    if type(value) in (tuple, torch.Size):
        return _are_same(list(value), list(other))
    return type(value) in (int, float, str, torch.device) and repr(value) == repr(other)
