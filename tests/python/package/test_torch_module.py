"""`faltung.compile` on PyTorch modules."""

import copy
import inspect
import multiprocessing
import pickle
import threading
import time
import types
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import faltung
import numpy as np
import pytest
import torch
from torch import nn
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._pytree import tree_leaves
from torch_models import (
    Block,
    Filter,
    Net,
    Spectral,
    assert_matches,
    assert_same,
    both_ways,
    count_compilations,
    count_runs,
)

SHAPE = (2, 3, 6, 5)

pytestmark = pytest.mark.usefixtures("inference")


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
    with pytest.raises(faltung.UnsupportedError, match="only dense CPU and CUDA tensors"):
        compiled[1](torch.randn(SHAPE, device="meta"))
    with pytest.raises(faltung.UnsupportedError, match=r"not torch\.sparse_csr"):
        faltung.compile(torch.neg)(torch.eye(2).to_sparse_csr())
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
    unpickled = pickle.loads(pickle.dumps(fast))
    assert torch.equal(unpickled(x), want)
    unpickled.conv.bias.add_(1)
    assert_matches(unpickled(x), Block.forward(unpickled, x))
    unpickled.gain = -unpickled.gain
    assert_matches(unpickled(x), Block.forward(unpickled, x))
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


def test_it_is_the_model_in_all_but_speed(monkeypatch):
    model, other, x = Block(), Block(), torch.randn(SHAPE)
    fast = faltung.compile(model, x)
    assert isinstance(fast, Block) and fast.conv is model.conv and fast.gain is model.gain
    assert list(fast.state_dict()) == list(model.state_dict())
    assert fast.to("cpu").eval().requires_grad_(False) is fast
    assert list(inspect.signature(fast.forward).parameters) == ["image"]
    fast.load_state_dict(other.state_dict())
    fast.gain = other.gain
    counts = count_compilations(monkeypatch)
    for run in (fast, fast.forward, copy.deepcopy(fast), copy.copy(fast), model):
        assert_matches(run(x), other(x))
    assert counts == {"bind": 2}

    parent = nn.Sequential(fast, nn.Tanh())
    assert list(parent.state_dict()) == [f"0.{name}" for name in model.state_dict()]
    for run in (parent, faltung.compile(parent), torch.compile(parent, backend="faltung")):
        assert_matches(run(x), other(x).tanh())
    assert type(faltung.compile(parent)[:1]) is nn.Sequential


def test_a_models_own_save_stays_its_own(tmp_path):
    model, x = Net(lambda m, x: x * m.save[0], save=[2]), torch.randn(3)
    fast = faltung.compile(model, x)
    fast.save(tmp_path / "model")
    fast.save = [3]
    assert_matches(fast(x), x * 3)


def test_methods_and_functions(tmp_path):
    first, second, x = Block(), Block(), torch.randn(SHAPE)
    want = first(x) - second(x)
    first.forward = faltung.compile(first.forward)
    for function, args in (lambda x: first(x) - second(x), ()), (lambda x, m: first(x) - m(x), (second,)):
        fast = faltung.compile(function)
        assert_matches(fast(x, *args), want)
        fast.save(tmp_path / "model")
        assert_matches(torch.from_numpy(faltung.load(tmp_path / "model")(x.numpy())), want)
    assert_matches(first(x) - second(x), want)


def test_a_function_goes_to_the_framework_of_its_arguments():
    import jax.numpy as jnp

    for x in (torch.ones(2), jnp.ones(2)):
        for fast in (faltung.compile(lambda x: x * 2), faltung.compile(lambda x: x * 2, x)):
            assert type(fast(x)) is type(x) and fast(x).tolist() == [2, 2]


def test_a_subclass_of_tensor_keeps_its_type():
    class Tagged(torch.Tensor):
        pass

    model = Block()
    fast = faltung.compile(model)
    for x in torch.randn(2, *SHAPE).as_subclass(Tagged):
        assert_same(fast(x), model(x))


def test_autocast():
    model, x = (
        Net(lambda m, x: torch.einsum("nchw,ncwv->nhv", y := m.block(x), y.mT), block=Block()),
        torch.randn(SHAPE),
    )
    fast = faltung.compile(model, x)
    with torch.autocast("cpu", torch.bfloat16):
        for _ in range(2):
            assert_matches(fast(x), model(x), 2e-2)
    assert_matches(fast(x), model(x))


