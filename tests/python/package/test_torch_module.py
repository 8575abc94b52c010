"""`faltung.compile` on PyTorch modules."""

import inspect
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import faltung
import numpy as np
import pytest
import torch
from torch import nn
from torch_models import Block, Filter, Spectral, assert_matches

SHAPE = (2, 3, 6, 5)


@pytest.fixture(autouse=True)
def inference():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


@pytest.fixture(scope="module")
def compiled():
    model = Block()
    return model, faltung.compile(model, torch.randn(SHAPE), threads=2)


@dataclass(frozen=True)
class Pair:
    left: torch.Tensor
    right: torch.Tensor | None


class Named(NamedTuple):
    total: torch.Tensor
    label: str


def test_containers_and_keywords_pass_through():
    class Model(nn.Module):
        def forward(self, pair, others, *, scale=1.0, unused=None):
            total = pair.left + others["a"][0] * scale
            return {"named": Named(total, "sum"), "pair": Pair(total, None), "rest": [None, 3, pair.left]}

    x, y = torch.randn(2, 3)
    # The same tensor twice must not become one input.
    fast = faltung.compile(Model(), Pair(x, None), {"a": (x,)}, kwargs={"scale": 2.0})
    for scale in (2.0, 3.0):
        result = fast(Pair(x, None), {"a": (y,)}, scale=scale)
        assert result["named"].label == "sum"
        assert_matches(result["named"].total, x + y * scale)
        assert isinstance(result["pair"], Pair) and result["pair"].right is None
        assert result["rest"][:2] == [None, 3] and torch.equal(result["rest"][2], x)
    assert_matches(fast(Pair(x, None), {"a": (y,)}, unused=object())["named"].total, x + y)
    with pytest.raises(faltung.UnsupportedError, match="a object cannot be among the inputs or results"):
        fast.report()


def test_layouts_and_shapes(compiled):
    model, fast = compiled
    sparse_view = torch.randn(2, 3, 6, 10)[..., ::2]
    assert_matches(fast(sparse_view), model(sparse_view))
    larger = torch.randn(1, 3, 9, 9).contiguous(memory_format=torch.channels_last)
    result = fast(larger)
    assert result.is_contiguous(memory_format=torch.channels_last)
    assert_matches(result, model(larger))
    assert "f32[1,9,9,3]" in fast.report()


def test_results_are_never_overwritten(compiled):
    model, fast = compiled
    inputs = torch.randn(6, *SHAPE)
    held = [fast(x)[0].numpy() for x in inputs]
    for x, result in zip(inputs, held, strict=True):
        assert_matches(torch.from_numpy(result), model(x)[0])
    held.clear()
    addresses = {fast(x).data_ptr() for x in inputs}
    assert len(addresses) == 1


def test_threads_share_a_model(compiled):
    model, fast = compiled
    inputs = torch.randn(32, *SHAPE)
    with ThreadPoolExecutor(4) as pool:
        for x, result in zip(inputs, pool.map(fast, inputs), strict=True):
            assert_matches(result, model(x))


def test_weights_are_followed():
    model, x = Block(), torch.randn(SHAPE)
    fast = faltung.compile(model, x)

    def edit_data():
        model.conv.bias.data += 1
        fast.refresh()

    changes = [
        lambda: model.load_state_dict(Block().state_dict()),
        lambda: model.norm.running_var.mul_(3),
        lambda: model.gain.add_(1),
        lambda: setattr(model.conv.weight, "data", torch.randn(8, 3, 3, 3)),
        edit_data,
        lambda: model.load_state_dict(Block().state_dict(), assign=True),
        lambda: setattr(model, "conv", nn.Conv2d(3, 8, 1)),
        lambda: setattr(model.conv.weight, "data", torch.randn(8, 3, 3, 3)),
    ]
    for change in changes:
        before = fast(x)
        change()
        assert_matches(fast(x), model(x))
        assert not torch.equal(before, fast(x))


def test_an_added_layer_is_followed():
    model, x = nn.Sequential(nn.Tanh()), torch.randn(5)
    fast = faltung.compile(model, x)
    model.append(nn.Sigmoid())
    assert_matches(fast(x), model(x))


