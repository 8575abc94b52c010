"""Overlapping chunks keep JAX's numbers, and are merged exactly when they give those of the whole."""

import subprocess
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

X = np.random.default_rng(0).standard_normal((1, 2, 48), np.float32)
WEIGHTS = np.random.default_rng(1).standard_normal((2, 2, 3), np.float32)


def convolve(x, padding=(0, 0), stride=1, dilation=1, spread=1):
    return lax.conv_general_dilated(x, WEIGHTS, (stride,), [padding], (spread,), (dilation,))


def pool(x):
    return lax.reduce_window(x, 0.0, lax.add, (1, 1, 3), (1, 1, 2), [(0, 0), (0, 0), (1, 1)])


NETWORKS = {
    "residual": lambda x: x + convolve(jnp.tanh(convolve(x, (1, 1))), (1, 1)),
    "causal": lambda x: convolve(x, (4, 0), dilation=2),
    "strided": lambda x: convolve(pool(x), (1, 1), stride=2),
    "transposed": lambda x: convolve(x, (1, 2), spread=2),
    "upsampled": lambda x: convolve(jnp.repeat(convolve(x, (1, 1)), 2, 2), (1, 1)),
    "filled": lambda x: convolve(jnp.pad(x, [(0, 0), (0, 0), (1, 1)], constant_values=3)),
    "u": lambda x: x * convolve(pool(x), (1, 2), spread=2)[..., : x.shape[2]],
}


@pytest.fixture
def merge(build_folder):
    def merge(model, x=X):
        tool = [build_folder / "bin/faltung-opt", "--graph-pipeline", "--merge-all-chunks"]
        return subprocess.check_output(tool, input=jax.jit(model).lower(x).as_text(), text=True)

    return merge


def in_tiles(network, x, halo):
    """Runs the network on tiles with more positions on both sides, and crops those from its results."""
    length, parts = x.shape[2], []
    for begin, end in [(0, 16), (16, 36), (36, length)]:
        first, last = max(begin - halo, 0), min(end + halo, length)
        y = network(x[..., first:last])
        scale = y.shape[2] / (last - first)
        parts.append(y[..., int((begin - first) * scale) : int((end - first) * scale)])
    return jnp.concatenate(parts, 2)


@pytest.mark.parametrize("name", NETWORKS)
def test_tiles_are_merged_if_they_have_no_seams(name, merge, run_xla, assert_close):
    network, outcomes = NETWORKS[name], set()
    for halo in (0, 1, 4):
        model = jax.jit(lambda x, halo=halo: in_tiles(network, x, halo))
        merged, want = merge(model), np.asarray(model(X))
        assert_close(run_xla(merged, [X])[0], want, label=halo)
        is_seamless = want.shape == network(X).shape and np.allclose(want, network(X), atol=1e-4)
        assert ("concatenate" not in merged) == is_seamless, halo
        outcomes.add(is_seamless)
    assert outcomes == {False, True}


def with_rows_of_the_chunk_before(x):
    chunks = jnp.split(x, np.arange(5, x.shape[2], 5), 2)
    later = [jnp.concatenate([a[..., -2:], b], 2) for a, b in pairwise(chunks)]
    return jnp.concatenate([convolve(chunk) + 1 for chunk in [chunks[0], *later]], 2)


def with_carried_rows(x):
    carried, results = x[..., :2], []
    for chunk in jnp.split(x[..., 2:], np.arange(5, x.shape[2] - 2, 5), 2):
        carried = jnp.concatenate([carried[..., -2:], chunk], 2)
        results.append(convolve(carried))
    return jnp.concatenate(results, 2)


def window_by_window(x):
    return jnp.concatenate([convolve(x[..., i : i + 3]) for i in range(x.shape[2] - 2)], 2)


def clip_by_clip(x):
    clips = x.reshape(-1, 2, 12)
    return jnp.concatenate([NETWORKS["u"](clip) for clip in jnp.split(clips, len(clips))])


@pytest.mark.parametrize(
    "model", [with_rows_of_the_chunk_before, with_carried_rows, window_by_window, clip_by_clip]
)
def test_the_number_of_ops_does_not_depend_on_the_length(model, merge, run_xla, assert_close):
    merged = merge(model)
    assert merged.count("stablehlo.") == merge(model, X[..., :24]).count("stablehlo.")
    assert_close(run_xla(merged, [X])[0], np.asarray(model(X)))


def test_chunks_are_merged_though_they_save_memory(merge):
    def feed_forward(x):
        return jnp.tanh(x @ jnp.ones((32, 256))) @ jnp.ones((256, 32))

    x = jax.ShapeDtypeStruct((32768, 32), np.float32)
    merged = merge(lambda x: jnp.concatenate([feed_forward(part) for part in jnp.split(x, 4)]), x)
    assert merged.count("dot_general") == 2
