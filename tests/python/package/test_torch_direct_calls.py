"""The usual call skips most of the shortcut, and must still give and notice all that the shortcut does."""

import weakref

import faltung
import numpy as np
import pytest
import torch
from faltung.torch.bindings import Bindings
from faltung.torch.shortcut import Shortcut
from torch import nn
from torch_models import Block, Net, assert_same, count_compilations

pytestmark = pytest.mark.usefixtures("inference")


@pytest.fixture
def indirect(monkeypatch):
    """Gets an entry for each call that takes the whole shortcut."""
    calls, run = [], Shortcut.__call__
    monkeypatch.setattr(Shortcut, "__call__", lambda *args: calls.append(None) or run(*args))
    return calls


def settle(fast, indirect, *args, **kwargs):
    """Gives the result of a direct call."""
    for _ in range(3):
        fast(*args, **kwargs)
    indirect.clear()
    result = fast(*args, **kwargs)
    assert not indirect
    return result


def several_results(block, unused, second, first):
    features = block(first)
    total = second.sum((2, 3), keepdim=True)
    return {"total": total, "twice": [features, features], "empty": second[:0] * 2, "number": 3}


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_results_have_eagers_structure_and_strides(layout, indirect):
    model = Net(lambda m, *xs: several_results(m.block, *xs), block=Block())
    fast = faltung.compile(model)
    inputs = [torch.randn(2, 3, 5, size).contiguous(memory_format=layout) for size in (4, 5, 6)]
    got, want = settle(fast, indirect, *inputs), model(*inputs)
    assert_same(got, want)
    assert got["twice"][0] is got["twice"][1]
    for one, other in (got["total"], want["total"]), (got["twice"][0], want["twice"][0]):
        assert one.stride() == other.stride() and one._base is None


def test_each_call_reads_its_own_input_wherever_it_lies(indirect):
    model, x = Block(), torch.randn(1, 3, 6, 6)
    fast = faltung.compile(model)
    first = settle(fast, indirect, image=x)
    odd = torch.frombuffer(bytearray(x.nbytes + 1), dtype=x.dtype, offset=1).view(x.shape).copy_(-x)
    assert_same([first, fast(image=odd)], [model(x), model(odd)])
    assert not indirect


def shift(m, x):
    return m.block(x) * m.gains[0] + torch.tensor(float(m.offsets.sum())) + m.extra()


class Base(Net):
    def extra(self):
        return 0


CHANGES = {
    "weight": lambda m: m.block.conv.weight.data.mul_(2),
    "buffer": lambda m: m.block.norm.running_mean.add_(1),
    "memory": lambda m: setattr(m.block.conv.bias, "data", torch.randn(8)),
    "attribute": lambda m: setattr(m.block.norm, "eps", 0.5),
    "list": lambda m: m.gains.insert(0, 3),
    "array": lambda m: m.offsets.fill(2),
    "hook": lambda m: m.block.register_forward_hook(lambda _, __, y: -y),
    "method that hides another": lambda m: setattr(type(m), "extra", lambda _: 5),
}


@pytest.mark.parametrize("is_seen_elsewhere", [False, True])
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_followed_and_later_calls_are_direct_again(change, is_seen_elsewhere, indirect):
    model = type("Derived", (Base,), {})(shift, block=Block(), gains=[2], offsets=np.zeros(2))
    fast, x = faltung.compile(model), torch.randn(1, 3, 6, 6)
    before = settle(fast, indirect, x)
    CHANGES[change](model)
    if is_seen_elsewhere:
        faltung.compile(model)(torch.randn(1, 3, 4, 4))
    assert not torch.equal(before, model(x))
    assert_same(fast(x), model(x))
    assert_same(settle(fast, indirect, x), model(x))


def test_a_variable_of_a_closure_is_followed(indirect):
    gain, x = 2, torch.randn(4)
    fast = faltung.compile(lambda x: x * gain)
    settle(fast, indirect, x)
    gain = 3
    assert_same(fast(x), x * 3)


def test_a_buffer_that_changes_now_and_then_stays_prepared(monkeypatch, indirect):
    model, x = Block(), torch.randn(1, 3, 6, 6)
    fast = faltung.compile(model)
    settle(fast, indirect, x)
    counts = count_compilations(monkeypatch)
    for _ in range(3):
        model.norm.running_mean.add_(1)
        assert_same([fast(x), fast(x)], 2 * [model(x)])
    assert counts == {"bind": 3}


def test_prepared_weights_go_with_a_parameters_memory(monkeypatch, indirect):
    made, find = [], Bindings.binding_for
    monkeypatch.setattr(
        Bindings, "binding_for", lambda *args: made.append(weakref.ref(find(*args))) or find(*args)
    )
    model = nn.Conv1d(2, 2, 3)
    fast = faltung.compile(model)
    settle(fast, indirect, torch.randn(1, 2, 6))
    assert made[-1]() is not None
    model.weight.data = torch.randn(2, 2, 3)
    assert made[-1]() is None
