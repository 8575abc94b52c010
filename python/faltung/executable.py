"""An artifact that is loaded into the runtime. Every front end ends in one."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from . import _runtime, native
from .compiler import Source, compile_source
from .element_types import describe
from .options import Options

Path = str | os.PathLike[str]
# Those of a model's inputs, in order.
Shapes = tuple[tuple[int, ...], ...]


class TensorInfo(NamedTuple):
    """An argument or a result. `dtype` is spelled as in StableHLO, such as "f32"."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    is_weight: bool

    def __str__(self) -> str:
        return describe(self.dtype, self.shape)


class StreamLayout(NamedTuple):
    """`position` is that of the streamed input among the arguments."""

    position: int
    axis: int
    result_axes: tuple[int, ...]


@contextmanager
def progress(callback: Callable[[float, float], object] | None) -> Iterator[None]:
    """In this block, each call of a compiled model reports to `callback(fraction, seconds_left)`.

    It does so as it starts, at most ten times a second, and with a fraction of 1 at its end. An exception in
    the callback cancels the call, and comes out of it. None turns the reports off.
    """

    def report(fraction: float, seconds_left: float) -> None:
        assert callback is not None
        with progress(None):  # It may call a model itself.
            callback(fraction, seconds_left)

    if callback is not None and not callable(callback):
        raise TypeError(f"progress takes a function or None, not {type(callback).__name__}")
    token = _runtime.progress_callback.set(None if callback is None else report)
    try:
        yield
    finally:
        _runtime.progress_callback.reset(token)


class Executable:
    """It holds one size or more. `arguments` and `results` are those of the first, whose arguments are
    followed by the weights that only others take.
    """

    def __init__(self, artifact: bytes | Path, options: Options) -> None:
        if isinstance(artifact, bytes):
            self._model = _runtime.Model.from_bytes(artifact, options.texts)
        else:
            self._model = _runtime.Model.from_file(os.fsencode(artifact), options.texts)
        # What was compiled for other CPUs alone can be saved and reported on, and fails when it is bound.
        if not isinstance(artifact, bytes) or self._model.runs_here():
            self._model.load(0)
        self._options = options
        self.arguments, self.results = (
            [TensorInfo(*row) for row in rows] for rows in self._model.signature()
        )
        layout = self._model.stream_layout()
        self.stream = StreamLayout(*layout) if layout else None

    @classmethod
    def compile(cls, source: Source, options: Options) -> Executable:
        return cls(compile_source(source, options), options)

    def sizes(self) -> list[Shapes]:
        return self._model.sizes()

    def find_size(self, shapes: Shapes) -> int:
        """If there is none, the error lists the sizes."""
        return self._model.find_size(shapes)

    def stored_constants(self) -> set[int]:
        """The positions of the weights that the file holds and that no checkpoint is expected to."""
        return set(self._model.stored_constants())

    def find_pieces(self, names: list[bytes], size: int = 0, lendable: Sequence[int] = ()) -> _runtime.Pieces:
        return self._model.find_pieces(names, size, lendable)

    def bind(self, weights: dict[int, Any], pieces: _runtime.Pieces) -> _runtime.Instance:
        return self._model.bind(weights, pieces)

    def __reduce__(self) -> tuple[Any, ...]:
        return Executable, (_runtime.Bundle(self._model, {}).serialize(with_weights=True), self._options)


class Bundle:
    """What is to be saved: the sizes of executables, with `weights` in place of those that they store."""

    def __init__(self, first: Executable, weights: dict[int, Any]) -> None:
        self._bundle = _runtime.Bundle(first._model, weights)
        self._threads = first._model.threads()

    def add(self, other: Executable, weights: dict[int, Any]) -> None:
        """Raises, with nothing changed, unless it has other sizes of the same model."""
        self._bundle.add(other._model, weights)

    def save(self, path: Path) -> None:
        self._bundle.save(os.fsencode(path))

    def report(self) -> str:
        artifact, stored = self._bundle.serialize(with_weights=False), self._bundle.stored_weights()
        return native.compiler.inspect(artifact, stored, self._threads).decode(errors="replace")
