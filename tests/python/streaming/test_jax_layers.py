"""JAX spells padding and resizing in ways of its own, which stream as PyTorch's do."""

import subprocess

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
