"""Chunked computations give JAX's numbers, and are merged exactly when their chunks are independent."""

import subprocess

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

SHAPE = (7, 4, 6)
WEIGHTS = np.random.default_rng(0).standard_normal((4, 4, 3), np.float32)


def group_norm(x):
    groups = x.reshape(len(x), 2, -1)
    deviation = groups - groups.mean(2, keepdims=True)
    return (deviation * lax.rsqrt((deviation * deviation).mean(2, keepdims=True) + 1e-5)).reshape(x.shape)


# A function of a chunk of axis 0, and the axis along which its results are joined.
INDEPENDENT = [
    (group_norm, 0),
    (lambda x: lax.clamp(0.0, x, 1.0) * WEIGHTS[0, :, :1], 0),
    (lambda x: jnp.tanh(x).transpose(1, 0, 2), 1),
    (lambda x: jnp.tanh(x).reshape(-1, 6), 0),
    (lambda x: lax.rev(jnp.tanh(x), (2,))[:, 1:, ::2], 0),
    (lambda x: lax.pad(jnp.concatenate([x, jnp.exp(x)], 1), 2.0, [(0, 0, 0), (1, 0, 0), (0, 1, 1)]), 0),
    (lambda x: lax.conv(x, WEIGHTS, (1,), "SAME"), 0),
    (lambda x: lax.reduce_window(x, -np.inf, lax.max, (1, 1, 2), (1, 1, 2), "VALID"), 0),
    (lambda x: jnp.einsum("bij,bkj->bik", x, x), 0),
    (lambda x: lax.dot_general(x, WEIGHTS[0], (((1,), (0,)), ((), ()))), 0),
    (lambda x: lax.dot_general(WEIGHTS[0], x, (((0,), (1,)), ((), ()))), 1),
    (lambda x: lax.sort(x, 2) * lax.broadcasted_iota(np.float32, x.shape, 2), 0),
    (lambda x: lax.conv(x.transpose(2, 1, 0), WEIGHTS[:, :, :1], (1,), "VALID"), 2),
]
DEPENDENT = [
    (lambda x: lax.sort(x, 0), 0),
    (lambda x: lax.conv(x.transpose(2, 1, 0), WEIGHTS, (1,), "SAME"), 2),
    (lambda x: jnp.tanh(x).reshape(2, -1, 6), 1),
    (lambda x: x - x.mean(0), 0),
    (lambda x: lax.rev(jnp.tanh(x), (0,)), 0),
    (lambda x: jnp.tanh(x) * lax.broadcasted_iota(np.float32, x.shape, 0), 0),
    (lambda x: jnp.tanh(x) * len(x), 0),
    (lambda x: jnp.tanh(x).reshape(4, -1), 1),
    (lambda x: lax.pad(jnp.tanh(x), 0.0, [(1, 0, 0), (0, 0, 0), (0, 0, 0)]), 0),
    (lambda x: lax.reduce_window(x, 0.0, lax.add, (2, 1, 1), (1, 1, 1), "SAME"), 0),
    (lambda x: jnp.tanh(x)[::2], 0),
]


def chunked(cases):
    def model(x):
        return [jnp.concatenate([f(x[:3]), f(x[3:6]), f(x[6:])], axis) for f, axis in cases]

    return jax.jit(model)


@pytest.mark.parametrize("cases", [INDEPENDENT, DEPENDENT], ids=["independent", "dependent"])
def test_numbers_are_kept(cases, run_module, assert_close):
    x = np.random.default_rng(1).standard_normal(SHAPE, np.float32)
    got = run_module(chunked(cases).lower(x).as_text(), [x])
    for i, (result, want) in enumerate(zip(got, chunked(cases)(x), strict=True)):
        assert_close(result, want, label=i)


@pytest.mark.parametrize("index", range(len(INDEPENDENT)))
def test_independent_chunks_are_merged(index, build_folder):
    text = chunked([INDEPENDENT[index]]).lower(np.zeros(SHAPE, np.float32)).as_text()
    merged = subprocess.check_output(
        [build_folder / "bin/faltung-opt", "--graph-pipeline"], input=text, text=True
    )
    assert "[3:6" in text
    assert "[3:6" not in merged
    assert "[6:7" not in merged


def pointwise(x, width):
    return lax.conv(x.T[None], jnp.ones((width, x.shape[1], 1)), (1,), "VALID")[0].T


def linear(x, width):
    return x @ jnp.ones((x.shape[1], width))


@pytest.mark.parametrize(
    ("function", "is_merged"),
    [
        (lambda x: pointwise(jnp.tanh(pointwise(x, 256)), 32), False),
        (lambda x: pointwise(jnp.tanh(pointwise(x, 32)), 32), True),
        (lambda x: linear(lax.sort(linear(x, 256), 1), 32), False),
        (lambda x: linear(jnp.tanh(linear(x, 256)), 256), True),
        (lambda x: linear(jax.nn.softmax(linear(x, 4096)), 32), True),
    ],
    ids=["wide convolution", "narrow convolution", "wide product", "wide result", "attention"],
)
def test_chunks_stay_where_they_save_memory(function, is_merged, build_folder):
    model = jax.jit(lambda x: jnp.concatenate([function(part) for part in jnp.split(x, 4)]))
    text = model.lower(jax.ShapeDtypeStruct((32768, 32), np.float32)).as_text()
    merged = subprocess.check_output(
        [build_folder / "bin/faltung-opt", "--graph-pipeline"], input=text, text=True
    )
    assert ("stablehlo.concatenate" not in merged) == is_merged
