"""A program as a file of its own: what it needs, takes, gives and refuses."""

import ast
import os
import subprocess
import sys

import faltung
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from torch import nn
from triton_programs import DEVICE, export


def small_model():
    return nn.Sequential(nn.Conv2d(4, 16, 3), nn.GroupNorm(2, 16), nn.SiLU(), nn.Conv2d(16, 2, 1))


def test_it_imports_only_torch_and_triton_and_names_the_users_lines(tmp_path):
    def model(x):
        return x.tanh().sum(1)

    text = faltung.compile(model, torch.empty(4, 4), target="triton").text
    nodes = list(ast.walk(ast.parse(text)))
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    assert {module.split(".")[0] for module in modules} == {"torch", "triton"}
    comment = text.split("\n@triton.jit\ndef reduce_")[0].splitlines()[-1]
    assert (
        comment.startswith("# ") and f"test_triton_programs.py:{model.__code__.co_firstlineno + 1}" in comment
    )
    assert os.path.dirname(__file__) not in text


def test_names_stay_text(tmp_path):
    name = 'a"]\nraise SystemExit # {x} \\'
    model = nn.Sequential()
    model.add_module(name, nn.Linear(3, 3))
    x = torch.randn(2, 3)
    torch.testing.assert_close(export(tmp_path, model, x)(x)[0], model(x))


def test_prepared_weights_and_results_are_its_own(tmp_path):
    model, x = small_model(), torch.randn(2, 4, 9, 9)
    program, want = export(tmp_path, model, x), model(x)
    for weight in model.parameters():
        weight.zero_()
    program(x)[0].zero_()
    with torch.autocast(DEVICE, torch.bfloat16):
        torch.testing.assert_close(program(x.contiguous(memory_format=torch.channels_last))[0], want)


def test_wrong_arguments_are_named(tmp_path):
    x = torch.randn(2, 4, 9, 9)
    program = export(tmp_path, small_model(), x)
    with pytest.raises(
        TypeError, match=r"input must be torch.float32 of shape \[2, 4, 9, 9\], but is .* \[1, 4"
    ):
        program(x[:1])
    with pytest.raises(TypeError, match=r"but is torch\.float64"):
        program(x.double())
    with pytest.raises(TypeError, match="a list of 1, but has 2"):
        program(x, x)
    with pytest.raises(KeyError, match=r"0\.weight"):
        program.prepare({})
    with pytest.raises(ValueError, match="no method 'fft'"):
        program.prepare({}, "fft")


def test_a_bad_index_raises(tmp_path):
    model = nn.Embedding(5, 3)
    program = export(tmp_path, model, torch.tensor([0]))
    assert torch.equal(*program(torch.tensor([4])), model.weight[4:])
    with pytest.raises(IndexError, match="out of range"):
        program(torch.tensor([5]))


@pytest.mark.parametrize("dtype", [jnp.float32, jnp.bfloat16], ids=lambda t: t.__name__)
def test_weights_from_jax(tmp_path, dtype):
    w, x = jnp.arange(12).reshape(3, 4).astype(dtype), jnp.ones((2, 3), dtype)
    program = export(tmp_path, lambda w, x: x @ w, w, x, parameters=0)
    assert program(np.asarray(x))[0].tolist() == (x @ w).tolist()


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
@pytest.mark.parametrize(
    ("prologue", "device", "message"),
    [
        ("sys.modules['triton'] = None", "cuda", "needs Triton: pip install triton"),
        ("", "cuda", "needs a CUDA device, but PyTorch finds none"),
        ("", "cpu", "set TRITON_INTERPRET=1"),
    ],
)
def test_it_says_what_is_missing(tmp_path, prologue, device, message):
    faltung.compile(torch.tanh, torch.empty(4), target="triton").save(tmp_path / "model.py")
    script = f"import sys\n{prologue}\nimport model\nmodel.prepare({{}}, {device!r})"
    environment = {**os.environ, "TRITON_INTERPRET": "0", "PYTHONPATH": ""}
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert message in done.stderr.splitlines()[-1]


def test_indices_beyond_32_bits(tmp_path):
    """Only the pages that are read or written take memory."""
    x = torch.empty(33, 2**13, 2**13, dtype=torch.int8)
    assert x.numel() > 2**31
    few = x[::16, ::4095, -5:].random_(0, 100).clone()
    places = torch.tensor([32, 0, 16])

    def model(x, places):
        part = x[::16, ::4095, -5:]
        products = part.float() @ torch.ones(5, 16)
        return part + 1, part.amax(0), products, x[places, -2, -1], x.view(-1)[-(2**13) - 3]

    got = export(tmp_path, model, x, places, method="direct")(x, places)
    want = few + 1, few.amax(0), few.float() @ torch.ones(5, 16), few[[2, 0, 1], 2, -1], few[2, 2, 2]
    for result, wanted in zip(got, want, strict=True):
        assert torch.equal(result, wanted)


def test_tf32_follows_pytorchs_settings(tmp_path, run_triton, settings):
    conv, linear, x = nn.Conv1d(16, 16, 1), nn.Linear(16, 16), torch.randn(1, 16, 16)
    program = export(tmp_path, lambda x: (conv(x), linear(x), torch.fft.fft(x)), x, method="direct")
    exact, follow = program(x), program.module.allows_tf32
    program.module.allows_tf32 = lambda setting, _: follow(setting, torch.device("cuda"))
    for convolutions, products in [(False, False), (True, False), (False, True)]:
        settings(convolutions, products)
        for got, want, is_short in zip(program(x), exact, (convolutions, products, False), strict=True):
            assert torch.equal(got, want) != is_short
            torch.testing.assert_close(got, want, rtol=0, atol=2e-3)

    highest = """func.func @main(%a: tensor<4x4xf32>) -> tensor<4x4xf32> {
      %y = stablehlo.dot %a, %a, precision = [HIGHEST, HIGHEST]
          : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
      return %y : tensor<4x4xf32>
    }"""
    text = run_triton.load(highest).path.read_text()
    assert "tf32=None" in text and " Library(\n" not in text
