"""Turns one call of a JAX function into StableHLO."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from itertools import compress, islice
from typing import Any, NamedTuple

import jax
import numpy as np
from jax._src import config

from ..compiler import Source
from ..errors import Error


class ResultKind(NamedTuple):
    """What JAX knows of a result beyond its bytes."""

    # That of the random keys which it holds, if it does.
    generator: str | None
    is_weak: bool


class Trace(NamedTuple):
    source: Source
    result_tree: Any
    result_kinds: list[ResultKind]


class Call(NamedTuple):
    """A call's arrays, in the order of the model's arguments."""

    leaves: list[Any]
    is_weight: list[bool]
    # Equal for two calls that differ only in their arrays.
    structure: tuple[Any, ...]


def is_random_key(dtype: Any) -> bool:
    return bool(jax.dtypes.issubdtype(dtype, jax.dtypes.prng_key))


def current_settings() -> Hashable:
    """What `jax.jit` keys its traces on, and the settings of random keys, which it leaves out."""
    return config.trace_context(), config.default_prng_impl.value, config.enable_custom_prng.value


@dataclass(frozen=True)
class Traceable:
    """A function, and what its arguments are for."""

    function: Callable[..., Any]
    parameters: tuple[int, ...]
    static_positions: tuple[int, ...]
    static_names: tuple[str, ...]

    @classmethod
    def of(
        cls,
        function: Callable[..., Any],
        parameters: int | Iterable[int],
        static_positions: int | Iterable[int] = (),
        static_names: str | Iterable[str] = (),
    ) -> Traceable:
        def listed(value: Any) -> tuple[Any, ...]:
            return (value,) if isinstance(value, (int, str)) else tuple(value)

        positions, names = listed(static_positions), listed(static_names)
        if not all(isinstance(i, int) and i >= 0 for i in listed(parameters) + positions):
            raise Error("parameters and static_argnums take the positions of arguments, from 0")
        # As in JAX, a static argument may be passed either way.
        for position, parameter in enumerate(_positional_names(function)):
            if position in positions or parameter in names:
                positions, names = (*positions, position), (*names, parameter)
        return cls(function, listed(parameters), tuple(dict.fromkeys(positions)), tuple(dict.fromkeys(names)))

    def flatten(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Call:
        if self.parameters and max(self.parameters) >= len(args):
            raise Error(
                f"parameters names argument {max(self.parameters)}, but {len(args)} were passed by position"
            )
        leaves: list[Any] = []
        is_weight: list[bool] = []
        structure: list[Any] = []
        for place, value in (*enumerate(args), *sorted(kwargs.items())):
            if place in self.static_positions or place in self.static_names:
                structure.append((place, type(value), value))
                continue
            arrays, tree = jax.tree.flatten(value)
            leaves += arrays
            is_weight += [place in self.parameters] * len(arrays)
            structure.append((place, tree))
        return Call(leaves, is_weight, tuple(structure))

    def unflatten(
        self, structure: tuple[Any, ...], leaves: Iterable[Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The arguments of a call that `flatten` has taken apart."""
        rest, values = iter(leaves), {}
        for place, *_, part in structure:
            is_static = place in self.static_positions or place in self.static_names
            values[place] = part if is_static else part.unflatten(islice(rest, part.num_leaves))
        args = tuple(value for place, value in values.items() if isinstance(place, int))
        return args, {place: value for place, value in values.items() if isinstance(place, str)}

    def trace(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Trace:
        # For the function itself, JAX may remember a trace from other settings.
        @wraps(self.function, updated=())
        def function(*args: Any, **kwargs: Any) -> Any:
            return self.function(*args, **kwargs)

        jitted = jax.jit(
            function,
            static_argnums=self.static_positions,
            static_argnames=self.static_names,
            keep_unused=True,
        )
        traced = jitted.trace(*args, **kwargs)
        lowered = traced.lower(lowering_platforms=("cpu",))
        call = self.flatten(args, kwargs)
        types = ",".join("parameter" if is_weight else "input" for is_weight in call.is_weight)
        named = zip(traced.jaxpr.jaxpr.debug_info.safe_arg_names(len(call.leaves)), call.leaves, strict=True)
        source = Source(
            lowered.as_text(debug_info=True).encode(),
            getattr(self.function, "__name__", "model"),
            argument_types=f"main={types}" if types else None,
            weights={name: _as_traced(leaf) for name, leaf in compress(named, call.is_weight)},
        )
        results, tree = jax.tree.flatten(traced.out_info)
        kinds = [
            ResultKind(result.dtype._impl.name if is_random_key(result.dtype) else None, result.weak_type)
            for result in results
        ]
        return Trace(source, tree, kinds)


def _as_traced(leaf: Any) -> Any:
    """JAX narrows NumPy's 64-bit types, unless it is told not to."""
    if not isinstance(leaf, (np.ndarray, np.generic, int, float)):
        return leaf
    return np.asarray(leaf, jax.dtypes.canonicalize_dtype(np.result_type(leaf)))


def _positional_names(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # A built-in function has no signature.
        return []
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
