"""What the front end keeps on disk spares work, and never stands for a model that differs."""

import json
import subprocess
import sys

import faltung
import pytest
import torch
from faltung.torch import tape_compiler
from torch import nn
from torch_models import assert_matches

pytestmark = pytest.mark.usefixtures("inference")

SCRIPT = """
import json, sys, torch, faltung
from faltung.torch import tape_compiler
from torch import nn
from unittest import mock

class Model(nn.Module):
    def __init__(self, gain):
        super().__init__()
        self.gain = gain
        features = nn.Conv2d(2, 3, 3), nn.BatchNorm2d(3), nn.ReLU(True), nn.MaxPool2d(2)
        self.layers = nn.Sequential(*features, nn.Flatten(), nn.Linear(12, 4))

    def forward(self, x):
        return self.layers(x).t() * self.gain + OFFSET

lowered, make_functional = [], tape_compiler.make_functional
tape_compiler.make_functional = lambda *args: lowered.append(None) or make_functional(*args)
torch.set_grad_enabled(False)
x, seen = torch.randn(2, 2, 6, 6), {}
for name in sys.argv[1:]:
    lowered.clear()
    model = (lambda x: x.cumsum(1)) if name == "rare" else Model(float(name)).eval()
    fast = faltung.compile(model, x)
    with mock.patch("faltung.torch.recorded_call.Attempt", None):  # The Python code need not run again.
        assert torch.allclose(fast(x), model(x), atol=1e-4)
    seen[name] = {"lowers": bool(lowered), "imports": bool({"torch._dynamo", "sympy"} & sys.modules.keys())}
print(json.dumps(seen))
"""


def test_a_later_process_skips_work_and_sees_each_edit(tmp_path, monkeypatch):
    def run(offset, *models):
        (tmp_path / "script.py").write_text(SCRIPT.replace("OFFSET", offset))
        return json.loads(subprocess.check_output([sys.executable, tmp_path / "script.py", *models]))

    monkeypatch.setenv("PYTHONPATH", ":".join(sys.path))
    monkeypatch.setenv("FALTUNG_CACHE_DIR", str(tmp_path / "cache"))
    lowers, skips = ({"lowers": does, "imports": False} for does in (True, False))
    assert run("1", "2", "rare") == {"2": lowers, "rare": {"lowers": True, "imports": True}}
    # The weights are others in each process, and so is the attribute in the last model.
    assert run("1", "2", "rare", "3") == {"2": skips, "rare": skips, "3": lowers}
    assert run("7", "2") == {"2": lowers}


@pytest.fixture
def lowered(monkeypatch, tmp_path):
    """Gets an entry whenever a tape is lowered. The cache starts empty."""
    monkeypatch.setenv("FALTUNG_CACHE_DIR", str(tmp_path / "cache"))
    entries, make_functional = [], tape_compiler.make_functional
    monkeypatch.setattr(
        tape_compiler, "make_functional", lambda *args: entries.append(None) or make_functional(*args)
    )
    return entries


def test_equal_tapes_keep_their_own_lines(lowered):
    functions = [
        lambda x, i: x[i],
        lambda x, i: x[i],
    ]
    for function in 2 * functions:
        with pytest.raises(IndexError, match=rf"restart\.py:{function.__code__.co_firstlineno}\b"):
            faltung.compile(function)(torch.ones(3), torch.tensor([5]))
    assert len(lowered) == 2


def test_equal_tapes_keep_their_own_results_and_roles(lowered):
    def function(x, w, first):
        return (x + w, x * w)[first]

    x, w = torch.randn(2, 3)
    for weight, first in 2 * [(w, 0), (w, 1), (nn.Parameter(w.clone()), 1)]:
        assert_matches(faltung.compile(function)(x, weight, first), function(x, weight, first))
    assert len(lowered) == 3


def test_numbers_that_print_or_compare_alike_keep_their_own_programs(lowered):
    x = torch.ones(2)
    for sign in (0.0, -0.0, torch.nan, -torch.nan):
        assert_matches(faltung.compile(lambda x, sign=sign: x.copysign(sign))(x), x.copysign(sign))


def test_an_op_keeps_the_default_type_that_it_was_called_with(lowered):
    kept = []

    def function(x):
        torch.set_default_dtype(torch.float64)
        try:
            kept[:] = [torch.arange(7) / 7]
            is_less = x + 2**24 < 2**24 + 0.5
            return x * kept[0] + is_less + x.sinc() + torch.logspace(0, 1, 7) + torch.hann_window(7)
        finally:
            torch.set_default_dtype(torch.float32)

    x = torch.arange(7)
    assert_matches(faltung.compile(function)(x), function(x), 1e-12)
    assert torch.get_default_dtype() is torch.float32


def test_no_cache_neither_reads_nor_writes(lowered, tmp_path):
    for no_cache, count in ((True, 1), (False, 2), (False, 2), (True, 3)):
        assert faltung.compile(torch.neg, no_cache=no_cache)(torch.ones(1)) == -1
        assert (len(lowered), (tmp_path / "cache").exists()) == (count, count > 1)


def test_a_program_that_was_dropped_comes_back(lowered, monkeypatch):
    monkeypatch.setattr(faltung.recent.Recent.__init__, "__defaults__", (2,))
    model = nn.Linear(2, 2)
    fast = faltung.compile(model)
    for rows in 12 * [1, 2, 3]:
        x = torch.randn(rows, 2)
        assert_matches(fast(x), model(x))
    assert (len(lowered), len(fast._compiled._engine._programs)) == (3, 2)
