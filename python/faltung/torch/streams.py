"""`faltung.stream` for PyTorch modules and functions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .. import _runtime
from ..compiler import Source
from ..element_types import numpy_dtype
from ..errors import Error, UnsupportedError
from ..executable import Bundle
from ..options import Options
from ..other_lengths import require_same_step
from ..streams import Stream
from .call import Call
from .exporting import CallType, Frozen, as_function, freeze
from .guards.reach import Transparent
from .guards.weights import doubt_marks
from .layouts import export_tensor
from .recording.forms import require_dense
from .structure import unflatten


def stream_model(model: Any, args: Sequence[Any], kwargs: Mapping[str, Any], options: Options) -> Stream:
    function, args, kwargs = as_function(model, args, kwargs)
    if isinstance(function, Transparent):
        function = function._stands_for()
    call = Call.of(function, args, kwargs)
    if not call.contents.tensors:
        raise Error("a stream needs an example of its input, of a usual length")
    kind = CallType.of(call).row_major()
    frozen = freeze(function, kind)
    frozen.require_cpu("a stream", 'give memory_limit to faltung.compile, which also takes target="triton"')
    if frozen.changes_buffers:
        raise UnsupportedError("the model cannot be streamed, since it changes its buffers")
    if not frozen.result_names:
        raise UnsupportedError("the model cannot be streamed, since it returns no tensor")

    def record(length: int) -> Source:
        other = freeze(function, kind.resized(position, axis, length), is_trial=True)
        _require_same_constants(frozen, other)
        return other.builder.whole.source(other.result_names)

    try:
        stream = TorchStream(frozen, call.contents.tensors, options)
        position, axis = stream._layout.position, stream.axis
        example = frozen.builder.whole.source(frozen.result_names)
        require_same_step(stream._executable, example, kind.inputs[position].shape[axis], record, options)
    except UnsupportedError as error:
        if len(frozen.result_names) == 1:
            raise
        raise UnsupportedError(
            f"{error}\nnote: all {len(frozen.result_names)} tensors that the model returns must be streamed; "
            "to leave some out, such as caches, give a function like `lambda x: model(x)[0]`"
        ) from None
    return stream


def _require_same_constants(example: Frozen, other: Frozen) -> None:
    """A tensor that Python makes from the length is a weight, so the step does not show its value."""
    for (slot, _), (other_slot, _) in zip(
        example.builder.whole.weights, other.builder.whole.weights, strict=False
    ):
        one, two = example.tensors[slot], other.tensors[other_slot]
        is_comparable = one is not two and one.shape == two.shape and one.dtype == two.dtype
        if is_comparable and not torch.allclose(one, two, rtol=0, atol=0, equal_nan=True):
            raise UnsupportedError(
                f"the values of {example.builder.arguments[slot].name}, which is read at "
                f"{example.builder.first_reader_of(slot)}, depend on the input's length, so the model cannot "
                "be a stream"
            )


class TorchStream(Stream):
    """Takes tensors, and returns them in whatever holds the model's results.

    Each input runs on the values that the weights have at its first push.
    """

    def __init__(self, frozen: Frozen, examples: Sequence[Tensor], options: Options) -> None:
        self._step = frozen.builder.compile_whole(options, frozen.result_names)
        super().__init__(self._step.executable)
        doubt_marks()
        self._structure = frozen.result_structure
        self._slots = [None] * len(examples) + frozen.tensors[len(examples) :]
        self._keep({i: x for i, x in enumerate(examples) if i != self._layout.position})

    def _bundle(self) -> Bundle:
        return Bundle(self._executable, self._step.export_weights(self._slots))

    def refresh(self) -> None:
        """Reads the weights again for the next input. Needed only after writes that PyTorch cannot see."""
        doubt_marks()
        self._step.forget_weights()

    def with_weights(self, weights: object) -> NoReturn:
        raise Error("a stream of a PyTorch model has the model's weights, so change those")

    def _bound(self, size: int = 0) -> _runtime.Instance:
        return self._step.instance_for(self._slots)

    def _to_array(self, value: Any) -> NDArray[Any]:
        if not isinstance(value, Tensor):
            return np.asarray(value)
        require_dense(value)
        if value.is_cuda:
            raise UnsupportedError(f"a stream runs on the CPU, but this tensor is on {value.device}")
        dense = torch.from_dlpack(export_tensor(value, None))
        if dense.dtype is torch.bfloat16:
            return dense.view(torch.uint16).numpy().view(numpy_dtype("bf16"))
        return dense.numpy()

    def _from_arrays(self, results: list[Any]) -> Any:
        tensors = (torch.from_numpy(np.asarray(result)) for result in results)
        typed = (
            x.view(torch.bfloat16) if info.dtype == "bf16" else x
            for x, info in zip(tensors, self._executable.results, strict=True)
        )
        return unflatten(self._structure, typed)
