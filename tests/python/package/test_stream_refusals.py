"""A model that needs the whole axis, or whose Python depends on the length, must not become a stream."""

import faltung
import pytest
import torch
from torch import nn
from torch.nn import functional

pytestmark = pytest.mark.usefixtures("inference")

TABLE = torch.arange(500.0)
DIFFERS = "differs between the input's lengths 16 and"

# Each stands on one line, which the error must name.
REFUSED = {
    "norm": (lambda x: functional.group_norm(x, 1), "norm"),
    "flip": (lambda x: x.flip(2), "reverse"),
    "table": (lambda x: x + TABLE[: x.shape[2]], "example's length"),
    "chunks": (
        lambda x: torch.cat([functional.avg_pool1d(p, 3, 1, 1) for p in x.split(16, 2)], 2),
        "length 17",
    ),
    "start": (lambda x: x.sin()[:, :, :12], f"{DIFFERS} 17"),
    "far start": (lambda x: x.sin()[:, :, :5000], "recording the model at the length"),
    "divisor": (lambda x: x / x.shape[2], f"divide: .*{DIFFERS} 17"),
    "divisor in a tensor": (lambda x: x / torch.tensor(float(x.shape[2])), "values of constant"),
    "odd": (lambda x: x.cos() if x.shape[2] % 2 else x.sin(), f"cosine: .*{DIFFERS} 17"),
    "long": (lambda x: x.cos() if x.shape[2] > 100_000 else x.sin(), f"cosine: .*{DIFFERS}"),
    "one frame": (lambda x: x.sin() if x.shape[2] > 1 else x, f"sine: .*{DIFFERS} 1,"),
    "padded to a multiple": (lambda x: functional.pad(x, (0, -x.shape[2] % 4)), f"{DIFFERS} 17"),
    "behind a stride": (
        lambda x: functional.avg_pool1d(functional.avg_pool1d(x, 4), 2) * (x.shape[2] // 4 % 2 + 2),
        f"{DIFFERS} 20",
    ),
    "after pairs": (lambda x: x.unflatten(2, (-1, 2)).sum(3) / x.shape[2], f"{DIFFERS} 18"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused_at_the_users_line(name):
    model, reason = REFUSED[name]
    with pytest.raises(faltung.UnsupportedError, match=reason) as caught:
        faltung.stream(model, torch.empty(1, 2, 16), axis=2)
    assert f"test_stream_refusals.py:{model.__code__.co_firstlineno}" in str(caught.value)


def test_a_length_that_the_model_rejects_is_not_tried():
    def model(x):
        assert 1 < x.shape[2] < 1000
        return x[:, :, :5000].sin() if x.shape[2] > 1 else x

    x = torch.randn(1, 2, 16)
    torch.testing.assert_close(faltung.stream(model, x, axis=2)(x), x.sin())


def test_a_model_with_a_greatest_length_is_tried_near_it():
    def model(x):
        assert x.shape[2] < 10_000
        return x[:, :, :4000].sin()

    with pytest.raises(faltung.UnsupportedError, match="length 8192"):
        faltung.stream(model, torch.empty(1, 2, 16), axis=2)


def test_a_cache_among_the_results_shows_the_way_out():
    conv = nn.Conv1d(2, 2, 3)
    with pytest.raises(faltung.UnsupportedError, match=r"lambda x: model\(x\)\[0\]"):
        faltung.stream(lambda x: (conv(x), {"cache": x[:, :, -2:]}), torch.empty(1, 2, 16), axis=2)


def test_state_in_buffers():
    count = torch.zeros(())
    with pytest.raises(faltung.UnsupportedError, match="changes its buffers"):
        faltung.stream(lambda x: x + count.add_(1), torch.empty(1, 2, 16), axis=2)
    assert count == 0


def test_long_trials_compute_nothing(monkeypatch):
    """The traceback of a model's own error holds its tensors, which are otherwise given their values."""

    def model(x):
        y = x.sin()
        assert x.shape[2] < 100
        return y

    monkeypatch.setattr("faltung.torch.recording.tape.Tape.evaluate", lambda *_: pytest.fail("computed"))
    assert faltung.stream(model, torch.empty(1, 2, 16), axis=2).slab == 1
