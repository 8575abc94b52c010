"""Winograd in f16: where it is offered, its error, and the tiles that it leaves to direct sums."""

import copy
import os
import random

import pytest
import torch
from torch import nn
from triton_programs import export

SEEDS = range(*map(int, os.environ.get("FALTUNG_TRITON_SEEDS", "0:6").split(":")))


def layer(bias=True):
    return nn.Conv2d(64, 64, 3, padding=1, bias=bias).bfloat16()


def exactly(model, x):
    return copy.deepcopy(model).double()(x.double())


@pytest.fixture
def run(tmp_path):
    """Gives the result, and the share of the tiles that were left to direct sums."""

    def run(model, x):
        program = export(tmp_path, model, x, method="winograd")
        assert "winograd" in program.methods
        flags, launch = [], program.launch

        def note_flags(kernel, programs, *arguments, **settings):
            if kernel.fn.__name__.startswith("repair"):
                flags.extend(x for x in arguments if x.dtype == torch.int8)
            launch(kernel, programs, *arguments, **settings)

        program.launch = note_flags
        return program(x)[0].double(), torch.cat(flags).float().mean().item()

    return run


@pytest.mark.parametrize("seed", SEEDS)
def test_random_layers_are_as_exact_as_pytorch(run, relative_error, seed):
    rng = random.Random(seed)
    rank = rng.randint(1, 3)
    along = rng.randrange(rank)
    sizes = [rng.randint(8, 13) if axis == along else rng.randint(3, 6) for axis in range(rank)]
    inputs, outputs = rng.choice([64, 80, 128]), rng.choice([64, 72])
    conv = getattr(nn, f"Conv{rank}d")(
        inputs,
        outputs,
        [3 if axis == along else rng.randint(1, 3) for axis in range(rank)],
        [1 if axis == along else rng.randint(1, 2) for axis in range(rank)],
        [rng.randint(0, 2) for _ in range(rank)],
        padding_mode=rng.choice(["zeros", "replicate", "reflect"]),
    )
    model = nn.Sequential(nn.GroupNorm(8, inputs), nn.SiLU(), conv, nn.ReLU()).bfloat16()
    x = torch.randn(rng.randint(1, 2), inputs, *sizes).bfloat16()
    got, left = run(model, x)
    assert relative_error(got, exactly(model, x)) <= 2 * relative_error(model(x).double(), exactly(model, x))
    assert left < 0.2


def test_its_error_is_below_the_rounding_of_the_result(run):
    model, x = layer(), torch.randn(1, 64, 16, 16).bfloat16()
    (got, left), want = run(model, x), exactly(model, x)
    assert left == 0
    assert (got - want).norm() <= 1.2 * (want.bfloat16() - want).norm()


@pytest.mark.parametrize("outlier", [3, 10, 30, 1e3, 1e5, 1e30, torch.inf, torch.nan])
def test_a_result_answers_only_for_its_window(run, outlier):
    model, x = layer(), torch.randn(1, 64, 16, 12).sign()
    x[0, :, 6, 3] *= outlier
    x[0, 7, 11, 8] = outlier
    x[0, :, :4, 6:] = 0
    x[0, :, 12:, :4] *= 1e-7
    x = x.bfloat16()
    (got, left), want = run(model, x), exactly(model, x)
    assert 0 < left < 0.8
    assert torch.equal(got.isnan(), want.isnan()) and torch.equal(got[want.isinf()], want[want.isinf()])
    peaks = nn.functional.max_pool2d(x.double().abs().amax(1, keepdim=True), 3, 1, 1)
    allowed = 1e-3 * peaks * model.weight.double().abs().sum((1, 2, 3))[:, None, None] + want.abs() * 2**-8
    assert ((got - want).abs() <= allowed)[want.isfinite()].all()
    assert torch.equal(got[0, :, 1, 8], model.bias.double())


@pytest.mark.parametrize("frames_apart", [False, True])
def test_totals_count_each_result_once(run, relative_error, frames_apart):
    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv, self.norm = nn.Conv3d(64, 64, (3, 1, 1), padding=(1, 0, 0)), nn.GroupNorm(8, 64)

        def forward(self, x):
            y = self.conv(x)
            return self.norm(y[0].transpose(0, 1) if frames_apart else y)

    model, x = Block().bfloat16(), torch.randn(1, 64, 7, 12, 13).bfloat16()
    x[0, :, 2:5, :4] = 0
    (got, left), want = run(model, x), exactly(model, x)
    assert 0 < left < 0.5
    assert relative_error(got, want) <= 2 * relative_error(model(x).double(), want)


@pytest.mark.parametrize("change", ["whole numbers", "sparse", "infinite", "strict", "f16", "f32"])
def test_where_it_would_be_too_coarse(tmp_path, change):
    model = layer().to({"f16": torch.float16, "f32": torch.float32}.get(change, torch.bfloat16))
    if change == "whole numbers":
        model.weight[3] = torch.randint(-2, 3, model.weight[3].shape)
    elif change == "sparse":
        model.weight[3, 1:] = 0
    elif change == "infinite":
        model.weight[3, 1, 1, 1] = torch.inf
    x = torch.randn(1, 64, 8, 8).to(model.weight.dtype)
    math = "strict" if change == "strict" else "fast"
    assert export(tmp_path, model, x, method="winograd", math=math).methods == ["direct"]


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_weights_beyond_the_range_of_f16(run, relative_error, scale):
    model, x = layer(bias=False), torch.randn(1, 64, 8, 8).bfloat16()
    model.weight[1:] *= scale
    model.weight[2] = 0
    model.weight[1:, 0, 0, 0] = 0.5 * model.weight[1:, 0, 0, 0].sign() if scale > 1 else 0
    (got, left), want = run(model, x), exactly(model, x)
    assert left == 0
    assert max(map(relative_error, got[0], want[0])) <= 2**-7
