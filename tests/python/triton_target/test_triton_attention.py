"""Attention in one pass and through PyTorch's own, against the CPU target's references."""

import jax
import numpy as np
import pytest
import torch
from cpu.test_attention import (
    attend,
    capped,
    define,
    draw_extremes,
    heads_last,
    normal,
    over_queries,
    with_weights,
)
from torch.nn.functional import scaled_dot_product_attention
from triton_programs import export


@pytest.fixture
def run(run_triton):
    def run(function, *inputs):
        results = run_triton(jax.jit(function).lower(*inputs).as_text(), inputs, method="direct")
        return results, run_triton.program.kinds.count("attend")

    return run


@pytest.mark.parametrize(
    "sizes", [(1, 16, 16, 1, 1), (3, 49, 49, 32, 32), (2, 17, 385, 7, 13), (1, 101, 70, 200, 300)], ids=str
)
def test_sizes(run, assert_close, sizes):
    g, q, k, f, v = sizes
    inputs = normal(g, q, f), normal(g, k, f), normal(g, k, v), normal(q, k)
    (got,), attentions = run(attend, *inputs)
    assert attentions == 1
    assert_close(got, define(*inputs), 1e-5)


def test_extreme_values(run):
    inputs = draw_extremes()
    (got,), attentions = run(attend, *inputs)
    assert attentions == 1
    np.testing.assert_allclose(got, define(*inputs), rtol=1e-4, atol=5e-5)


@pytest.mark.parametrize(
    ("form", "count"), [(heads_last, 1), (capped, 1), (over_queries, 0), (with_weights, 0)]
)
def test_forms(run, assert_close, form, count):
    inputs = [normal(2, 37, 4, 8) for _ in range(3)]
    results, attentions = run(form, *inputs)
    assert attentions == count
    for got, want in zip(results, jax.tree.leaves(form(*inputs)), strict=True):
        assert_close(got, np.asarray(want))


@pytest.mark.parametrize("method", ["direct", "library"])
@pytest.mark.parametrize("mask", [None, "bool", "float"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16], ids=str)
def test_pytorchs_attention(tmp_path, relative_error, dtype, mask, method):
    inputs = [torch.randn(2, 3, length, 24).to(dtype) for length in (70, 45, 45)]
    if mask:
        inputs.append(torch.rand(70, 45) < 0.7 if mask == "bool" else torch.randn(2, 1, 70, 45).to(dtype))
        inputs[3][..., 5, :] = False if mask == "bool" else -torch.inf
    program = export(tmp_path, scaled_dot_product_attention, *inputs, method=method)
    want = scaled_dot_product_attention(*(x.double() if x.is_floating_point() else x for x in inputs))
    allowed = max(1e-5, 2 * relative_error(scaled_dot_product_attention(*inputs).double(), want))
    assert relative_error(program(*inputs)[0].double(), want) <= allowed
    assert program.methods == [method]
    (layer,) = (x for name, x in vars(program.module).items() if name.startswith("layer_"))
    assert [element for _, element in layer.operands] == [dtype] * 3
