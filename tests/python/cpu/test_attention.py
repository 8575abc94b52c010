"""Attention in one pass against its definition in f64."""

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from scipy import special

RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def attend(q, k, v, bias):
    return jax.nn.softmax(q @ k.mT * 0.25 + bias) @ v


def define(q, k, v, bias):
    q, k, v, bias = (x.astype(np.float64) for x in (q, k, v, bias))
    with np.errstate(invalid="ignore"):
        return special.softmax(q @ k.mT * 0.25 + bias, -1) @ v


@pytest.fixture
def run(command):
    """run(function, inputs, *flags) gives the results, and how many kernels are attentions."""

    def run(function, inputs, *flags):
        text = jax.jit(function).lower(*inputs).as_text()
        layers = command.inspect(text, *flags)["layers"]
        return command.run(text, inputs, *flags), [x["algorithm"] for x in layers].count("attention")

    return run


# Groups, queries, keys, features, and features of the values. Blocks have 48 to 384 keys.
SIZES = [
    (1, 16, 16, 1, 1),
    (3, 49, 49, 32, 32),
    (2, 17, 385, 7, 13),
    (1, 101, 770, 40, 3),
    (70, 150, 19, 5, 9),
]


@pytest.mark.parametrize("flags", [(), ("--cpu", "x86-64-v2")])
def test_sizes(run, assert_close, flags):
    cases = [(normal(g, q, f), normal(g, k, f), normal(g, k, v), normal(q, k)) for g, q, k, f, v in SIZES]

    def attend_each(*flat):
        return [attend(*flat[at : at + 4]) for at in range(0, len(flat), 4)]

    results, attentions = run(attend_each, [x for case in cases for x in case], *flags)
    assert attentions == len(cases)
    for got, case in zip(results, cases, strict=True):
        assert_close(got, define(*case), 2e-6)


def draw_extremes():
    q, k, v, bias = normal(2, 40, 8), normal(2, 500, 8), normal(2, 500, 4), np.zeros((40, 500), np.float32)
    bias[0] = -np.inf
    bias[1, :-1] = bias[2, 1:] = -np.inf
    bias[3, 7], bias[4, 499], bias[5, 300] = np.nan, np.inf, 1e30
    bias[6], bias[7] = np.arange(500), -np.arange(500)
    v[0, :, 0] = 3e38
    v[1, 450, 1] = np.nan
    return q, k, v, bias


def test_extreme_values(run):
    inputs = draw_extremes()
    (got,), attentions = run(attend, inputs)
    assert attentions == 1
    np.testing.assert_allclose(got, define(*inputs), rtol=1e-4, atol=5e-5)


def heads_last(q, k, v):
    return jax.nn.dot_product_attention(q, k, v, is_causal=True)


def capped(q, k, v):
    scores = jnp.einsum("bqhd,bkhd->bhkq", q, k)
    return jnp.einsum("bkhd,bhkq->bqhd", v, jax.nn.softmax(5 * jnp.tanh(scores / 5), 2))


def over_queries(q, k, v):
    return jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(jnp.einsum("bqhd,bkhd->bhqk", q, k), 2), v)


def other_rows_total(q, k, v):
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k)
    powers = jnp.exp(scores - scores.max(3, keepdims=True))
    return jnp.einsum("bhqk,bkhd->bqhd", powers / powers.sum(3)[:, :, None], v)


def symmetric(q, k, v):
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k)
    return jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores + scores.mT), v)


def with_weights(q, k, v):
    weights = jax.nn.softmax(jnp.einsum("bqhd,bkhd->bhqk", q, k))
    return jnp.einsum("bhqk,bkhd->bqhd", weights, v), weights


@pytest.mark.parametrize(
    ("function", "key_heads", "expected"),
    [
        (heads_last, 4, 1),
        (heads_last, 2, 1),
        (capped, 4, 1),
        (over_queries, 4, 0),
        (other_rows_total, 4, 0),
        (symmetric, 4, 0),
        (with_weights, 4, 0),
    ],
)
def test_forms(run, assert_close, function, key_heads, expected):
    inputs = [normal(2, 37, 4, 8), normal(2, 37, key_heads, 8), normal(2, 37, key_heads, 8)]
    results, attentions = run(function, inputs)
    assert attentions == expected
    for got, want in zip(results, jax.tree.leaves(function(*inputs)), strict=True):
        assert_close(got, np.asarray(want))


def test_half_floats(run, assert_close):
    inputs = [normal(1, 40, 2, 16).astype(ml_dtypes.bfloat16) for _ in range(3)]
    (got,), attentions = run(heads_last, inputs)
    assert attentions == 1
    assert_close(got, np.asarray(heads_last(*(x.astype(np.float32) for x in inputs))))
