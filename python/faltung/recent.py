"""The cache in which every front end keeps what it has for each kind of call."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

# A program is small beside the weights and the arena, which all of a model's programs share.
MOST_PROGRAMS = 64

_Value = TypeVar("_Value")


@dataclass(slots=True)
class _Entry(Generic[_Value]):
    value: _Value
    last_use: int


class Recent(Generic[_Value]):
    """Keeps the values that were used last. None is not a value.

    Any thread may use it. It has no lock for a `fork` to leave held, and no entry is ever out of the table
    while it is being used.
    """

    def __init__(self, capacity: int = MOST_PROGRAMS) -> None:
        self._capacity = capacity
        self._entries: dict[Hashable, _Entry[_Value]] = {}
        self._clock = 0

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: Hashable) -> _Value | None:
        if (entry := self._entries.get(key)) is None:
            return None
        entry.last_use = self._clock = self._clock + 1
        return entry.value

    def put(self, key: Hashable, value: _Value) -> _Value:
        self._clock += 1
        self._entries[key] = _Entry(value, self._clock)
        while len(entries := self._entries.copy()) > self._capacity:
            oldest, _ = min(entries.items(), key=lambda item: item[1].last_use)
            self.discard(oldest)
        return value

    def get_or_make(self, key: Hashable, make: Callable[[], _Value]) -> _Value:
        value = self.get(key)
        return self.put(key, make()) if value is None else value

    def discard(self, key: Hashable) -> None:
        self._entries.pop(key, None)

    def clear(self) -> None:
        self._entries.clear()

    def items(self) -> list[tuple[Hashable, _Value]]:
        return [(key, entry.value) for key, entry in self._entries.copy().items()]

    def values(self) -> list[_Value]:
        return [value for _, value in self.items()]

    def copy(self, keeps: Callable[[Hashable], bool] = lambda _: True) -> Recent[_Value]:
        """With the entries whose keys `keeps` accepts."""
        other: Recent[_Value] = Recent(self._capacity)
        other._clock = self._clock
        other._entries = {
            key: _Entry(entry.value, entry.last_use)
            for key, entry in self._entries.copy().items()
            if keeps(key)
        }
        return other
