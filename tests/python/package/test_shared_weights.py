"""Sizes, graphs and streams over the same weights hold one prepared copy of them, and never a stale one."""

import gc
import weakref

import faltung
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from faltung import _runtime
from faltung.executable import Executable
from torch import nn
from torch_models import assert_matches, both_ways

pytestmark = pytest.mark.usefixtures("inference")


@pytest.fixture
def read(monkeypatch):
    """Gets the sorted shapes of the weights that each binding reads."""
    shapes, bind = [], Executable.bind

    def noting(executable, weights, pieces):
        shapes.append(sorted(executable.arguments[position].shape for position in weights))
        return bind(executable, weights, pieces)

    monkeypatch.setattr(Executable, "bind", noting)
    return shapes


class Scaled(nn.Module):
    """Has a prepared weight, one that calls read as it is, and a table that depends on the size."""

    def __init__(self):
        super().__init__()
        self.scale, self.shift = nn.Parameter(torch.randn(4, 1)), nn.Parameter(torch.randn(1, 4, 1))
        self.positions = nn.Parameter(torch.randn(16))
        self.register_buffer("gain", torch.randn(1, 1))

    def forward(self, x):
        table = self.positions[: x.shape[-1]].softmax(0)
        return x * (self.scale * self.gain).exp() + self.shift + table


ALL = [(1, 1), (1, 4, 1), (4, 1), (16,)]


def check(fast, model, *lengths):
    for length in lengths:
        x = torch.randn(1, 4, length)
        assert_matches(fast(x), model(x))


@both_ways
def test_a_new_size_reads_only_what_it_alone_prepares(compiler, read, monkeypatch):
    model = Scaled()
    fast = compiler(model)
    check(fast, model, 5, 6)
    digested, digest = [], _runtime.digest
    monkeypatch.setattr(_runtime, "digest", lambda at, size: digested.append(at) or digest(at, size))
    check(fast, model, 7, 5)
    assert read == [ALL, [(16,)], [(16,)]]
    assert not {weight.const_data_ptr() for weight in model.parameters()} & {*digested}


CHANGES = {
    "edited": lambda m: m.scale.data.neg_(),
    "given other memory": lambda m: setattr(m.scale, "data", torch.randn(4, 1)),
    "replaced": lambda m: setattr(m, "scale", nn.Parameter(torch.randn(4, 1))),
    "buffer edited": lambda m: m.gain.neg_(),
    "buffer replaced": lambda m: setattr(m, "gain", torch.randn(1, 1)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_weight_is_prepared_once_for_all_sizes(change, read):
    model = Scaled()
    fast = faltung.compile(model)
    check(fast, model, 5, 6)
    for lengths in (5, 6), (7, 6, 5):
        read.clear()
        CHANGES[change](model)
        check(fast, model, *lengths)
        assert [(4, 1) in shapes for shapes in read] == [True] + [False] * (len(lengths) - 1)
        if "edited" in change:
            assert (1, 4, 1) not in read[0]


@pytest.mark.parametrize("length", [5, 7])
def test_no_size_keeps_what_was_made_from_earlier_weights(length, read):
    model = Scaled()
    fast, first, second = faltung.compile(model), model.scale.data, torch.randn(4, 1)
    check(fast, model, 5, 6)
    model.scale.data = second
    check(fast, model, length)
    model.scale.data = first
    check(fast, model, 6)
    assert (4, 1) in read[-1]


@pytest.mark.parametrize("replaced", ["parameter", "module", "model"])
def test_no_size_keeps_a_replaced_weight_alive(replaced):
    model = nn.Sequential(Scaled())
    fast, earlier = faltung.compile(lambda x: model(x)), weakref.ref(model[0].scale.untyped_storage())
    check(fast, model, 5, 6)
    if replaced == "parameter":
        model[0].load_state_dict(Scaled().state_dict(), assign=True)
    elif replaced == "module":
        model[0] = Scaled()
    else:
        model = nn.Sequential(Scaled())
    check(fast, model, 7)
    gc.collect()
    assert earlier() is None
    check(fast, model, 5, 6)


def test_graphs_and_streams_share_and_a_write_that_pytorch_cannot_see_stays_with_the_old(read):
    model = Scaled()
    values, fast = np.from_dlpack(model.scale.detach()), faltung.compile(model)
    check(fast, model, 5)

    def other(x):
        return x - (model.scale * model.gain).exp()

    check(faltung.compile(other), other, 5)
    stream, x = faltung.stream(other, torch.randn(1, 4, 16), axis=2), torch.randn(1, 4, 9)
    assert_matches(torch.cat([stream.push(x), stream.flush()], 2), other(x))
    assert read == [ALL, [], []]

    values *= 2
    check(faltung.compile(other), other, 5)
    values *= 2
    fast.refresh()
    check(fast, model, 5, 6)


def test_views_of_one_storage_are_told_apart():
    whole = torch.randn(200, 200)
    views = [
        whole[:150, :150],
        whole[:150, :150].T,
        whole[50:, :150],
        whole.view(-1)[: 150**2].view(150, 150),
    ]
    x, kept = torch.randn(150, 150), []
    for weight in [*views, *map(nn.Parameter, views)]:
        kept.append(faltung.compile(lambda x, weight=weight: x + weight.exp()))
        assert_matches(kept[-1](x), x + weight.exp())


@pytest.mark.parametrize("part", [lambda z: z, torch.imag], ids=["conjugated", "negated"])
def test_a_weight_that_becomes_a_lazy_view_of_itself_has_changed(part):
    z, x, holder = torch.randn(3, dtype=torch.complex64), torch.randn(3), nn.Module()
    fast = faltung.compile(lambda x: x * holder.weight.clone())
    for holder.weight in part(z), part(z.conj()):
        assert_matches(fast(x), x * holder.weight)


def test_weights_at_the_address_of_freed_ones_are_new():
    model = Scaled()
    fast, holder = faltung.compile(model), faltung.compile(model)
    for _ in range(4):
        check(holder, model, 5)
        model.scale.data = torch.empty(0)
        model.scale.data = torch.randn(4, 1)
        check(fast, model, 6)


def test_jax_sizes_share_and_follow_their_weights(read):
    def function(weights, x):
        return x * jnp.exp(weights["scale"]) + weights["shift"]

    def check(fast, *lengths):
        for length in lengths:
            x = np.random.default_rng(0).normal(size=(4, length)).astype(np.float32)
            np.testing.assert_allclose(fast(weights, x), function(weights, x), rtol=1e-5)

    weights = {"scale": np.full((4, 1), 0.5, np.float32), "shift": jnp.ones(1)}
    fast = faltung.jit(function, parameters=0)
    check(fast, 5, 6)
    weights["scale"] += 1
    check(fast, 6, 5)
    assert read == [[(1,), (4, 1)], [], [(4, 1)], []]
    earlier, weights["shift"] = weakref.ref(weights["shift"]), jnp.zeros(1)
    check(fast, 7)
    check(faltung.jit(function, parameters=0), 7)
    assert read[4:] == [[(1,)], [(4, 1)]]
    gc.collect()
    assert earlier() is None


def test_layers_that_differ_in_padding_share_a_filter(read):
    weight, x, kept = nn.Parameter(torch.randn(16, 16, 3)), torch.randn(1, 16, 400), []
    for before in 2, 1, 0:

        def layer(x, before=before):
            return nn.functional.conv1d(nn.functional.pad(x, (before, 0)), weight)

        kept.append(faltung.compile(layer))
        assert_matches(kept[-1](x), layer(x))
    assert read == [[(16, 16, 3)], [], []]
