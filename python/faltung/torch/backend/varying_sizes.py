"""Makes TorchDynamo's second trace of a function serve all sizes.

Left alone, it traces again for each further axis that changes, and wherever PyTorch would pick another kernel
for a convolution. A trace takes seconds, and Faltung gains nothing from a size that is fixed in one.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any, Self

import torch
from torch._dynamo import config
from torch._dynamo.pgo import CodeId, FrameStateSizeEntry, get_code_state
from torch._subclasses.fake_tensor import FakeTensorMode

from .tracing import Frame, current_trace


def anticipate_sizes(frame: Frame) -> None:
    if config.automatic_dynamic_shapes and config.automatic_dynamic_shapes_mark_as == "dynamic":
        histories = get_code_state()[CodeId.make(frame.code, frame.closure)].automatic_dynamic
        histories.default_factory = _History
        for history in histories.values():
            history.__class__ = _History


class _History(FrameStateSizeEntry):
    """The sizes that one input of a function has had.

    All back ends share it, so it holds what it would have held, and only answers Faltung's traces otherwise.
    TorchDynamo puts the user's marks and settings before that answer.
    """

    # Along any axis but the first. A batch often changes alone, and some models take ten times as long to
    # trace with symbols for the other axes.
    _has_varied = False

    def __ior__(self, other: Self) -> Self:
        if isinstance(self.size, tuple) and isinstance(other.size, tuple):
            # `mark_dynamic` arrives here too, as sizes that are no numbers.
            pairs = list(zip(self.size, other.size, strict=False))[1:]
            self._has_varied |= any(type(old) is type(new) is int and old != new for old, new in pairs)
        return super().__ior__(other)

    def is_size_dynamic(self, dim: int) -> bool:
        if (trace := current_trace()) is None:
            return super().is_size_dynamic(dim)
        # No other code of Faltung's runs between the making of a trace's mode and its first operator.
        if isinstance(mode := trace.output.fake_mode, FakeTensorMode):
            vars(mode)["dispatch"] = partial(_dispatch, mode)
        return self._has_varied or super().is_size_dynamic(dim)


def _dispatch(mode: FakeTensorMode, op: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
    """A convolution's guards are about errors, which the recorder finds too, and about PyTorch's kernels.

    Those differ only in the layout that they give a channels-last volume.
    """
    assert mode.shape_env is not None
    is_free = op is torch.ops.aten.convolution.default and all(
        x.ndim < 5 or x.is_contiguous() for x in args[:2]
    )
    with mode.shape_env.suppress_guards() if is_free else nullcontext():
        return FakeTensorMode.dispatch(mode, op, types, args, kwargs)
