"""Makes the program for a tape. The StableHLO of a tape that any process has lowered comes from the cache."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import torch

from ..options import Options
from . import disk_cache
from .attempt import Attempt
from .blueprint import Blueprint
from .layouts import order_of
from .program import Argument, Output, Program, ProgramBuilder, Role, parameters_among
from .recording.functional import make_functional


class TapeCompiler:
    def __init__(
        self, attempt: Attempt, roles: Sequence[Role], outputs: Sequence[int], constants: Sequence[int]
    ) -> None:
        """`roles` is for the tape's sources. PyTorch computes the `constants`, which count as weights."""
        self._tape, self._locate = attempt.recorder.tape, attempt.locator().locate
        self._outputs, self._constants, self._device = outputs, constants, self._tape.device()
        self._computed = [number for number in outputs if number not in constants]
        self._geometries = [self._tape.entries[number].geometry for number in self._computed]
        with torch.no_grad():
            self._values = self._tape.evaluate(list(constants)) if constants else []
        # A constant has no name, or it would depend on whether the model keeps it yet.
        self._arguments = [
            *(x._replace(name="") if x.is_constant else x for x in attempt.describe_sources(roles)),
            *(Argument("", Role.WEIGHT, order_of(value), True) for value in self._values),
        ]

    def lower(self, options: Options) -> Blueprint | ProgramBuilder:
        """The second is for a tape that is more than one StableHLO function of its sources."""
        key = self._key() if options.uses_cache else None
        if key and (found := disk_cache.find(key)):
            return Blueprint.from_json(found)
        trace = make_functional(self._tape, self._computed, self._locate, self._constants)
        builder = ProgramBuilder(trace, self._arguments, self._geometries)
        blueprint = builder.blueprint()
        if key and blueprint:
            disk_cache.keep(key, blueprint)
        return blueprint or builder

    def compile(self, lowered: Blueprint | ProgramBuilder, options: Options) -> Program:
        if isinstance(lowered, ProgramBuilder):
            return self._add_constants(lowered.compile(self._device, options))
        step = lowered.compile_on(self._device, options, parameters_among(self._arguments))
        slots = [port.slot for port in lowered.results]
        outputs = list(map(partial(Output.of_compiled, device=self._device), slots, self._geometries))
        return self._add_constants(Program([step], len(self._arguments) + len(slots), [], outputs))

    def _key(self) -> bytes | None:
        """Covers all that the lowering reads. It reads no tensor's values."""
        steps = self._tape.steps
        if not all(disk_cache.is_pytorchs_own(step.form.op) for step in steps if step.form):
            return None
        arguments = [(name, role.name, *rest) for name, role, *rest in self._arguments]
        locations = [self._locate(step.place)[:] for step in steps]
        return disk_cache.key_of(self._tape.key(), arguments, self._outputs, self._constants, locations)

    def _add_constants(self, program: Program) -> Program:
        """The model gets copies, which it may change."""
        program.constants = [*self._values, *program.constants]
        for position, number in enumerate(self._outputs):
            if number in self._constants:
                slot = len(self._tape.sources) + self._constants.index(number)
                program.outputs.insert(position, Output(slot, self._tape.entries[number].geometry, True))
        return program
