"""Views and writes through them, against eager PyTorch."""

import random

import faltung
import pytest
import torch
from torch_models import assert_same

pytestmark = pytest.mark.usefixtures("inference")


def random_view(rng, x):
    """A view in which no two elements share their memory."""
    axis = rng.randrange(x.ndim) if x.ndim else None
    if axis is None or 0 in x.shape:
        return x.unsqueeze(0)
    size = x.shape[axis]
    choices = [
        lambda: x[(slice(None),) * axis + (slice(rng.randrange(size), None, rng.randint(1, 3)),)],
        lambda: x.narrow(axis, 0, rng.randint(1, size)),
        lambda: x.select(axis, rng.randrange(size)),
        lambda: x.permute(rng.sample(range(x.ndim), x.ndim)),
        lambda: x.unsqueeze(axis),
        lambda: x.squeeze(),
        lambda: rng.choice(x.chunk(2, axis)),
        lambda: x.reshape(-1),
        lambda: x.unflatten(axis, (2, -1)) if size % 2 == 0 else x.detach(),
        lambda: x.diagonal(0, 0, -1) if x.ndim > 1 else x.unfold(0, 1, 2),
    ]
    return rng.choice(choices)()


def random_program(seed):
    def run(x, strided):
        rng = random.Random(seed)
        tensors = [x, strided, x.transpose(0, 2) * 2]
        for step in range(40):
            chosen = rng.choice(tensors)
            match rng.randrange(6):
                case 0:
                    chosen.add_(step)
                case 1:
                    chosen.copy_(
                        torch.arange(chosen.numel()).view(chosen.shape) + rng.choice(tensors).sum() % 7
                    )
                case 2:
                    tensors.append(chosen + 1)
                case _:
                    tensors.append(random_view(rng, chosen))
        return tensors

    return run


@pytest.mark.parametrize("seed", range(12))
def test_random_views_and_writes(seed):
    def inputs():
        return torch.arange(96.0).view(4, 6, 4), torch.arange(72.0).view(6, 12)[1:, ::2]

    function, ours, theirs = random_program(seed), inputs(), inputs()
    fast = faltung.compile(function)
    for _ in range(2):
        got, want = fast(*ours), function(*theirs)
        assert_same(got, want)
        assert [x.stride() for x in got] == [x.stride() for x in want]
        assert_same([x._base for x in ours], [x._base for x in theirs])
        # The results share their memory as eager's do.
        for side in (got, want):
            side[2].neg_()
        assert_same(got, want)


def with_offset(x):
    return (
        x[2:].as_strided((2, 2), (1, 3), 1) * 1,
        (x * 2)[3:].as_strided((3,), (2,)),
        x.as_strided((2,), (1,), 0) + 1,
    )


def change_geometry(x):
    y = (x * 2).view(2, -1)
    y.t_().unsqueeze_(0)[0, 1].zero_()
    return y.squeeze_(0) + 1


def use_out(x):
    whole, empty = torch.zeros(2, len(x)), torch.empty(0)
    torch.add(x, 1, out=whole[1])
    values, indices = torch.max(whole, 0, out=(empty, torch.empty(0, dtype=torch.int64)))
    return whole, values is empty, values, indices


def change_constant(x):
    return torch.tensor([1.0, 2.0]).add_(x[:2]), torch.tensor(3.0)


@pytest.mark.parametrize("function", [with_offset, change_geometry, use_out, change_constant])
def test_rare_forms(function):
    fast, whole = faltung.compile(function), torch.randn(20)
    for start in (0, 0, 5):
        got = fast(whole[start : start + 8])
        assert_same(got, function(whole[start : start + 8]))
        got[-1].add_(1)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.long().add_(x),
        lambda x: x[:1].add_(x),
        lambda x: x[:1].expand(3).add_(x),
        lambda x: x + x[:2],
    ],
)
def test_what_pytorch_refuses_is_refused(function):
    for run in (function, faltung.compile(function)):
        with pytest.raises(RuntimeError):
            run(torch.ones(3))
