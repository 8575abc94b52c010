"""Runs compiled code in run_image.c, where each buffer ends at a page that faults."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent


def call(folder, *line, **options):
    line = list(map(str, line))
    return subprocess.run(line, cwd=folder, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def build_runner(folder, cpu):
    target = "aarch64-linux-gnu" if cpu == "aarch64" else "x86_64-linux-gnu"
    source = ["-I", HERE.parents[2] / "src", HERE / "run_image.c"]
    call(folder, "clang-22", f"--target={target}", "-fuse-ld=lld", *source, "-o", "run_image")
    return folder / "run_image"


def run_image(runner, image, sizes, arguments, like, backwards=False):
    """`runner` is a command line, and the results have the shapes and types of `like`."""

    def write(name, content):
        (image.parent / name).write_bytes(content)
        return image.parent / name

    inputs = [write(f"x{i}", array.tobytes()) for i, array in enumerate(arguments)]
    outputs = [write(f"y{i}", bytes(array.nbytes)) for i, array in enumerate(like)]
    env = {**os.environ, "BACKWARDS": "1"} if backwards else None
    call(image.parent, *runner, image, *sizes, *inputs, "--", *outputs, env=env)
    return [np.fromfile(path, y.dtype).reshape(y.shape) for path, y in zip(outputs, like, strict=True)]


def compile_kernel_ir(opt, folder, module, passes):
    """Takes kernel ops through `passes` and on to an image. Gives it, and its sizes for `run_image`."""
    flags = [*passes, "--cpu-codegen", "--cpu-print-assembly", "-o", "lowered.mlir"]
    (folder / "image.s").write_text(call(folder, opt, *flags, input=module))
    call(folder, "clang-22", "-shared", "-fuse-ld=lld", "image.s", "-lm", "-o", "image.so")
    summary = re.search(r"host\.summary = .*", (folder / "lowered.mlir").read_text())[0]
    sizes = [int(re.search(rf"\b{name} = (\d+)", summary)[1]) for name in ("arena", "scratch")]
    return folder / "image.so", [0, *sizes]
