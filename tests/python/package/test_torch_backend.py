"""`torch.compile(backend="faltung")`, found through the package's entry point."""

import copy
import warnings

import faltung
import pytest
import torch
from faltung.executable import Executable
from torch_models import Block, Spectral, assert_matches

pytestmark = pytest.mark.filterwarnings("error::faltung.FallbackWarning")


@pytest.fixture(autouse=True)
def fresh_start():
    torch.manual_seed(0)
    torch.compiler.reset()


@pytest.fixture
def bindings(monkeypatch):
    """The number of weights in each binding that is made."""
    counts, bind = [], Executable.bind

    def note(executable, weights, *rest):
        counts.append(len(weights))
        return bind(executable, weights, *rest)

    monkeypatch.setattr(Executable, "bind", note)
    return counts


@torch.no_grad()
def test_instances_weights_and_shapes(bindings):
    models, x = [Block(), Block()], torch.randn(2, 3, 6, 5)
    compiled = [torch.compile(model, backend="faltung", options={"threads": 2}) for model in models]
    for _ in range(2):
        for model, fast in zip(models, compiled, strict=True):
            assert_matches(fast(x), model(x))
    assert len(bindings) == 2 and min(bindings) >= 6

    models[0].load_state_dict(Block().state_dict())
    models[1].norm.running_mean.add_(1)
    for model, fast in zip(models, compiled, strict=True):
        assert_matches(fast(x), model(x))
    # The second shape makes the graph symbolic, and the third reuses that graph.
    for size in (7, 8):
        x = torch.randn(2, 3, size, size).contiguous(memory_format=torch.channels_last)
        result = compiled[0](x)
        assert result.is_contiguous(memory_format=torch.channels_last)
        assert_matches(result, models[0](x))


@torch.no_grad()
def test_unsupported_ops_run_in_pytorch_with_one_warning(bindings):
    model, x = Spectral(), torch.randn(2, 3, 6, 5)
    fast = torch.compile(model, backend="faltung")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for image in (x, -x):
            assert_matches(fast(image), model(image))
    (warning,) = [str(w.message) for w in caught if w.category is faltung.FallbackWarning]
    assert "run in PyTorch" in warning and "svd" in warning and "in filter" in warning
    assert len(bindings) == 2


def test_gradients_run_in_pytorch_with_one_warning():
    model, x = Block(), torch.randn(2, 3, 6, 5)
    fast = torch.compile(model, backend="faltung")
    with pytest.warns(faltung.FallbackWarning, match="needs gradients") as caught:
        losses = [fast(x).sum() for _ in range(2)]
    assert sum(w.category is faltung.FallbackWarning for w in caught) == 1
    got, want = (torch.autograd.grad(loss, model.conv.weight)[0] for loss in (losses[0], model(x).sum()))
    assert_matches(got, want)


def test_views_and_updates_survive_a_graph_break():
    def function(x):
        row, doubled = x.mul_(3)[1], x * 2
        column = doubled[:, 1]
        torch._dynamo.graph_break()
        row += 1
        torch._dynamo.graph_break()
        column -= 5
        return doubled

    x = torch.randn(4, 3)[1:]
    reference = x.clone()
    assert_matches(torch.compile(function, backend="faltung")(x), function(reference))
    assert_matches(x, reference)


@torch.no_grad()
def test_running_statistics_and_data_dependent_shapes_run_in_pytorch():
    def function(model, x):
        y = model(x)
        return y[y > 0.5].mean() + y

    model, x = Block().train(), torch.randn(2, 3, 6, 5)
    reference = copy.deepcopy(model)
    with pytest.warns(faltung.FallbackWarning, match="depends on the data|updates running statistics"):
        result = torch.compile(function, backend="faltung", fullgraph=True)(model, x)
    assert_matches(result, function(reference, x))
    assert_matches(model.norm.running_mean, reference.norm.running_mean)
    assert model.norm.num_batches_tracked == 1
