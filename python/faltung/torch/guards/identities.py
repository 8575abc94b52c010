"""Tells quickly that containers and attributes still hold the very same objects."""

from __future__ import annotations

import gc
from collections.abc import Callable, Sequence, Sized
from functools import partial
from itertools import chain
from types import MappingProxyType
from typing import Any

from ... import _runtime

# An owner and a key or a name.
Place = tuple[Any, Any]
Check = Callable[[], bool]


def check_identities(
    dicts: list[Any], collections: list[Any], entries: Sequence[Place], attributes: Sequence[Place]
) -> list[Check]:
    """All pass for as long as the objects are those of now."""
    in_dicts, elsewhere, namespaces = [], [], {}
    for owner, key in entries:
        if (table := _dict_behind(owner)) is None:
            elsewhere.append((owner, key))
        else:
            in_dicts.append((owner, key))
            namespaces[id(table)] = table
    # A script's globals change all the time, so they do not share a group with the model's dicts.
    return [
        _gate(dicts, _check_contents(containers=dicts)),
        _gate([*namespaces.values()], _check_contents(entries=in_dicts)),
        _check_contents(collections, elsewhere, attributes),
    ]


def check_sizes(containers: Sequence[Sized], sizes: list[int]) -> Check:
    def check() -> bool:
        return sizes == [*map(len, containers)]

    homes = [*map(_dict_behind, containers)]
    return check if any(home is None for home in homes) else _gate(homes, check)


def _check_contents(
    containers: Sequence[Any] = (), entries: Sequence[Place] = (), attributes: Sequence[Place] = ()
) -> Check:
    places = [*containers], [*chain(*entries)], [*chain(*attributes)]
    return partial(_runtime.has_contents, *places, tuple(_runtime.list_contents(*places)))


def _gate(homes: list[Any], check: Check) -> Check:
    """For a check whose outcome cannot change unless one of these dicts does."""
    return partial(_runtime.ChangeGate().passes, homes, check)


def _dict_behind(table: object) -> object:
    """The plain dict that a lookup reads, if there is one. A class shows its own through a proxy."""
    if type(table) is MappingProxyType:
        (table,) = gc.get_referents(table)
    return table if type(table) is dict else None
