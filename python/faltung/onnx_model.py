"""`faltung.compile` and `faltung.stream` for ONNX."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _runtime
from .compiler import Source
from .element_types import numpy_dtype
from .errors import Error
from .executable import Executable, Path, Shapes, TensorInfo
from .model import Model, Weights
from .onnx_file import OnnxFile
from .options import Options
from .other_lengths import require_same_step
from .recent import Recent
from .sizes import History, Part, Sizes
from .streams import Stream


def _bind(model: Model, weights: Mapping[str, NDArray[Any]]) -> None:
    """Without a copy, since nobody can write to these. They follow the inputs."""
    first = len(model.inputs)
    model._weights = {i: model._adapt(value, i) for i, value in enumerate(weights.values(), first)}


class OnnxModel:
    """Made by `faltung.compile` from ONNX. Call it with NumPy arrays, in order or by their ONNX names.

    It returns an array, or a tuple if it has several results. Inputs of a new size compile it again, with
    the weights that are already prepared. `weights`, `results` and `report` are of the latest size.
    """

    def __init__(self, file: OnnxFile, options: Options, shapes: Shapes | None) -> None:
        self._file, self._options = file, options
        self._replaced: dict[str, NDArray[Any]] = {}
        # What the runtime calls each weight, in order to share what it prepares from it.
        self._names: dict[str, bytes] = {}
        self._models: Recent[Model] = Recent()
        self._history: History[None] = History()
        self._latest: Shapes | None = None
        if shapes is not None:
            self._use(shapes)

    @property
    def inputs(self) -> list[TensorInfo]:
        """A symbolic size is -1."""
        return list(self._file.inputs)

    @property
    def weights(self) -> list[TensorInfo]:
        return self._latest_model().weights

    @property
    def results(self) -> list[TensorInfo]:
        return self._latest_model().results

    def __call__(self, /, *inputs: ArrayLike, **named: ArrayLike) -> Any:
        arrays = [np.asarray(value) for value in self._file.in_order(inputs, named)]
        return self._use(tuple(array.shape for array in arrays))(*arrays)

    def with_weights(self, weights: Weights) -> Self:
        """A model in which these weights are replaced and the others stay."""
        latest, other = self._latest_model(), copy.copy(self)
        positions = {latest._find(name, is_weight=True): value for name, value in weights.items()}
        infos = latest._executable.arguments
        given = {
            infos[i].name: value.view(numpy_dtype(infos[i].dtype))
            for i, value in latest._copy(positions).items()
        }
        other._replaced = self._replaced | given
        other._names = {name: known for name, known in self._names.items() if name not in given}
        other._models, other._history = Recent(), self._history.portable()
        return other

    def save(self, path: Path, sizes: Sizes | None = None) -> None:
        """Writes the code and the weights as one file, by default for all sizes that it has had."""

        def compile_size(_: None, shapes: Shapes) -> Part:
            model = self._model_for(shapes)
            return Part(model._executable, model._weights, None)

        self._history.bundle(compile_size, sizes).save(path)

    def report(self) -> str:
        """What `faltung inspect` prints."""
        return self._latest_model().report()

    def __copy__(self) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other

    def __reduce__(self) -> NoReturn:
        raise Error("a model from ONNX cannot be pickled; what faltung.load gives for its saved file can")

    def _latest_model(self) -> Model:
        if self._latest is None:
            raise Error("nothing is compiled yet; pass examples to faltung.compile, or call the model first")
        return self._model_for(self._latest)

    def _use(self, shapes: Shapes) -> Model:
        model = self._model_for(shapes)
        self._latest = shapes
        self._history.note(None, shapes)
        return model

    def _model_for(self, shapes: Shapes) -> Model:
        return self._models.get_or_make(shapes, lambda: self._compile(self._file.source(shapes)))

    def _compile(self, source: Source) -> Model:
        model = Model(Executable.compile(source, self._options))
        _bind(model, {name: self._replaced.get(name, value) for name, value in source.weights.items()})
        model._names = [_runtime.new_weight_name() for _ in model.inputs]
        model._names += [self._names.setdefault(name, _runtime.new_weight_name()) for name in source.weights]
        return model


def stream_onnx(file: OnnxFile, args: Sequence[Any], kwargs: Mapping[str, Any], options: Options) -> Stream:
    shapes = file.shapes_of(args, kwargs)
    source = file.source(shapes)
    stream = Stream(Executable.compile(source, options))
    _bind(stream, source.weights)
    position, axis = stream._layout.position, stream.axis
    if args or kwargs:
        stream._keep({i: value for i, value in enumerate(file.in_order(args, kwargs)) if i != position})

    def record(length: int) -> Source:
        shape = (*shapes[position][:axis], length, *shapes[position][axis + 1 :])
        try:
            return file.source((*shapes[:position], shape, *shapes[position + 1 :]))
        except Error as error:
            raise ValueError("the model does not take this length") from error

    require_same_step(stream._executable, source, shapes[position][axis], record, options)
    return stream
