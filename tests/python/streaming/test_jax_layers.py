"""JAX spells padding and resizing in ways of its own, which stream as PyTorch's do."""

import subprocess

import faltung
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

SHAPES = [(1, 500, 2), (3, 2, 64), (3, 64, 1)]
LAYERS = {
    **{
        mode: lambda x, mode=mode: jnp.pad(x, [(0, 0), (2, 3), (0, 0)], mode)
        for mode in ("edge", "reflect", "symmetric")
    },
    "doubled": lambda x: jax.image.resize(x, (1, 1000, 64), "nearest"),
    "stretched": lambda x: jax.image.resize(x, (1, 700, 64), "nearest"),
    "indexed": lambda x: jnp.take(x, (jnp.arange(900) - 1000) // 2, 1),
}


def convolve(x, weights):
    return lax.conv_general_dilated(x, weights, (1,), "SAME", dimension_numbers=("NWC", "WIO", "NWC"))


@pytest.mark.parametrize("name", LAYERS)
def test_no_wide_tensor_is_whole(name, build_folder, run_xla, assert_close):
    model = jax.jit(lambda x, first, second: convolve(LAYERS[name](convolve(x, first)), second))
    inputs = [np.random.default_rng(0).standard_normal(shape, np.float32) for shape in SHAPES]
    tool = [build_folder / "bin/faltung-opt", "--graph-pipeline", "--stream=budget=32768"]
    streamed = subprocess.check_output(tool, input=model.lower(*inputs).as_text(), text=True)
    assert "500x64" not in streamed
    assert_close(run_xla(streamed, inputs)[0], np.asarray(model(*inputs)))


def stream_in_thin_slabs(layer, shapes, build_folder):
    model = jax.jit(lambda x, first, second: convolve(layer(convolve(x, first)), second))
    inputs = [np.random.default_rng(0).standard_normal(shape, np.float32) for shape in shapes]
    tool = [build_folder / "bin/faltung-opt", "--graph-pipeline", "--stream=budget=0"]
    streamed = subprocess.check_output(tool, input=model.lower(*inputs).as_text(), text=True)
    assert "faltung.steps" in streamed
    return streamed, inputs, np.asarray(model(*inputs))


def test_a_loop_of_the_model_with_results_of_several_ranks(build_folder, run_xla, assert_close):
    def layer(x):
        narrow = lax.fori_loop(0, 3, lambda _, y: jnp.tanh(y), x.mean(2, keepdims=True))
        return narrow * jnp.arange(64.0)

    streamed, inputs, expected = stream_in_thin_slabs(layer, SHAPES, build_folder)
    assert_close(run_xla(streamed, inputs)[0], expected)


@pytest.mark.parametrize("of_positions", [False, True])
def test_shifted_sums_do_not_each_double_the_program(of_positions, build_folder, assert_close):
    def running_sum(x):
        for level in range(14):
            x = x + lax.pad(x, 0.0, [(0, 0, 0), (2**level, -(2**level), 0), (0, 0, 0)])
        return x

    def layer(x):
        positions = lax.broadcasted_iota(x.dtype, (1, x.shape[1], 1), 1)
        return x * running_sum(positions % 3 - 1) if of_positions else running_sum(x)

    shapes = [(1, 40000, 2), (3, 2, 4), (3, 4, 1)]
    streamed, inputs, expected = stream_in_thin_slabs(layer, shapes, build_folder)
    assert streamed.count("\n") < 20000
    assert_close(faltung.compile(streamed)(*inputs), expected)
