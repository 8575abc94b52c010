"""`faltung.jit`."""

from __future__ import annotations

import pickle
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, cast
from weakref import WeakValueDictionary

import jax
import numpy as np
from numpy.typing import NDArray

from ..compiler import Source
from ..errors import Error
from ..executable import Bundle, Executable, Path, Shapes
from ..options import Options
from ..recent import Recent
from ..sizes import History, Part, Sizes
from .tracing import Call, ResultKind, Traceable, current_settings
from .weights import Weights, export_leaves, positions_of


@dataclass
class _Variant:
    executable: Executable
    result_tree: Any
    result_kinds: list[ResultKind]
    weights: Weights

    def export(self, leaves: list[Any], is_weight: bool) -> dict[int, NDArray[Any]]:
        """The inputs or the weights, by their positions."""
        positions = positions_of(self.executable, is_weight)
        return export_leaves(self.executable, zip(positions, leaves, strict=True))


def _type_of(leaf: Any) -> tuple[tuple[int, ...], Any, bool]:
    if isinstance(leaf, jax.core.Tracer):
        raise Error("a function from faltung.jit cannot be called inside jax.jit, jax.grad or jax.vmap")
    if isinstance(leaf, (jax.Array, np.ndarray, np.generic, jax.ShapeDtypeStruct)):
        return leaf.shape, leaf.dtype, getattr(leaf, "weak_type", False)
    # As in jax.jit, this raises for an int that does not fit.
    kind = jax.typeof(leaf)
    return kind.shape, kind.dtype, kind.weak_type


def _as_result(array: Any, kind: ResultKind) -> Any:
    result = jax.dlpack.from_dlpack(array)
    if kind.generator is not None:
        return jax.random.wrap_key_data(result, impl=kind.generator)
    if kind.is_weak:
        return jax.lax.convert_element_type_p.bind(
            result, new_dtype=result.dtype, weak_type=True, sharding=None
        )
    return result


def _can_pickle(settings: Hashable) -> bool:
    try:
        pickle.dumps(settings)
    except (pickle.PicklingError, TypeError, AttributeError):
        return False
    return True


def compile_trace(source: Source, call: Call, options: Options) -> Executable:
    executable = Executable.compile(source, options)
    if len(executable.arguments) != len(call.leaves):
        raise Error("the function has effects or hoisted constants, which are not supported")
    return executable


def _pick(call: Call, is_weight: bool) -> list[Any]:
    return [leaf for leaf, kind in zip(call.leaves, call.is_weight, strict=True) if kind == is_weight]


class _Kind(NamedTuple):
    """A call without the shapes of its inputs."""

    settings: Hashable
    structure: tuple[Any, ...]
    # For each array, whether it is a weight; its shape if so, and else its rank; and its type.
    types: tuple[tuple[bool, Hashable, Any, bool], ...]

    @classmethod
    def of(cls, settings: Hashable, call: Call) -> _Kind:
        pairs = zip(call.is_weight, map(_type_of, call.leaves), strict=True)
        types = [
            (weight, shape if weight else len(shape), dtype, weak) for weight, (shape, dtype, weak) in pairs
        ]
        return cls(settings, call.structure, tuple(types))

    def portable(self) -> _Kind:
        return self if _can_pickle(self.settings) else self._replace(settings=None)

    def leaves(self, shapes: Shapes, weights: list[Any]) -> list[Any]:
        next_shape, next_weight = iter(shapes).__next__, iter(weights).__next__
        return [
            next_weight() if is_weight else jax.ShapeDtypeStruct(next_shape(), dtype, weak_type=is_weak)
            for is_weight, _, dtype, is_weak in self.types
        ]


class _Latest(NamedTuple):
    variant: _Variant
    kind: _Kind
    shapes: Shapes
    weights: list[Any]


