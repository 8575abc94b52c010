"""The keywords that every way of compiling takes. The compiler declares them, and reads their text."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from . import native
from .errors import Error

OptionValue = str | int | float | bool | None


@dataclass(frozen=True)
class Options:
    """Those of the command, with the same meanings. None stands for the default."""

    texts: Mapping[str, str | None]

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, OptionValue], target: str | None = None) -> Options:
        """Checks them at once, though the first compilation may come much later."""
        if misplaced := sorted(keywords.keys() & {"target", "entry", "argument_types"}):
            raise TypeError(f"only faltung.compile takes {', '.join(misplaced)}")
        try:
            native.compiler.check_options(dict.fromkeys(keywords))
        except Error as unknown_name:
            raise TypeError(str(unknown_name)) from None
        options = cls.unchecked(**keywords, target=target)
        native.compiler.check_options(dict(options.texts))
        return options

    @classmethod
    def unchecked(cls, **keywords: OptionValue) -> Options:
        """For the runtime, which checks its own without loading the compiler."""
        return cls({name: _text_of(value) for name, value in keywords.items()})


def _text_of(value: OptionValue) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else str(value)
