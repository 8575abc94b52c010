"""Seeded graphs of high rank. Their numbers are small and whole, so every order of sums gives the same."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

Array = Any
MOST_ELEMENTS = 6000


class Steps:
    """Each public method makes a new tensor from one."""

    def __init__(self, seed: int, earlier: list[Array], start: Array) -> None:
        self._rng, self._earlier, self._start = np.random.default_rng(seed), earlier, start

    def _number(self, low: int, high: int) -> int:
        return int(self._rng.integers(low, high + 1))

    def _axes(self, x: Array, most: int = 3) -> list[int]:
        return sorted(map(int, self._rng.permutation(x.ndim)[: self._number(1, most)]))

    def _table(self, shape: Sequence[int]) -> Array:
        return self._rng.integers(-2, 3, shape).astype(np.float32)

    def _like(self, shape: Sequence[int]) -> Array:
        """An earlier tensor in any order of axes, or else a constant."""
        fitting = [y for y in self._earlier if y.size == math.prod(shape)]
        if not fitting:
            return self._table(shape)
        return self.transpose(fitting[self._number(0, len(fitting) - 1)]).reshape(shape)

    def transpose(self, x: Array) -> Array:
        return x.transpose(self._rng.permutation(x.ndim))

    def reshape(self, x: Array) -> Array:
        shape, left = [1] * self._number(1, 8), x.size
        for prime in range(2, left + 1):
            while left % prime == 0:
                shape[self._number(0, len(shape) - 1)] *= prime
                left //= prime
        return x.reshape(shape)

    def repeat(self, x: Array) -> Array:
        for axis in self._axes(x):
            x = jnp.repeat(x, 2, axis)
        return x

    def broadcast(self, x: Array) -> Array:
        shape = [*x.shape, self._number(1, 3)]
        order = self._rng.permutation(len(shape))
        return lax.broadcast_in_dim(x, [shape[i] for i in order], np.argsort(order)[:-1])

    def combine(self, x: Array) -> Array:
        y = self._like([size if self._number(0, 2) else 1 for size in x.shape])
        return [x + y, jnp.maximum(x, y), jnp.where(x > y, x - 1, y), x * jnp.sign(y)][self._number(0, 3)]

    def count(self, x: Array) -> Array:
        return x + lax.broadcasted_iota(x.dtype, x.shape, self._number(0, x.ndim - 1))

    def slice(self, x: Array) -> Array:
        for axis in self._axes(x):
            x = lax.slice_in_dim(x, self._number(0, x.shape[axis] // 2), None, self._number(1, 2), axis)
        return x

    def pad(self, x: Array) -> Array:
        amounts = [(0, 0, 0)] * x.ndim
        for axis in self._axes(x):
            amounts[axis] = (
                self._number(-(x.shape[axis] > 1), 2),
                self._number(0, 1),
                self._number(0, 3) // 3,
            )
        return lax.pad(x, np.float32(self._number(0, 1)), amounts)

    def pad_by_mode(self, x: Array) -> Array:
        axes = self._axes(x, 2)
        mode = ["edge", "reflect", "wrap"][self._number(0, 2)]
        return jnp.pad(x, [(2, 1) if axis in axes else (0, 0) for axis in range(x.ndim)], mode)

    def reverse(self, x: Array) -> Array:
        return lax.rev(x, self._axes(x))

    def concatenate(self, x: Array) -> Array:
        return jnp.concatenate([self._like(x.shape), x], self._number(0, x.ndim - 1))

    def reduce(self, x: Array) -> Array:
        axes = tuple(axis for axis in range(x.ndim) if self._number(0, 1))
        reduced = [jnp.sum, jnp.max, jnp.min][self._number(0, 2)](x, axes, keepdims=True)
        return x - reduced if self._number(0, 2) else reduced

    def argmax(self, x: Array) -> Array:
        return x + jnp.argmax(x, self._number(0, x.ndim - 1), keepdims=True).astype(x.dtype)

    def pool(self, x: Array) -> Array:
        sizes, strides, padding = [1] * x.ndim, [1] * x.ndim, [(0, 0)] * x.ndim
        for axis in self._axes(x):
            sizes[axis], strides[axis] = min(self._number(2, 3), x.shape[axis] + 1), self._number(1, 2)
            padding[axis] = (1, self._number(0, 1))
        if self._number(0, 1):
            return lax.reduce_window(x, -np.inf, lax.max, sizes, strides, padding)
        return jnp.round(lax.reduce_window(x, 0.0, lax.add, sizes, strides, padding))

    def accumulate(self, x: Array) -> Array:
        return [lax.cumsum, lax.cummax][self._number(0, 1)](x, self._number(0, x.ndim - 1))

    def sort(self, x: Array) -> Array:
        if self._number(0, 2):
            return jnp.sort(x, self._number(0, x.ndim - 1))
        return lax.top_k(x, self._number(1, x.shape[-1]))[0]

    def take(self, x: Array) -> Array:
        axis = self._number(0, x.ndim - 1)
        if self._number(0, 1):
            return jnp.take_along_axis(x, self._like(x.shape).astype(np.int32), axis, mode="clip")
        return jnp.take(
            x, self._rng.integers(0, x.shape[axis], (2, 2)[: self._number(1, 2)]), axis, mode="clip"
        )

    def scatter(self, x: Array) -> Array:
        axes = self._axes(x, 2)
        places = tuple(self._start + np.arange(3) if axis in axes else np.s_[:] for axis in range(x.ndim))
        return x.at[places].add(self._like(jax.eval_shape(lambda: x[places]).shape))

    def move_window(self, x: Array) -> Array:
        axes = self._axes(x)
        sizes = [self._number(1, size) if axis in axes else size for axis, size in enumerate(x.shape)]
        window = lax.dynamic_slice(x, [self._start] * x.ndim, sizes)
        return lax.dynamic_update_slice(x, -window, [self._start - 1] * x.ndim)

    def multiply(self, x: Array) -> Array:
        summed, *batch = self._rng.permutation(x.ndim)[: self._number(1, 3)]
        y = jnp.sign(self._like([*(x.shape[axis] for axis in batch), 3, x.shape[summed]]))
        return lax.dot_general(x, y, (((summed,), (y.ndim - 1,)), (batch, range(len(batch)))))

    def convolve(self, x: Array) -> Array:
        x = x.reshape((-1, *x.shape[-4:]) if x.ndim > 4 else (1,) * max(3 - x.ndim, 0) + x.shape)
        rank = x.ndim - 2
        order = tuple(map(int, self._rng.permutation(x.ndim))) if self._number(0, 1) else tuple(range(x.ndim))
        channels = x.shape[order[1]]
        groups = channels if self._number(0, 3) == 0 else 1
        taps = [self._number(1, 3) for _ in range(rank)]
        factors = [self._number(1, 2) for _ in range(rank)]
        is_transposed = self._number(0, 2) == 0
        y = lax.conv_general_dilated(
            x,
            self._table([groups * self._number(1, 4), channels // groups, *taps]),
            [1] * rank if is_transposed else factors,
            [(self._number(size - 1, size), self._number(0, 2)) for size in taps],
            factors if is_transposed else None,
            dimension_numbers=lax.ConvDimensionNumbers(order, tuple(range(x.ndim)), order),
            feature_group_count=groups,
        )
        return y + self._table([size if axis == order[1] else 1 for axis, size in enumerate(y.shape)])

    def loop(self, x: Array) -> Array:
        axes = self._axes(x)
        return lax.fori_loop(0, self._start + 1, lambda i, y: lax.rev(y, axes) + x, x * 2)

    def branch(self, x: Array) -> Array:
        return lax.cond(self._start > self._number(0, 1), self.reverse, self.combine, x)


NAMES = [name for name in vars(Steps) if not name.startswith("_")] + ["convolve", "transpose", "reshape"] * 3


def random_graph(seed: int) -> tuple[Callable[..., list[Array]], list[np.ndarray]]:
    """A function and its inputs."""
    rng = np.random.default_rng(seed)
    x = rng.integers(-3, 4, rng.choice([1, 2, 2, 3, 3, 4], rng.integers(4, 7))).astype(np.float32)
    names = rng.choice(NAMES, 10)

    def function(x: Array, start: Array) -> list[Array]:
        earlier = [x]
        steps = Steps(seed, earlier, start)
        for name in names:
            y = getattr(steps, name)(earlier[-1])
            if y.size <= MOST_ELEMENTS and 0 < y.ndim <= 8:
                # Sums stay exact.
                earlier.append(jnp.clip(y, -50, 50) if name in ("convolve", "multiply", "reduce") else y)
        return [earlier[-1], earlier[len(earlier) // 2]]

    return function, [x, np.asarray(1, np.int32)]
