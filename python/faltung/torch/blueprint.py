"""A compiled step before it is compiled."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

from ..compiler import Source
from ..executable import Executable
from ..options import Options
from .steps import CompiledStep, Port


class Blueprint(NamedTuple):
    """A StableHLO function and the slots of its arguments and results. It is plain data, as for JSON."""

    text: str
    inputs: list[Port]
    weights: list[Port]
    results: list[Port]

    @classmethod
    def from_json(cls, data: Any) -> Blueprint:
        text, *lists = data
        return cls(text, *([Port(slot, order and tuple(order)) for slot, order in ports] for ports in lists))

    def compile(self, options: Options, parameters: Collection[int]) -> CompiledStep:
        """`parameters` has the slots that hold an `nn.Parameter`."""
        executable = Executable.compile(Source(self.text.encode()), options)
        return CompiledStep(executable, self.inputs, self.weights, self.results, parameters)
