"""`faltung.stream` for JAX functions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from ..compiler import Source
from ..executable import Executable
from ..model import results_as_arrays
from ..options import Options
from ..other_lengths import require_same_step
from ..streams import Stream
from .function import compile_trace
from .tracing import Call, Traceable, is_random_key


def stream_function(
    traceable: Traceable, args: Sequence[Any], kwargs: Mapping[str, Any], options: Options
) -> Stream:
    call, trace = traceable.flatten(args, kwargs), traceable.trace(args, kwargs)
    executable = compile_trace(trace.source, call, options)
    stream = JaxStream(executable, call, trace.result_tree)
    position, axis = stream._layout.position, stream.axis
    streamed = jax.typeof(call.leaves[position])

    def record(length: int) -> Source:
        leaves, shape = list(call.leaves), list(streamed.shape)
        shape[axis] = length
        leaves[position] = jax.ShapeDtypeStruct(shape, streamed.dtype, weak_type=streamed.weak_type)
        return traceable.trace(*traceable.unflatten(call.structure, leaves)).source

    require_same_step(executable, trace.source, streamed.shape[axis], record, options)
    return stream


class JaxStream(Stream):
    """Returns JAX's arrays, in the function's pytree. It keeps the weights that it was made with."""

    def __init__(self, executable: Executable, call: Call, result_tree: Any) -> None:
        super().__init__(executable)
        self._result_tree = result_tree
        given = {i: x for i, x in enumerate(call.leaves) if i != self._layout.position}
        self._keep({i: x for i, x in given.items() if not call.is_weight[i]})
        self._weights = self._copy({i: self._to_array(x) for i, x in given.items() if call.is_weight[i]})

    def _to_array(self, value: Any) -> NDArray[Any]:
        if isinstance(value, jax.Array) and is_random_key(value.dtype):
            value = jax.random.key_data(value)
        array = np.asarray(value)
        return array.astype(jax.dtypes.canonicalize_dtype(array.dtype), copy=False)

    def _from_arrays(self, results: list[Any]) -> Any:
        arrays = results_as_arrays(results, self._executable.results)
        return jax.tree.unflatten(self._result_tree, map(jnp.asarray, arrays))
