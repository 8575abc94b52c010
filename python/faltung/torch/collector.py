"""Holds back Python's garbage collector while a call is recorded.

With PyTorch loaded, a full collection takes half a second, and one falls due when enough objects have lived
through the smaller ones. A recording makes tens of thousands that live just until its end.
"""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self


class CollectorPause:
    """It only ever turns on what it has turned off, so threads cannot leave the collector off."""

    def __init__(self) -> None:
        self._was_on = False

    def __enter__(self) -> Self:
        self.begin()
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def begin(self) -> None:
        if gc.isenabled():
            self._was_on = True
            gc.disable()

    def end(self) -> None:
        if self._was_on:
            self._was_on = False
            gc.enable()

    @contextmanager
    def lifted(self) -> Iterator[None]:
        was_paused = self._was_on
        self.end()
        yield
        if was_paused:
            self.begin()

    @staticmethod
    def collect() -> None:
        """Frees the garbage that has been made since the pause began, and looks at nothing older."""
        gc.collect(0)
