"""Builds a StableHLO model op by op."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import FrameType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import native
from .element_types import NAMES, code_of, describe, name_of, to_storage
from .errors import Error
from .recipes import Recipes, flatten_pairs

Axes = Iterable[int]
Padding = Iterable[tuple[int, int]]


class Location(NamedTuple):
    file: str | None
    line: int = 0
    scope: str | None = None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file else ""
        return " in ".join(filter(None, (place, self.scope))) or "an unknown place"


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor in a builder's graph. In arithmetic, a Python number takes the value's type."""

    builder: Builder
    handle: int
    dtype: str
    shape: tuple[int, ...]

    # Stops a NumPy scalar on the left from taking the operation over.
    __array_ufunc__ = None

    @property
    def rank(self) -> int:
        return len(self.shape)

    def __repr__(self) -> str:
        return f"Value({describe(self.dtype, self.shape)})"

    def __add__(self, other: Operand) -> Value:
        return self.builder.elementwise("add", self, other)

    def __radd__(self, other: Operand) -> Value:
        return self.builder.elementwise("add", other, self)

    def __sub__(self, other: Operand) -> Value:
        return self.builder.elementwise("subtract", self, other)

    def __rsub__(self, other: Operand) -> Value:
        return self.builder.elementwise("subtract", other, self)

    def __mul__(self, other: Operand) -> Value:
        return self.builder.elementwise("multiply", self, other)

    def __rmul__(self, other: Operand) -> Value:
        return self.builder.elementwise("multiply", other, self)

    def __truediv__(self, other: Operand) -> Value:
        return self.builder.elementwise("divide", self, other)

    def __rtruediv__(self, other: Operand) -> Value:
        return self.builder.elementwise("divide", other, self)

    def __neg__(self) -> Value:
        return self.builder.elementwise("negate", self)


Operand = Value | float


@dataclass(frozen=True, kw_only=True)
class Convolution:
    """A convolution's attributes, for any number of spatial axes. An empty list stands for its default.

    A layout lists the axes of batch, feature and space; a filter's, those of output feature, input feature
    and space. The defaults are PyTorch's, and the output is laid out as the input.
    """

    strides: Sequence[int] = ()
    padding: Sequence[tuple[int, int]] = ()
    input_dilations: Sequence[int] = ()
    filter_dilations: Sequence[int] = ()
    reversal: Sequence[bool] = ()
    feature_groups: int = 1
    batch_groups: int = 1
    input_layout: Sequence[int] = ()
    filter_layout: Sequence[int] = ()
    output_layout: Sequence[int] = ()
    dtype: DTypeLike | None = None

    def infer_shape(self, input_shape: Sequence[int], filter_shape: Sequence[int]) -> tuple[int, ...]:
        """Checks the convolution against its operands' shapes, and gives its result's."""
        return native.compiler.convolution_infer_shape(self._struct(), input_shape, filter_shape)

    def _struct(self) -> dict[str, Any]:
        return vars(self) | {"padding": flatten_pairs(self.padding), "element_type": _result_code(self.dtype)}


