"""Compiles a trace into the steps that make a call."""

from __future__ import annotations

import enum
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, groupby
from typing import Any, NamedTuple

import torch
from torch import Tensor, fx

from ..builder import Location
from ..compiler import Source
from ..errors import UnsupportedError
from ..options import Options
from .bindings import Bindings
from .blueprint import Blueprint
from .layouts import Order, is_dense, order_of
from .lowering import Lowering, describe_failures, fault_of, operations_of, picks_of, readers_of
from .recording.functional import Trace
from .recording.placeholders import Geometry
from .recording.provenance import location_of
from .steps import CompiledStep, Port, PyTorchStep, ReleaseStep, Step


class Role(enum.Enum):
    INPUT = enum.auto()
    # Both are prepared. Only a weight that is not an `nn.Parameter` may turn out to be state.
    WEIGHT = enum.auto()
    PARAMETER = enum.auto()


class Argument(NamedTuple):
    name: str
    role: Role
    order: Order
    # Whether it is missing from the model's `state_dict`, so that new weights cannot be expected to have it.
    is_constant: bool = False


class Output(NamedTuple):
    slot: int
    geometry: Geometry
    needs_copy: bool

    @classmethod
    def of_compiled(cls, slot: int, geometry: Geometry, device: torch.device) -> Output:
        """A compiled step gives dense tensors, on its own device."""
        return cls(slot, geometry, geometry.device != device or not is_dense(geometry.on("meta")))


@dataclass
class Program:
    """A tape, compiled. It takes the tape's sources, and gives tensors that have memory of their own."""

    steps: list[Step]
    slot_count: int
    constants: list[Tensor]
    outputs: list[Output]

    @cached_property
    def compiled_steps(self) -> list[Bindings[Any]]:
        steps: Sequence[object] = self.steps
        return [step for step in steps if isinstance(step, Bindings)]

    @property
    def unsteady_slots(self) -> set[int]:
        return {slot for step in self.compiled_steps for slot in step.unsteady_slots}

    def __call__(self, sources: Sequence[Tensor]) -> list[Tensor]:
        slots: list[Any] = [*sources, *self.constants]
        slots += [None] * (self.slot_count - len(slots))
        for step in self.steps:
            step(slots)
        return [_conform(slots[slot], geometry, needs_copy) for slot, geometry, needs_copy in self.outputs]


def _conform(value: Tensor, geometry: Geometry, needs_copy: bool) -> Tensor:
    if needs_copy:
        return geometry.allocate().copy_(value)
    # The strides of an axis with one element may differ. A permuted tensor is a view, which eager's is not.
    is_exact = value._base is None and value.stride() == geometry.strides
    return value if is_exact else geometry.over(value.untyped_storage())


@dataclass
class Piece:
    """A run of nodes as one StableHLO function."""

    lowering: Lowering
    inputs: list[Port]
    weights: list[Port]
    outputs: list[tuple[fx.Node, Order]]
    names: list[str] = field(default_factory=list)
    input_bytes: int = 0

    def source(self, result_names: Sequence[str | None] | None = None) -> Source:
        return Source(self.lowering.finish(self.outputs, result_names).encode())


