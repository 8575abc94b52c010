"""Turns a tape into a graph without writes or shared memory, of the operators that Faltung has rules for."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple, NoReturn

import torch
from torch import Tensor, fx
from torch._decomp import _core_aten_decompositions_post_autograd, get_decompositions

from ...builder import Location
from ...errors import UnsupportedError
from ..ops import DECOMPOSED, RULES
from .dispatch import record
from .forms import Form, tensors_in, using_default
from .inference import infer_results, leaves_of
from .operators import ASSERTIONS, Kind, aten, describe, is_random
from .placeholders import Geometry, make_placeholder
from .provenance import Place
from .recorder import Recorder
from .tape import Step, Tape
from .views import Emitter, read_from_root, write_into_parent, write_into_root


@dataclass
class Trace:
    graph: fx.Graph
    # A placeholder node for each of the tape's sources, and then for each constant.
    arguments: list[fx.Node]
    constants: list[Tensor]
    # They are distinct, and none is an argument.
    outputs: list[fx.Node]


def make_functional(
    tape: Tape, outputs: Sequence[int], locate: Callable[[Place], Location], given: Sequence[int] = ()
) -> Trace:
    """`outputs` are tensors of the tape, which are taken as they are at its end.

    Those that are `given` are not computed, but count as further sources.
    """
    trace = Trace(fx.Graph(), [], [], [])
    sources = {n: _add_argument(trace, tape.entries[n].geometry) for n in (*tape.sources, *given)}
    for node in _Replay(trace, tape, sources, locate).run(outputs):
        if node.op == "placeholder" or node in trace.outputs:
            node = Emitter(trace.graph, Location(None)).node(aten.clone.default, [node], {}, node.meta["val"])
        trace.outputs.append(node)
    trace.graph.output(tuple(trace.outputs))
    for node in reversed(trace.graph.nodes):
        is_effect = node.target in ASSERTIONS or is_random(node.target)
        if node.op == "call_function" and not node.users and not is_effect:
            trace.graph.erase_node(node)
    return trace


def _add_argument(trace: Trace, geometry: Geometry) -> fx.Node:
    node = trace.graph.placeholder(f"argument{len(trace.arguments)}")
    node.meta["val"] = geometry.on("meta")
    trace.arguments.append(node)
    return node


class _Replay:
    """Each root has a current value. A view is made from its parent's when read, and a write goes back."""

    def __init__(
        self, trace: Trace, tape: Tape, sources: dict[int, fx.Node], locate: Callable[[Place], Location]
    ) -> None:
        self._trace, self._tape, self._locate = trace, tape, locate
        self._sources, self._roots = sources, dict(sources)
        self._writes: Counter[int] = Counter()
        self._read_roots: set[int] = set()
        self._origins: dict[int, Step] = {}
        # By a view's number and the number of writes to its root.
        self._views: dict[tuple[int, int], fx.Node] = {}

    def run(self, outputs: Sequence[int]) -> list[fx.Node]:
        steps = self._tape.steps_for(outputs, with_effects=True)
        read = [*outputs, *(number for step in steps for number in step.operands)]
        self._read_roots = {self._tape.entries[number].root for number in read}
        for step in steps:
            if step.form is None:
                destination, value = step.operands
                self._write(
                    destination, self._convert(self._read(value, step.place), destination, step), step
                )
            elif describe(step.form.op).kind is not Kind.VIEW:
                for number, node in self._apply(step, step.form).items():
                    self._roots[number] = self._sources.get(number, node)
            elif step.form.op is not aten.as_strided.default:
                self._origins.update(dict.fromkeys(step.results, step))
        return [self._read(number, Place()) for number in outputs]

    def _emitter(self, place: Place) -> Emitter:
        return Emitter(self._trace.graph, self._locate(place))

    def _read(self, number: int, place: Place) -> fx.Node:
        entry = self._tape.entries[number]
        if number in self._roots:
            return self._roots[number]
        writes = self._writes[entry.root]
        if (number, writes) not in self._views:
            if (origin := self._origins.get(number)) and origin.form:
                for result, value in self._apply(origin, origin.form).items():
                    self._views[result, writes] = value
            else:
                root, whole = self._tape.entries[entry.root], self._roots[entry.root]
                self._views[number, writes] = read_from_root(self._emitter(place), root, whole, entry)
        return self._views[number, writes]

    def _convert(self, value: fx.Node, destination: int, step: Step) -> fx.Node:
        dtype, shape, *_ = self._tape.entries[destination].geometry
        if value.meta["val"].dtype == dtype:
            return value
        old = self._read(destination, step.place)
        return self._emitter(step.place).call(aten.copy.default, shape, old, value)

    def _write(self, number: int, value: fx.Node, step: Step) -> None:
        entries, emit = self._tape.entries, self._emitter(step.place)
        root = entries[number].root
        if 0 in entries[number].geometry.shape:
            return
        while number != root:
            whole, origin = None, self._origins.get(number)
            if origin and origin.form:
                (parent,) = origin.operands
                before = self._read(parent, step.place)
                whole = write_into_parent(
                    emit, origin.form.op, entries[parent], before, entries[number], value
                )
            if whole is None:
                parent = root
                whole = write_into_root(emit, entries[root], self._roots[root], entries[number], value)
            number, value = parent, whole
        self._roots[root] = value
        self._writes[root] += 1

    def _apply(self, step: Step, form: Form) -> dict[int, fx.Node]:
        """The values of the results, but for some that nothing reads."""
        operands = [self._read(number, step.place) for number in step.operands]
        location = self._locate(step.place)
        if (parts := _decompose(form)) is not None:
            sources = dict(zip(parts.tape.sources, operands, strict=False))
            for number, constant in list(parts.tape.sources.items())[len(operands) :]:
                sources[number] = _add_argument(self._trace, Geometry.of(constant))
                self._trace.constants.append(constant)
            values = _Replay(self._trace, parts.tape, sources, lambda _: location).run(parts.results)
            return dict(zip(step.results, values, strict=True))

        examples = [self._tape.entries[number].geometry.on("meta") for number in step.results]
        emit, returns = Emitter(self._trace.graph, location), form.op._schema.returns
        is_single = len(returns) == 1 and isinstance(returns[0].type, torch.TensorType)
        node = emit.node(form.op, *form.arguments(operands), examples[0] if is_single else tuple(examples))
        node.meta.update(default_dtype=form.default_dtype, devices=[x.device for x in form.operands])
        if is_single:
            return {step.results[0]: node}
        positions = _positions_of_tensors(form, len(examples))
        return {
            number: emit.node(operator.getitem, [node, i], {}, example)
            for number, i, example in zip(step.results, positions, examples, strict=True)
            if self._tape.entries[number].root in self._read_roots
        }


