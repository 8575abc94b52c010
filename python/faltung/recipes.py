"""The builder's layers that are made of several ops. faltung/recipes.h says what the arguments mean."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .builder import Axes, Padding, Value


class Recipes:
    """A part of `Builder`. `axes` ascend, with one for each of `sizes`, and are by default the last ones."""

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
        resizing = {
            "sizes": sizes,
            "axes": axes,
            "scales": [float(scale) for scale in scales],
            "filter": filter,
            "coordinates": coordinates,
            "rounding": rounding,
            "antialias": antialias,
            "f32_positions": f32_positions,
        }
        return self._add("resize", [x], resizing)

    def max_pool(self, x: Value, sizes: Axes, **window: Any) -> Value:
        """Takes the keywords `axes`, `strides`, `padding` (pairs), `dilations` and `ceil_mode`."""
        return self._add("max_pool", [x], _pooling(sizes, False, 0, **window))

    def max_pool_with_indices(self, x: Value, sizes: Axes, **window: Any) -> tuple[Value, Value]:
        """Also gives each maximum's row-major position (i64) among the pooled axes."""
        return self._add_pair("max_pool_with_indices", [x], _pooling(sizes, False, 0, **window))

    def average_pool(
        self, x: Value, sizes: Axes, *, count_padding: bool = False, divisor: int = 0, **window: Any
    ) -> Value:
        """Also takes the keywords of `max_pool`."""
        return self._add("average_pool", [x], _pooling(sizes, count_padding, divisor, **window))

    def adaptive_max_pool(self, x: Value, sizes: Axes, *, axes: Axes = ()) -> tuple[Value, Value]:
        """The maxima and their indices. `sizes` are the result's."""
        return self._add_pair("adaptive_max_pool", [x], sizes, axes)

    def adaptive_average_pool(self, x: Value, sizes: Axes, *, axes: Axes = ()) -> Value:
        """`sizes` are the result's."""
        return self._add("adaptive_average_pool", [x], sizes, axes)

    def _add(self, name: str, operands: Sequence[Value], *attributes: Any) -> Value:
        raise NotImplementedError

    def _add_pair(self, name: str, operands: Sequence[Value], *attributes: Any) -> tuple[Value, Value]:
        raise NotImplementedError


def _pooling(
    sizes: Axes,
    count_padding: bool,
    divisor: int,
    /,
    *,
    axes: Axes = (),
    strides: Axes = (),
    padding: Padding = (),
    dilations: Axes = (),
    ceil_mode: bool = False,
) -> dict[str, Any]:
    return {
        "sizes": sizes,
        "axes": axes,
        "strides": strides,
        "padding": [amount for low, high in padding for amount in (low, high)],
        "dilations": dilations,
        "ceil_mode": ceil_mode,
        "count_padding": count_padding,
        "divisor": divisor,
    }