class ProgramBuilder:
    """Lowers a trace at once. `failures` then lists the nodes that only PyTorch can run."""

    def __init__(
        self,
        trace: Trace,
        arguments: Sequence[Argument],
        outputs: Sequence[Geometry],
        signature: Sequence[int] | None = None,
        checks: bool = True,
    ) -> None:
        """`arguments` describes the tape's sources.

        `signature` lists those that the whole model takes, in order. By default it takes those that it reads.
        """
        self._trace, self._checks = trace, checks
        constants = [Argument(f"table.{i}", Role.WEIGHT, None, True) for i in range(len(trace.constants))]
        self.arguments = [*arguments, *constants]
        self._argument_of = dict(zip(trace.arguments, self.arguments, strict=True))
        # A node gets a slot once something refers to it.
        first_slots = {node: slot for slot, node in enumerate(trace.arguments)}
        self._slot_of = defaultdict(count(len(first_slots)).__next__, first_slots)
        self._geometries = dict(zip(trace.outputs, outputs, strict=True))
        self._nodes = operations_of(trace.graph)

        listed = [trace.arguments[slot] for slot in signature or ()]
        read = [x for node in self._nodes for x in node.all_input_nodes if x.op == "placeholder"]
        taken = [*dict.fromkeys([*listed, *read])]
        self.whole = self._lower(self._nodes, taken, [node for node in trace.outputs if _fits(node)])
        self.failures = self.whole.lowering.failures

    def require_support(self) -> None:
        if self.failures:
            raise refusal(describe_failures(self.failures))

    def compile(
        self, device: torch.device, options: Options, result_names: Sequence[str | None] | None = None
    ) -> Program:
        """Unsupported nodes run in PyTorch, between compiled runs of the others."""
        if self.failures:
            steps = self._split(device, options)
        else:
            steps = [self._compile(self.whole, device, options, result_names)] if self._nodes else []
        from_pytorch = {made for node in self.failures for made in (node, *picks_of(node))}
        outputs = [
            Output(self._slot_of[node], geometry, True)
            if node in from_pytorch
            else Output.of_compiled(self._slot_of[node], geometry, device)
            for node, geometry in self._geometries.items()
        ]
        return Program(steps, len(self._slot_of), self._trace.constants, outputs)

    def blueprint(self) -> Blueprint | None:
        """If the program is one compiled step, and has no constants of its own."""
        is_one_step = self._nodes and not self.failures and not self._trace.constants
        return self._blueprint_of(self.whole, None) if is_one_step else None

    def compile_whole(self, options: Options, result_names: Sequence[str | None] | None) -> CompiledStep:
        """For the CPU."""
        return self._blueprint_of(self.whole, result_names).compile(options, parameters_among(self.arguments))

    def first_reader_of(self, slot: int) -> Location:
        return location_of(readers_of(self._trace.arguments[slot])[0])

    def _lower(self, nodes: list[fx.Node], arguments: list[fx.Node], outputs: list[fx.Node]) -> Piece:
        def describe(node: fx.Node) -> Argument:
            return self._argument_of.get(node) or Argument(node.name, Role.INPUT, order_of(node.meta["val"]))

        piece = Piece(Lowering(self._checks), [], [], [])
        for node in sorted(filter(_fits, arguments), key=lambda node: describe(node).role is not Role.INPUT):
            name, role, order, is_constant = describe(node)
            is_weight = role is not Role.INPUT
            piece.lowering.add_argument(node, name, order, is_weight, is_weight and is_constant)
            (piece.weights if is_weight else piece.inputs).append(Port(self._slot_of[node], order))
            piece.names.append(name)
            piece.input_bytes += 0 if is_weight else node.meta["val"].nbytes
        piece.lowering.lower(nodes)
        for node in outputs:
            example = self._geometries[node].on("meta") if node in self._geometries else node.meta["val"]
            piece.outputs.append((node, order_of(example)))
        return piece

    def _compile(
        self, piece: Piece, device: torch.device, options: Options, names: Sequence[str | None] | None = None
    ) -> Step:
        return self._blueprint_of(piece, names).compile_on(device, options, parameters_among(self.arguments))

    def _blueprint_of(self, piece: Piece, names: Sequence[str | None] | None) -> Blueprint:
        results = [Port(self._slot_of[node], order) for node, order in piece.outputs]
        text = piece.lowering.finish(piece.outputs, names)
        return Blueprint(text, piece.inputs, piece.weights, results, piece.names, piece.input_bytes)

    def _split(self, device: torch.device, options: Options) -> list[Step]:
        steps: list[Step] = []
        done: set[fx.Node] = set()
        for is_unsupported, group in groupby(self._nodes, self.failures.__contains__):
            nodes = list(group)
            made = [result for node in nodes for result in (node, *picks_of(node))]
            done.update(made)
            read = list(dict.fromkeys(operand for node in nodes for operand in node.all_input_nodes))
            if is_unsupported:
                steps += [PyTorchStep(node, self._slot_of, device) for node in made]
            else:
                inside = set(made)
                outputs = [node for node in made if not inside.issuperset(readers_of(node))]
                piece = self._lower(nodes, [node for node in read if node not in inside], outputs)
                steps.append(self._compile(piece, device, options))
            unused = [
                node for node in read + made if node.op != "placeholder" and done.issuperset(readers_of(node))
            ]
            steps.append(ReleaseStep([self._slot_of[node] for node in unused]))
        return steps


def parameters_among(arguments: Sequence[Argument]) -> set[int]:
    return {slot for slot, argument in enumerate(arguments) if argument.role is Role.PARAMETER}


def refusal(lines: str) -> UnsupportedError:
    """`lines` has one for each op."""
    count = len(lines.splitlines())
    return UnsupportedError(
        f"{f'{count} ops are' if count > 1 else 'an op is'} not supported:\n{lines}\n"
        'torch.compile(model, backend="faltung") leaves such ops to PyTorch'
    )


def _fits(node: fx.Node) -> bool:
    return fault_of(node.meta.get("val")) is None
