"""Builds a StableHLO model op by op."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_int32, c_int64, c_size_t, c_uint32, c_uint64, c_void_p, sizeof
from dataclasses import dataclass
from itertools import chain
from types import FrameType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import c_api
from .c_api import handles, integer, ints, text
from .element_types import FLOATS, NAMES, describe, name_of, to_storage
from .errors import Error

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
        shape = (c_int64 * len(input_shape))()
        c_api.call(
            "convolution_infer_shape", byref(self._struct()), ints(input_shape), ints(filter_shape), shape
        )
        return tuple(shape)

    def _struct(self) -> c_api.Convolution:
        return c_api.Convolution(
            sizeof(c_api.Convolution),
            *map(ints, (self.input_layout, self.filter_layout, self.output_layout, self.strides)),
            _pairs(self.padding),
            *map(ints, (self.input_dilations, self.filter_dilations, self.reversal)),
            integer(self.feature_groups),
            integer(self.batch_groups),
            _result_code(self.dtype),
        )


class Builder:
    """A graph under construction. Ops mean what the StableHLO specification says.

    Each call checks its op and infers the result's type. A mistake raises `faltung.Error` with the caller's
    file and line, and leaves the graph as it was.
    """

    def __init__(self) -> None:
        self._handle = c_void_p()
        c_api.call("builder_create", byref(self._handle))
        weakref.finalize(self, c_api.function("builder_free", None), self._handle).atexit = False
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
        values, count = self._handles(results)
        texts = (c_char_p * len(results))(*map(text, names or ()))
        return c_api.call_for_bytes("builder_finish_named", self._handle, values, texts, count).decode()

    def check(self, condition: Value, message: str, kind: str = "value") -> None:
        """Makes a call of the model fail, with this place and `message`, unless the scalar `condition` holds.

        The error is an IndexError if `kind` is "index", and a RuntimeError if it is "value".
        """
        self._send_location()
        handle = c_uint64(self._handle_of(condition))
        c_api.call("builder_check", self._handle, handle, text(message), text(kind))

    def input(self, dtype: DTypeLike, shape: Axes, name: str | None = None) -> Value:
        return self._add("argument", [], text(name), c_int32(0), _code(dtype), ints(shape))

    def parameter(self, dtype: DTypeLike, shape: Axes, name: str | None = None) -> Value:
        """An argument that holds a weight. Work on weights alone is done once."""
        return self._add("argument", [], text(name), c_int32(1), _code(dtype), ints(shape))

    def mark_constant(self, argument: Value) -> None:
        """Makes an argument a weight that a checkpoint for the model need not hold."""
        self._send_location()
        c_api.call("builder_mark_constant", self._handle, c_uint64(self._handle_of(argument)))

    def constant(self, value: ArrayLike, dtype: DTypeLike | None = None, shape: Axes | None = None) -> Value:
        """An array, or with `shape` one number throughout."""
        array = np.asarray(value)
        name = name_of(array.dtype if dtype is None else dtype)
        with np.errstate(over="ignore"):
            data = to_storage(array, name).tobytes()
        sizes = ints(array.shape if shape is None else shape)
        return self._add("constant", [], _code(name), sizes, data, c_size_t(len(data)))

    def iota(self, dtype: DTypeLike, shape: Axes, axis: int = 0) -> Value:
        return self._add("iota", [], _code(dtype), ints(shape), integer(axis))

    def elementwise(self, op: str, *operands: Operand) -> Value:
        """An op without attributes by its name, such as "maximum", "erf" or "select".

        A number takes the type of the last operand that is a value.
        """
        return self._add("elementwise", [], text(op), *self._handles(self._spread_numbers(operands)))

    def compare(self, direction: str, left: Operand, right: Operand) -> Value:
        """`direction` is "EQ", "NE", "GE", "GT", "LE" or "LT"."""
        return self._add("compare", self._spread_numbers((left, right)), text(direction))

    def convert(self, x: Value, dtype: DTypeLike) -> Value:
        return x if x.dtype == name_of(dtype) else self._add("convert", [x], _code(dtype))

    def bitcast(self, x: Value, dtype: DTypeLike, shape: Axes | None = None) -> Value:
        """A type of another width needs `shape`: a narrower one adds a last axis, a wider removes it."""
        self._handle_of(x)
        return self._add("bitcast", [x], _code(dtype), ints(x.shape if shape is None else shape))

    def broadcast(self, x: Value, shape: Axes, axes: Axes) -> Value:
        """`axes` has, for each axis of `x`, the axis of `shape` that it becomes."""
        return self._add("broadcast", [x], ints(shape), ints(axes))

    def reshape(self, x: Value, shape: Axes) -> Value:
        return self._add("reshape", [x], ints(shape))

    def transpose(self, x: Value, permutation: Axes) -> Value:
        return self._add("transpose", [x], ints(permutation))

    def reverse(self, x: Value, axes: Axes) -> Value:
        return self._add("reverse", [x], ints(axes))

    def slice(self, x: Value, starts: Axes, limits: Axes, strides: Axes | None = None) -> Value:
        return self._add("slice", [x], ints(starts), ints(limits), ints(strides or [1] * x.rank))

    def concatenate(self, parts: Iterable[Value], axis: int) -> Value:
        return self._add("concatenate", [], *self._handles(parts), integer(axis))

    def pad(self, x: Value, low: Axes, high: Axes, interior: Axes | None = None, fill: Operand = 0) -> Value:
        amounts = ints(low), ints(high), ints(interior or [0] * x.rank)
        return self._add("pad", [x, self._as_value(fill, x.dtype, ())], *amounts)

    def gather(self, x: Value, indices: Value, axes: Axes) -> Value:
        """The last axis of `indices` has a coordinate for each of `axes`, which is clamped to `x`.

        The result has the other axes of `indices`, followed by the other axes of `x`.
        """
        return self._add("gather", [x, indices], ints(axes))

    def scatter(
        self, x: Value, indices: Value, updates: Value, axes: Axes, combiner: str | None = None
    ) -> Value:
        """Replaces what `gather` would read, or combines it with `updates`. Places outside are dropped."""
        return self._add("scatter", [x, indices, updates], ints(axes), text(combiner))

    def argsort(self, x: Value, axis: int, descending: bool = False) -> Value:
        """The positions (i64) of the elements in order. It is stable, and floats are in their total order."""
        return self._add("argsort", [x], integer(axis), c_int32(descending))

    def top_k(self, x: Value, k: int, method: str | None = None) -> Value:
        """The first `k` positions (i32) of a descending `argsort` along the last axis.

        `method` asks for equal elements in the order in which an algorithm of GCC's C++ library leaves them:
        "sort", "partial_sort", "nth_element_then_sort", or "nth_element", which sorts only the last.
        """
        return self._add("top_k", [x], integer(k), text(method))

    def reduce(self, x: Value, combiner: str, axes: Axes, init: Operand = 0) -> Value:
        """`combiner` names a binary elementwise op, and `init` is its identity."""
        return self._add("reduce", [x, self._as_value(init, x.dtype, ())], text(combiner), ints(axes))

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
        window = ints(sizes), ints(strides), _pairs(padding), ints(dilations)
        return self._add("reduce_window", [x, self._as_value(init, x.dtype, ())], text(combiner), *window)

    def dot_general(
        self,
        left: Value,
        right: Value,
        contracting: tuple[Axes, Axes],
        batching: tuple[Axes, Axes] = ((), ()),
        dtype: DTypeLike | None = None,
    ) -> Value:
        (left_summed, right_summed), (left_batch, right_batch) = contracting, batching
        axes = map(ints, (left_summed, right_summed, left_batch, right_batch))
        return self._add("dot_general", [left, right], *axes, _result_code(dtype))

    def convolution(self, x: Value, filter: Value, **attributes: Any) -> Value:
        """Takes the fields of `Convolution` as keywords."""
        return self._add("convolution", [x, filter], byref(Convolution(**attributes)._struct()))

    def _add(self, name: str, operands: Sequence[Value], *attributes: Any) -> Value:
        self._send_location()
        arguments = *(c_uint64(self._handle_of(operand)) for operand in operands), *attributes
        result, code, shape = c_uint64(), c_int32(), c_api.Ints()
        c_api.call(f"builder_{name}", self._handle, *arguments, byref(result))
        c_api.call("builder_type_of", self._handle, result, byref(code), byref(shape))
        return Value(self, result.value, NAMES[code.value], tuple(shape.data[: shape.size]))

    def _location(self) -> Location:
        if self._fixed_location:
            return self._fixed_location
        frame: FrameType = sys._getframe(1)
        while frame.f_globals is globals() and frame.f_back:
            frame = frame.f_back
        return Location(frame.f_code.co_filename, frame.f_lineno)

    def _send_location(self) -> None:
        if (location := self._location()) != self._sent_location:
            place = text(location.file), c_uint32(location.line), c_uint32(0), text(location.scope)
            c_api.call("builder_set_location", self._handle, *place)
            self._sent_location = location

    def _handle_of(self, value: object) -> int:
        if not isinstance(value, Value):
            raise Error(
                f"{self._location()}: error: expected a builder's value, but got {type(value).__name__}"
            )
        return value.handle

    def _handles(self, values: Iterable[Value]) -> tuple[Any, c_size_t]:
        return handles([self._handle_of(value) for value in values])

    def _as_value(self, operand: Operand, dtype: str, shape: tuple[int, ...]) -> Value:
        if not isinstance(operand, (int, float, complex, np.generic)):
            return operand
        if dtype not in FLOATS and not dtype.startswith("complex"):
            with np.errstate(invalid="ignore"):
                if to_storage(np.asarray(operand), dtype).item() != operand:
                    raise Error(f"{self._location()}: error: {operand} is not a value of {dtype}")
        return self.constant(operand, dtype, shape)

    def _spread_numbers(self, operands: Sequence[Operand]) -> list[Value]:
        values = [operand for operand in operands if isinstance(operand, Value)]
        if not values:
            raise Error(f"{self._location()}: error: at least one operand must be a builder's value")
        return [self._as_value(operand, values[-1].dtype, values[-1].shape) for operand in operands]


def _code(dtype: DTypeLike) -> c_int32:
    return c_int32(NAMES.index(name_of(dtype)))


def _result_code(dtype: DTypeLike | None) -> c_int32:
    return c_int32(-1) if dtype is None else _code(dtype)


def _pairs(padding: Padding) -> c_api.Ints:
    return ints(chain.from_iterable((low, high) for low, high in padding))
