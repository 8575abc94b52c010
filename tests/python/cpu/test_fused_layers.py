"""The patterns of real networks: their numbers, and that nothing large is stored between their layers."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

CHANNELS = 32
VIDEO = (1, CHANNELS, 6, 24, 24)
FILTER = (CHANNELS, CHANNELS, 3, 3, 3)


def per_channel(weight):
    return weight[:, None, None, None]


def group_norm(x, groups=8):
    grouped = x.reshape(1, groups, -1, *x.shape[2:])
    centered = grouped - grouped.mean((2, 4, 5), keepdims=True)
    variance = jnp.square(centered).mean((2, 4, 5), keepdims=True)
    return (centered * lax.rsqrt(variance + 1e-5)).reshape(x.shape)


def conv(x, w, padding="SAME"):
    return lax.conv(x, w, (1, 1, 1), padding)


def residual_block(w, scale, bias, x):
    y = jax.nn.silu(group_norm(x) * per_channel(scale))
    y = jnp.pad(y, [(0, 0), (0, 0), (2, 0), (1, 1), (1, 1)], mode="edge")
    return x + conv(y, w, "VALID") + per_channel(bias)


def batch_norm(w, mean, scale, x):
    return jax.nn.relu((conv(x, w) - per_channel(mean)) * per_channel(jnp.exp(scale)))


def skip_connection(w, x, skip):
    return conv(jnp.concatenate([jax.nn.leaky_relu(x), skip], 1), w)


def upsampling(w, x):
    return conv(jnp.repeat(jnp.repeat(x, 2, 3), 2, 4), w)


def depth_to_space(up, w, x):
    n, c, t, rows, columns = x.shape
    y = jnp.moveaxis(jnp.moveaxis(x, 1, -1) @ up, -1, 1).reshape(n, c, 2, 2, t, rows, columns)
    return conv(group_norm(y.transpose(0, 1, 4, 5, 2, 6, 3).reshape(n, c, t, 2 * rows, 2 * columns)), w)


def attention(q, k, v):
    return jax.nn.dot_product_attention(q, k, v, is_causal=True)


ACTIVATION = 4 * np.prod(VIDEO)
SCORES = 4 * 2 * 2051 * 2051

# The function, the shapes of its weights and of its inputs, and the most that its arena may take.
CASES = [
    (residual_block, [FILTER, (CHANNELS,), (CHANNELS,)], [VIDEO], 0.1 * ACTIVATION),
    (batch_norm, [FILTER, (CHANNELS,), (CHANNELS,)], [VIDEO], 0),
    (skip_connection, [(CHANNELS, 2 * CHANNELS, 3, 3, 3)], [VIDEO, VIDEO], 0),
    (upsampling, [FILTER], [VIDEO], 0),
    (depth_to_space, [(CHANNELS, 4 * CHANNELS), FILTER], [VIDEO], 4.2 * ACTIVATION),
    (attention, [], [(1, 2051, 2, 16)] * 3, 0.2 * SCORES),
]


def in_double_precision(function, arguments):
    with jax.enable_x64(True):
        return np.asarray(jax.jit(function)(*(x.astype(np.float64) for x in arguments)))


@pytest.mark.parametrize(("layer", "weights", "inputs", "arena"), CASES, ids=[c[0].__name__ for c in CASES])
def test_layer_is_right_and_fused(command, assert_close, layer, weights, inputs, arena):
    values = np.random.default_rng(0)
    arguments = [values.standard_normal(shape, np.float32) for shape in weights + inputs]
    module = jax.jit(layer).lower(*arguments).as_text()
    flags = ["--argument-types", "main=" + ",".join(["parameter"] * len(weights) + ["input"] * len(inputs))]
    assert_close(command.run(module, arguments, *flags)[0], in_double_precision(layer, arguments))
    assert command.inspect(module, *flags)["memory"]["arena"] <= arena


@pytest.mark.parametrize("method", ["winograd", "direct", "direct, writes from registers"])
@pytest.mark.parametrize("axes", [(2, 3, 4, 5), (2, 4, 5), (3, 4, 5), (0, 3, 4, 5)], ids=str)
def test_a_layer_gives_the_sums_of_the_norm_after_it(command, assert_close, method, axes):
    def layer(w, x):
        y = (conv(x, w) + 1000).reshape(2, 8, 5, 5, 13, 22)
        return y.mean(axes), y.var(axes)

    values = np.random.default_rng(0)
    arguments = [
        values.standard_normal(shape, np.float32) for shape in [(40, 16, 3, 3, 3), (2, 16, 5, 13, 22)]
    ]
    module = jax.jit(layer).lower(*arguments).as_text()
    module = module.replace("attributes {", f'attributes {{cpu.method = "{method}", ', 1)
    with jax.enable_x64(True):
        wanted = layer(*(x.astype(np.float64) for x in arguments))
    for got, want in zip(command.run(module, arguments), wanted, strict=True):
        assert_close(got, np.asarray(want))
    # Nothing reads the layer's result.
    assert not [row for row in command.inspect(module)["layers"] if row["name"].startswith("reduce f32")]


UPSAMPLINGS = {
    "whole": (lambda up: up, 3, 1),
    "a wide window": (lambda up: up, 5, 3),
    "cut off by its padding": (lambda up: up, 3, -1),
    "shifted": (lambda up: up[..., 1:-1, 1:-1], 3, 1),
    "odd": (lambda up: up[..., :-1, :-1], 3, 1),
    "masked": (lambda up: jnp.where(jnp.arange(up.shape[-1]) < 7, 0, up), 3, 1),
    "with a ramp": (lambda up: up + jnp.arange(up.shape[-1], dtype=up.dtype) / 32, 3, 1),
}


@pytest.mark.parametrize(("change", "window", "padding"), UPSAMPLINGS.values(), ids=UPSAMPLINGS)
def test_winograd_counts_on_pairs_only_where_they_are(command, assert_close, change, window, padding):
    def layer(w, x):
        up = change(jnp.repeat(jnp.repeat(x, 2, 2), 2, 3))
        return lax.conv_with_general_padding(up, w, (1, 1), [(padding, 1)] * 2, None, None)

    values = np.random.default_rng(0)
    w, x = (
        values.standard_normal(shape, np.float32) for shape in [(32, 32, window, window), (1, 32, 17, 21)]
    )
    x[0, 3, 9, 11] = np.inf
    module = jax.jit(layer).lower(w, x).as_text()
    module = module.replace("attributes {", 'attributes {cpu.method = "winograd", ', 1)
    assert_close(command.run(module, [w, x])[0], in_double_precision(layer, [w, x]))


def test_a_scale_applies_to_the_finished_sum(run_module):
    """Folded into the filter, it would spoil whole counts, and an infinite one would give NaNs."""
    rng = np.random.default_rng(0)
    w, x = (rng.integers(-1, 2, shape).astype(np.float32) for shape in (FILTER, VIDEO))
    mean, scale = np.full(CHANNELS, 3, np.float32), rng.random(CHANNELS, np.float32)
    scale[0] = np.inf
    layer = jax.jit(lambda w, mean, scale, x: (conv(x, w) - per_channel(mean)) * per_channel(scale))
    module = layer.lower(w, mean, scale, x).as_text()
    (got,) = run_module(module, [w, mean, scale, x], "--argument-types", "main=parameter*3,input")
    np.testing.assert_array_equal(got, layer(w, mean, scale, x))


def test_rows_are_divided_before_their_product(run_module, assert_close):
    """Dividing the results instead would overflow, and turn the NaNs of a zero divisor into infinities."""
    rng = np.random.default_rng(0)
    x, v = 1e38 * rng.random((8, 64), np.float32), rng.standard_normal((64, 4), np.float32)
    divisor = x.max(1, keepdims=True) / 2
    divisor[0] = 0
    layer = jax.jit(lambda x, divisor, v: x / divisor @ (16 * v))
    (got,) = run_module(layer.lower(x, divisor, v).as_text(), [x, divisor, v])
    assert_close(got, in_double_precision(layer, [x, divisor, v]))


def test_variance_survives_a_large_mean(run_module, assert_close):
    x = (np.random.default_rng(0).standard_normal((4, 300_007)) - 1000).astype(np.float32)
    module = jax.jit(lambda x: x.var(1)).lower(x).as_text()
    assert_close(run_module(module, [x])[0], x.astype(np.float64).var(1))


def test_results_do_not_depend_on_the_threads(run_module):
    values = np.random.default_rng(0)
    arguments = [values.standard_normal(shape, np.float32) for shape in CASES[0][1] + CASES[0][2]]
    module = jax.jit(residual_block).lower(*arguments).as_text()
    one, three = (run_module(module, arguments, "--threads", threads)[0] for threads in (1, 3))
    np.testing.assert_array_equal(one, three)
