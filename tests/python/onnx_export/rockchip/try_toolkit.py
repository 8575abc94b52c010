"""Gives the models of write_models.py to Rockchip's compiler, and runs them on its simulator.

No device takes part: the cycles are the compiler's own estimates for the RK3588.
"""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np

CONVERT = """
import sys
import numpy as np
from rknn.api import RKNN

name = sys.argv[1]
toolkit = RKNN(verbose=True)
toolkit.config(target_platform="rk3588")
if toolkit.load_onnx(f"{name}.onnx") or toolkit.build(do_quantization=False):
    sys.exit(1)
if toolkit.export_rknn(f"{name}.rknn") or toolkit.init_runtime():
    sys.exit(1)
np.save(f"{name}-simulated.npy", toolkit.inference([np.load(f"{name}.npz")["x"]], data_format="nchw")[0])
"""
# A row of its table of layers: the op, where it runs, and the last of three counts of cycles.
ROW = re.compile(r"\] \d+ +(\w+) +\w+ +(CPU|NPU) .*? \d+/\d+/(\d+) ")
# In millions of cycles, and in megabytes.
LIMITS = {"r3d18": (100, 80), "nnunet": (10, 20), "mochi": (10, 20)}


def check(folder: Path, name: str) -> bool:
    command = [sys.executable, "-c", CONVERT, name]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    rows = ROW.findall(done.stdout + done.stderr)
    if done.returncode or not rows:
        print(f"{name}: refused\n{(done.stdout + done.stderr)[-2000:]}")
        return False
    cycles = sum(int(count) for _, _, count in rows) / 1e6
    megabytes = (folder / f"{name}.rknn").stat().st_size / 1e6
    on_cpu = Counter(op for op, place, _ in rows if place == "CPU" and not op.endswith("putOperator"))
    with np.load(folder / f"{name}.npz") as results:
        error, rounding = (
            np.abs(y - results["exact"]).max() / np.abs(results["exact"]).max()
            for y in (np.load(folder / f"{name}-simulated.npy"), results["rounded"])
        )
    print(
        f"{name}: {cycles:.0f} M cycles, {megabytes:.0f} MB, on the CPU: {dict(on_cpu) or 'nothing'}, "
        f"error {error:.1e} (PyTorch rounded to f16: {rounding:.1e})"
    )
    most_cycles, most_megabytes = LIMITS[name]
    return cycles <= most_cycles and megabytes <= most_megabytes and not on_cpu and error <= 2 * rounding


if __name__ == "__main__":
    outcomes = [check(Path(sys.argv[1]), name) for name in LIMITS]
    sys.exit(not all(outcomes))
