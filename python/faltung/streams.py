"""A compiled model whose input comes piece by piece, and may have any length along one axis."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _runtime
from .errors import Error
from .executable import Executable
from .model import Model, Weights, results_as_arrays


class Stream(Model):
    """Made by `faltung.stream`, or by `faltung.load` from a saved one. It is for one thread at a time.

    Joined along `result_axes`, what `push` and `flush` return is the model's result for the joined chunks.
    `inputs` and `results` have the shapes of one step. A call takes a whole input of any length.
    """

    def __init__(self, executable: Executable, weights: Weights | None = None) -> None:
        assert executable.stream is not None
        self._layout = executable.stream
        super().__init__(executable, weights)
        self._whole_inputs: dict[int, NDArray[Any]] = {}
        # None between inputs, when no state takes memory.
        self._current: _runtime.Stream | None = None

    @property
    def axis(self) -> int:
        return self._layout.axis

    @property
    def result_axes(self) -> tuple[int, ...]:
        return self._layout.result_axes

    @property
    def slab(self) -> int:
        """The number of frames that one step takes."""
        return self._executable.arguments[self._layout.position].shape[self.axis]

    def push(self, chunk: Any) -> Any:
        """Takes any number of frames, and returns the results that they complete, which may be empty."""
        frames = self._adapt(self._to_array(chunk), self._layout.position)
        self._current = self._current or self._start(self._whole_inputs)
        return self._from_arrays(self._current.push(frames, is_last=False))

    def flush(self) -> Any:
        """Ends the input, and returns the rest of the results. The next push starts a new input."""
        current, self._current = self._current or self._start(self._whole_inputs), None
        return self._from_arrays(current.push(None, is_last=True))

    def reset(self) -> None:
        """Drops the current input, without computing the rest of its results."""
        self._current = None

    def new(self, /, **inputs: Any) -> Self:
        """Another stream at its start, with the same code and prepared weights.

        `inputs` replace those that are not streamed, by name.
        """
        self._bound()
        other = copy.copy(self)
        other._keep({self._find(name, is_weight=False): value for name, value in inputs.items()})
        return other

    def __call__(self, *inputs: Any, **named: Any) -> Any:
        given = {i: self._adapt(self._to_array(x), i) for i, x in self._match(inputs, named).items()}
        return self._from_arrays(self._start(given).push(given[self._layout.position], is_last=True))

    def __copy__(self) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self), _current=None)
        return other

    def __getstate__(self) -> dict[str, Any]:
        if self._current is not None:
            raise Error("a stream cannot be pickled in the middle of an input; flush or reset it first")
        return super().__getstate__()

    def _keep(self, whole_inputs: Mapping[int, Any]) -> None:
        if self._layout.position in whole_inputs:
            raise Error(f"{self._describe(self._layout.position)} is streamed, so it must be pushed")
        copies = {i: self._adapt(np.array(self._to_array(x)), i) for i, x in whole_inputs.items()}
        self._whole_inputs = self._whole_inputs | copies

    def _start(self, inputs: Mapping[int, NDArray[Any]]) -> _runtime.Stream:
        needed = [i for i in self._input_positions if i != self._layout.position]
        if missing := [self._describe(i) for i in needed if i not in inputs]:
            raise Error(f"the stream has no value for {', '.join(missing)}; give it with new(NAME=value)")
        return _runtime.Stream(self._bound(), [inputs[i] for i in needed])

    def _to_array(self, value: Any) -> NDArray[Any]:
        return np.asarray(value)

    def _from_arrays(self, results: list[Any]) -> Any:
        arrays = results_as_arrays(results, self._executable.results)
        return arrays[0] if len(arrays) == 1 else tuple(arrays)

    def _shape_of(self, position: int, size: int) -> tuple[int | None, ...]:
        shape = super()._shape_of(position, size)
        is_streamed = position == self._layout.position
        return (*shape[: self.axis], None, *shape[self.axis + 1 :]) if is_streamed else shape
