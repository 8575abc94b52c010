"""Small models for the tests of the PyTorch front end. They are in a module of their own to be pickled."""

from collections import Counter
from functools import partial

import faltung
import pytest
import torch
from faltung.executable import Executable
from faltung.torch.attempt import Attempt
from torch import nn
from torch.utils import _pytree as pytree

both_ways = pytest.mark.parametrize(
    "compiler", [faltung.compile, partial(torch.compile, backend="faltung")], ids=["faltung", "dynamo"]
)


class Net(nn.Module):
    """Runs `function(self, *inputs)`. Tensors among its parts are buffers."""

    def __init__(self, function, **parts):
        super().__init__()
        self.function = function
        for name, part in parts.items():
            self.register_buffer(name, part) if isinstance(part, torch.Tensor) else setattr(self, name, part)
        self.eval()

    def forward(self, *inputs):
        return self.function(self, *inputs)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 8, 3, padding=1)
        self.norm = nn.BatchNorm2d(8)
        self.norm.running_mean.normal_()
        self.gain = torch.rand(8, 1, 1)
        self.eval()

    def forward(self, image):
        return self.norm(self.conv(image)).relu_() * self.gain.to(image.dtype)


class Spectral(nn.Module):
    """Has ops that Faltung does not, between ones that it has."""

    def __init__(self):
        super().__init__()
        self.before, self.filter, self.after = Block(), Filter(), nn.Conv2d(8, 2, 1)

    def forward(self, image):
        features = self.before(image)
        return self.after(self.filter(features) + features)


class Filter(nn.Module):
    def forward(self, x):
        return torch.special.bessel_j0(x) * torch.linalg.svdvals(x)[..., :1, None]


def assert_matches(got, want, tolerance=1e-4):
    torch.testing.assert_close(got, want, rtol=0, atol=tolerance * want.abs().max().item())


def assert_same(got, want):
    """Tensors in any containers, and whatever else these hold."""
    (gots, got_structure), (wants, want_structure) = pytree.tree_flatten(got), pytree.tree_flatten(want)
    assert got_structure == want_structure
    for one, other in zip(gots, wants, strict=True):
        assert type(one) is type(other)
        if not isinstance(other, torch.Tensor):
            assert one == other
        elif other.is_floating_point() and other.numel():
            assert_matches(one, other)
        else:
            torch.testing.assert_close(one, other, rtol=0, atol=0)


def count_compilations(monkeypatch):
    """How often, from now on, something is compiled and weights are prepared."""
    counts, compile_source, bind = Counter(), Executable.compile, Executable.bind
    monkeypatch.setattr(
        Executable, "compile", lambda *args: counts.update(["compile"]) or compile_source(*args)
    )
    monkeypatch.setattr(Executable, "bind", lambda *args: counts.update(["bind"]) or bind(*args))
    return counts


def count_runs(monkeypatch):
    """Gets an entry whenever a model's Python code is run."""
    runs, run = [], Attempt.run
    monkeypatch.setattr(Attempt, "run", lambda attempt: runs.append(None) or run(attempt))
    return runs
