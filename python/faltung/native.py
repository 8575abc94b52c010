"""`native.compiler` is the extension module that loads LLVM, so it is imported when it is first used."""

from typing import TYPE_CHECKING

from .forking import delaying_forks

if TYPE_CHECKING:
    from . import _compiler

    compiler = _compiler
else:

    def __getattr__(name):
        if name != "compiler":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with delaying_forks():
            from . import _compiler
        globals()[name] = _compiler
        return _compiler
