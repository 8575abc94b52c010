"""A compiled model that is called with NumPy arrays."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _runtime
from .element_types import FLOATS, describe, name_of, numpy_dtype, to_storage
from .errors import Error, listed
from .executable import Bundle, Executable, Path, Shapes, TensorInfo

Weights = Mapping[str, ArrayLike]


def results_as_arrays(results: list[Any], infos: list[TensorInfo]) -> list[NDArray[Any]]:
    arrays = [np.asarray(result) for result in results]
    return [
        array.view(numpy_dtype("bf16")) if info.dtype == "bf16" else array
        for array, info in zip(arrays, infos, strict=True)
    ]


class Model:
    """Made by `faltung.load`, or by `faltung.compile` from StableHLO.

    Call it with its inputs, in order or by name. It returns an array, or a tuple if it has several results.
    The shapes of the inputs choose among its `sizes`. `inputs` and `results` describe the first.
    """

    def __init__(self, executable: Executable, weights: Weights | None = None) -> None:
        self._executable = executable
        self._sizes = executable.sizes()
        self._input_positions = [i for i, info in enumerate(executable.arguments) if not info.is_weight]
        self._weights = {} if weights is None else self._copy(self._select_whole(weights))
        # The instances, by size, share what they prepare through these names of the weights.
        self._names: list[bytes] = []
        self._instances: dict[int, _runtime.Instance] = {}

    @property
    def inputs(self) -> list[TensorInfo]:
        return [info for info in self._executable.arguments if not info.is_weight]

    @property
    def weights(self) -> list[TensorInfo]:
        return [info for info in self._executable.arguments if info.is_weight]

    @property
    def results(self) -> list[TensorInfo]:
        return list(self._executable.results)

    @property
    def sizes(self) -> list[Shapes]:
        """For each size that it is compiled for, the shapes of its inputs."""
        return list(self._sizes)

    def __call__(self, *inputs: ArrayLike, **named: ArrayLike) -> Any:
        given = self._match(inputs, named)
        arrays = [np.asarray(given[position]) for position in self._input_positions]
        size = self._executable.find_size(tuple(x.shape for x in arrays)) if len(self._sizes) > 1 else 0
        arrays = [self._adapt(x, i, size) for x, i in zip(arrays, self._input_positions, strict=True)]
        results = results_as_arrays(self._bound(size).run(arrays, True), self._executable.results)
        return results[0] if len(results) == 1 else tuple(results)

    def with_weights(self, weights: Weights) -> Self:
        """A model with the same code, in which these weights are replaced and the others stay."""
        model = copy.copy(self)
        given = {self._find(name, is_weight=True): value for name, value in weights.items()}
        model._weights, model._names, model._instances = self._weights | self._copy(given), [], {}
        return model

    def save(self, path: Path) -> None:
        """Writes the code and the weights as one file, for `faltung.load`, the command and the C runtime."""
        self._bundle().save(path)

    def report(self) -> str:
        """What `faltung inspect` prints."""
        return self._bundle().report()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_names": [], "_instances": {}}

    def _bundle(self) -> Bundle:
        return Bundle(self._executable, self._weights)

    def _bound(self, size: int = 0) -> _runtime.Instance:
        if size not in self._instances:
            self._names = self._names or [_runtime.new_weight_name() for _ in self._executable.arguments]
            pieces = self._executable.find_pieces(self._names, size)
            self._instances[size] = self._executable.bind(self._weights, pieces)
        return self._instances[size]

    def _match(self, inputs: Sequence[Any], named: Mapping[str, Any]) -> dict[int, Any]:
        """A call's values by their positions."""
        given = dict(zip(self._input_positions, inputs, strict=False))
        given.update((self._find(name, is_weight=False), value) for name, value in named.items())
        if not len(given) == len(inputs) + len(named) == len(self._input_positions):
            wanted = ", ".join(map(self._describe, self._input_positions)) or "no input"
            raise Error(f"the model takes {wanted}, once each, but got {len(inputs) + len(named)} values")
        return given

    def _select_whole(self, weights: Weights) -> dict[int, ArrayLike]:
        """The model's weights by their positions, from a checkpoint that may hold more but not fewer."""
        known, inputs = self._positions_by_name(is_weight=True), self._positions_by_name(is_weight=False)
        given = {
            self._find(name, is_weight=True): value
            for name, value in weights.items()
            if name in known or name in inputs or not known
        }
        # A batch norm's counter is in every state_dict, and no inference reads it.
        unused = [name for name in weights if name not in known and not name.endswith("num_batches_tracked")]
        if missing := sorted(set(known.values()) - given.keys() - self._executable.stored_constants()):
            raise Error(
                f"weights must hold all of the model's, but lacks {listed(map(self._describe, missing))}"
                + (f"\nnote: no weight is named {listed(unused)}" if unused else "")
                + "\nnote: to replace some and keep the others, use the model's with_weights()"
            )
        if unused:
            warnings.warn(f"the model has no weight named {listed(unused)}", stacklevel=4)
        return given

    def _copy(self, weights: dict[int, ArrayLike]) -> dict[int, NDArray[Any]]:
        """So that what is saved or pickled later is what runs."""
        return {position: self._adapt(np.array(value), position) for position, value in weights.items()}

    def _positions_by_name(self, is_weight: bool) -> dict[str, int]:
        infos = [
            (i, info) for i, info in enumerate(self._executable.arguments) if info.is_weight == is_weight
        ]
        return {f"arg{i}": i for i, _ in infos} | {info.name: i for i, info in infos if info.name}

    def _find(self, name: str, is_weight: bool) -> int:
        known = self._positions_by_name(is_weight)
        if name not in known:
            names = listed(self._executable.arguments[i].name or f"arg{i}" for i in sorted({*known.values()}))
            raise Error(f"the model has no {'weight' if is_weight else 'input'} '{name}'; it has {names}")
        if len(self._sizes) > 1 and sum(info.name == name for info in self._executable.arguments) > 1:
            raise Error(f"the model has another '{name}' for each size, so one value cannot replace it")
        return known[name]

    def _describe(self, position: int, size: int = 0) -> str:
        info = self._executable.arguments[position]
        return f"{info.name or f'arg{position}'}: {describe(info.dtype, self._shape_of(position, size))}"

    def _shape_of(self, position: int, size: int) -> tuple[int | None, ...]:
        """None stands for any extent."""
        if size and position in self._input_positions:
            return self._sizes[size][self._input_positions.index(position)]
        return self._executable.arguments[position].shape

    def _adapt(self, array: NDArray[Any], position: int, size: int = 0) -> NDArray[Any]:
        info, dtype = self._executable.arguments[position], name_of(array.dtype)
        shape = self._shape_of(position, size)
        fits = array.shape == shape or (
            array.ndim == len(shape) and all(b in (a, None) for a, b in zip(array.shape, shape, strict=True))
        )
        if fits and dtype == info.dtype:
            return to_storage(array, dtype)
        mismatch = f"the model takes {self._describe(position, size)}, but got {describe(dtype, array.shape)}"
        if not fits or (dtype.startswith("complex") and not info.dtype.startswith("complex")):
            raise Error(mismatch)
        with np.errstate(invalid="ignore"):
            converted = to_storage(array, info.dtype)
        is_exact_type = info.dtype not in FLOATS and not info.dtype.startswith("complex")
        if is_exact_type and not np.array_equal(converted, array):
            raise Error(f"{mismatch}, whose values do not fit")
        warnings.warn(f"{mismatch}, which was converted", stacklevel=4)
        return converted
