"""A compiled call fails where an eager one does: at a bad index, a division by zero or an assertion."""

import inspect
from pathlib import Path

import faltung
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from against_eager import assert_calls_match, assert_same, compile_function

X = torch.arange(20.0).reshape(4, 5).sin()


def assigned(tensor, place, value):
    tensor = tensor.clone()
    tensor[place] = value
    return tensor


# Each takes `X` and two indices into an axis of 4.
INDEXED = {
    "index": lambda x, i: x[i],
    "index of a later axis": lambda x, i: x[i % 4, i + 1],
    "index that is clamped on one side": lambda x, i: x[i.clamp(max=3)],
    "index that wraps around": lambda x, i: x.index_select(0, (i.clamp(0, 5) * 30).char().long() // 50),
    "index from a longer axis": lambda x, i: x[(torch.arange(6) == i[1]).int().argmax()[None]],
    "index_put": lambda x, i: x.index_put((i,), x[:2], accumulate=True),
    "assignment": lambda x, i: assigned(x, i, 2),
    "embedding": lambda x, i: F.embedding(i.int(), x),
    "embedding_bag": lambda x, i: F.embedding_bag(i[None], x),
    "index_select": lambda x, i: x.index_select(0, i),
    "index_select of columns": lambda x, i: x[:, :4].index_select(1, i),
    "gather": lambda x, i: x.gather(0, i[None]),
    "take": lambda x, i: x[:, 0].take(i),
    "put": lambda x, i: x[:, 0].put(i, x[0, :2]),
    "scatter": lambda x, i: x.scatter(0, i[None], 3.0),
    "scatter_add": lambda x, i: x.scatter_add(0, i[None], x),
    "scatter_reduce": lambda x, i: x.scatter_reduce(0, i[None], x, "mean"),
    "index_add": lambda x, i: x.index_add(0, i, x[:2]),
    "index_add to a vector": lambda x, i: x[:, 0].index_add(0, i, x[0, :2], alpha=2),
    "index_copy": lambda x, i: x.index_copy(0, i, x[:2]),
    "index_fill": lambda x, i: x.index_fill(0, i, 7),
    "index_reduce": lambda x, i: x.index_reduce(0, i, x[:2], "amax", include_self=False),
    "one_hot": lambda x, i: F.one_hot(i, 4),
    "cross_entropy": lambda x, i: F.cross_entropy(x[:2, :4], i, ignore_index=5),
    "nll_loss of images": lambda x, i: F.nll_loss(x[None, :, None, :2], i[None, None], x[0, :4]),
    "searchsorted": lambda x, i: torch.searchsorted(x[0, :2], x, sorter=i - 1),
    "floor division": lambda x, i: 12 // i,
    "truncated division": lambda x, i: torch.div(i, i - 4, rounding_mode="trunc"),
    "remainder": lambda x, i: 7 % (i + 1),
    "fmod of a number that wraps": lambda x, i: i.byte().fmod(i[1] * 64),
    "_assert_async": lambda x, i: (torch._assert_async(i[1] > 0, "too low"), x + 1)[1],
    "binary_cross_entropy": lambda x, i: F.binary_cross_entropy(x[0, :2].abs(), i / 4),
    "values for a mask": lambda x, i: assigned(x[0], torch.arange(5) < i[1], x[1, :2]),
    "masked_scatter": lambda x, i: x[0].masked_scatter(torch.arange(5) < i[1], x[1, :3]),
    "repeat_interleave": lambda x, i: x[:2].repeat_interleave(i, 0, output_size=3),
}


@pytest.mark.filterwarnings("ignore:index_reduce")
@pytest.mark.parametrize("name", INDEXED)
def test_a_call_fails_where_pytorch_does(name):
    function, fast, failures = INDEXED[name], compile_function(INDEXED[name]), 0
    for second in (2, 4, 5, 0, -1, -4, -5, 2**31 - 1, 3, 2):
        i = torch.tensor([1, second])
        try:
            want = function(X, i)
        except (IndexError, RuntimeError) as error:
            failures += 1
            with pytest.raises(type(error)):
                fast(X, i)
        else:
            assert_same(fast(X, i), want, second)
    assert 0 < failures < 9


def test_a_saved_model_fails_with_the_line_and_the_size(tmp_path):
    class Words(torch.nn.Module):
        def forward(self, table, tokens):
            return F.embedding(tokens, table)

    line = inspect.getsourcelines(Words.forward)[1] + 1
    faltung.compile(Words(), X, torch.tensor([3])).save(tmp_path / "words.faltung")
    with pytest.raises(IndexError, match=f"^{Path(__file__).name}:{line}: .*embedding of 4 rows"):
        faltung.load(tmp_path / "words.faltung")(X.numpy(), np.array([9]))


def test_an_index_may_be_empty():
    none, nothing = torch.zeros(0, dtype=torch.int64), torch.ones(0, 4)
    assert_calls_match(
        [
            (lambda x, i: (x[i], x[:, i], x.index_select(0, i), F.embedding(i, x), x.take(i)), x, none)
            for x in (X, nothing)
        ]
        + [
            (
                lambda x, i: (x.index_put((i,), x[:0]), x.index_add(0, i, x[:0]), x.index_fill(0, i, 1)),
                x,
                none,
            )
            for x in (X, nothing)
        ]
        + [
            (lambda x, i: (x.gather(0, i[:, None]), x.scatter(0, i[:, None], 1), F.one_hot(i, 3)), X, none),
            (lambda x, i: x[i], torch.ones(3, 0), torch.tensor([2])),
        ]
    )


IN_RANGE = [
    lambda x, i: x[torch.arange(2)[:, None] * 2 + torch.arange(2) // 1],
    lambda x, i: x[i.clamp(0, 3)] + x[i % 4] + x[-1 - i.clamp(0, 3)],
    lambda x, i: x.gather(1, x.argmax(1, keepdim=True)),
    lambda x, i: x[x.flatten().topk(3).indices // 5],
    lambda x, i: x.flatten().repeat(13).index_select(0, i.byte().long()),
    lambda x, i: i // 3 + i % -2,
]


def test_indices_that_must_be_in_range_are_not_checked(monkeypatch):
    checks = []
    monkeypatch.setattr(faltung.Builder, "check", lambda *args: checks.append(args))
    assert_calls_match([(function, X, torch.tensor([-9, 77])) for function in IN_RANGE])
    assert not checks
    compile_function(lambda x, i: x[i.clamp(0, 4)])(X, torch.tensor([1]))
    assert len(checks) == 1
