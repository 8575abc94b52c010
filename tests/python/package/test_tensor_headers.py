"""Comparing bytes stands in for asking PyTorch, so this PyTorch must keep in them what we expect."""

import pytest
import torch
from faltung.torch.guards.headers import Likeness
from faltung.torch.guards.snapshot import Snapshot
from faltung.torch.guards.weights import Watch
from torch import nn

pytestmark = pytest.mark.usefixtures("inference")


class Other(nn.Parameter):
    pass


def give(make):
    return lambda x: setattr(x, "data", make(x.data))


CHANGES = {
    "write": lambda x: x.data.add_(1),
    "write through NumPy": lambda x: x.detach().numpy().fill(3),
    "transpose": lambda x: x.transpose_(0, 1),
    "transpose the last axes": lambda x: x.transpose_(-1, -2),
    "shape": give(lambda x: x[:1]),
    "offset": give(lambda x: x.as_strided(x.shape, x.stride(), 1)),
    "memory": give(torch.neg),
    "type": give(lambda x: x.view(torch.int32)),
    "negation": lambda x: torch._C._set_neg(x, True),
    "freed storage": lambda x: x.untyped_storage().resize_(0),
    "class": lambda x: setattr(x, "__class__", Other),
    "swap": lambda x: torch.utils.swap_tensors(x, nn.Parameter(x + 1, requires_grad=False)),
    "swap for sparse": lambda x: torch.utils.swap_tensors(x, nn.Parameter(x.to_sparse())),
}


def make_weights(rank):
    """Each has an element to spare."""
    values = [torch.randn(2**rank + 1)[:-1].view(rank * [2]) for _ in range(20)]
    return [nn.Parameter(x, requires_grad=False) for x in values]


@pytest.mark.parametrize("rank", [2, 5, 6])
@pytest.mark.parametrize("change", CHANGES)
def test_a_watch_notices(change, rank):
    for place in (0, 19):
        weights = make_weights(rank)
        watch = Watch(weights)
        assert watch.surely_holds(weights)
        CHANGES[change](weights[place])
        assert not watch.surely_holds(weights)


def test_a_watch_takes_other_tensors_over_the_same_memory():
    weights = [torch.randn(3), torch.randn(2, 2)]
    assert Watch(weights).surely_holds([x.detach() for x in weights])


def count_questions(tensors):
    """Gives a function that tells the places of those that a check has to ask PyTorch about."""
    asked = []
    likeness = Likeness(lambda x: asked.append(id(x)), len(tensors) * [None])

    def check():
        asked.clear()
        assert likeness.holds(tensors)
        return [place for place, x in enumerate(tensors) if id(x) in asked]

    check()
    return check


def test_reading_raises_no_question_and_a_change_only_once():
    weights = make_weights(4)
    check = count_questions(weights)
    uses = [(x[1], x.detach(), x * 2, x.mT) for x in weights]
    assert uses and check() == []
    CHANGES["memory"](weights[3])
    assert 3 in check() and check() == []


def test_what_a_header_does_not_describe_is_always_asked_about():
    tensors = [torch.ones(2), torch.ones(6 * [1]), torch.ones(2).to_sparse(), Other(torch.ones(2))]
    assert count_questions(tensors)() == [1, 2, 3]


@pytest.mark.parametrize("rank", [2, 6])
@pytest.mark.parametrize(
    ("change", "holds"),
    [
        (CHANGES["memory"], True),
        (CHANGES["shape"], False),
        (CHANGES["type"], False),
        (lambda x: x.requires_grad_(), False),
    ],
)
def test_a_snapshot_minds_types_alone(change, holds, rank):
    snapshot, weights = Snapshot(), make_weights(rank)
    for weight in weights:
        weight.requires_grad_().requires_grad_(False)  # From now on only the AutogradMeta changes.
        snapshot.keep_tensor(weight)
    assert snapshot.holds() and snapshot.holds()
    change(weights[7])
    assert [snapshot.holds(), snapshot.holds()] == [holds, holds]


def test_a_snapshot_notices_what_gives_or_takes_gradients():
    base, leaf = torch.ones(4), torch.ones(4, requires_grad=True)
    with torch.enable_grad():
        cases = [
            (torch.ones(4), torch.Tensor.requires_grad_),
            (nn.Parameter(torch.ones(4)), lambda x: x.requires_grad_(False)),
            (leaf * 2, torch.Tensor.detach_),
            (torch.ones(4).requires_grad_().requires_grad_(False), lambda x: x.add_(leaf)),
            (base[:2], lambda _: base.requires_grad_()),
        ]
        for tensor, change in cases:
            snapshot, before = Snapshot(), tensor.requires_grad
            snapshot.keep_tensor(tensor)
            assert snapshot.holds() and snapshot.holds()
            change(tensor)
            assert tensor.requires_grad != before and not snapshot.holds()
