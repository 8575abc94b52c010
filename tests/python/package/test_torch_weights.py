"""Every change to a model's weights reaches the next call, wherever the weights are kept."""

import faltung
import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from torch import nn
from torch_models import assert_matches, both_ways, count_compilations

pytestmark = pytest.mark.usefixtures("inference")


def make_model():
    return nn.Sequential(nn.Conv2d(4, 4, 3), nn.BatchNorm2d(4), nn.LeakyReLU()).eval()


def fused_step(model):
    for parameter in model.parameters():
        parameter.grad = torch.randn_like(parameter)
    torch.optim.AdamW(model.parameters(), lr=0.1, fused=True).step()


def gather_statistics(model):
    model.train()(3 * torch.randn(8, 4, 8, 8) + 1)
    model.eval()


CHANGES = [
    lambda m: m[0].weight.data.add_(torch.randn(4, 1, 3, 3)),
    lambda m: m[0].weight.data[3, 2, 1].fill_(9),
    lambda m: m[0].bias.detach().numpy().fill(2),
    gather_statistics,
    fused_step,
    lambda m: setattr(m[0].weight, "data", m[0].weight.data.mT),
    lambda m: m.load_state_dict(make_model().state_dict()),
    lambda m: setattr(m[0].weight, "data", torch.randn(4, 4, 3, 3)),
    lambda m: m.load_state_dict(make_model().state_dict(), assign=True),
    lambda m: setattr(m[2], "negative_slope", 0.9),
    lambda m: m.__setitem__(0, nn.Conv2d(4, 4, 3)),
    lambda m: m.append(nn.Tanh()),
    lambda m: m[1].running_var.mul_(3),
]


def assert_follows(fast, model, changes):
    x = torch.randn(1, 4, 7, 7)
    for change in changes:
        before = fast(x)
        change(model)
        assert_matches(fast(x), model(x))
        assert not torch.equal(before, fast(x))


def mapped(model, folder):
    save_file(model.state_dict(), folder / "weights.safetensors")
    model.load_state_dict(load_file(folder / "weights.safetensors"), assign=True)


def over_arrays(model, folder):
    """One byte past an aligned address, as a file with an odd header leaves them."""
    for weight in model.parameters():
        memory = np.zeros(weight.nbytes + 1, np.uint8)
        unaligned = torch.frombuffer(memory, dtype=weight.dtype, offset=1, count=weight.numel())
        weight.data = unaligned.view(weight.shape).copy_(weight)


PLACES = {
    "owned": lambda model, folder: None,
    "mapped": mapped,
    "foreign": over_arrays,
    "shared": lambda model, folder: model.share_memory(),
}


@both_ways
@pytest.mark.parametrize("place", PLACES)
def test_changes_are_followed(compiler, place, tmp_path):
    model = make_model()
    PLACES[place](model, tmp_path)
    assert_follows(compiler(model), model, CHANGES if place == "owned" else CHANGES[:2] + CHANGES[3:4])


@both_ways
def test_weights_made_in_inference_mode(compiler, monkeypatch):
    with torch.inference_mode():
        model = make_model()
        fast = compiler(model)
        assert_follows(fast, model, CHANGES[:2])
        counts = count_compilations(monkeypatch)
        fast(torch.randn(1, 4, 7, 7))
        assert not counts


def test_an_array_that_was_taken_earlier():
    model = make_model()
    values = model[0].weight.detach().numpy()
    assert_follows(faltung.compile(model), model, [lambda _: values.fill(1), lambda _: values.fill(-1)])


def test_a_write_that_pytorch_cannot_see():
    model, x = make_model(), torch.randn(1, 4, 7, 7)
    fast, values = faltung.compile(model), np.from_dlpack(model[0].weight.detach())
    fast(x)
    values *= 2
    fast.refresh()
    assert_matches(fast(x), model(x))


def test_hooks_types_and_modes_are_followed():
    model = make_model()
    fast, handles = faltung.compile(model), []
    changes = [
        lambda m: handles.append(m[0].register_forward_hook(lambda _, __, y: y * 3)),
        lambda m: handles.append(m.register_forward_pre_hook(lambda _, args: (-args[0],))),
        lambda m: handles.append(nn.modules.module.register_module_forward_hook(lambda _, __, y: y + 1)),
        *[lambda m: handles.pop().remove()] * 3,
        lambda m: nn.utils.parametrize.register_parametrization(m[0], "weight", nn.Tanh()),
    ]
    try:
        assert_follows(fast, model, changes)
    finally:
        for handle in handles:
            handle.remove()
    x = torch.randn(1, 4, 7, 7, dtype=torch.float64)
    assert_matches(fast.double()(x), model(x), 1e-10)
    with pytest.raises(faltung.UnsupportedError, match="is the model in eval mode"):
        fast.train()(x)


def test_two_compiled_models_share_a_weight():
    model, x = make_model(), torch.randn(1, 4, 7, 7)
    one, other = faltung.compile(model), faltung.compile(model)
    for _ in range(2):
        for fast in (one, other):
            assert_matches(fast(x), model(x))
        model[0].weight.data.neg_()


def test_reading_the_weights_prepares_nothing(monkeypatch, tmp_path):
    model, x = make_model(), torch.randn(1, 4, 7, 7)
    fast = faltung.compile(model)
    fast(x)
    counts = count_compilations(monkeypatch)
    for read in (lambda: model(x), lambda: torch.save(model.state_dict(), tmp_path / "weights.pt")):
        read()
        fast(x)
    assert not counts


def test_a_mapped_file_is_left_as_it_was(tmp_path):
    model = make_model()
    mapped(model, tmp_path)
    saved, aliases = (tmp_path / "weights.safetensors").read_bytes(), model.state_dict()
    assert_follows(faltung.compile(model), model, [lambda _: aliases["0.weight"].mul_(2)])
    assert (tmp_path / "weights.safetensors").read_bytes() == saved
