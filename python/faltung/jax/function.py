"""`faltung.jit`."""

from __future__ import annotations

import pickle
from collections.abc import Hashable
from dataclasses import dataclass
from operator import is_
from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray

from .. import _runtime
from ..compiler import Source
from ..element_types import to_storage
from ..errors import Error
from ..executable import Executable, Path
from ..options import Options
from .tracing import Call, ResultKind, Traceable, current_settings, is_random_key


class _Binding(NamedTuple):
    instance: _runtime.Instance
    # The weights as they were bound. JAX's arrays never change, and NumPy's are copies.
    weights: list[Any]


def _is_unchanged(weight: Any, bound: Any) -> bool:
    if isinstance(weight, jax.Array) or isinstance(bound, jax.Array):
        return weight is bound
    return np.array_equal(np.ravel(weight).view(np.uint8), np.ravel(bound).view(np.uint8))


@dataclass
class _Variant:
    executable: Executable
    result_tree: Any
    result_kinds: list[ResultKind]
    binding: _Binding | None = None

    def export(self, leaves: list[Any], is_weight: bool) -> dict[int, NDArray[Any]]:
        """The inputs or the weights, by their positions."""
        infos = [(i, info) for i, info in enumerate(self.executable.arguments) if info.is_weight == is_weight]
        arrays = {}
        for (position, info), leaf in zip(infos, leaves, strict=True):
            is_key = isinstance(leaf, jax.Array) and is_random_key(leaf.dtype)
            arrays[position] = to_storage(
                np.asarray(jax.random.key_data(leaf) if is_key else leaf), info.dtype
            )
        return arrays

    def instance_for(self, weights: list[Any]) -> _runtime.Instance:
        binding = self.binding
        if binding is None or not (
            all(map(is_, weights, binding.weights)) or all(map(_is_unchanged, weights, binding.weights))
        ):
            binding = self.binding = None
            kept = [weight if isinstance(weight, jax.Array) else np.array(weight) for weight in weights]
            binding = self.binding = _Binding(self.executable.bind(self.export(kept, is_weight=True)), kept)
        return binding.instance

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"binding": None}


def _type_of(leaf: Any) -> Hashable:
    if isinstance(leaf, jax.core.Tracer):
        raise Error("a function from faltung.jit cannot be called inside jax.jit, jax.grad or jax.vmap")
    if isinstance(leaf, (jax.Array, np.ndarray, np.generic)):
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


class CompiledFunction:
    """A JAX function that is compiled for each kind of call. It takes and returns pytrees."""

    def __init__(self, traceable: Traceable, options: Options) -> None:
        self._traceable, self._options = traceable, options
        self._variants: dict[tuple[Hashable, ...], _Variant] = {}
        self._latest: tuple[_Variant, list[Any]] | None = None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        variant, call = self._variant_for(args, kwargs)
        inputs = variant.export(_pick(call, is_weight=False), is_weight=False)
        arrays = variant.instance_for(_pick(call, is_weight=True)).run(list(inputs.values()), False)
        return jax.tree.unflatten(variant.result_tree, map(_as_result, arrays, variant.result_kinds))

    def compile_for(self, *args: Any, **kwargs: Any) -> None:
        """Compiles for a call without making it."""
        self._variant_for(args, kwargs)

    def save(self, path: Path) -> None:
        """Writes the code for the latest call, with that call's weights, as one file."""
        variant, weights = self._require_latest()
        variant.executable.save(path, variant.export(weights, is_weight=True))

    def report(self) -> str:
        """What `faltung inspect` prints, for the latest call."""
        return self._require_latest()[0].executable.report()

    def __getstate__(self) -> dict[str, Any]:
        # A setting can hold a device, which belongs to this process.
        portable = {key: variant for key, variant in self._variants.items() if _can_pickle(key[0])}
        return self.__dict__ | {"_variants": portable}

    def _require_latest(self) -> tuple[_Variant, list[Any]]:
        if self._latest is None:
            raise Error("nothing is compiled yet; call the function, or its compile_for, first")
        return self._latest

    def _variant_for(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[_Variant, Call]:
        call = self._traceable.flatten(args, kwargs)
        key = current_settings(), call.structure, *map(_type_of, call.leaves)
        if (variant := self._variants.get(key)) is None:
            source, result_tree, result_kinds = self._traceable.trace(args, kwargs)
            executable = compile_trace(source, call, self._options)
            variant = self._variants[key] = _Variant(executable, result_tree, result_kinds)
        self._latest = variant, _pick(call, is_weight=True)
        return variant, call
