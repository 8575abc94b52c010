"""Checks that no two C++ files define a type of the same name in the same namespace.

Neither compiler nor linker reports that, but the linker gives both types one copy of each template.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

# clang-format starts a line with each of these, and indents what is in a class or a function.
OPENS_NAMESPACE = re.compile(r"namespace ([\w:]*) ?\{$")
CLOSES_NAMESPACE = re.compile(r"\} // namespace")
DEFINES_TYPE = re.compile(r"(?:struct|class|union|enum(?: class)?) (?:alignas\(\w+\) )?([\w:]+)(?: |$)")


def shared_types_in(path: Path) -> Iterator[tuple[str, int]]:
    namespaces: list[str] = []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if opened := OPENS_NAMESPACE.match(line):
            namespaces.append(opened[1])
        elif CLOSES_NAMESPACE.match(line):
            namespaces.pop()
        elif (defined := DEFINES_TYPE.match(line)) and "" not in namespaces:
            yield "::".join([*namespaces, defined[1]]), number


def faults_in(paths: Iterable[Path]) -> Iterator[str]:
    first: dict[str, Path] = {}
    for path in paths:
        for name, number in shared_types_in(path):
            if first.setdefault(name, path) != path:
                yield f"{path}:{number}: {name} is also defined in {first[name]}"


if __name__ == "__main__":
    sys.exit("\n".join(faults_in(map(Path, sys.argv[1:]))) or None)
