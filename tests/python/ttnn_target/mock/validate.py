"""Runs every program in a folder on the mock device of one chip, with zeros for its weights and inputs."""

import argparse
import ast
import json
import re
import sys
import tempfile
import traceback
from collections import defaultdict
from pathlib import Path

import torch
from mock_device import BOARDS, import_library

CHIPS = Path(__file__).resolve().parents[4] / "src/targets/ttnn/chips"


class Watch:
    """The library, with the most DRAM that is in use after any call."""

    def __init__(self, library, device):
        self.library, self.device, self.peak = library, device, 0

    def __getattr__(self, name):
        found = getattr(self.library, name)
        if not hasattr(found, "golden_function"):
            return found

        def call(*arguments, **keywords):
            result = found(*arguments, **keywords)
            dram = self.library.get_memory_view(self.device, self.library.BufferType.DRAM)
            self.peak = max(self.peak, dram.num_banks * dram.total_bytes_allocated_per_bank)
            return result

        return call


def check_description(ttnn, device, chip):
    grid = device.compute_with_storage_grid_size()
    core, dram = (ttnn.get_memory_view(device, kind) for kind in (ttnn.BufferType.L1, ttnn.BufferType.DRAM))
    found = [grid.x, grid.y, core.total_bytes_per_bank, dram.num_banks * dram.total_bytes_per_bank]
    described = json.loads((CHIPS / f"{chip}.json").read_text())
    assert found == [described[key] for key in ("core_columns", "core_rows", "core_memory", "dram")], found


def check_tensor(x, expected):
    element = {"FLOAT32": "f32", "BFLOAT16": "bf16", "INT32": "i32", "UINT32": "ui32"}.get(x.dtype.name)
    found = f"{element}[{','.join(map(str, x.shape))}] {x.layout.name.lower()}"
    assert found == expected, f"the result is {found}"
    assert x.memory_config().buffer_type.name == "DRAM", "the result is left in the cores"


class CheckComments(ast.NodeTransformer):
    """A comment after each call says what the compiler takes its result to be."""

    def __init__(self, text):
        self.lines = text.split("\n")

    def visit_Assign(self, node):
        comment = re.search(r"  # (\w+\[[\d,]*\] \w+)$", self.lines[node.end_lineno - 1])
        if not comment:
            return node
        name = ast.unparse(node.targets[0]).lstrip("(").partition(",")[0]
        check = ast.parse(f"check_tensor({name}, {comment[1]!r})").body[0]
        return [node, ast.increment_lineno(check, node.lineno - 1)]


def run(path, ttnn, device):
    """Gives the peak of DRAM. The second call uses the filters that the first has left."""
    text = path.read_text()
    program = {"check_tensor": check_tensor}
    exec(compile(CheckComments(text).visit(ast.parse(text)), path, "exec"), program)
    watch = program["ttnn"] = Watch(ttnn, device)
    program["checked"] = lambda tensor, name, shape, dtype: torch.zeros(shape, dtype=dtype)
    program["guard"] = lambda x, has_wrapped, subject: x  # What the mock device gives back is arbitrary.
    inputs = [None] * int(re.search(r"len\(inputs\) != (\d+)", text)[1])
    prepared = program["prepare"](defaultdict(int), device)
    for _ in range(1 if "\n    for i" in text.partition("def forward")[2] else 2):
        program["forward"](prepared, inputs, device)
    return watch.peak


def check_peak(name, peak, summary):
    """The figure leaves out the padding of buffers to all banks, and the windows' tables of positions."""
    number, unit = re.search(r"device memory: ([\d.]+) (\w+) at most", summary).groups()
    predicted = float(number) * 1024 ** "BKMG".index(unit[0].upper())
    print(f"{name}: {peak / 2**20:.0f} MiB, of {predicted / 2**20:.0f} predicted", flush=True)
    assert peak <= 1.05 * predicted + 2**23


def main(chip, programs, folder):
    ttnn = import_library(chip, folder)
    device = ttnn.open_device(device_id=0, l1_small_size=32768)
    check_description(ttnn, device, chip)
    paths, refused = sorted(programs.glob("*.py")), []
    for path in paths:
        try:
            peak = run(path, ttnn, device)
            if (summary := path.with_suffix(".txt")).exists():
                check_peak(f"{path.stem} on {chip}", peak, summary.read_text())
        except Exception:
            print(f"{chip}: {path.stem}", traceback.format_exc(), sep="\n", flush=True)
            refused.append(path.stem)
        device.clear_program_cache()
    ttnn.close_device(device)
    # Those of other parts of the library are about opening the device.
    warnings = set(re.findall(r"\| warning +\| +Op \| (.*)", (folder / "log").read_text()))
    print(
        f"{chip} accepts {len(paths) - len(refused)} of {len(paths)} programs",
        *refused,
        *warnings,
        sep="\n  ",
    )
    return bool(refused or warnings or not paths)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chip", choices=BOARDS)
    parser.add_argument("programs", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(**vars(parser.parse_args()), folder=Path(scratch)))
