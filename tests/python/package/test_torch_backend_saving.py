"""`faltung.save`, above all for what `torch.compile` returns."""

from functools import partial

import faltung
import numpy as np
import pytest
import torch
from torch import nn
from torch_models import Block, Net, Spectral, assert_matches, count_compilations

pytestmark = pytest.mark.usefixtures("inference")

dynamo = partial(torch.compile, backend="faltung")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.faltung"


def in_place(model, **keywords):
    model.compile(backend="faltung", **keywords)
    return model


def assert_saved(path, model, shapes, weights=None):
    loaded = faltung.load(path, weights=weights)
    assert sorted(loaded.sizes) == sorted((shape,) for shape in shapes)
    for x in map(torch.randn, shapes):
        assert_matches(torch.from_numpy(loaded(x.numpy())), model.forward(x))
    return loaded


@pytest.mark.parametrize(
    "compiler",
    [
        faltung.compile,
        dynamo,
        partial(dynamo, fullgraph=True),
        lambda model: dynamo(model.forward),
        in_place,
        partial(in_place, fullgraph=True),
    ],
)
def test_the_file_has_the_sizes_and_the_names_of_the_model(compiler, path, monkeypatch):
    model, shapes = Block(), [(1, 3, 4, 5), (1, 3, 6, 5)]
    fast = compiler(model)
    for shape in shapes:
        fast(torch.randn(shape))
    faltung.save(fast, path)
    loaded = assert_saved(path, model, shapes)
    assert [info.name for info in loaded.inputs] == ["image"]
    assert {"conv.weight", "norm.running_mean"} <= {info.name for info in loaded.weights}

    counts, x = count_compilations(monkeypatch), torch.randn(1, 3, 7, 5)
    assert_matches(fast(x), model.forward(x))
    assert counts["compile"] == 1


def test_sizes_can_be_named_and_weights_replaced(path):
    model, other = nn.Sequential(nn.Conv1d(2, 3, 3)), nn.Sequential(nn.Conv1d(2, 3, 3))
    fast, shapes = dynamo(model), [(1, 2, 7), (1, 2, 9)]
    fast(torch.randn(1, 2, 5))
    faltung.save(fast, path, sizes=shapes)
    assert_saved(path, other, shapes, {name: x.numpy() for name, x in other.state_dict().items()})


def test_each_model_has_its_own_sizes_though_they_share_a_graph(path):
    models = [Block(), Block()]
    first, second = map(dynamo, models)
    for fast, size in [(first, 4), (first, 5), (second, 5)]:
        fast(torch.randn(1, 3, size, 4))
    with pytest.raises(RuntimeError, match="channels"):
        second(torch.randn(1, 2, 5, 4))
    faltung.save(second, path)
    assert_saved(path, models[1], [(1, 3, 5, 4)])


def test_the_signature_is_the_function_s_across_a_break_that_only_dynamo_needs(path):
    def function(unused, x, *, scale, shift):
        x = x * scale
        torch._dynamo.graph_break()
        return {"sum": x + shift}

    fast, x = dynamo(function), torch.randn(2, 3)
    for shift in (torch.randn(3), torch.randn(2, 3)[0]):
        fast(torch.zeros(1), x, scale=3, shift=shift)
    faltung.save(fast, path)
    loaded = faltung.load(path)
    assert [info.name for info in loaded.inputs + loaded.results] == ["unused", "x", "shift", "sum"]
    assert_matches(torch.from_numpy(loaded(np.zeros(1, "f"), x.numpy(), shift.numpy())), x * 3 + shift)


def hooked(model):
    fast = dynamo(model)
    fast.register_forward_hook(lambda _, __, y: y + 1)
    return fast


def holding_itself():
    items = []
    items.append(items)
    return items


@pytest.mark.filterwarnings("ignore::faltung.FallbackWarning")
@pytest.mark.parametrize(
    ("make", "more", "reason"),
    [
        (lambda: dynamo(Net(lambda _, x: x * 2 if x.sum() > 0 else -x)), [], "reads the values of|needs a"),
        (lambda: dynamo(Spectral()), [], "svd"),
        (lambda: hooked(Block()), [], "hooks of its own"),
        (lambda: dynamo(lambda x, model: model(x)), [nn.ReLU()], "a module or a function is among"),
        (lambda: dynamo(lambda x, _: x + 1), [holding_itself()], "cannot be described"),
    ],
)
def test_a_refusal_says_why(make, more, reason, path, recwarn):
    fast = make()
    fast(torch.randn(1, 3, 4, 4), *more)
    with pytest.raises(faltung.UnsupportedError, match=reason):
        faltung.save(fast, path)
    assert not path.exists()


def test_what_faltung_has_not_compiled_is_refused(path):
    other = torch.compile(lambda x: x + 1, backend="eager")
    other(torch.ones(2))
    for fast in (dynamo(Block()), other):
        with pytest.raises(faltung.Error, match="nothing is compiled yet"):
            faltung.save(fast, path)
    model = Net(None, save=lambda path: pytest.fail("this is the model's own"))
    with pytest.raises(faltung.Error, match="a Net is not compiled"):
        faltung.save(model, path)


def test_stablehlo_is_saved_with_the_size_that_it_has(path):
    model = faltung.compile(faltung.export(lambda x: x + 1, torch.ones(2)).text)
    faltung.save(model, path)
    assert faltung.load(path)(np.ones(2, "f")).tolist() == [2, 2]
    with pytest.raises(faltung.Error, match="sizes is only for"):
        faltung.save(model, path, sizes=[(3,)])
