"""Programs under a memory limit."""

import gc
import math
import os
import re

import faltung
import pytest
import torch
from diffusers.models.autoencoders.autoencoder_kl_mochi import MochiDecoder3D
from random_layers import draw_graph
from torch.multiprocessing.reductions import StorageWeakRef
from triton_programs import export

SEEDS = range(*map(int, os.environ.get("FALTUNG_TRITON_SEEDS", "1:5").split(":")))
UNITS = {"": 1, "K": 2**10, "M": 2**20, "G": 2**30}


def find_smallest_limit(model, *inputs):
    with pytest.raises(faltung.Error, match="smallest memory limit") as refusal:
        faltung.compile(model, *inputs, target="triton", memory_limit=1)
    number, unit = re.search(r"that works is ([\d.]+)(\w?)", str(refusal.value)).groups()
    return math.ceil(float(number) * UNITS[unit])


def run_and_measure(program, *inputs):
    """The results, and the most bytes that the program's tensors have taken at once."""
    held = [x for x in program.prepared.values() if isinstance(x, torch.Tensor)] + list(inputs)
    allocate, made, peak = program.module.empty, [], 0

    def empty(*arguments):
        nonlocal peak
        gc.collect()  # The interpreter leaves its arguments in cycles.
        tensor = allocate(*arguments)
        made.append((StorageWeakRef(tensor.untyped_storage()), tensor.nbytes))
        made[:] = [(storage, size) for storage, size in made if not storage.expired()]
        peak = max(peak, sum(size for _, size in made))
        return tensor

    program.module.empty = empty
    gc.freeze()
    results = program(*inputs)
    gc.unfreeze()
    return results, peak + sum(x.nbytes for x in held)


def test_a_streamed_mochi_matches_the_whole_one(tmp_path, relative_error):
    model, x = MochiDecoder3D(12, 3, (32, 32, 32, 32), (1, 1, 1, 1, 1)).eval(), torch.randn(1, 12, 4, 2, 2)

    def decode(x):
        return model(x)[0]

    (whole,), whole_peak = run_and_measure(export(tmp_path, decode, x, method="direct"), x)
    limit = find_smallest_limit(decode, x) + 200_000
    program = export(tmp_path, decode, x, method="direct", memory_limit=limit)
    (streamed,), peak = run_and_measure(program, x)
    assert peak <= limit < whole_peak
    assert relative_error(streamed, whole) <= 1e-5
    assert relative_error(streamed, decode(x)) <= 1e-4
    steps = program.path.read_text().split("def forward_steps")[1]
    assert "for step" in steps
    assert ".item()" not in steps, "the host waits for the GPU"


@pytest.mark.parametrize("seed", SEEDS)
def test_random_models_at_their_smallest_limit(tmp_path, relative_error, seed):
    graph = draw_graph(seed, 40, 6)
    print(graph)
    model, inputs = graph.model(), list(graph.inputs.values())
    limit = find_smallest_limit(model, *inputs)
    whole = export(tmp_path, model, *inputs, method="direct")(*inputs)
    program = export(tmp_path, model, *inputs, method="direct", memory_limit=limit)
    results, peak = run_and_measure(program, *inputs)
    assert peak <= limit
    for got, want, eager in zip(results, whole, model(*inputs), strict=True):
        tolerance = 5e-2 if got.dtype == torch.bfloat16 else 1e-4
        assert relative_error(got.double(), want.double()) <= tolerance
        assert relative_error(got.double(), eager.double()) <= tolerance
