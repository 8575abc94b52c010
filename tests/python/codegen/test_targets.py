"""Convolutions on every CPU: their values where they can run, and their inner loops everywhere."""

import json
import platform
import random
import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from assembly import innermost_loops
from convolution_cases import Axis, Convolution, draw_convolution, module_of
from images import build_runner, call, run_image
from ml_dtypes import bfloat16

LAYERS = {
    "pointwise": Convolution([Axis(12, 1)] * 2, inputs=128, outputs=128),
    "wide": Convolution([Axis(14, 1)] * 2, inputs=256, outputs=1024),
    "strided": Convolution([Axis(24, 3, 2, 1, 1)] * 2, inputs=64, outputs=128),
    "3x3": Convolution([Axis(24, 3, 1, 1, 1)] * 2, inputs=64, outputs=64),
    "3x3x3": Convolution([Axis(8, 3, 1, 1, 1)] * 3, inputs=32, outputs=32),
}
ODD_LAYERS = [
    Convolution([Axis(9, 7, 2, 3, 3)] * 2, inputs=3, outputs=21),
    Convolution([Axis(10, 3, 1, 1, 1)] * 2, inputs=1, outputs=1, feature_groups=19),
    Convolution([Axis(13, 1)] * 2, inputs=100, outputs=16),
    Convolution([Axis(29, 3, 2, 1, 1)], inputs=19, outputs=21, layouts=["bf0", "oi0", "bf0"]),
    Convolution([Axis(203, 11, 1, 15, 15, filter_dilation=3)], inputs=32, outputs=35),
    Convolution([Axis(61, 8, 1, 5, 5, input_dilation=2)], inputs=64, outputs=32),
]
AARCH64_EMULATOR = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
FULL_WIDTH = {"x86-64-v3": r"ps\s.*%ymm\d+$", "x86-64-v4": r"ps\s.*%zmm\d+$", "aarch64": r"\sv\d+\.4s,"}


def draw_problem(random_cases):
    """A module of many convolutions, its arguments and its results."""
    rng, numbers = random.Random(7), np.random.default_rng(7)
    cases = [*LAYERS.values(), *ODD_LAYERS, *(draw_convolution(rng) for _ in range(random_cases))]
    pairs = [[numbers.standard_normal(shape, np.float32) for shape in case.shapes[:2]] for case in cases]
    results = [case.reference(*pair) for case, pair in zip(cases, pairs, strict=True)]
    return module_of(cases), [array for pair in pairs for array in pair], results


