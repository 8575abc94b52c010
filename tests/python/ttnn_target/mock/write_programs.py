"""Writes programs that are too large for the stand-in: real networks at their real size, and random layers."""

import argparse
import math
import random
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[4]
sys.path[:0] = [str(ROOT / folder) for folder in ("build/python", "benchmarks", "tests/python")]

import faltung  # noqa: E402
import torch  # noqa: E402
from convolution_cases import Axis, draw_convolution, module_of  # noqa: E402
from pooling_cases import pooling_module  # noqa: E402
from workloads import NETWORKS  # noqa: E402

MODES = ("conv2d", "native")
# The input's shape and type, the modes of 3D convolutions, and more flags.
MODELS = {
    "resnet50": ((1, 3, 224, 224), torch.bfloat16, MODES[:1], []),
    "r3d18": ((1, 3, 16, 112, 112), torch.float32, MODES, []),
    "nnunet": ((1, 1, 128, 128, 128), torch.float32, MODES, []),
    "mochi": ((1, 12, 28, 60, 106), torch.bfloat16, MODES, ["--memory-limit", "12G"]),
    "sd-vae": ((1, 4, 64, 64), torch.bfloat16, MODES[:1], []),
    "whisper": ((1, 80, 3000), torch.bfloat16, MODES[:1], []),
    "hifigan": ((1, 400, 80), torch.float32, MODES[:1], []),
}
MOST_ELEMENTS = 2**25


def lower(module, path, *flags):
    """Gives the summary."""
    source = path.with_suffix(".mlir")
    source.write_text(module)
    command = [ROOT / "build/bin/faltung", "compile", source, "--target", "ttnn", "-o", path, *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def write_network(name, folder):
    shape, dtype, modes, flags = MODELS[name]
    model = NETWORKS[name].build().eval().to(dtype)
    ending = (lambda y: y.argmax(1)) if name == "nnunet" else (lambda y: y if torch.is_tensor(y) else y[0])
    model.register_forward_hook(lambda module, inputs, y: ending(y))
    module = faltung.export(model, torch.empty(shape, dtype=dtype)).text
    for mode in modes:
        path = folder / f"{name}-{mode}.py"
        path.with_suffix(".txt").write_text(lower(module, path, "--conv3d", mode, *flags))


def spread(rng, most):
    """As many small numbers as large ones."""
    return round(most ** rng.random())


def draw_large_convolution(rng):
    while True:
        case = draw_convolution(rng, rng.choice([1, 2, 2, 2, 3]), odds=0.25)
        rank = len(case.axes)
        for axis in case.axes:
            axis.size = 2 + spread(rng, [200_000, 1500, 150][rank - 1])
            axis.taps = rng.choice([axis.taps, 3, 3, spread(rng, [130, 16, 7][rank - 1])])
            axis.filter_dilation = rng.choice([axis.filter_dilation] * 5 + [spread(rng, 40)])
        case.batch, case.inputs, case.outputs = spread(rng, 32), spread(rng, 2500), spread(rng, 2500)
        if case.feature_groups > 1:
            case.feature_groups = spread(rng, 1000)
            case.inputs, case.outputs = (spread(rng, 2000 / case.feature_groups) for _ in range(2))
        case.element = rng.choice(["f32", "bf16"])
        case.result_element = rng.choice([case.element, "f32"])
        sizes = [math.prod(shape) for shape in case.shapes]
        if (
            min(sizes) > 0
            and MOST_ELEMENTS / 256 < max(sizes)
            and max(sizes[1] * case.feature_groups, *sizes) < MOST_ELEMENTS
        ):
            return case


def draw_large_pooling(rng):
    while True:
        axes = []
        for _ in range(2):
            size = spread(rng, 2000)
            taps = rng.choice([2, 3, spread(rng, 16), size])
            low, high = (rng.choice([0, taps // 2]) * (taps < size) for _ in range(2))
            axes.append(Axis(size, taps, rng.choice([1, 2, taps]), low, high))
        axes = [Axis(spread(rng, 64), 1), *axes, Axis(spread(rng, 4000), 1)]
        if all(axis.outputs for axis in axes) and math.prod(axis.size for axis in axes) < MOST_ELEMENTS:
            return rng.choice(["maximum", "add"]), axes


def write_layers(folder, seed):
    rng = random.Random(seed)
    for number in range(200):
        flags = ["--conv3d", rng.choice(MODES), "--argument-types", "main=input,parameter"]
        lower(module_of([draw_large_convolution(rng)]), folder / f"convolution-{number:03}.py", *flags)
    for number in range(50):
        lower(pooling_module([draw_large_pooling(rng)], "bf16"), folder / f"pooling-{number:02}.py")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--networks", nargs="*", choices=MODELS, default=MODELS)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    write_layers(options.folder, options.seed)
    for network in options.networks:
        write_network(network, options.folder)
