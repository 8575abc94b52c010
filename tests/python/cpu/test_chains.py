"""Convolutions that keep the tensors between them in scratch memory, against XLA."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

# These are planned for a small third cache, whichever machine runs them.
CPU = ("--cpu", "x86-64-v2", "--cores", 2)


def conv(x, w, stride=1, padding="SAME", dilation=1):
    rank = x.ndim - 2
    axes = "DHW"[-rank:]
    return lax.conv_general_dilated(
        x,
        w,
        (stride,) * rank,
        padding,
        rhs_dilation=(dilation,) * rank,
        dimension_numbers=(f"N{axes}C", f"{axes}IO", f"N{axes}C"),
        feature_group_count=x.shape[-1] // w.shape[-2],
    )


def bottleneck(**window):
    def apply(expand, depthwise, project, x):
        y = jnp.clip(conv(jnp.clip(x @ expand, 0, 6), depthwise, **window), 0, 6) @ project
        return x + y if x.shape == y.shape else y

    return apply


def two_windows(expand, depthwise, project, x):
    return conv(jax.nn.relu(conv(jax.nn.relu(x @ expand), depthwise, 2)), depthwise) @ project


def keeps_the_middle(expand, depthwise, project, x):
    middle = jax.nn.relu(x @ expand)
    return jnp.concatenate([jax.nn.relu(conv(middle, depthwise)) @ project, middle[..., :8]], -1)


# The function, the input's positions, and the window.
CASES = {
    "residual": (bottleneck(), (1, 301, 203), (3, 3)),
    "batch": (bottleneck(), (21, 57, 45), (5, 5)),
    "strided": (bottleneck(stride=2), (3, 171, 149), (3, 3)),
    "skips lines": (bottleneck(stride=3, padding="VALID"), (2, 302, 131), (2, 2)),
    "dilated": (bottleneck(dilation=2, padding=[(4, 0), (1, 2)]), (1, 900, 70), (3, 3)),
    "sound": (bottleneck(), (2, 30011), (7,)),
    "video": (bottleneck(), (1, 230, 15, 18), (3, 3, 3)),
    "two windows": (two_windows, (1, 1203, 160), (3, 3)),
    "another reader": (keeps_the_middle, (1, 301, 203), (3, 3)),
}


@pytest.mark.parametrize("name", CASES)
def test_numbers_are_kept(name, command, assert_close):
    function, positions, window = CASES[name]
    random = np.random.default_rng(0)
    shapes = [(8, 54), (*window, 1, 54), (54, 8), (*positions, 8)]
    inputs = [random.standard_normal(shape, np.float32) for shape in shapes]
    text = jax.jit(function).lower(*inputs).as_text()
    algorithms = [layer["algorithm"] for layer in command.inspect(text, *CPU)["layers"]]
    assert any(algorithm.startswith("chain") for algorithm in algorithms), algorithms
    (got,), (alone,) = (command.run(text, inputs, *CPU, "--threads", count) for count in (3, 1))
    assert_close(got, np.asarray(jax.jit(function)(*inputs)), 1e-5)
    np.testing.assert_array_equal(got, alone)
