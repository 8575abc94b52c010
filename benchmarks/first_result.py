"""The seconds from a PyTorch model to its first result, beside eager PyTorch and Inductor.

A process compiles and calls a model at one size, and then at three others. A second process does the same at
the first size with the cache that was left, and a third at a size that none has seen.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import torch
from engines import first_tensor
from timing import apart
from workloads import NETWORKS, create

# How much longer the last axis is at each further size.
STEPS = {"resnet50": 13, "nnunet": -16, "wan": 1}


def with_faltung(module: torch.nn.Module) -> Any:
    import faltung

    return faltung.compile(module)


COMPILERS: dict[str, Callable[[Any], Any]] = {
    "eager": lambda module: module,
    "inductor": partial(torch.compile, options={"freezing": True}),
    "faltung": with_faltung,
    "torch.compile": partial(torch.compile, backend="faltung"),
}


def time_calls(name: str, engine: str, sizes: list[int]) -> list[float]:
    torch.set_grad_enabled(False)
    module, _ = create(name)
    *outer, last = NETWORKS[name].input_shape
    compiled, times = None, []
    for size in sizes:
        x = torch.randn(*outer, last + size * STEPS[name])
        start = time.perf_counter()
        if compiled is None:
            compiled = COMPILERS[engine](module)
        got = first_tensor(compiled(x))
        times.append(time.perf_counter() - start)
    want = first_tensor(module(x))
    torch.testing.assert_close(got, want, rtol=0, atol=1e-3 * float(want.abs().max()))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", nargs="+", choices=STEPS, default=list(STEPS))
    parser.add_argument("--engines", nargs="+", choices=COMPILERS, default=list(COMPILERS))
    options = parser.parse_args()
    print("| work | engine | cold | warm | warm, new size | second size | later sizes |")
    print("| --- | --- |" + " ---: |" * 5)
    for name in options.networks:
        for engine in options.engines:
            with tempfile.TemporaryDirectory() as cache:
                os.environ.update(
                    FALTUNG_CACHE_DIR=f"{cache}/faltung", TORCHINDUCTOR_CACHE_DIR=f"{cache}/torch"
                )
                cold, second, *later = apart(time_calls, name, engine, [0, 1, 2, 3])
                (warm,), (new,) = (apart(time_calls, name, engine, [size]) for size in (0, -1))
            times = " | ".join(f"{seconds:.2f}" for seconds in (cold, warm, new, second, median(later)))
            print(f"| {name} | {engine} | {times} |", flush=True)


if __name__ == "__main__":
    main()
