"""What TorchDynamo is tracing for Faltung. A back end itself is only told once a trace is over."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable, Mapping
from types import CellType, CodeType
from typing import Any, NamedTuple

from torch._dynamo import convert_frame, symbolic_convert
from torch._dynamo.cache_size import CacheSizeRelevantForFrame
from torch._dynamo.eval_frame import innermost_backend
from torch._dynamo.utils import register_hook_for_recompile_user_context
from torch._guards import CompileId


class Frame(NamedTuple):
    """A call that no graph fits, so that it is about to be traced. The names are TorchDynamo's."""

    code: CodeType
    locals: Mapping[str, Any]
    closure: tuple[CellType, ...]
    cache_size: CacheSizeRelevantForFrame
    compile_id: CompileId
    one_graph: bool


def before_each_trace(*listeners: Callable[[Frame], None]) -> None:
    """They hear nothing of other back ends."""

    def hook() -> str:
        # It is given nothing, but its caller has all of it as arguments.
        for caller, _ in traceback.walk_stack(sys._getframe()):
            if caller.f_code is convert_frame._compile.__code__:
                arguments = caller.f_locals
                for listener in listeners if _is_faltung(arguments.get("compiler_fn")) else ():
                    listener(Frame(*map(arguments.__getitem__, Frame._fields)))
                break
        return ""

    register_hook_for_recompile_user_context(hook)


def current_trace() -> symbolic_convert.InstructionTranslator | None:
    """None unless this thread is tracing for Faltung."""
    trace = getattr(symbolic_convert.tls, "current_tx", None)
    return trace if trace is not None and _is_faltung(trace.output.compiler_fn) else None


def _is_faltung(compiler: Any) -> bool:
    backend = innermost_backend(compiler)
    return getattr(getattr(backend, "compiler_fn", backend), "__module__", None) == __package__
