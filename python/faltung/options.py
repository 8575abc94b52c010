"""The keywords that every way of compiling takes. The compiler checks their values, as text."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

from . import native


class Keywords(TypedDict, total=False):
    """The command's options, with the same meanings. None stands for the default."""

    threads: int | None
    math: str | None
    memory_limit: int | str | None
    cpu: str | None
    conv3d: str | None
    chip: str | os.PathLike[str] | None
    profile: str | os.PathLike[str] | Mapping[str, Any] | None
    opset: int | None
    external_weights: bool | None
    no_cache: bool | None
    cores: int | None
    tune: bool | None


@dataclass(frozen=True)
class Options:
    texts: dict[str, str | None]

    @property
    def uses_cache(self) -> bool:
        return self.texts.get("no_cache") != "true"

    @classmethod
    def from_keywords(
        cls, keywords: Mapping[str, object], target: str | None = None, **more: object
    ) -> Options:
        """Checks them at once, though the first compilation may come much later."""
        known = Keywords.__annotations__
        if unknown := sorted(keywords.keys() - known):
            raise TypeError(f"unknown option {', '.join(unknown)}; there are {', '.join(known)}")
        options = cls.unchecked(**keywords, **more, target=target)
        native.compiler.check_options(options.texts)
        return options

    @classmethod
    def unchecked(cls, **keywords: object) -> Options:
        """For the runtime, which checks its own without loading the compiler."""
        return cls({name: _text_of(value) for name, value in keywords.items()})


def _text_of(value: object) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Mapping):
        return json.dumps(dict(value))
    return None if value is None else str(value)
