"""Tells quickly that containers and attributes still hold the very same objects."""

from __future__ import annotations

import gc
from collections.abc import Sequence
from itertools import chain
from types import MappingProxyType
from typing import Any

from ... import _runtime

# An owner and a key or a name.
Place = tuple[Any, Any]


class Identities:
    """Those of the time when this was made."""

    def __init__(
        self, dicts: list[Any], collections: list[Any], entries: Sequence[Place], attributes: Sequence[Place]
    ) -> None:
        in_dicts, elsewhere, namespaces = [], [], {}
        for owner, key in entries:
            if (table := _dict_behind(owner)) is None:
                elsewhere.append((owner, key))
            else:
                in_dicts.append((owner, key))
                namespaces[id(table)] = table
        # A script's globals change all the time, so they do not share a group with the model's dicts.
        self._groups = [
            _Group(dicts, containers=dicts),
            _Group([*namespaces.values()], entries=in_dicts),
            _Group([], collections, elsewhere, attributes),
        ]

    def hold(self) -> bool:
        return all(map(_Group.holds, self._groups))


class _Group:
    def __init__(
        self,
        homes: list[Any],
        containers: Sequence[Any] = (),
        entries: Sequence[Place] = (),
        attributes: Sequence[Place] = (),
    ) -> None:
        """If there are `homes`, nothing in the group can change unless one of these dicts does."""
        self._homes, self._last_change = homes, _runtime.find_last_change(homes)
        self._places = [*containers], [*chain(*entries)], [*chain(*attributes)]
        self._contents = tuple(_runtime.list_contents(*self._places))

    def holds(self) -> bool:
        change = _runtime.find_last_change(self._homes)
        if change and change == self._last_change:
            return True
        if not _runtime.has_contents(*self._places, self._contents):
            return False
        self._last_change = change
        return True


def _dict_behind(table: object) -> object:
    """The plain dict that a lookup reads, if there is one. A class shows its own through a proxy."""
    if type(table) is MappingProxyType:
        (table,) = gc.get_referents(table)
    return table if type(table) is dict else None