def test_weights_made_in_inference_mode_are_followed():
    with torch.inference_mode():
        model, x = nn.Conv1d(2, 2, 3), torch.randn(1, 2, 8)
        fast = faltung.compile(model, x)
        fast(x)
        model.weight.neg_()
        assert_matches(fast(x), model(x))


def test_state_changes_as_in_pytorch():
    class Stream(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("total", torch.zeros(3))

        def forward(self, x):
            return self.total.add_(x.mul_(2)) + 1

    model, x = Stream(), torch.ones(6)[::2]
    fast = faltung.compile(model, x)
    assert [fast(x)[0].item() for _ in range(2)] == [3, 7]
    assert (model.total[0], x[0]) == (6, 4)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float16, 2e-3), (torch.bfloat16, 2e-2)])
def test_half_floats(dtype, tolerance):
    model, x = Block().to(dtype), torch.randn(SHAPE, dtype=dtype)
    result = faltung.compile(model, x)(x)
    assert result.dtype == dtype
    assert_matches(result.double(), model.double()(x.double()), tolerance)


def test_exported_program():
    model, x = Block(), torch.randn(SHAPE)
    fast = faltung.compile(torch.export.export(model, (x,)))
    assert_matches(fast(-x), model(-x))


def test_every_unsupported_op_is_listed():
    with pytest.raises(faltung.UnsupportedError) as error:
        faltung.compile(Spectral(), torch.randn(SHAPE))
    place = f"torch_models.py:{inspect.getsourcelines(Filter.forward)[1] + 1} in filter"
    for op in ("bessel_j0", "svd"):
        assert any(op in line and place in line for line in str(error.value).splitlines()), error.value


def test_what_is_not_inference_is_refused(compiled):
    with torch.enable_grad(), pytest.raises(faltung.UnsupportedError, match="requires gradients"):
        compiled[1](torch.randn(SHAPE, requires_grad=True))
    with pytest.raises(faltung.UnsupportedError, match="only dense CPU tensors"):
        compiled[1](torch.randn(SHAPE, device="meta"))
    with pytest.raises(
        faltung.UnsupportedError, match="in norm: it updates running statistics; is the model in eval"
    ):
        faltung.compile(Block().train(), torch.randn(SHAPE))


def test_saved_model_runs_everywhere(compiled, command):
    _, fast = compiled
    x = torch.randn(SHAPE)
    want = fast(x).numpy()
    fast.save(command.folder / "model.faltung")
    loaded = faltung.load(command.folder / "model.faltung", threads=2)
    assert np.array_equal(loaded(image=x.numpy()), want)
    assert "conv.weight" in [weight.name for weight in loaded.weights]
    np.save(command.folder / "x.npy", x.numpy())
    command("run", "model.faltung", "--input", "x.npy", "--output", "y.npy")
    assert np.array_equal(np.load(command.folder / "y.npy"), want)
    assert "torch_models.py" in fast.report()
    assert command("inspect", "model.faltung", "--threads", 2).stdout == fast.report() == loaded.report()


def call_in_child(fast, x):
    return fast(torch.from_numpy(x)).numpy()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_pickled_and_forked(compiled):
    _, fast = compiled
    x = torch.randn(SHAPE)
    want = fast(x)
    copy = pickle.loads(pickle.dumps(fast))
    assert torch.equal(copy(x), want)
    copy.conv.bias.add_(1)
    assert_matches(copy(x), Block.forward(copy, x))
    copy.gain = -copy.gain
    assert_matches(copy(x), Block.forward(copy, x))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(call_in_child, (fast, x.numpy())).get(60), want)


def test_other_targets(run_xla):
    model, x = nn.Sequential(nn.Conv3d(2, 4, 3), nn.ReLU()), torch.randn(1, 2, 4, 5, 6)
    text = faltung.legalize(model, x, profile="conv2d")
    assert "[b, 0, 1, f]" in text and "0, 1, 2" not in text.replace("dims = [0, 1, 2", "")
    program = faltung.compile(model, x, target="ttnn")
    assert list(program.weights) == ["0.weight", "0.bias"] and "ttnn.conv2d" in program.text
    (result,) = run_xla(text, [x.numpy(), *(weight.numpy() for weight in program.weights.values())])
    assert_matches(torch.tensor(result), model(x))