class Builder(Recipes):
    """A graph under construction. Ops mean what the StableHLO specification says.

    Each call checks its op and infers the result's type. A mistake raises `faltung.Error` with the caller's
    file and line, and leaves the graph as it was.
    """

    def __init__(self) -> None:
        self._native = native.compiler.Builder()
        self._fixed_location: Location | None = None
        self._sent_location: Location | None = None

    @contextmanager
    def at(self, file: str | None, line: int = 0, scope: str | None = None) -> Iterator[None]:
        """Gives the ops of a block this place instead of the caller's, as a front end would."""
        outer, self._fixed_location = self._fixed_location, Location(file, line, scope)
        try:
            yield
        finally:
            self._fixed_location = outer

    def finish(self, *results: Value, names: Sequence[str | None] | None = None) -> str:
        """The model as StableHLO text, for `faltung.compile` or `faltung.legalize`.

        `names` has a name or None for each result.
        """
        self._send_location()
        if names is not None and len(names) != len(results):
            raise Error(f"{self._location()}: error: {len(results)} results have {len(names)} names")
        return self._native.finish(self._handles(results), list(names or [None] * len(results))).decode()

    def check(self, condition: Value, message: str, kind: str = "value") -> None:
        """Makes a call of the model fail, with this place and `message`, unless the scalar `condition` holds.

        The error is an IndexError if `kind` is "index", and a RuntimeError if it is "value".
        """
        self._send_location()
        self._native.check(self._handle_of(condition), message, kind)

    def input(self, dtype: DTypeLike, shape: Axes, name: str | None = None) -> Value:
        return self._add("argument", [], name, 0, code_of(dtype), shape)

    def parameter(self, dtype: DTypeLike, shape: Axes, name: str | None = None) -> Value:
        """An argument that holds a weight. Work on weights alone is done once."""
        return self._add("argument", [], name, 1, code_of(dtype), shape)

    def mark_constant(self, argument: Value) -> None:
        """Makes an argument a weight that a checkpoint for the model need not hold."""
        self._send_location()
        self._native.mark_constant(self._handle_of(argument))

    def constant(self, value: ArrayLike, dtype: DTypeLike | None = None, shape: Axes | None = None) -> Value:
        """An array, or with `shape` one number throughout."""
        array = np.asarray(value)
        name = name_of(array.dtype if dtype is None else dtype)
        with np.errstate(over="ignore"):
            data = to_storage(array, name).tobytes()
        return self._add("constant", [], code_of(name), array.shape if shape is None else shape, data)

    def iota(self, dtype: DTypeLike, shape: Axes, axis: int = 0) -> Value:
        return self._add("iota", [], code_of(dtype), shape, axis)

    def elementwise(self, op: str, *operands: Operand) -> Value:
        """An op without attributes by its name, such as "maximum", "erf" or "select".

        A number takes the type of the last operand that is a value.
        """
        return self._add("elementwise", [], op, self._handles(self._spread_numbers(operands)))

    def compare(self, direction: str, left: Operand, right: Operand) -> Value:
        """`direction` is "EQ", "NE", "GE", "GT", "LE" or "LT"."""
        return self._add("compare", self._spread_numbers((left, right)), direction)

    def convert(self, x: Value, dtype: DTypeLike) -> Value:
        return self._add("convert", [x], code_of(dtype))

    def bitcast(self, x: Value, dtype: DTypeLike, shape: Axes | None = None) -> Value:
        """A type of another width needs `shape`: a narrower one adds a last axis, a wider removes it."""
        self._handle_of(x)
        return self._add("bitcast", [x], code_of(dtype), x.shape if shape is None else shape)

    def broadcast(self, x: Value, shape: Axes, axes: Axes) -> Value:
        """`axes` has, for each axis of `x`, the axis of `shape` that it becomes."""
        return self._add("broadcast", [x], shape, axes)

    def reshape(self, x: Value, shape: Axes) -> Value:
        return self._add("reshape", [x], shape)

    def transpose(self, x: Value, permutation: Axes) -> Value:
        return self._add("transpose", [x], permutation)

    def reverse(self, x: Value, axes: Axes) -> Value:
        return self._add("reverse", [x], axes)

    def slice(self, x: Value, starts: Axes, limits: Axes, strides: Axes | None = None) -> Value:
        return self._add("slice", [x], starts, limits, strides or [1] * x.rank)

    def concatenate(self, parts: Iterable[Value], axis: int) -> Value:
        return self._add("concatenate", [], self._handles(parts), axis)

    def pad(self, x: Value, low: Axes, high: Axes, interior: Axes | None = None, fill: Operand = 0) -> Value:
        operands = [x, self._as_value(fill, x.dtype, ())]
        return self._add("pad", operands, low, high, interior or [0] * x.rank)

    def gather(self, x: Value, indices: Value, axes: Axes) -> Value:
        """The last axis of `indices` has a coordinate for each of `axes`, which is clamped to `x`.

        The result has the other axes of `indices`, followed by the other axes of `x`.
        """
        return self._add("gather", [x, indices], axes)

    def scatter(
        self, x: Value, indices: Value, updates: Value, axes: Axes, combiner: str | None = None
    ) -> Value:
        """Replaces what `gather` would read, or combines it with `updates`. Places outside are dropped."""
        return self._add("scatter", [x, indices, updates], axes, combiner)

    def argsort(self, x: Value, axis: int, descending: bool = False) -> Value:
        """The positions (i64) of the elements in order. It is stable, and floats are in their total order."""
        return self._add("argsort", [x], axis, descending)

    def top_k(self, x: Value, k: int, method: str | None = None) -> Value:
        """The first `k` positions (i32) of a descending `argsort` along the last axis.

        `method` asks for equal elements in the order in which an algorithm of GCC's C++ library leaves them:
        "sort", "partial_sort", "nth_element_then_sort", or "nth_element", which sorts only the last.
        """
        return self._add("top_k", [x], k, method)

    def reduce(self, x: Value, combiner: str, axes: Axes, init: Operand = 0) -> Value:
        """`combiner` names a binary elementwise op, and `init` is its identity."""
        return self._add("reduce", [x, self._as_value(init, x.dtype, ())], combiner, axes)

    def reduce_window(
        self,
        x: Value,
        combiner: str,
        sizes: Axes,
        *,
        strides: Axes = (),
        padding: Padding = (),
        dilations: Axes = (),
        init: Operand = 0,
    ) -> Value:
        """Each list that is given has an entry for every axis of `x`."""
        window = sizes, strides, flatten_pairs(padding), dilations
        return self._add("reduce_window", [x, self._as_value(init, x.dtype, ())], combiner, *window)

    def dot_general(
        self,
        left: Value,
        right: Value,
        contracting: tuple[Axes, Axes],
        batching: tuple[Axes, Axes] = ((), ()),
        dtype: DTypeLike | None = None,
        precise: bool = False,
    ) -> Value:
        """No accelerator shortens the f32 factors of a `precise` product."""
        (left_summed, right_summed), (left_batch, right_batch) = contracting, batching
        axes = left_summed, right_summed, left_batch, right_batch
        return self._add(
            "precise_dot_general" if precise else "dot_general", [left, right], *axes, _result_code(dtype)
        )

    def convolution(self, x: Value, filter: Value, **attributes: Any) -> Value:
        """Takes the fields of `Convolution` as keywords."""
        return self._add("convolution", [x, filter], Convolution(**attributes)._struct())

    def _add(self, name: str, operands: Sequence[Value], *attributes: Any) -> Value:
        handle, code, shape = self._call(name, operands, attributes)
        # An op that would do nothing is left out.
        return operands[0] if operands and handle == operands[0].handle else self._value(handle, code, shape)

    def _add_several(self, name: str, operands: Sequence[Value], *attributes: Any) -> tuple[Value, ...]:
        return tuple(self._value(*result) for result in self._call(name, operands, attributes))

    def _call(self, name: str, operands: Sequence[Value], attributes: Sequence[Any]) -> Any:
        self._send_location()
        return getattr(self._native, name)(*self._handles(operands), *attributes)

    def _value(self, handle: int, code: int, shape: tuple[int, ...]) -> Value:
        return Value(self, handle, NAMES[code], shape)

    def _location(self) -> Location:
        if self._fixed_location:
            return self._fixed_location
        frame: FrameType = sys._getframe(1)
        while frame.f_globals.get("__name__") in (__name__, Recipes.__module__) and frame.f_back:
            frame = frame.f_back
        return Location(frame.f_code.co_filename, frame.f_lineno)

    def _send_location(self) -> None:
        if (location := self._location()) != self._sent_location:
            self._native.set_location(*location)
            self._sent_location = location

    def _handle_of(self, value: object) -> int:
        if not isinstance(value, Value):
            raise Error(
                f"{self._location()}: error: expected a builder's value, but got {type(value).__name__}"
            )
        return value.handle

    def _optional(self, value: Value | None) -> int:
        return 0 if value is None else self._handle_of(value)

    def _handles(self, values: Iterable[Value]) -> list[int]:
        return [self._handle_of(value) for value in values]

    def _as_value(self, operand: Operand, dtype: str, shape: tuple[int, ...]) -> Value:
        if not isinstance(operand, (int, float, complex, np.generic)):
            return operand
        if dtype.startswith("complex"):
            return self.constant(operand, dtype, shape)
        if operand.imag:
            raise Error(f"{self._location()}: error: {operand} is not a value of {dtype}")
        return self.full(operand.real, dtype, shape)

    def _spread_numbers(self, operands: Sequence[Operand]) -> list[Value]:
        values = [operand for operand in operands if isinstance(operand, Value)]
        if not values:
            raise Error(f"{self._location()}: error: at least one operand must be a builder's value")
        return [self._as_value(operand, values[-1].dtype, values[-1].shape) for operand in operands]


def _result_code(dtype: DTypeLike | None) -> int:
    return -1 if dtype is None else code_of(dtype)
