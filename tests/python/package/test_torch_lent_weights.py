"""Calls read large weights in PyTorch's own memory, wherever that is by then, and keep no copy."""

import gc
import resource
from pathlib import Path

import faltung
import pytest
import torch
from torch import nn
from torch_models import assert_matches

pytestmark = pytest.mark.usefixtures("inference")


def wide_layer():
    return nn.Conv3d(768, 768, 3, padding=1), torch.randn(1, 768, 2, 8, 8)


def table():
    return nn.Embedding(16000, 1000), torch.tensor([0, 7, 15999])


def move(model):
    """To other memory, with the same values. The old memory then holds others."""
    old = model.weight.data
    model.weight.data = old.clone()
    old.fill_(torch.nan)


def space_out(model):
    model.weight.data = torch.stack([model.weight.data] * 2, -1)[..., 0]


def resident_bytes():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


@pytest.mark.parametrize("make", [wide_layer, table])
def test_calls_follow_the_weight(make):
    model, x = make()
    fast = faltung.compile(model, x)
    first, weight = fast(x), model.weight.clone()
    assert_matches(first, model(x))
    assert torch.equal(model.weight, weight)
    move(model)
    assert torch.equal(fast(x), first)
    model.weight.data[7].mul_(-2)
    assert_matches(fast(x), model(x))
    space_out(model)
    assert_matches(fast(x), model(x))


def test_the_guard_learns_of_a_change():
    model, x = wide_layer()
    fast = faltung.compile(model, x)
    fast(x)
    model.weight.mul_(300).round_()
    model.bias.zero_()
    assert torch.equal(fast(x.round()), model(x.round()))


@pytest.mark.parametrize("make", [wide_layer, table])
def test_no_copy_is_kept(make):
    model, x = make()
    fast = faltung.compile(model, x)
    fast(x)
    other = make()[0]
    before = resident_bytes()
    second = faltung.compile(other, x)
    second(x)
    assert resident_bytes() - before < other.weight.nbytes / 2


def test_a_saved_model_has_the_weight(tmp_path):
    model, x = wide_layer()
    fast = faltung.compile(model, x)
    want = fast(x)
    fast.save(tmp_path / "model.faltung")
    model.weight.zero_()
    assert torch.equal(torch.from_numpy(faltung.load(tmp_path / "model.faltung")(x.numpy())), want)
