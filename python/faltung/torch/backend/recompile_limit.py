"""Says so when TorchDynamo stops tracing a function, which it only logs."""

from __future__ import annotations

import warnings

from torch._dynamo import config, external_utils
from torch._dynamo.cache_size import exceeds_recompile_limit
from torch._dynamo.resume_execution import TORCH_DYNAMO_RESUME_IN_PREFIX

from ...errors import FallbackWarning
from .tracing import Frame


def warn_at_limit(frame: Frame) -> None:
    """This happens once for a function, since TorchDynamo does not consider it again."""
    is_exceeded, limit = exceeds_recompile_limit(frame.cache_size, frame.compile_id)
    is_error = frame.one_graph or config.fail_on_recompile_limit_hit
    if is_exceeded and not is_error:
        warnings.warn_explicit(
            f"faltung: TorchDynamo has reached its {limit} of {getattr(config, limit)} for "
            f"{_name_of(frame)}, so new kinds of calls run in PyTorch; raise torch._dynamo.config.{limit}, "
            "or use faltung.compile, which has no such limit",
            FallbackWarning,
            frame.code.co_filename,
            frame.code.co_firstlineno,
        )


def _name_of(frame: Frame) -> str:
    code = frame.code
    if code.co_filename == external_utils.__file__:
        # PyTorch's own modules and functions are traced through one wrapper.
        wrapped = frame.locals.get("fn")
        return getattr(wrapped, "__qualname__", type(wrapped).__qualname__)
    if code.co_name.startswith(TORCH_DYNAMO_RESUME_IN_PREFIX):
        function, _, line = code.co_name.removeprefix(f"{TORCH_DYNAMO_RESUME_IN_PREFIX}_").rpartition("_at_")
        return f"{function} after its graph break in line {line}"
    return code.co_qualname
