"""The exceptions and warnings that Faltung raises."""

from collections.abc import Iterable


class Error(Exception):
    """A model, a file or an argument is invalid or unsupported. The base of Faltung's exceptions."""


class UnsupportedError(Error):
    """A PyTorch model cannot be compiled, a model cannot be streamed, or a builder has met a limit."""


class FileError(Error, OSError):
    """The operating system refused something, such as opening a file."""


class OutOfMemoryError(Error, MemoryError):
    """A model needs more memory than the limit or the machine allows."""


class InternalError(Error):
    """A bug in Faltung."""


class BadIndexError(Error, IndexError):
    """A check in a model has found an index that is out of range."""


class BadValueError(Error, RuntimeError):
    """A check in a model has found values that the model does not take."""


class FallbackWarning(UserWarning):
    """Under `torch.compile`, some of the work runs in PyTorch."""


def exception_for(kind: int, message: bytes) -> Error:
    """The exception for a `faltung_error_kind`."""
    exceptions = {
        2: FileError,
        3: OutOfMemoryError,
        5: InternalError,
        6: BadIndexError,
        7: BadValueError,
        8: UnsupportedError,
    }
    return exceptions.get(kind, Error)(message.decode(errors="replace"))


def listed(items: Iterable[str], shown: int = 12) -> str:
    """For a message, such as "a, b and 3 more"."""
    names = list(items)
    return (", ".join(names[:shown]) or "none") + (
        f" and {len(names) - shown} more" if len(names) > shown else ""
    )
