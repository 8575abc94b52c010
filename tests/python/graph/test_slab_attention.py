"""Attention in slabs gives XLA's numbers, whatever is done to the scores on their way."""

import subprocess

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

# A prime, so that the last slab overlaps the one before it.
QUERIES, KEYS = 4099, 256
MIXING = np.array([[[[1.0]], [[0.5]]], [[[-0.5]], [[1.0]]]], np.float32)


def position(scores, axis):
    return lax.broadcasted_iota(np.int32, scores.shape, axis)


# A function of the scores, which are [head, query, key], and whether queries pass it one to one.
VARIANTS = {
    "mask": (lambda s: jnp.where(position(s, 1) >= 16 * position(s, 2), s, -np.inf), True),
    "sort": (lambda s: jnp.where(s >= lax.sort(s, 2)[..., -9:-8], s, -np.inf), True),
    "mixed heads": (lambda s: lax.conv(s[None], MIXING, (1, 1), "VALID")[0], True),
    "shifted keys": (lambda s: jnp.pad(s, [(0, 0), (0, 0), (1, 0)])[..., :-1], True),
    "shifted queries": (lambda s: jnp.pad(s, [(0, 0), (1, 0), (0, 0)])[:, :-1], False),
    "reversed queries": (lambda s: lax.rev(s, (1,)), False),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_numbers_are_kept(name, build_folder, run_xla, assert_close):
    change, is_cut = VARIANTS[name]

    def attention(q, k):
        return jax.nn.softmax(change(jnp.einsum("hqd,hkd->hqk", q, k))) @ k

    # Whole numbers give exact scores, so that both sides sort them alike.
    random = np.random.default_rng(0)
    inputs = [random.integers(-2, 3, (2, length, 4)).astype(np.float32) for length in (QUERIES, KEYS)]
    text = jax.jit(attention).lower(*inputs).as_text()
    cut = subprocess.check_output(
        [build_folder / "bin/faltung-opt", "--graph-pipeline", "--slab-attention"], input=text, text=True
    )
    assert ("stablehlo.while" in cut) == is_cut
    assert_close(run_xla(cut, inputs)[0], run_xla(text, inputs)[0])
