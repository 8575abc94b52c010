"""Times Faltung beside PyTorch and ONNX Runtime at several numbers of threads, and prints a table for each.

Faltung compiles the file that ONNX Runtime gets, with plans for each number, as on a machine of that size.
All works are built and compiled at once, which takes memory for all of them, and then timed in turn.
"""

import argparse
import copy
import json
import math
import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from threading import Barrier, Lock

import numpy as np
import torch
from engines import PEERS, Call, first_tensor, with_faltung_from_onnx
from presentation import Measurement, Results, format_table, ratio_to_best_peer
from timing import best_seconds
from workloads import NETWORKS, WORKLOADS, create

ENGINES = {
    **{peer: PEERS[peer] for peer in ("eager", "channels-last", "onnxruntime")},
    "faltung": with_faltung_from_onnx,
}
# An engine's threads spin for a while after its last call.
SETTLING_SECONDS = 0.05
TURNS = 4


def prepare(name: str, counts: list[int]) -> dict[tuple[int, str], Call]:
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    module, x = create(name)
    # That engine rearranges its module's filters.
    modules = {engine: copy.deepcopy(module) if engine == "channels-last" else module for engine in ENGINES}
    calls: dict[tuple[int, str], Call] = {}
    for threads in counts:
        torch.set_num_threads(threads)
        calls |= {(threads, engine): ENGINES[engine](modules[engine], x) for engine in ENGINES}
    return calls


def time_in_turns(calls: dict[tuple[int, str], Call], seconds: float) -> dict[tuple[int, str], float]:
    """So a busy moment of the machine falls on all alike. A slow call may have only one turn."""
    best, spent = dict.fromkeys(calls, math.inf), dict.fromkeys(calls, 0.0)
    while waiting := [key for key in calls if spent[key] < seconds]:
        for key in waiting:
            torch.set_num_threads(key[0])
            time.sleep(SETTLING_SECONDS)
            start = time.perf_counter()
            best[key] = min(best[key], best_seconds(calls[key], seconds / TURNS))
            spent[key] += time.perf_counter() - start
    return best


def check(calls: dict[tuple[int, str], Call]) -> None:
    want = None
    for (threads, engine), call in calls.items():
        torch.set_num_threads(threads)
        result = np.array(first_tensor(call()))
        want = result if want is None else want
        if not np.abs(result - want).max() <= 1e-3 * np.abs(want).max():
            raise RuntimeError(f"{engine} on {threads} threads differs from eager PyTorch")


def measure(
    name: str, counts: list[int], seconds: float, ready: Barrier, turn: Lock
) -> dict[int, dict[str, Measurement]]:
    try:
        calls = prepare(name, counts)
    finally:
        ready.wait()
    with turn:
        check(calls)
        best = time_in_turns(calls, seconds)
        calls.clear()
    print(name, best, file=sys.stderr)
    return {threads: {engine: {"seconds": best[threads, engine]} for engine in ENGINES} for threads in counts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(NETWORKS), help=", ".join(WORKLOADS))
    parser.add_argument("--threads", nargs="+", type=int, default=[2, 8, 16])
    parser.add_argument("--seconds", type=float, default=1, help="for each engine and number of threads")
    parser.add_argument("--json", type=Path, help="write every measurement here")
    options = parser.parse_args()

    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(len(options.names), context) as pool:
        job = partial(
            measure,
            counts=options.threads,
            seconds=options.seconds,
            ready=manager.Barrier(len(options.names)),
            turn=manager.Lock(),
        )
        works = dict(zip(options.names, pool.map(job, options.names), strict=True))
    if options.json:
        options.json.write_text(json.dumps(works, indent=1))
    for threads in options.threads:
        results: Results = {name: rows[threads] for name, rows in works.items()}
        print(f"{threads} threads\n\n{format_table(results)}\n")
    fewest, most = min(options.threads), max(options.threads)
    for name, rows in works.items():
        if (first := ratio_to_best_peer(rows[fewest])) and (last := ratio_to_best_peer(rows[most])):
            print(f"{name}: {most} threads keep {last / first:.0%} of the ratio at {fewest}")


if __name__ == "__main__":
    main()
