"""Opens TTNN's mock device, which validates ops without computing, and runs some programs on it.

It opens only where Tenstorrent's sfpi toolchain is installed, which the ttnn package does not bring.
"""

import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from convolution_cases import Axis, Convolution, module_of

FALTUNG = Path(__file__).resolve().parents[3] / "build/bin/faltung"
ONE_WORMHOLE_CHIP = """
arch: {0: wormhole_b0}
chips: {0: [0, 0, 0, 0]}
ethernet_connections: []
chips_with_mmio: [{0: 0}]
harvesting: {0: {noc_translation: true, harvest_mask: 64}}
boardtype: {0: n150}
boards: [[{board_id: 0x100018000000000}, {board_type: n150}, {chips: [0]}]]
chip_unique_ids: {0: 1}
asic_locations: {0: 0}
"""
AXES = [[Axis(8, 1)] * 2, [Axis(8, 3, low=2, high=1, input_dilation=2)] * 2, [Axis(8, 3, low=1, high=1)] * 3]
CASES = [Convolution(axes, inputs=32, outputs=32, element="bf16", result_element="bf16") for axes in AXES]


def main():
    Path("cluster.yaml").write_text(ONE_WORMHOLE_CHIP)
    os.environ["TT_METAL_MOCK_CLUSTER_DESC_PATH"] = str(Path("cluster.yaml").resolve())
    os.environ.setdefault("TT_LOGGER_LEVEL", "fatal")
    import torch
    import ttnn

    try:
        device = ttnn.open_device(device_id=0, l1_small_size=32768)
    except RuntimeError as error:
        if "sfpi not found" not in str(error):
            raise
        print("The mock device did not open, since sfpi is not installed. No op was validated on it.")
        return

    Path("model.mlir").write_text(module_of(CASES))
    inputs = [torch.zeros(shape) for case in CASES for shape in case.shapes[:2]]
    for mode in ("conv2d", "native"):
        subprocess.run(
            [FALTUNG, "compile", "model.mlir", "--target", "ttnn", "--conv3d", mode, "-o", "model.py"],
            check=True,
        )
        program = runpy.run_path("model.py")
        results = program["forward"](program["prepare"]({}, device), inputs, device)
        assert [list(y.shape) for y in results] == [case.shapes[2] for case in CASES]
    ttnn.close_device(device)
    print("The mock device accepted the programs.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)  # The library writes its logs into the current folder.
        main()
