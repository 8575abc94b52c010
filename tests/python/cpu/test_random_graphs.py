"""Seeded random graphs of the ops that fusion and layout see through, against NumPy in f64."""

import math
import random

import jax
import jax.numpy as jnp
import numpy as np
import pytest

SIZES = [1, 2, 3, 4, 5, 6, 8, 12, 16, 17, 24, 32, 40]
MAX_ELEMENTS = 200_000


def factorise(rng, size):
    shape = []
    while size > 1 and len(shape) < 3:
        shape.append(rng.choice([d for d in range(2, size + 1) if size % d == 0]))
        size //= shape[-1]
    return [*shape, size]


def correlate(xp, x, w):
    """Along the first axis, with channels on the last."""
    if xp is np:
        padded = np.pad(x, [(1, 1)] + [(0, 0)] * (x.ndim - 1))
        return sum(padded[tap : tap + len(x)] @ w[tap] for tap in range(3))
    flat = x.reshape(len(x), -1, x.shape[-1])
    y = jax.lax.conv_general_dilated(flat, w, (1,), [(1, 1)], dimension_numbers=("HNC", "HIO", "HNC"))
    return y.reshape(*x.shape[:-1], -1)


def step(xp, rng, x, earlier, weight):
    """Applies one random op. The choices depend on `rng` and shapes alone."""
    axis = rng.randrange(x.ndim)
    size = x.shape[axis]
    axes = tuple(sorted(rng.sample(range(x.ndim), rng.randint(1, x.ndim))))
    widths = [(rng.randint(0, 2), rng.randint(0, 2)) if a in axes[:2] else (0, 0) for a in range(x.ndim)]
    same = rng.choice([y for y in earlier if y.shape == x.shape])
    end = rng.randint(axis + 1, x.ndim)
    start = rng.randrange(size)

    def normalise():
        centered = x - x.mean(axes, keepdims=True)
        return centered / xp.sqrt((centered * centered).mean(axes, keepdims=True) + 0.1)

    def scale():
        return x * weight(size).reshape([size if a == axis else 1 for a in range(x.ndim)])

    choices = [
        lambda: x.transpose(rng.sample(range(x.ndim), x.ndim)),
        lambda: x.transpose(rng.sample(range(x.ndim), x.ndim)),
        lambda: x.reshape(*x.shape[:axis], *factorise(rng, math.prod(x.shape[axis:end])), *x.shape[end:]),
        lambda: x.reshape(*x.shape[:axis], -1, *x.shape[end:]),
        lambda: x.reshape(rng.choice([y for y in earlier if y.size == x.size]).shape),
        lambda: x[(slice(None),) * axis + (slice(start // 2, None, rng.choice([1, 1, 2])),)],
        lambda: xp.flip(x, axis),
        lambda: xp.pad(x, widths, constant_values=0.5),
        lambda: xp.pad(x, widths, mode="edge"),
        lambda: xp.concatenate([x, xp.tanh(same)], axis),
        lambda: xp.roll(x, start, axis),
        lambda: xp.repeat(x, 2, axis),
        lambda: xp.tanh(x),
        lambda: x + same,
        lambda: xp.maximum(x, 0.3 * same),
        lambda: x - x.max(axes, keepdims=True),
        lambda: x.mean(axes[:2], keepdims=True),
        normalise,
        scale,
        lambda: x @ weight(x.shape[-1], rng.choice(SIZES)),
        lambda: xp.moveaxis(xp.tensordot(weight(rng.choice(SIZES), size), x, (1, axis)), 0, axis),
        lambda: correlate(xp, x, weight(3, x.shape[-1], rng.choice(SIZES))) if x.ndim > 1 else x,
    ]
    y = rng.choice(choices)()
    return y if y.size <= MAX_ELEMENTS and y.ndim <= 7 else x


def random_graph(xp, seed):
    """Returns the input's shape, and the graph as a function of the input and a source of weights."""
    shapes = random.Random(seed)
    shape = [shapes.choice(SIZES) for _ in range(shapes.randint(2, 3))]

    def graph(x, weight):
        rng, values = random.Random(seed), [x]
        for _ in range(10):
            values.append(step(xp, rng, values[-1], values, weight))
        return values[-1]

    return shape, graph


def check_graphs(run_module, seeds, *flags):
    values = np.random.default_rng(0)
    weights, inputs, wanted = [], [], []

    def draw_weight(*shape):
        weights.append((values.standard_normal(shape) / math.sqrt(max(shape))).astype(np.float32))
        return weights[-1].astype(np.float64)

    for seed in seeds:
        shape, graph = random_graph(np, seed)
        inputs.append(values.standard_normal(shape, np.float32))
        wanted.append(graph(inputs[-1].astype(np.float64), draw_weight))

    def model(weights, inputs):
        given = iter(weights)
        graphs = (random_graph(jnp, seed)[1] for seed in seeds)
        return [graph(x, lambda *_: next(given)) for graph, x in zip(graphs, inputs, strict=True)]

    module = jax.jit(model, keep_unused=True).lower(weights, inputs).as_text()
    types = f"main=parameter*{len(weights)},input*{len(inputs)}"
    results = run_module(module, weights + inputs, "--argument-types", types, *flags)
    for seed, got, want in zip(seeds, results, wanted, strict=True):
        # Some graphs cancel to almost nothing, so the error is judged against their inputs too.
        np.testing.assert_allclose(got, want, 0, 1e-4 * max(np.abs(want).max(), 1), err_msg=f"seed {seed}")


@pytest.mark.parametrize(("seeds", "cpu"), [(range(30), "native"), (range(30, 50), "x86-64-v2")])
def test_results_match_numpy(run_module, seeds, cpu):
    check_graphs(run_module, seeds, "--cpu", cpu)