def test_no_gradient_is_lost_silently():
    def function(m, x):
        with torch.no_grad():
            frozen = m.block(x)
        filled = torch.zeros(2, *frozen.shape)
        filled[0] = m.kept = m.block(x)
        return filled, frozen, m.block(x).detach(), x * 2

    model, x = Net(function, block=Block()), torch.randn(SHAPE)
    with torch.enable_grad():
        results = faltung.compile(model)(x)
        assert [y.requires_grad for y in results] == [True, False, False, False]
        for y in (results[0], model.kept):
            with pytest.raises(faltung.UnsupportedError, match="goes through a model from faltung"):
                y.add_(1).sum().backward()

    with torch.enable_grad():
        fast, head = faltung.compile(Block()), torch.ones(1, requires_grad=True)
        for _ in range(2):
            with pytest.raises(faltung.UnsupportedError, match="goes through a model from faltung"):
                torch.autograd.grad((fast(x) * head).sum(), fast.conv.weight, allow_unused=True)
        (fast.requires_grad_(False)(x) * head).sum().backward()
        assert_matches(head.grad, fast(x).sum()[None])
        with pytest.raises(faltung.UnsupportedError, match="computes gradients itself"):
            faltung.compile(lambda x: torch.autograd.grad((x * head).sum(), head))(x)


@both_ways
def test_first_calls_from_several_threads(compiler):
    model = Block()
    fast, inputs = compiler(model), [torch.randn(2, 3, 6, 5 + i % 2) for i in range(6)]
    with ThreadPoolExecutor(6) as pool:
        for x, result in zip(inputs, pool.map(torch.no_grad()(lambda x: fast(x)), inputs), strict=True):
            assert_matches(result, model(x))


@pytest.mark.filterwarnings("ignore:.*fork")
@both_ways
def test_a_child_that_is_forked_during_a_compilation(compiler):
    has_begun = threading.Event()

    @torch.compiler.assume_constant_result
    def linger():
        has_begun.set()
        time.sleep(0.2)
        return 2

    def check():
        assert fast(torch.ones(3)).tolist() == [2, 2, 2]

    fast = compiler(lambda x: x * linger())
    thread = threading.Thread(target=fast, args=(torch.ones(2),))
    thread.start()
    has_begun.wait()
    child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
    child.start()
    child.join(60)
    thread.join()
    assert child.exitcode == 0


def test_saved_models_have_the_usual_shapes_and_names(tmp_path):
    def function(m, x):
        y = m.conv(x.mT).mT * m.gain + torch.tensor([1.0, 2, 3, 4])
        return {"scores": y, "more": (y[0], m.image(y[None]))}

    def make():
        image = nn.Conv2d(1, 2, 3).to(memory_format=torch.channels_last)
        model = Net(
            function, conv=nn.Conv1d(4, 4, 3, padding=1), image=nn.Sequential(image, nn.Conv2d(2, 2, 2))
        )
        model.gain = torch.tensor(2.0)
        return model.to(memory_format=torch.channels_last)

    model, other, x = make(), make(), torch.randn(1, 4, 4)
    faltung.compile(model, x).save(tmp_path / "model")
    for source, weights in (
        (model, None),
        (other, {name: w.numpy() for name, w in other.state_dict().items()}),
    ):
        loaded = faltung.load(tmp_path / "model", weights=weights)
        assert [result.name for result in loaded.results] == ["scores", "more.0", "more.1"]
        assert_same([*map(torch.from_numpy, loaded(x.numpy()))], tree_leaves(source(x)))


@pytest.mark.parametrize("fullgraph", [False, True])
def test_a_part_from_torch_compile_is_followed(fullgraph):
    settings, x = types.SimpleNamespace(scale=2), torch.randn(3)
    part = torch.compile(lambda x: x * settings.scale, backend="faltung", fullgraph=fullgraph)
    fast = faltung.compile(lambda x: part(x.sin()) + 1)
    for settings.scale in (2, 2, 5):
        assert_matches(fast(x), part(x.sin()) + 1)


def test_it_can_be_exported_by_pytorch():
    model, x = Block(), torch.randn(SHAPE)
    fast = faltung.compile(model, x)
    for traced in (torch.export.export(fast, (x,)).module(), make_fx(fast)(x)):
        assert_matches(traced(-x), model(-x))


def test_a_graph_module_runs_its_python_code_once(monkeypatch):
    model, x = Block(), torch.randn(SHAPE)
    fast, runs = faltung.compile(torch.fx.symbolic_trace(model), x), count_runs(monkeypatch)
    assert_matches(fast(x), model(x))
    assert not runs


@pytest.mark.filterwarnings("ignore:`torch.jit.script` is deprecated")
def test_transforms_and_lazy_modules_are_refused():
    fast, x = faltung.compile(torch.sin), torch.randn(2, 3)
    fast(x)
    with pytest.raises(faltung.UnsupportedError, match=r"under torch\.func"):
        torch.vmap(fast)(x[None])
    with forward_ad.dual_level(), pytest.raises(faltung.UnsupportedError, match="forward-mode"):
        fast(forward_ad.make_dual(x, x))
    with pytest.raises(faltung.UnsupportedError, match="call the model once before compiling it"):
        faltung.compile(nn.LazyLinear(2), x)


def test_a_failed_check_names_the_line_and_changes_nothing():
    def function(m, tokens):
        m.last = m.table(tokens)
        return m.last

    model = Net(function, table=nn.Embedding(4, 2), last=None)
    with pytest.raises(IndexError, match=r"test_torch_module\.py:\d+"):
        faltung.compile(model)(torch.tensor([4]))
    assert model.last is None
