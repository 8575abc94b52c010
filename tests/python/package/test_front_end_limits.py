"""`memory_limit=` in each front end."""

import re
import resource
from pathlib import Path

import faltung
import jax
import numpy as np
import pytest
import torch
from torch import nn

MIB = 2**20


def widening(channels=32):
    torch.manual_seed(0)
    # With zeros for padding the layers would be a chain, which stores nothing between them.
    last = nn.Conv1d(channels, 1, 5, padding=2, padding_mode="replicate")
    layers = nn.Conv1d(1, channels, 5, padding=2), nn.Tanh(), last
    return nn.Sequential(*layers).eval().requires_grad_(False)


def peak_of(compiled):
    return int(re.search(r"peak memory: .*\((\d+) bytes\)", compiled.report())[1])


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def test_pytorch(tmp_path, assert_close):
    model, x = widening(), torch.randn(1, 1, 100_000)
    fast = faltung.compile(model, x, memory_limit="3M", threads=2)
    assert_close(fast(x).numpy(), model(x).numpy())
    assert peak_of(fast) <= 3 * MIB
    fast.save(tmp_path / "model.faltung")
    loaded = faltung.load(tmp_path / "model.faltung", memory_limit="3M", threads=2)
    assert_close(loaded(x.numpy()), model(x).numpy())
    with pytest.raises(MemoryError, match="runs in slabs if it is compiled with a memory limit"):
        faltung.load(tmp_path / "model.faltung", memory_limit="900K")
    with pytest.raises(MemoryError, match="the smallest memory limit that works"):
        faltung.compile(model, x, memory_limit="100K")


def test_jax(assert_close):
    def network(x, first, last):
        return jax.lax.conv(jax.nn.relu(jax.lax.conv(x, first, (1,), "SAME")), last, (1,), "SAME")

    rng = np.random.default_rng(0)
    inputs = [rng.standard_normal(shape, np.float32) for shape in ((1, 1, 100_000), (32, 1, 5), (1, 32, 5))]
    fast = faltung.jit(network, parameters=(1, 2), memory_limit="3M", threads=2)
    assert_close(np.asarray(fast(*inputs)), np.asarray(network(*inputs)))
    assert peak_of(fast) <= 3 * MIB


def test_each_graph_of_torch_compile_is_streamed(assert_close):
    model, x = widening(), torch.randn(1, 1, 100_000)

    def twice(x):
        y = model(x)
        torch._dynamo.graph_break()
        return model(y)

    fast = torch.compile(twice, backend="faltung", options={"memory_limit": "3M", "threads": 2})
    assert_close(fast(x).numpy(), model(model(x)).numpy())


def test_the_programs_for_several_shapes_share_the_limit():
    inputs = [torch.randn(1, 1, 80_000 + extra) for extra in range(4)]
    # Each is whole, with an arena of 39 MiB.
    fast = faltung.compile(widening(128), memory_limit="48M", threads=1)
    for x in inputs:
        fast(x)
    before = resident_bytes()
    for x in inputs:
        fast(x)
    assert peak_of(fast) > 39 * MIB > 2 * (resident_bytes() - before)
