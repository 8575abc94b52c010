"""Makes `fork` wait for work that a child could not finish.

A child has only the thread that forked. Locks that other threads held, among them those of imports and of
PyTorch's tracing, would stay locked in it for good.
"""

from __future__ import annotations

import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class _Gate:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._depths: Counter[int] = Counter()
        self._waiting_forks = 0
        self._locks: list[Callable[[], threading.RLock | None]] = []
        self._held: list[threading.RLock] = []

    def wait_also_for(self, find_lock: Callable[[], threading.RLock | None]) -> None:
        """For another library's lock, if it exists yet. It may be taken inside a block, not around one."""
        self._locks.append(find_lock)

    @contextmanager
    def delaying_forks(self) -> Iterator[None]:
        """No other thread forks while this block runs."""
        me = Counter([threading.get_ident()])
        with self._changed:
            self._changed.wait_for(lambda: not self._waiting_forks or me & self._depths)
            self._depths += me
        try:
            yield
        finally:
            with self._changed:
                self._depths -= me
                self._changed.notify_all()

    def close(self) -> None:
        self._changed.acquire()
        me = threading.get_ident()
        # A thread that forks from inside a block may hold what the others wait for.
        if me not in self._depths:
            self._waiting_forks += 1
            try:
                self._changed.wait_for(lambda: not self._depths)
            finally:
                self._waiting_forks -= 1
        for lock in filter(None, (find() for find in self._locks)):
            lock.acquire()
            self._held.append(lock)

    def open_in_parent(self) -> None:
        self._release_locks()
        self._changed.notify_all()
        self._changed.release()

    def open_in_child(self) -> None:
        self._release_locks()
        self._changed, self._waiting_forks = threading.Condition(), 0
        self._depths = Counter({me: self._depths[me] for me in self._depths if me == threading.get_ident()})

    def _release_locks(self) -> None:
        while self._held:
            self._held.pop().release()


_GATE = _Gate()
delaying_forks, wait_also_for = _GATE.delaying_forks, _GATE.wait_also_for
os.register_at_fork(
    before=_GATE.close, after_in_parent=_GATE.open_in_parent, after_in_child=_GATE.open_in_child
)
