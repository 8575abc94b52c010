"""The check for types that are defined twice. `make lint` runs it on the sources."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "check_definitions.py"


@pytest.mark.parametrize(
    ("other", "clashes"),
    [
        ("namespace a::b {\nstruct Span {", True),
        ("namespace a {\nnamespace b {\nclass Span : public Base {", True),
        ("namespace a::b {\nnamespace {\n} // namespace\nenum class Span { Wide };", True),
        ("namespace a::b {\nnamespace {\nstruct Span {", False),
        ("namespace a::c {\nstruct Span {", False),
        ("namespace a::b {\nstruct Span;", False),
        ("namespace a::b {\nstruct Outer {\n  struct Span {", False),
    ],
)
def test_clashes(tmp_path, other, clashes):
    (tmp_path / "A.h").write_text("namespace a::b {\nstruct Span {};\n} // namespace a::b\n")
    (tmp_path / "B.cpp").write_text(other)
    command = [sys.executable, SCRIPT, "A.h", "B.cpp"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.returncode == clashes
    assert ("a::b::Span is also defined in A.h" in result.stderr) == clashes
