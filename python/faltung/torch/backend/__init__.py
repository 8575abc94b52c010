"""The back end of `torch.compile(model, backend="faltung", options=...)`."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from torch import fx

from ...options import Options
from ..engine import Engine
from .graph import CompiledGraph
from .recompile_limit import warn_at_limit
from .tracing import before_each_trace, current_trace
from .varying_sizes import anticipate_sizes

# Each lives as long as one of its graphs.
_engines: weakref.WeakValueDictionary[Hashable, Engine] = weakref.WeakValueDictionary()


def compile_graph(
    graph: fx.GraphModule,
    examples: Sequence[Any],
    options: dict[str, Any] | None = None,
    mode: str | None = None,
    name: str | None = None,
) -> Callable[..., Any]:
    """`mode` and `name` are for Inductor, and are accepted so that changing the back end is the only edit."""
    return CompiledGraph(graph, examples, _engine_for(Options.from_keywords(options or {})))


def _engine_for(options: Options) -> Engine:
    """The graphs of a function share their programs, so a symbolic one finds those of the static one."""
    engine = Engine(options, is_backend=True)
    if (trace := current_trace()) is None:
        return engine
    # Not the code itself, which keeps its graphs alive.
    place = trace.f_code.co_filename, trace.f_code.co_firstlineno, trace.f_code.co_name
    return _engines.setdefault((place, frozenset(options.texts.items())), engine)


# `torch.compiler.reset()` calls this.
compile_graph.reset = _engines.clear  # type: ignore[attr-defined]

before_each_trace(warn_at_limit, anticipate_sizes)
