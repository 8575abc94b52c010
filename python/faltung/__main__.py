"""The `faltung` command of an installed package."""

import os
import signal
import sys
from pathlib import Path

from . import _runtime


def main() -> None:
    # Python ignores these signals, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(_runtime.__file__).parent / "bin" / "faltung", ["faltung", *sys.argv[1:]])


if __name__ == "__main__":
    main()
