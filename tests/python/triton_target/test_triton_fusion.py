"""The CPU target's fused layers, loops and random graphs, in each method."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from cpu import test_fused_layers as fused
from cpu import test_loop_state as loops
from cpu.test_random_graphs import check_graphs
from torch import nn
from triton_programs import export

METHODS = pytest.mark.parametrize("method", ["direct", "staged", "library"])


def typed(weights, inputs):
    return "--argument-types", f"main=parameter*{weights},input*{inputs}"


@METHODS
@pytest.mark.parametrize(
    ("layer", "weights", "inputs"), [pytest.param(*x[:3], id=x[0].__name__) for x in fused.CASES if x[1]]
)
def test_fused_layers(run_triton, assert_close, layer, weights, inputs, method):
    values = np.random.default_rng(0)
    shapes = weights + [(*shape[:2], 3, 12, 13) for shape in inputs]
    arguments = [values.standard_normal(shape, np.float32) for shape in shapes]
    module = jax.jit(layer).lower(*arguments).as_text()
    (got,) = run_triton(module, arguments, *typed(len(weights), len(inputs)), method=method)
    assert_close(got, fused.in_double_precision(layer, arguments))


@pytest.mark.parametrize("method", ["direct", "library"])
@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("axes", [(2, 3, 4, 5), (2, 4, 5), (0, 3, 4, 5)], ids=str)
def test_a_layer_gives_the_sums_of_the_norm_after_it(run_triton, assert_close, axes, stride, method):
    def layer(w, x):
        y = jax.lax.conv_general_dilated(x, w, (1, 1, 1), [(1, 1)] * 3, (stride,) * 3) + 1000
        y = y.reshape(2, 4, 5, *y.shape[2:])
        return y.mean(axes), y.var(axes)

    values = np.random.default_rng(0)
    arguments = [values.standard_normal(shape, np.float32) for shape in [(20, 4, 3, 3, 3), (2, 4, 2, 11, 13)]]
    results = run_triton(jax.jit(layer).lower(*arguments).as_text(), arguments, method=method)
    with jax.enable_x64(True):
        for got, want in zip(results, layer(*(x.astype(np.float64) for x in arguments)), strict=True):
            assert_close(got, np.asarray(want))
    assert 'torch.float64, "addf")' in run_triton.program.path.read_text()


@pytest.mark.parametrize("mode", ["zeros", "reflect", "replicate", "circular", "constant"])
def test_padding_makes_no_copy(tmp_path, assert_close, mode):
    if mode == "constant":
        model = nn.Sequential(nn.ConstantPad3d((2, 1, 0, 1, 2, 0), 1.5), nn.Conv3d(16, 8, 3))
    else:
        model = nn.Conv3d(16, 8, 3, padding=(1, 2, 1), padding_mode=mode)
    x = torch.randn(1, 16, 3, 6, 7)
    program = export(tmp_path, model, x, method="direct")
    program.launches.clear()
    assert_close(program(x)[0].numpy(), model.double()(x.double()).numpy())
    assert program.kinds == ["convolve"]


def test_an_epilogue_has_the_bias_the_residual_the_activation_and_the_shuffle(tmp_path, assert_close):
    conv, x, residual = nn.Conv2d(16, 32, 3, padding=1), torch.randn(1, 16, 7, 9), torch.randn(1, 8, 14, 18)

    def model(x, residual):
        return nn.functional.silu(nn.functional.pixel_shuffle(conv(x), 2) + residual)

    program = export(tmp_path, model, x, residual, method="direct")
    program.launches.clear()
    assert_close(program(x, residual)[0].numpy(), model(x, residual).numpy())
    assert program.kinds == ["convolve"]


@pytest.mark.parametrize("method", ["direct", "library"])
@pytest.mark.parametrize("loop", loops.LOOPS, ids=lambda loop: loop.__name__)
def test_loops_over_slabs(run_triton, assert_close, loop, method):
    arguments = loops.draw(loops.FILTER, loops.WHOLE)
    module = jax.jit(loop, keep_unused=True).lower(*arguments).as_text()
    (got,) = run_triton(module, arguments, *typed(1, 1), method=method)
    assert_close(got, np.asarray(jax.jit(loop)(*arguments)))


@pytest.mark.parametrize(("seeds", "method"), [(range(12), "direct"), (range(12, 24), "library")])
def test_random_graphs(run_triton, seeds, method):
    check_graphs(partial(run_triton, method=method), seeds)


@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.uint8, np.bool_], ids=lambda t: t.__name__)
def test_long_reductions_come_in_pieces(run_triton, assert_close, dtype):
    def reductions(x):
        found = [x.max(), x.min(0), x.sum(0, dtype=np.float32), x.T.max(1)]
        if dtype != np.float32:
            found += [jnp.bitwise_xor.reduce(x, 0), (x | x[0]).prod(0, dtype=dtype)[:1]]
        return found

    x = np.random.default_rng(0).integers(0, 256, (6007, 3)).astype(dtype)
    results = run_triton(jax.jit(reductions).lower(x).as_text(), [x])
    for got, want in zip(results, reductions(jnp.asarray(x)), strict=True):
        assert_close(got, np.asarray(want))
    assert " = combine(" in run_triton.program.path.read_text()
