"""What the compiler does with StableHLO, whichever front end has made it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import _runtime, native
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


def _reading(source: Source) -> dict[str, str | None]:
    return {"entry": source.entry, "argument_types": source.argument_types}


def compile_source(source: Source, options: Options) -> bytes:
    """An artifact without weights, or a program for another target."""
    # The compiler leaves room for what the process holds, and these would give way anyway.
    _runtime.free_idle_workspaces()
    return native.compiler.compile(source.content, source.name, {**options.texts, **_reading(source)})


def compare_steps(first: Source, second: Source, options: Options) -> None:
    """Raises `UnsupportedError` unless two recordings of one model give the same step of a stream."""
    texts = {**options.texts, **_reading(first)}
    native.compiler.compare_steps(first.content, second.content, first.name, texts)


def legalize_source(source: Source, profile: Profile, options: Options) -> str:
    spelled = json.dumps(dict(profile)) if isinstance(profile, Mapping) else os.fspath(profile)
    texts = {**options.texts, **_reading(source)}
    return native.compiler.legalize(source.content, source.name, spelled, texts).decode()
