"""The Python file that the target "triton" writes, compiled and loaded."""

from __future__ import annotations

import importlib
import itertools
import linecache
import os
import traceback
import weakref
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from ...compiler import Source, compile_source
from ...errors import BadIndexError, BadValueError, Error
from ...options import Options

_FAILED_CHECKS: dict[type, type[Error]] = {IndexError: BadIndexError, ValueError: BadValueError}
_serial_numbers = itertools.count()


class TritonProgram:
    """It is loaded at its first use, so it can be unpickled on any machine."""

    def __init__(self, text: str) -> None:
        self._text, self._filename = text, f"<faltung-triton-{next(_serial_numbers)}>"

    @classmethod
    def compile(cls, stablehlo: str, options: Options) -> TritonProgram:
        _require_triton()
        for_triton = Options(options.texts | {"target": "triton"})
        return cls(compile_source(Source(stablehlo.encode()), for_triton).decode())

    def prepare(self, weights: Mapping[str, Tensor], device: torch.device) -> object:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as executor:
            return self._globals["prepare"](weights, device, executor=executor)

    def forward(self, prepared: object, inputs: Sequence[Tensor], device: torch.device) -> list[Tensor]:
        try:
            results: list[Tensor] = self._globals["forward"](prepared, inputs, device)
        except (IndexError, ValueError) as error:
            # Triton and PyTorch raise these too.
            *_, (origin, _) = traceback.walk_tb(error.__traceback__)
            if origin.f_globals is self._globals and type(error) in _FAILED_CHECKS:
                raise _FAILED_CHECKS[type(error)](*error.args) from None
            raise
        return results

    def __reduce__(self) -> tuple[Any, ...]:
        return TritonProgram, (self._text,)

    @cached_property
    def _globals(self) -> dict[str, Any]:
        _require_triton()
        # Triton reads a kernel's source. Without a time, the entry is never checked against a file.
        lines = self._text.splitlines(keepends=True)
        linecache.cache[self._filename] = len(self._text), None, lines, self._filename
        weakref.finalize(self, linecache.cache.pop, self._filename, None)
        names = {"__name__": "faltung_triton_program", "__file__": self._filename}
        exec(compile(self._text, self._filename, "exec", dont_inherit=True), names)
        return names


def _require_triton() -> None:
    try:
        importlib.import_module("triton")
    except ImportError as error:
        raise Error(
            f"CUDA tensors need Triton, which cannot be imported: {error}\n"
            "note: pip install 'faltung[gpu]' installs it"
        ) from None
