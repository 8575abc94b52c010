"""Writes programs that are too large for the stand-in: real networks at their real size, and random ops."""

import argparse
import random
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[4]
sys.path[:0] = [str(ROOT / folder) for folder in ("build/python", "benchmarks", "tests/python")]

import faltung  # noqa: E402
import torch  # noqa: E402
from convolution_cases import module_of  # noqa: E402
from large_cases import draw_large_convolution, draw_large_function, draw_large_pooling  # noqa: E402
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


def write_layers(folder, seed):
    rng = random.Random(seed)
    for number in range(200):
        flags = ["--conv3d", rng.choice(MODES), "--argument-types", "main=input,parameter"]
        lower(module_of([draw_large_convolution(rng)]), folder / f"convolution-{number:03}.py", *flags)
    for number in range(50):
        lower(pooling_module([draw_large_pooling(rng)], "bf16"), folder / f"pooling-{number:02}.py")
    for number in range(100):
        name, function, x = draw_large_function(rng)
        lower(faltung.export(function, x).text, folder / f"{name}-{number:02}.py")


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