def _positions_of_tensors(form: Form, count: int) -> Sequence[int]:
    """An operator may return None or a number among its tensors."""
    if describe(form.op).kind is Kind.VIEW:
        return range(count)
    return [i for i, leaf in enumerate(leaves_of(infer_results(form))) if isinstance(leaf, Geometry)]


class _Parts(NamedTuple):
    tape: Tape
    results: list[int]


class _NoData:
    """The host of a decomposition, which has to do without the data."""

    def run_early(self, recorder: Recorder) -> NoReturn:
        raise UnsupportedError

    def meet_obstacle(self, recorder: Recorder, what: str, place: Place, reason: str) -> NoReturn:
        raise UnsupportedError

    def allows_branches(self) -> bool:
        return False


@lru_cache(maxsize=1 << 10)
def _decompose(form: Form) -> _Parts | None:
    """PyTorch's own account of an operator that has no rule, if it has one that needs no data."""
    for_compilers = form.op.py_kernels.get(torch._C.DispatchKey.CompositeImplicitAutograd)
    if form.op in RULES or (decomposition := _decompositions().get(form.op, for_compilers)) is None:
        return None
    recorder = Recorder(_NoData())
    with torch.inference_mode(False), torch.no_grad(), using_default(form.default_dtype):
        operands = list(map(make_placeholder, form.operands))
        for operand in operands:
            recorder.number_of(operand)
        try:
            result = record(recorder, decomposition, *form.arguments(operands))
        except (UnsupportedError, RuntimeError):  # The second is for reading a placeholder.
            return None
    if result is NotImplemented:
        return None
    if describe(form.op).kind is not Kind.VIEW:
        wanted = [leaf.shape for leaf in leaves_of(infer_results(form)) if isinstance(leaf, Geometry)]
        if wanted != [tensor.shape for tensor in tensors_in(result)]:
            return None
    return _Parts(recorder.tape, [recorder.number_of(tensor) for tensor in tensors_in(result)])


@cache
def _decompositions() -> dict[Any, Callable[..., Any]]:
    return _core_aten_decompositions_post_autograd() | get_decompositions(DECOMPOSED)