def run_between_guards(command, module, cpu, arguments, like, emulator=()):
    """Runs a module's image in run_image.c. Its results are f32, in the shapes of `like`."""
    command("compile", command.write("model.mlir", module), "--cpu", cpu, "-o", "model.faltung")
    memory = json.loads(command("inspect", "model.faltung", "--json", "--threads", 1).stdout)["memory"]
    artifact = (command.folder / "model.faltung").read_bytes()
    image = command.write("image.so", artifact[artifact.index(b"\x7fELF") :])
    table = re.search(r"faltung_imports B \w+ (\w+)", call(command.folder, "llvm-nm-22", "-DP", image))
    sizes = [int(table[1], 16) // 8 if table else 0, memory["arena"], memory["scratch"]]
    runner = [*emulator, build_runner(command.folder, cpu)]
    return run_image(runner, image, sizes, arguments, [y.astype(np.float32) for y in like])


def test_convolutions_stay_inside_their_buffers(command, assert_close, runnable_cpu):
    module, arguments, wanted = draw_problem(random_cases=25)
    results = run_between_guards(command, module, runnable_cpu, arguments, wanted)
    for index, (got, want) in enumerate(zip(results, wanted, strict=True)):
        assert_close(got, want, label=index)


@pytest.mark.uninstrumented
@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 machine")
@pytest.mark.parametrize(("emulated", "chosen"), [("Nehalem", "x86-64-v2"), ("Haswell", "x86-64-v3")])
def test_one_artifact_picks_the_best_level(command, assert_close, emulated, chosen):
    case = ODD_LAYERS[0]
    x, w = (np.random.default_rng(0).standard_normal(shape, np.float32) for shape in case.shapes[:2])
    np.savez(command.folder / "inputs.npz", arg0=x, arg1=w)
    model = command.write("model.mlir", module_of([case]))
    command("compile", model, "--cpu", "x86-64-v2,x86-64-v4,x86-64-v3", "-o", "model.faltung")

    def emulate(*arguments):
        line = ["qemu-x86_64", "-cpu", emulated, command.path, *arguments]
        return subprocess.run(line, cwd=command.folder, capture_output=True, text=True, check=True).stdout

    emulate("run", "model.faltung", "--input", "inputs.npz", "--output", "y.npy")
    assert_close(np.load(command.folder / "y.npy"), case.reference(x, w))
    assert json.loads(emulate("inspect", "model.faltung", "--json"))["cpu"] == chosen


def list_product_loops(build_folder, cpu, case):
    line = [build_folder / "bin" / "faltung-opt", "--cpu-pipeline", "--cpu-print-assembly", "-o", "/dev/null"]
    module = f'module attributes {{cpu.target = "{cpu}"}} {{ {module_of([case])} }}'
    assembly = subprocess.run(line, input=module, stdout=subprocess.PIPE, text=True, check=True).stdout
    # A product reads and accumulates; the loops that also store are Winograd's transforms.
    return [loop for loop in innermost_loops(assembly) if loop.multiply_adds and not loop.stores]


def assert_full(loops, wanted):
    assert loops
    for loop in loops:
        listing = "\n".join(loop.instructions)
        assert all(re.search(wanted, line) for line in loop.multiply_adds), listing
        assert not loop.spills, listing
        assert not loop.shuffles, listing
        assert len(loop.multiply_adds) >= len(loop.instructions) / 2, listing


@pytest.mark.parametrize("cpu", FULL_WIDTH)
@pytest.mark.parametrize("layer", LAYERS)
def test_inner_loops_fill_the_registers(build_folder, cpu, layer):
    assert_full(list_product_loops(build_folder, cpu, LAYERS[layer]), FULL_WIDTH[cpu])


@pytest.mark.parametrize("layer", ["pointwise", "wide", "strided"])
def test_products_of_pairs_fill_the_registers(build_folder, layer):
    loops = list_product_loops(build_folder, "znver4", replace(LAYERS[layer], element="bf16"))
    # The others are for weights that are subnormal or not finite.
    assert_full([loop for loop in loops if "bf16" in loop.multiply_adds[0]], r"^vdpbf16ps\s.*%zmm\d+$")


@pytest.mark.parametrize(("cpu", "emulator"), [("native", []), ("aarch64", AARCH64_EMULATOR)])
@pytest.mark.parametrize("short_cut", ["", "reads in place, "])
def test_pairs_stay_inside_their_buffers(command, assert_close, cpu, emulator, short_cut):
    case = Convolution([Axis(11, 3, 2), Axis(7, 2)], inputs=38, outputs=37, element="bf16")
    x, w = (np.random.default_rng(0).standard_normal(shape).astype(bfloat16) for shape in case.shapes[:2])
    module, want = module_of([case], f"direct, {short_cut}pairs channels"), case.reference(x, w)
    assert_close(run_between_guards(command, module, cpu, [x, w], [want], emulator)[0], want)


@pytest.mark.parametrize(("cpu", "emulator"), [("native", []), ("aarch64", AARCH64_EMULATOR)])
def test_skipping_zeros_stays_inside_its_buffers(command, assert_close, cpu, emulator):
    case = Convolution([Axis(11, 3, 2, 1, 1)] * 2, inputs=96, outputs=131)
    x, w = (np.random.default_rng(0).standard_normal(shape, np.float32) for shape in case.shapes[:2])
    module = module_of([case], "direct, skips zeros", rectified=True)
    want = case.reference(np.maximum(x, 0), w)
    assert_close(run_between_guards(command, module, cpu, [x, w], [want], emulator)[0], want)


@pytest.mark.parametrize(("cpu", "emulator"), [("native", []), ("aarch64", AARCH64_EMULATOR)])
def test_strassen_stays_inside_its_buffers(command, assert_close, cpu, emulator):
    case = Convolution([Axis(13, 1, 2), Axis(11, 1)], inputs=96, outputs=192)
    x, w = (np.random.default_rng(0).standard_normal(shape, np.float32) for shape in case.shapes[:2])
    x[0, -1, -2] *= 100
    module, want = module_of([case], "strassen"), case.reference(x, w)
    assert_close(run_between_guards(command, module, cpu, [x, w], [want], emulator)[0], want)


def test_aarch64_under_qemu(command, assert_close):
    module, arguments, wanted = draw_problem(random_cases=6)
    # A call of the C library goes through the import stubs.
    sine = f"%sine = stablehlo.sine %y0 : {LAYERS['pointwise'].types[2]}"
    module = module.replace("return %y0,", f"{sine}\n return %sine,")
    wanted[0] = np.sin(wanted[0])
    results = run_between_guards(command, module, "aarch64", arguments, wanted, AARCH64_EMULATOR)
    for index, (got, want) in enumerate(zip(results, wanted, strict=True)):
        assert_close(got, want, label=index)