class CompiledFunction:
    """A JAX function that is compiled for each kind of call. It takes and returns pytrees."""

    def __init__(self, traceable: Traceable, options: Options) -> None:
        self._traceable, self._options = traceable, options
        self._variants: Recent[_Variant] = Recent()
        self._weights: WeakValueDictionary[Hashable, Weights] = WeakValueDictionary()
        self._history: History[_Kind] = History()
        self._latest: _Latest | None = None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        variant, call = self._variant_for(args, kwargs)
        inputs = variant.export(_pick(call, is_weight=False), is_weight=False)
        instance = variant.weights.instance_for(variant.executable, _pick(call, is_weight=True))
        arrays = instance.run(list(inputs.values()), False)
        return jax.tree.unflatten(variant.result_tree, map(_as_result, arrays, variant.result_kinds))

    def compile_for(self, *args: Any, **kwargs: Any) -> None:
        """Compiles for a call without making it."""
        self._variant_for(args, kwargs)

    def save(self, path: Path, sizes: Sizes | None = None) -> None:
        """Writes the latest kind of call as one file, with one copy of that call's weights.

        The file holds `sizes`, or else each size that such a call has had. A size is a shape or an array,
        or a tuple with one for each array that is not a weight.
        """
        self._bundle(sizes).save(path)

    def report(self, sizes: Sizes | None = None) -> str:
        """What `faltung inspect` prints for that file."""
        return self._bundle(sizes).report()

    def __getstate__(self) -> dict[str, Any]:
        # A setting can hold a device, which belongs to this process.
        portable = self._variants.copy(lambda key: _can_pickle(cast(tuple[Hashable, ...], key)[0]))
        return self.__dict__ | {
            "_variants": portable,
            "_weights": dict(self._weights),
            "_history": self._history.portable(_Kind.portable),
            "_latest": self._latest and self._latest._replace(kind=self._latest.kind.portable()),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"_weights": WeakValueDictionary(state["_weights"])}

    def _bundle(self, sizes: Sizes | None) -> Bundle:
        if (latest := self._latest) is None:
            raise Error("nothing is compiled yet; call the function, or its compile_for, first")
        # After calls on several threads, the two may differ on which was the latest.
        self._history.note(latest.kind, latest.shapes)
        return self._history.bundle(partial(self._compile_size, latest), sizes)

    def _compile_size(self, latest: _Latest, kind: _Kind, shapes: Shapes) -> Part:
        variant, weights = latest.variant, latest.weights
        if (kind, shapes) != (latest.kind, latest.shapes):
            leaves = kind.leaves(shapes, weights)
            args, kwargs = self._traceable.unflatten(kind.structure, leaves)
            variant = self._find_variant(kind.settings, self._traceable.flatten(args, kwargs), args, kwargs)
        return Part(variant.executable, variant.export(weights, is_weight=True), variant.result_tree)

    def _variant_for(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[_Variant, Call]:
        call, settings, latest = self._traceable.flatten(args, kwargs), current_settings(), self._latest
        variant = self._find_variant(settings, call, args, kwargs)
        if latest is not None and latest.variant is variant:
            kind, shapes = latest.kind, latest.shapes
        else:
            shapes = tuple(_type_of(leaf)[0] for leaf in _pick(call, is_weight=False))
            self._history.note(kind := _Kind.of(settings, call), shapes)
        self._latest = _Latest(variant, kind, shapes, _pick(call, is_weight=True))
        return variant, call

    def _find_variant(
        self, settings: Hashable, call: Call, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> _Variant:
        key = settings, call.structure, *map(_type_of, call.leaves)
        if (variant := self._variants.get(key)) is None:
            if settings != current_settings():
                raise Error(
                    "JAX's settings have changed since the latest call, so no other size can be traced"
                )
            source, result_tree, result_kinds = self._traceable.trace(args, kwargs)
            executable = compile_trace(source, call, self._options)
            types = tuple((info.dtype, info.shape) for info in executable.arguments if info.is_weight)
            weights = self._weights.setdefault(types, Weights())
            variant = self._variants.put(key, _Variant(executable, result_tree, result_kinds, weights))
        return variant
