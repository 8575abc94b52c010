"""Opens TTNN's mock device, which checks each call's arguments and memory, and computes nothing."""

import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

TOOLCHAIN = Path(__file__).parent / "toolchain"

# One chip of each kind that Faltung has built in, with the cores that it lacks.
BOARD = """
arch: {{0: {architecture}}}
chips: {{0: [0, 0, 0, 0]}}
ethernet_connections: []
chips_with_mmio: [{{0: 0}}]
harvesting: {{0: {{noc_translation: true, {lacking}}}}}
boards: [[{{board_id: {number}}}, {{board_type: {board}}}, {{chips: [0]}}]]
chip_unique_ids: {{0: 1}}
asic_locations: {{0: 0}}
"""
BOARDS = {
    "wormhole": BOARD.format(
        architecture="wormhole_b0", board="n150", number=0x100018000000000, lacking="harvest_mask: 64"
    ),
    "wormhole-n300": BOARD.format(
        architecture="wormhole_b0", board="n150", number=0x100018000000000, lacking="harvest_mask: 65"
    ),
    "blackhole": BOARD.format(
        architecture="blackhole",
        board="p100",
        number=0x43 << 36,
        lacking="harvest_mask: 192, dram_harvesting_mask: 8, eth_harvesting_mask: 16383, "
        "pcie_harvesting_mask: 2",
    ),
}


def make_runtime_root(root):
    """The installed package, as links, with the stand-in where the library looks for its toolchain."""
    package = Path(find_spec("ttnn").origin).parent
    programs = root / "runtime/sfpi/compiler/bin"
    programs.mkdir(parents=True)
    for part in ("tt_metal", "ttnn", "runtime/hw"):
        (root / part).symlink_to(package / part)
    shutil.copy(TOOLCHAIN / "compiler.sh", programs / "riscv-tt-elf-g++")
    (programs / "version").write_text("riscv-tt-elf-g++ (tenstorrent/sfpi:7.89.0[1050]) 15.1.0\n")
    build = ["clang-22", "--target=riscv32", "-march=rv32i", "-nostdlib", "-fuse-ld=lld", "-Wl,-q,-n"]
    sources = ["-T", TOOLCHAIN / "kernel.ld", TOOLCHAIN / "kernel.s"]
    subprocess.run([*build, *sources, "-o", programs / "kernel.elf"], check=True)


def import_library(chip, folder):
    """A process can do this once, and before anything else imports `ttnn`. Its files go into `folder`."""
    make_runtime_root(folder / "root")
    (folder / "board.yaml").write_text(BOARDS[chip])
    os.environ.update(
        TT_METAL_RUNTIME_ROOT=str(folder / "root"),
        TT_METAL_MOCK_CLUSTER_DESC_PATH=str(folder / "board.yaml"),
        TT_METAL_CACHE=str(folder / "cache"),
        TT_METAL_LOGS_PATH=str(folder),
        TT_METAL_INSPECTOR="0",  # It would listen on a port.
        TT_METAL_DISABLE_BACKTRACE="1",
        TT_LOGGER_FILE=str(folder / "log"),
        LOGURU_LEVEL="ERROR",
    )
    import ttnn

    return ttnn
