"""Faltung on a GPU, beside eager PyTorch, the same in channels last, and Inductor."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from engines import first_tensor
from first_result import with_faltung
from timing import apart, best_seconds
from workloads import WORKLOADS, create, to_channels_last

# Any other work keeps the size that it has on the CPU.
SHAPES = {
    "mochi": (1, 12, 4, 60, 106),
    "wan": (1, 16, 9, 60, 104),
    "nnunet": (1, 1, 128, 128, 128),
    "sd-vae": (1, 4, 128, 128),
}


# Each with whether it is given channels last.
ENGINES: dict[str, tuple[Callable[[Any], Any], bool]] = {
    "eager": (lambda module: module, False),
    "faltung": (with_faltung, False),
    "channels-last": (lambda module: module, True),
    "inductor": (partial(torch.compile, dynamic=False), True),
}


def measure(name: str, engine: str, dtype: torch.dtype) -> tuple[Any, float, float, int]:
    """The result, the seconds of the first and of the best call, and the peak of bytes in the later ones."""
    torch.set_grad_enabled(False)
    torch.backends.cudnn.benchmark = True
    compile_module, is_channels_last = ENGINES[engine]
    module = create(name)[0].to("cuda", dtype)
    x = torch.randn(SHAPES.get(name, WORKLOADS[name].input_shape)).to("cuda", dtype)
    x = to_channels_last(module, x) if is_channels_last else x
    start, compiled = time.perf_counter(), compile_module(module)
    result = first_tensor(compiled(x)).cpu().float().numpy()
    first = time.perf_counter() - start

    def call() -> None:
        compiled(x)
        torch.cuda.synchronize()

    torch.cuda.reset_peak_memory_stats()
    return result, first, best_seconds(call), torch.cuda.max_memory_allocated()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--works", nargs="+", choices=WORKLOADS, default=list(SHAPES))
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    parser.add_argument("--dtype", choices=["bfloat16", "float16", "float32"], default="bfloat16")
    options = parser.parse_args()
    print("| work | engine | ms | over the first's | first result, s | peak, GiB | from the first's result |")
    print("| --- | --- |" + " ---: |" * 5)
    for name in options.works:
        rows = [apart(measure, name, engine, getattr(torch, options.dtype)) for engine in options.engines]
        want, _, reference, _ = rows[0]
        for engine, (got, first, best, peak) in zip(options.engines, rows, strict=True):
            error = abs(got - want).max() / abs(want).max()
            figures = f"{best * 1e3:.1f} | {best / reference:.2f} | {first:.1f} | {peak / 2**30:.1f}"
            print(f"| {name} | {engine} | {figures} | {error:.1e} |", flush=True)


if __name__ == "__main__":
    main()
