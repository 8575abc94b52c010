"""What is beyond a limit of the builder is unsupported, at the user's line."""

import inspect

import faltung
import pytest
import torch
import torch.nn.functional as F
from against_eager import Calls, assert_calls_match, assert_same


def with_rank(rank, x):
    return x.view(*x.shape, *[1] * (rank - x.ndim))


BEYOND = {
    "resize: this needs a table of 268435456 positions": lambda x: F.interpolate(x, 2**28, mode="linear"),
    "a tensor has rank 33, but the limit is 32": lambda x: x.view(*x.shape, *[1] * 30),
    "a tensor has 2251799813685248 elements": lambda x: x.expand(2**48, 2, 4),
    "f32[1,1,2,4,1,": lambda x: F.group_norm(with_rank(32, x), 1),
}


@pytest.mark.parametrize("reason", BEYOND)
def test_a_limit_is_named_with_the_line(reason):
    with pytest.raises(faltung.UnsupportedError) as error:
        faltung.export(Calls([BEYOND[reason]]), [[torch.ones(1, 2, 4)]])
    assert f"{__file__}:{inspect.getsourcelines(BEYOND[reason])[1]}: {reason}" in str(error.value)


def test_the_highest_rank_compiles():
    assert_calls_match([(lambda x: with_rank(32, x).sin(), torch.arange(3.0))])


def test_torch_compile_leaves_what_is_beyond_to_pytorch():
    def model(x):
        return F.group_norm(with_rank(32, x.sin()), 1).cos().unsqueeze(0).exp().flatten() * 2

    x = torch.arange(8.0).view(1, 2, 4)
    with pytest.warns(faltung.FallbackWarning, match="the limit is 32"):
        assert_same(torch.compile(model, backend="faltung")(x), model(x))
