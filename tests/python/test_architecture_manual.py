"""The convolution that docs/architecture.md follows takes the way that it shows."""

import re
import shlex
import subprocess
from pathlib import Path

MANUAL = (Path(__file__).parents[2] / "docs/architecture.md").read_text()
STEPS = re.findall(r"(Adding `|`faltung-opt )([^`]+)` gives:\n\n```mlir\n([^`]*)```", MANUAL)


def test_each_listing_is_what_its_flags_give(build_folder):
    model, *listings = re.findall(r"```mlir\n([^`]*)```", MANUAL)
    assert len(STEPS) == len(listings) > 0
    flags = []
    for opening, new_flags, listing in STEPS:
        flags = (flags if opening.startswith("Adding") else []) + shlex.split(new_flags)
        tool = build_folder / "bin" / "faltung-opt"
        output = subprocess.run(
            [tool, *flags], input=model, capture_output=True, text=True, check=True
        ).stdout
        lines = map(str.strip, output.splitlines())
        for shown in listing.splitlines():
            pattern = ".*".join(re.escape(part.strip()) for part in shown.split("..."))
            assert any(re.fullmatch(pattern, line) for line in lines), f"{shown}\nis not in\n{output}"
