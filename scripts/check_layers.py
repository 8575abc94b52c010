"""Checks that includes point one way, and that the shared layers name no target."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# What each folder of src may include, and through that, all that those may.
BELOW = {
    "runtime": [],
    "support": ["runtime"],
    "tensor_files": ["support"],
    "stablehlo": ["support"],
    "recipes": ["stablehlo"],
    "conv": ["stablehlo"],
    "graph": ["recipes", "conv"],
    "onnx": ["graph", "conv"],
    "kernel": ["graph", "conv"],
    "targets": ["kernel", "onnx"],
    "driver": ["targets"],
    "api": ["driver", "tensor_files"],
}
LIST_OF_TARGETS = Path("driver/Targets.cpp")
SHARED_BY_TARGETS = ("kernel", "driver")


def reach_of(layer: str) -> set[str]:
    return {layer}.union(*map(reach_of, BELOW[layer]))


def target_of(path: Path) -> str | None:
    return path.parts[1] if path.parts[0] == "targets" and len(path.parts) > 2 else None


def may_include(file: Path, header: Path) -> bool:
    if target := target_of(header):
        return target == target_of(file) or file == LIST_OF_TARGETS
    layer = header.parts[0]
    return layer != ".." and (layer not in BELOW or layer in reach_of(file.parts[0]))


def words_of(line: str) -> set[str]:
    """Those inside identifiers too."""
    return {word.lower() for word in re.findall(r"[A-Z]+(?=s\b)|[A-Z]?[a-z]+|[A-Z]+(?![a-z])", line)}


def faults_in(src: Path) -> Iterator[str]:
    # A target may write a format that is a layer too, and that the driver reads.
    targets = {path.name for path in (src / "targets").iterdir() if path.is_dir()} - BELOW.keys()
    for path in sorted(path for ending in ("h", "cpp", "td") for path in src.rglob(f"*.{ending}")):
        file = path.relative_to(src)
        if file.parts[0] not in BELOW:
            yield f"{path}: its folder has no place among the layers in {Path(__file__).name}"
            continue
        is_shared = file.parts[0] in SHARED_BY_TARGETS and file != LIST_OF_TARGETS
        for number, line in enumerate(path.read_text().splitlines(), 1):
            include = re.match(r'\s*#?\s*include\s*["<]([^">]+)', line)
            if include and not may_include(file, Path(include[1])):
                yield f"{path}:{number}: {file.parent} may not include {include[1]}"
            elif is_shared:
                for target in sorted(t for t in targets if {t, f"{t}s"} & words_of(line)):
                    yield f"{path}:{number}: this names the target '{target}'; ask the target instead"


if __name__ == "__main__":
    src = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent / "src"
    sys.exit("\n".join(faults_in(src)) or None)
