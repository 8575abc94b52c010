"""What the compiler does with StableHLO, whichever front end has made it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from ctypes import byref, c_size_t, sizeof
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import _runtime, c_api
from .options import Options

Profile = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class Source:
    """A model as StableHLO text or a portable artifact, and how to read it."""

    content: bytes
    name: str = "model"
    entry: str | None = None
    argument_types: str | None = None
    # What a front end knows the weights to be, by name and in the order of the arguments.
    weights: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Exported:
    """A model as text for another tool, and the weights that go with it, by name."""

    text: str
    weights: Mapping[str, Any] = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the text, whole or not at all."""
        _runtime.write_file(os.fsencode(Path(path).absolute()), self.text.encode())


def _settings(source: Source, options: Options, target: str = "cpu", conv3d: str | None = None) -> Any:
    strings = (source.name, source.entry, source.argument_types, options.math, target, options.cpu, conv3d)
    return byref(c_api.CompileOptions(sizeof(c_api.CompileOptions), *map(c_api.text, strings)))


def compile_source(source: Source, options: Options, target: str = "cpu", conv3d: str | None = None) -> bytes:
    """An artifact without weights, or a program for another target."""
    size = c_size_t(len(source.content))
    return c_api.call_for_bytes("compile", source.content, size, _settings(source, options, target, conv3d))


def legalize_source(source: Source, profile: Profile) -> str:
    spelled = json.dumps(dict(profile)) if isinstance(profile, Mapping) else os.fspath(profile)
    size, settings = c_size_t(len(source.content)), _settings(source, Options())
    return c_api.call_for_bytes("legalize", source.content, size, c_api.text(spelled), settings).decode()


def inspect_artifact(artifact: bytes, weights: list[int], options: Options) -> str:
    settings = c_api.LoadOptions(
        sizeof(c_api.LoadOptions), options.threads or 0, options.memory_limit_bytes()
    )
    report = c_api.call_for_bytes(
        "inspect", artifact, c_size_t(len(artifact)), c_api.ints(weights), byref(settings)
    )
    return report.decode(errors="replace")
