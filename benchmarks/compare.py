"""Times Faltung beside its peers on the same PyTorch modules, and prints a table.

Each engine runs in a process of its own, with empty compile caches, on all CPUs that it may use.
Its result is checked against eager PyTorch's. Run it on an otherwise idle machine.
"""

import argparse
import contextlib
import json
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
import torch
from engines import ENGINES, first_tensor
from presentation import Measurement, Results, draw_chart, format_table
from timing import best_seconds
from workloads import LAYERS, NETWORKS, WORKLOADS, create


def measure(name: str, engine: str, folder: Path) -> Measurement:
    for cache in ("FALTUNG_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"):
        os.environ[cache] = tempfile.mkdtemp(dir=folder)
    torch.set_num_threads(len(os.sched_getaffinity(0)))
    torch.set_grad_enabled(False)
    module, x = create(name)
    start = time.perf_counter()
    call = ENGINES[engine](module, x)
    result = np.array(first_tensor(call()))
    first_seconds = time.perf_counter() - start
    seconds = best_seconds(call)
    peak_bytes = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    reference = folder / f"{name}.npy"
    if engine == "eager":
        np.save(reference, result)
    want = np.load(reference)
    error = float(np.abs(result - want).max() / np.abs(want).max())
    if not error <= (1e-4 if name in LAYERS else 1e-3):
        return {"failure": "wrong"}
    return {"seconds": seconds, "first_seconds": first_seconds, "peak_bytes": peak_bytes, "error": error}


def measure_and_send(name: str, engine: str, folder: Path, parent: Connection) -> None:
    os.setpgrp()
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    parent.send(measure(name, engine, folder))


def measure_apart(name: str, engine: str, folder: Path, limit: float) -> Measurement:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["engines", "torch._dynamo", "torch.export"])
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=measure_and_send, args=(name, engine, folder, sender))
    process.start()
    sender.close()
    try:
        measurement: Measurement = receiver.recv() if receiver.poll(limit) else {"failure": "timed out"}
        if measurement.get("failure") != "timed out":
            process.join(5)  # Lets it release its semaphores.
    except EOFError:
        measurement = {"failure": "failed"}
    finally:
        # Compilers start processes of their own, which would disturb the next engine.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid or 0, signal.SIGKILL)
        process.join()
    return measurement


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(WORKLOADS), help="workloads, `networks` or `layers`")
    parser.add_argument("--engines", nargs="+", choices=list(ENGINES), default=list(ENGINES))
    parser.add_argument("--limit", type=float, default=600, help="seconds for one engine on one workload")
    parser.add_argument("--json", type=Path, help="write every measurement here")
    parser.add_argument("--chart", type=Path, help="draw the ratios into this SVG or PNG file")
    options = parser.parse_args()
    families = {"networks": list(NETWORKS), "layers": list(LAYERS)}
    names = [name for word in options.names for name in families.get(word, [word])]
    if unknown := [name for name in names if name not in WORKLOADS]:
        parser.error(f"no workload is called {unknown[0]}; there are {', '.join(WORKLOADS)}")

    results: Results = {name: {} for name in names}
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            for engine in dict.fromkeys(["eager", *options.engines]):
                results[name][engine] = measure_apart(name, engine, Path(folder), options.limit)
                print(name, engine, results[name][engine], file=sys.stderr)
            if options.json:
                options.json.write_text(json.dumps(results, indent=1))
    print(format_table(results))
    if options.chart:
        draw_chart(results, options.chart)


if __name__ == "__main__":
    main()
