"""The one path by which `faltung.compile` and `torch.compile` run a call.

A call's Python code is run with a recorder, and the tape picks a compiled program or has one made. The next
call of its kind goes straight to that program, if the Python state is as it was and its changes can be
repeated.
"""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable, Hashable
from typing import Any

from ..errors import FallbackWarning, UnsupportedError
from ..forking import delaying_forks
from ..options import Options
from ..recent import Recent
from .call import Call
from .collector import CollectorPause
from .guards.weights import doubt_marks
from .program import Program
from .recorded_call import RecordedCall
from .shortcut import Shortcut

_MANY_COMPILATIONS = 10


class Engine:
    def __init__(self, options: Options, is_backend: bool = False) -> None:
        """A back end is given graphs that TorchDynamo guards, and leaves to PyTorch what Faltung lacks."""
        self.options, self.is_backend = options, is_backend
        self._lock = threading.RLock()
        self._programs: Recent[Program] = Recent()
        self._shortcuts: Recent[Shortcut] = Recent()
        # The first tapes that were compiled for each kind of call.
        self._tapes: Recent[set[bytes]] = Recent()
        self._warned: Recent[bool] = Recent()
        doubt_marks()

    def run(self, call: Call) -> Any:
        shortcut = self._shortcuts.get(call.key)
        direct = None if shortcut is None else shortcut.direct
        if direct is not None and (instance := direct.find_instance()) is not None:
            return direct.run(instance, call.contents.tensors)
        if shortcut is not None and (sources := shortcut.sources_for(call)) is not None:
            result = shortcut(call, sources)
            if shortcut.program.unsteady_slots:
                self._shortcuts.discard(call.key)
            elif direct is not None and not direct.renew():
                shortcut.direct = None
            return result
        del shortcut, direct
        return self._record(call, is_rehearsal=False)

    def rehearse(self, call: Call) -> None:
        """Compiles for a call, which has no effect."""
        self._record(call, is_rehearsal=True)

    def refresh(self) -> None:
        doubt_marks()
        self._shortcuts.clear()
        for program in self._programs.values():
            for step in program.compiled_steps:
                step.forget_weights()

    def program_for(self, key: Hashable, compile_anew: Callable[[], Program]) -> Program:
        return self._programs.get_or_make(key, compile_anew)

    def warn(self, message: str, category: type[Warning] = FallbackWarning) -> None:
        if not self._warned.get(message):
            warnings.warn(f"faltung: {message}", category, stacklevel=2)
            self._warned.put(message, True)

    def locked(self) -> threading.RLock:
        """Held while Python code runs, since the model then holds tensors that another thread cannot read."""
        return self._lock

    def __reduce__(self) -> tuple[Any, ...]:
        return Engine, (self.options, self.is_backend), {"_programs": self._programs.copy()}

    def _record(self, call: Call, is_rehearsal: bool) -> Any:
        if call.settings.is_transformed:
            raise UnsupportedError(
                "a compiled model cannot be called under torch.func or forward-mode derivatives"
            )
        with delaying_forks(), self._lock, CollectorPause() as pause:
            self._shortcuts.discard(call.key)
            self._drop_replaced_weights()
            recording = RecordedCall(self, call, pause)
            result, shortcut = recording.complete(is_rehearsal)
            if shortcut is not None:
                self._shortcuts.put(call.key, shortcut)
            if recording.compiled_tape is not None and call.key is not None:
                self._count_tape(call.key, recording.compiled_tape)
            del recording  # Before the collector is back, which would count its objects as long-lived.
            return result

    def _drop_replaced_weights(self) -> None:
        """The shortcuts of other sizes would keep them alive, and with them their prepared forms."""
        for key, shortcut in self._shortcuts.items():
            if shortcut.effects.rest.has_lost_weights():
                self._shortcuts.discard(key)

    def _count_tape(self, kind: Hashable, tape_key: bytes) -> None:
        tapes = self._tapes.get_or_make(kind, set)
        if len(tapes) < _MANY_COMPILATIONS:
            tapes.add(tape_key)
        if len(tapes) == _MANY_COMPILATIONS:
            self.warn(
                f"the model has been compiled {_MANY_COMPILATIONS} times for the same shapes, since "
                "a Python number that it computes with keeps changing; keep that in a tensor",
                RuntimeWarning,
            )
