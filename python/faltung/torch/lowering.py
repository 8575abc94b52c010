"""Lowers ATen ops to StableHLO through the builder."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, fx

from ..builder import Builder, Value
from ..errors import Error, InternalError, UnsupportedError
from .layouts import Order, inverse
from .ops import RULES
from .ops.bounds import note_bounds
from .ops.table import COMPLEX_RULES, DTYPES, Site
from .recording.forms import using_default
from .recording.provenance import location_of

# Checks of types and shapes, which tracing has made already.
_SETTLED = {torch.ops.aten._assert_tensor_metadata.default}
# The builder's limits. A value beyond them cannot even be an argument.
_MAX_RANK, _MAX_ELEMENTS = 32, 2**48


def operations_of(graph: fx.Graph) -> list[fx.Node]:
    """The nodes that compute. Those that pick from a tuple go with the node that makes it."""
    return [
        node
        for node in graph.nodes
        if node.op not in ("placeholder", "output") and node.target not in _SETTLED and not _is_pick(node)
    ]


def picks_of(node: fx.Node) -> list[fx.Node]:
    return [user for user in node.users if _is_pick(user)]


def readers_of(node: fx.Node) -> list[fx.Node]:
    return [user for user in node.users if user.target not in _SETTLED]


def _is_pick(node: fx.Node) -> bool:
    return node.target is operator.getitem


def _has_complex_values(node: fx.Node) -> bool:
    examples = (value.meta.get("val") for value in (*node.all_input_nodes, node, *picks_of(node)))
    return any(isinstance(example, Tensor) and example.is_complex() for example in examples)


def fault_of(example: Any) -> str | None:
    """Why a value of the graph cannot be in a compiled model."""
    if not isinstance(example, Tensor):
        return "it depends on a Python value that is only known when the model runs"
    if example.dtype not in DTYPES:
        return f"the type {example.dtype} is not supported"
    if not all(isinstance(size, int) for size in example.shape):
        return "a shape depends on the data"
    if example.ndim > _MAX_RANK:
        return f"a tensor has rank {example.ndim}, but the limit is {_MAX_RANK}"
    if (count := math.prod(max(size, 1) for size in example.shape)) > _MAX_ELEMENTS:
        return f"a tensor has {count} elements, but the limit is {_MAX_ELEMENTS}"
    return None


class Lowering:
    """One StableHLO function under construction.

    With `checks`, it fails when it is called where PyTorch would, as for an index that is out of range.
    """

    def __init__(self, checks: bool = True) -> None:
        self._builder = Builder()
        self._checks = checks
        self._values: dict[fx.Node, Value] = {}
        self._bounds: dict[Value, tuple[int, int]] = {}
        # Why each node that could not be lowered is unsupported.
        self.failures: dict[fx.Node, str] = {}

    def add_argument(
        self,
        node: fx.Node,
        name: str,
        order: Order = None,
        is_weight: bool = False,
        is_constant: bool = False,
    ) -> None:
        """A constant is a weight that is not in the model's `state_dict`."""
        example = node.meta["val"]
        add = self._builder.parameter if is_weight else self._builder.input
        with self._builder.at(None):
            shape = example.shape if order is None else [example.shape[axis] for axis in order]
            value = add(DTYPES[example.dtype], shape, name or None)
            if is_constant:
                self._builder.mark_constant(value)
            self._values[node] = value if order is None else self._builder.transpose(value, inverse(order))

    def lower(self, nodes: Iterable[fx.Node]) -> None:
        """Goes on after an unsupported node, so as to find them all."""
        for node in nodes:
            place = location_of(node)
            try:
                with self._builder.at(*place), using_default(node.meta.get("default_dtype")):
                    self._lower(node)
            except UnsupportedError as error:
                # The builder's own refusals start with the place, which `describe_failures` gives.
                self.failures[node] = str(error).split("error: ", 1)[-1].removeprefix(f"in {place.scope}: ")
                for result in (node, *picks_of(node)):
                    if not fault_of(result.meta.get("val")):
                        self.add_argument(result, result.name)
            except Error as error:
                raise InternalError(f"a bug in Faltung's rule for {node.target}: {error}") from error

    def finish(
        self, outputs: Sequence[tuple[fx.Node, Order]], names: Sequence[str | None] | None = None
    ) -> str:
        with self._builder.at(None):
            values = [
                self._values[node] if order is None else self._builder.transpose(self._values[node], order)
                for node, order in outputs
            ]
            return self._builder.finish(*values, names=names)

    def _lower(self, node: fx.Node) -> None:
        rule = RULES.get(node.target) or RULES.get(str(node.target))
        if _has_complex_values(node):
            rule = COMPLEX_RULES.get(node.target)
            if rule is None:
                raise UnsupportedError("it is not supported for complex numbers")
        if rule is None:
            is_random = torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())
            raise UnsupportedError("it draws random numbers; is the model in eval mode?" if is_random else "")
        picks = [pick for pick in picks_of(node) if pick.users]
        results = picks if isinstance(node.meta.get("val"), (tuple, list)) else [node]
        if not node.target._schema.returns:  # type: ignore[union-attr]
            results = []
        for value in (*node.all_input_nodes, *results):
            if value not in self._values and (fault := fault_of(value.meta.get("val"))):
                raise UnsupportedError(fault)

        value_of: Any = self._values.__getitem__
        args, kwargs = fx.node.map_arg((node.args, node.kwargs), value_of)
        site = Site(self._builder, node, self._bounds, self._checks)
        lowered = rule(site, *args, **kwargs)
        for result in results:
            value, example = lowered if result is node else lowered[result.args[1]], result.meta["val"]
            if value is None:
                raise UnsupportedError(f"its result {result.args[1]} is not supported")
            if value.shape != tuple(example.shape):
                raise Error(f"it gave {value}, but PyTorch has the shape {list(example.shape)}")
            self._values[result] = self._builder.convert(value, DTYPES[example.dtype])
            note_bounds(site, self._values[result], args, kwargs)


def describe_failures(failures: dict[fx.Node, str]) -> str:
    """A line for each op and place."""
    lines = []
    for node, reason in failures.items():
        name = getattr(node.target, "__name__", node.target)
        lines.append(f"  {name} at {location_of(node)}" + (f": {reason}" if reason else ""))
    return "\n".join(dict.fromkeys(lines))
