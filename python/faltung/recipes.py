"""The builder's layers that are made of several ops. faltung/recipes.h says what the arguments mean."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import DTypeLike

from .element_types import code_of

if TYPE_CHECKING:
    from .builder import Axes, Padding, Value


class Normalized(NamedTuple):
    """A norm's result and statistics. Those are in at least f32, and lack the axes that they are of."""

    result: Value
    mean: Value
    variance: Value
    inverse_deviation: Value


class Recipes:
    """A part of `Builder`. Beside `sizes`, `axes` ascend, with one for each, and are by default the last."""

    _add: Callable[..., Value]
    _add_several: Callable[..., tuple[Value, ...]]
    _optional: Callable[..., int]

    def expand(self, x: Value, shape: Axes) -> Value:
        """NumPy's `broadcast_to`."""
        return self._add("expand", [x], shape)

    def spread_over(self, reduced: Value, like: Value, axes: Axes) -> Value:
        """Undoes the reduction of `axes` of `like` by broadcasting."""
        return self._add("spread_over", [reduced, like], axes)

    def move_axes(self, x: Value, source: int, destination: int, count: int = 1) -> Value:
        """Moves the `count` axes that start at `source`, so that they start at `destination`."""
        return self._add("move_axes", [x], source, destination, count)

    def slice_axis(self, x: Value, axis: int, start: int, size: int, step: int = 1) -> Value:
        return self._add("slice_axis", [x], axis, start, size, step)

    def full(self, number: float, dtype: DTypeLike, shape: Axes = ()) -> Value:
        """Floats round `number`, and other types must hold it exactly."""
        exact = int(number) if isinstance(number, Integral) else number
        return self._add("full", [], exact, code_of(dtype), shape)

    def identity(self, combiner: str, dtype: DTypeLike, shape: Axes = ()) -> Value:
        """A constant that holds the identity of "add", "multiply", "maximum" or "minimum"."""
        return self._add("identity", [], combiner, code_of(dtype), shape)

    def mean(self, x: Value, axes: Axes) -> Value:
        return self._add("mean", [x], axes)

    def take(self, x: Value, indices: Value, axis: int) -> Value:
        """Replaces `axis` by the axes of `indices`, which are clamped to it."""
        return self._add("take", [x, indices], axis)

    def matmul(self, left: Value, right: Value) -> Value:
        """As in NumPy, but f16 and bf16 give f32."""
        return self._add("matmul", [left, right])

    def pad_by_mode(self, x: Value, low: Axes, high: Axes, mode: str) -> Value:
        """Pads with `x`'s own elements. `mode` is "edge", "reflect" or "circular"."""
        return self._add("pad_by_mode", [x], low, high, mode)

    def resize(
        self,
        x: Value,
        sizes: Axes,
        filter: str = "nearest",
        *,
        axes: Axes = (),
        scales: Iterable[float] = (),
        coordinates: str = "half_pixel",
        rounding: str = "half_up",
        antialias: bool = False,
        f32_positions: bool = False,
    ) -> Value:
        """`filter` is "nearest", "linear", "cubic", "lanczos" or "area"."""
        resizing = dict(locals(), scales=[float(scale) for scale in scales])
        return self._add("resize", [x], resizing)

    def max_pool(self, x: Value, sizes: Axes, **window: Any) -> Value:
        """Takes the keywords `axes`, `strides`, `padding` (pairs), `dilations` and `ceil_mode`."""
        return self._add("max_pool", [x], _pooling(sizes, **window))

    def max_pool_with_indices(self, x: Value, sizes: Axes, **window: Any) -> tuple[Value, Value]:
        """Also gives each maximum's row-major position (i64) among the pooled axes."""
        maxima, indices = self._add_several("max_pool_with_indices", [x], _pooling(sizes, **window))
        return maxima, indices

    def average_pool(
        self, x: Value, sizes: Axes, *, count_padding: bool = False, divisor: int = 0, **window: Any
    ) -> Value:
        """Also takes the keywords of `max_pool`."""
        pooling = dict(_pooling(sizes, **window), count_padding=count_padding, divisor=divisor)
        return self._add("average_pool", [x], pooling)

    def adaptive_max_pool(self, x: Value, sizes: Axes, *, axes: Axes = ()) -> tuple[Value, Value]:
        """The maxima and their indices. `sizes` are the result's."""
        maxima, indices = self._add_several("adaptive_max_pool", [x], sizes, axes)
        return maxima, indices

    def adaptive_average_pool(self, x: Value, sizes: Axes, *, axes: Axes = ()) -> Value:
        """`sizes` are the result's."""
        return self._add("adaptive_average_pool", [x], sizes, axes)

    def batch_norm(
        self,
        x: Value,
        mean: Value,
        variance: Value,
        weight: Value | None = None,
        bias: Value | None = None,
        epsilon: float = 1e-5,
    ) -> Value:
        """Here and in the next three, axis 1 counts channels, and other operands have an element for each."""
        return self._add("batch_norm", [x, mean, variance], *map(self._optional, (weight, bias)), epsilon)

    def batch_norm_training(
        self, x: Value, weight: Value | None = None, bias: Value | None = None, epsilon: float = 1e-5
    ) -> Normalized:
        return self._normalize("batch_norm_training", x, weight, bias, epsilon)

    def instance_norm(
        self, x: Value, weight: Value | None = None, bias: Value | None = None, epsilon: float = 1e-5
    ) -> Normalized:
        return self._normalize("instance_norm", x, weight, bias, epsilon)

    def group_norm(
        self,
        x: Value,
        groups: int,
        weight: Value | None = None,
        bias: Value | None = None,
        epsilon: float = 1e-5,
    ) -> Normalized:
        return self._normalize("group_norm", x, weight, bias, groups, epsilon)

    def layer_norm(
        self,
        x: Value,
        axis: int,
        weight: Value | None = None,
        bias: Value | None = None,
        epsilon: float = 1e-5,
    ) -> Normalized:
        """Over `axis` and all that follow. `weight` and `bias` broadcast to `x`."""
        return self._normalize("layer_norm", x, weight, bias, axis, epsilon)

    def rms_norm(self, x: Value, axis: int, weight: Value | None = None, epsilon: float = 1e-5) -> Value:
        """Over `axis` and all that follow. `weight` broadcasts to `x`."""
        return self._add("rms_norm", [x], self._optional(weight), axis, epsilon)

    def softmax(self, x: Value, axes: Axes) -> Value:
        return self._add("softmax", [x], axes)

    def log_softmax(self, x: Value, axes: Axes) -> Value:
        return self._add("log_softmax", [x], axes)

    def attention(
        self,
        query: Value,
        key: Value,
        value: Value,
        *,
        mask: Value | None = None,
        is_causal: bool = False,
        scale: float | None = None,
    ) -> Value:
        """Each operand is [..., heads, positions, features]. `mask` holds booleans, or numbers to add."""
        options = {"mask": self._optional(mask), "is_causal": is_causal, "scale": scale}
        return self._add("attention", [query, key, value], options)

    def _normalize(
        self, name: str, x: Value, weight: Value | None, bias: Value | None, *more: float
    ) -> Normalized:
        return Normalized(*self._add_several(name, [x], *map(self._optional, (weight, bias)), *more))


def _pooling(
    sizes: Axes,
    /,
    *,
    axes: Axes = (),
    strides: Axes = (),
    padding: Padding = (),
    dilations: Axes = (),
    ceil_mode: bool = False,
) -> dict[str, Any]:
    return dict(locals(), padding=flatten_pairs(padding), count_padding=False, divisor=0)


def flatten_pairs(padding: Padding) -> list[int]:
    return [amount for low, high in padding for amount in (low, high)]
