"""What a model's first call at a size costs, in counts."""

import functools
import gc

import faltung
import pytest
import torch
from faltung.executable import Executable
from faltung.torch.collector import CollectorPause
from torch import nn
from torch_models import assert_matches, count_runs

pytestmark = pytest.mark.usefixtures("inference")


@pytest.fixture
def texts(monkeypatch):
    """The distinct models that the compiler is given."""
    found, compile_source = set(), Executable.compile
    monkeypatch.setattr(
        Executable,
        "compile",
        lambda source, *rest: found.add(source.content) or compile_source(source, *rest),
    )
    return found


class Detector(nn.Module):
    """Keeps the anchors of the latest shape."""

    def __init__(self, always=False):
        super().__init__()
        self.conv, self.gain = nn.Conv1d(2, 2, 1), nn.Parameter(torch.randn(2, 1))
        self.always, self.shape, self.anchors = always, None, torch.empty(0)

    def forward(self, x):
        if self.always or self.shape != x.shape:
            places = torch.arange(x.shape[2]).float()
            places += 0.5
            self.shape, self.anchors = x.shape, torch.stack([places, places.flip(0)], 1).t()
        return (self.conv(x) + self.anchors.unsqueeze(0)) * self.gain


@pytest.mark.parametrize("always", [False, True])
def test_a_table_that_the_model_keeps_costs_no_second_compilation(always, texts):
    model, eager = Detector(always), Detector(always)
    eager.load_state_dict(model.state_dict())
    fast = faltung.compile(model)
    for length in (3, 3, 3, 5, 5, 3, 5, 3, 3):
        x = torch.randn(1, 2, length)
        assert_matches(fast(x), eager(x))
        torch.testing.assert_close(model.anchors, eager.anchors, check_stride=True)
        for changed in (model, eager):
            changed.anchors += always or length == 5
    assert len(texts) == 2


def test_a_look_at_a_large_mask_does_not_split_the_model(texts, monkeypatch):
    def function(x, mask):
        y = x.tanh()
        return y if mask.float()[::2].bool().all() else y * mask

    fast, x, mask = faltung.compile(function), torch.randn(200, 200), torch.ones(200, 200, dtype=torch.int64)
    runs = count_runs(monkeypatch)
    for _ in range(2):
        assert_matches(fast(x, mask), function(x, mask))
    assert (len(texts), len(runs)) == (1, 1)
    mask[4, 7] = 0
    assert_matches(fast(x, mask), function(x, mask))


def test_a_cache_that_is_keyed_by_temporaries_does_not_stop_repeats(monkeypatch):
    @functools.lru_cache(maxsize=1)
    def places(mask):
        return mask.cumsum(0)

    def function(x):
        return x + places(x > 0)

    fast, runs = faltung.compile(function), count_runs(monkeypatch)
    inputs = [torch.randn(length) for length in (3, 4, 3, 4, 3)]
    for x, want in [(x, function(x)) for x in inputs]:
        assert_matches(fast(x), want)
    assert len(runs) == 2


def test_a_cache_whose_key_lives_on_is_kept():
    @functools.cache
    def total_for(key):
        return torch.zeros(2)

    def function(x):
        keys[:] = keys or [x + 1]
        return total_for(keys[0]).add_(x).clone()

    keys, fast = [], faltung.compile(function)
    assert [fast(torch.ones(2))[0].item() for _ in range(3)] == [1, 2, 3]


def test_garbage_is_no_result_and_costs_no_full_collection(texts):
    def function(x):
        for _ in range(2):
            cycle = [x.sin()]
            cycle += cycle, [[] for _ in range(20000)]
            del cycle
            x = x + 1
            x.numpy()
        return x

    gc.collect()
    before = gc.get_stats()[2]["collections"]
    assert faltung.compile(function)(torch.zeros(1)) == 2
    assert gc.get_stats()[2]["collections"] == before and gc.isenabled()
    assert texts and not any(b"stablehlo.sine" in text for text in texts)


def test_the_collector_is_left_as_it_was():
    with pytest.raises(ZeroDivisionError):
        faltung.compile(lambda x: x + 1 // 0)(torch.ones(1))
    assert gc.isenabled()
    gc.disable()
    try:
        faltung.compile(torch.neg)(torch.ones(1))
        assert not gc.isenabled()
    finally:
        gc.enable()


def test_a_pause_that_ends_while_another_begins_leaves_the_collector_on(monkeypatch):
    first, second = CollectorPause(), CollectorPause()
    first.begin()
    with monkeypatch.context() as patch:
        patch.setattr(gc, "isenabled", lambda: bool(first.end()))
        second.begin()
    second.end()
    is_on = gc.isenabled()
    gc.enable()
    assert is_on
