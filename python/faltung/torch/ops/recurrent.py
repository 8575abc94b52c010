"""The layer that PyTorch hands an LSTM to on a CPU. Other recurrent networks arrive as their steps."""

from __future__ import annotations

from collections.abc import Sequence

from ...builder import Value
from ...errors import UnsupportedError
from .arrays import apply, cast, concatenate, expand, reshape, slice_axis, wide, widen
from .table import Site, aten, lowers

_LSTM = 2


def _project(x: Value, weight: Value) -> Value:
    return x.builder.dot_general(cast(x, weight.dtype), weight, ([x.rank - 1], [1]), dtype=wide(weight.dtype))


@lowers(aten.mkldnn_rnn_layer.default)
def lstm_layer(
    site: Site,
    x: Value,
    input_weight: Value,
    hidden_weight: Value,
    input_bias: Value,
    hidden_bias: Value,
    hidden: Value,
    cell: Value,
    reverse: bool,
    batch_sizes: Sequence[int],
    mode: int,
    size: int,
    layers: int,
    has_biases: bool,
    *_: bool,
) -> tuple[Value, Value, Value, None]:
    """Time is the first axis of `x`. The steps are unrolled."""
    if mode != _LSTM or batch_sizes:
        raise UnsupportedError("it is not an LSTM over sequences of one length")
    (length, batch, _features), state_shape = x.shape, hidden.shape
    inputs = _project(x, input_weight)
    if has_biases:
        inputs += expand(widen(input_bias) + widen(hidden_bias), inputs.shape)
    hidden, cell = (reshape(widen(state), [1, batch, size]) for state in (hidden, cell))
    outputs = []
    for step in reversed(range(length)) if reverse else range(length):
        gates = slice_axis(inputs, 0, step, step + 1) + _project(hidden, hidden_weight)
        admit, keep, new, show = (
            slice_axis(gates, 2, start, start + size) for start in range(0, 4 * size, size)
        )
        cell = apply("logistic", keep) * cell + apply("logistic", admit) * apply("tanh", new)
        hidden = apply("logistic", show) * apply("tanh", cell)
        outputs.append(hidden)
    output = concatenate(outputs[::-1] if reverse else outputs, 0)
    return output, reshape(hidden, state_shape), reshape(cell, state_shape), None
