"""A compiled step before it is compiled."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

import torch

from ..compiler import Source
from ..executable import Executable
from ..options import Options
from .gpu.step import GpuStep
from .steps import CompiledStep, Port, Step


class Blueprint(NamedTuple):
    """A StableHLO function and the slots of its arguments and results. It is plain data, as for JSON."""

    text: str
    inputs: list[Port]
    weights: list[Port]
    results: list[Port]
    # Of all arguments. An empty one is no name.
    names: list[str]
    input_bytes: int

    @classmethod
    def from_json(cls, data: Any) -> Blueprint:
        text, *lists, names, input_bytes = data
        inputs, weights, results = ([Port(slot, x and tuple(x)) for slot, x in ports] for ports in lists)
        return cls(text, inputs, weights, results, names, input_bytes)

    def compile_on(self, device: torch.device, options: Options, parameters: Collection[int]) -> Step:
        if device.type == "cpu":
            return self.compile(options, parameters)
        return GpuStep(self, device, options, parameters)

    def compile(self, options: Options, parameters: Collection[int]) -> CompiledStep:
        """For the CPU. `parameters` has the slots that hold an `nn.Parameter`."""
        executable = Executable.compile(Source(self.text.encode()), options)
        return CompiledStep(executable, self.inputs, self.weights, self.results, parameters)
