"""A pad before a convolution gives the same numbers whether or not it is folded."""

import subprocess

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def convolve(x, w, padding=(0, 0), stride=1, dilation=1):
    return lax.conv_general_dilated(x, w, (stride,), [padding], (dilation,))


def pad(x, low, high, interior=0, fill=0.0):
    return lax.pad(x, fill, [(0, 0, 0), (0, 0, 0), (low, high, interior)])


def folded(x, w):
    return [
        convolve(jnp.pad(x, [(0, 0), (0, 0), (2, 0)]), w),
        convolve(pad(pad(x, 1, 0), 0, 3), w, (1, 2), stride=2),
        convolve(pad(x, 1, 3), w, (-2, -1)),
        convolve(pad(x, -2, 1), w, (1, 1)),
        convolve(pad(x, 4, 4, fill=-0.0), w),
    ]


def kept(x, w):
    return [
        convolve(pad(x, 1, 1, fill=2.0), w),
        convolve(pad(x, 1, 1, interior=1), w),
        convolve(pad(x, 1, 2), w, dilation=2),
        convolve(lax.pad(x, 0.0, [(1, 0, 0), (0, 0, 0), (1, 1, 0)]), w),
    ]


def operands():
    random = np.random.default_rng(0)
    return [random.integers(1, 9, shape).astype(np.float32) for shape in [(2, 3, 7), (4, 3, 3)]]


def test_numbers_are_kept_to_the_sign_of_zero(run_module):
    model = jax.jit(lambda x, w: folded(x, w) + kept(x, w))
    got = run_module(model.lower(*operands()).as_text(), operands())
    for result, want in zip(got, model(*operands()), strict=True):
        np.testing.assert_array_equal(result.view(np.int32), want.view(np.int32))


def test_an_infinite_weight_meets_every_zero_of_a_pad(run_module):
    x, w = operands()
    w[0, 0, 0] = np.inf
    model = jax.jit(lambda x, w: [convolve(pad(x, 2, 0), w), convolve(pad(x, 0, 0, interior=1), w)])
    edge, interior = run_module(model.lower(x, w).as_text(), [x, w])
    assert np.isnan(edge[0, 0]).tolist() == [True] * 2 + [False] * 5
    assert np.isnan(interior[0, 0]).tolist() == [False, True] * 5 + [False]


def test_the_pipeline_folds_the_pads_of_jax(build_folder):
    def count_pads(function):
        text = jax.jit(function).lower(*operands()).as_text()
        tool = build_folder / "bin/faltung-opt"
        return subprocess.check_output([tool, "--graph-pipeline"], input=text, text=True).count(".pad ")

    assert count_pads(folded) == 0
    assert count_pads(kept) == 4
