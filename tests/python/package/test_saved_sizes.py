"""What `.save()` writes of a model that has had several sizes, and what `faltung.load` makes of it."""

import pickle
import platform

import faltung
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from faltung import sizes as sizes_module
from faltung.executable import Executable
from torch import nn

pytestmark = pytest.mark.filterwarnings("error:faltung")

OTHER_CPU = "aarch64" if platform.machine() == "x86_64" else "x86-64-v2"


class Positioned(nn.Module):
    """It has a table for each length, with one shape for all, and a layer that only long inputs reach."""

    def __init__(self):
        super().__init__()
        self.conv, self.long = nn.Conv1d(2, 4, 3), nn.Conv1d(4, 4, 1)

    def forward(self, x, negate=False):
        y = self.conv(x) + torch.from_numpy(np.arange(4, dtype=np.float32)[:, None] / x.shape[2])
        y = self.long(y) if x.shape[2] > 10 else y
        return -y if negate else y


@pytest.fixture(autouse=True)
def without_gradients():
    with torch.no_grad():
        yield


@pytest.fixture
def path(tmp_path):
    return tmp_path / "m.faltung"


@pytest.fixture
def assert_as(assert_close):
    def check(loaded, model):
        for shapes in loaded.sizes:
            inputs = [torch.randn(shape) for shape in shapes]
            assert_close(loaded(*(x.numpy() for x in inputs)), model(*inputs).numpy(), label=shapes)

    return check


def test_every_size_is_saved_with_each_weight_once(path, command, assert_as, assert_close):
    model = Positioned()
    fast = faltung.compile(model, torch.randn(1, 2, 12))
    for length in (5, 12, 8):
        fast(torch.randn(1, 2, length))
    fast.save(path)
    loaded = faltung.load(path)
    assert loaded.sizes == [((1, 2, 8),), ((1, 2, 5),), ((1, 2, 12),)]
    assert (loaded.inputs[0].shape, loaded.results[0].shape) == ((1, 2, 8), (1, 4, 6))
    assert_as(loaded, model)
    for weight in model.parameters():
        assert path.read_bytes().count(weight.numpy().tobytes()) == 1
    assert fast.report() == loaded.report() == command("inspect", path).stdout
    with pytest.raises(
        faltung.Error, match=r"for f32\[1,2,9\]\n.* f32\[1,2,8\], f32\[1,2,5\], f32\[1,2,12\]$"
    ):
        loaded(np.zeros((1, 2, 9), np.float32))

    other = Positioned()
    weights = {name: value.numpy() for name, value in other.state_dict().items()}
    replaced = loaded.with_weights(weights)
    replaced.save(command.folder / "replaced.faltung")
    for each in (
        replaced,
        pickle.loads(pickle.dumps(replaced)),
        faltung.load(path, weights=weights),
        faltung.load(command.folder / "replaced.faltung"),
    ):
        assert_as(each, other)
    assert_as(loaded, model)
    (table,) = {info.name for info in loaded.weights} - weights.keys()
    with pytest.raises(faltung.Error, match="for each size"):
        loaded.with_weights({table: np.zeros((4, 1), np.float32)})

    x = torch.randn(1, 2, 12)
    np.save(command.folder / "x.npy", x.numpy())
    np.savez(command.folder / "other.npz", **weights)
    command("run", path, "-w", "other.npz", "-i", "x.npy", "-o", "y.npy")
    assert_close(np.load(command.folder / "y.npy"), other(x).numpy())
    assert (
        "1x2x12xf32"
        in command("legalize", path, "--shape", "x=1x2x12", "--profile", "ttnn", "-o", "-").stdout
    )


def test_the_sizes_of_a_loaded_model_prepare_a_weight_once(path, monkeypatch, assert_as):
    model, needed, bind = nn.Linear(16, 24), [], Executable.bind
    faltung.compile(model, torch.randn(1, 16)).save(path, sizes=[(62, 16), (63, 16)])
    monkeypatch.setattr(
        Executable, "bind", lambda *args: needed.append(args[2].needed_weights) or bind(*args)
    )
    loaded = faltung.load(path)
    assert_as(loaded, model)
    assert_as(pickle.loads(pickle.dumps(loaded)), model)
    assert needed == [[1, 2], [], [1, 2], []]


def test_sizes_can_be_named(path, assert_as):
    def function(x, y):
        return x.sum(0) + y.sum()

    fast = faltung.compile(function, torch.randn(9, 3), torch.randn(2))
    fast.save(path, sizes=[((2, 3), (4,)), (torch.empty(1, 3), torch.Size([2])), [[2, 3], [4]]])
    assert faltung.load(path).sizes == [((2, 3), (4,)), ((1, 3), (2,))]
    assert_as(faltung.load(path), function)
    for wrong in ([], [(2, 3)], (2, 3), [((2,), (4,))], [((-1, 3), (4,))], ["2x3"]):
        with pytest.raises(faltung.Error, match="sizes must"):
            fast.save(path, sizes=wrong)
    with pytest.raises(RuntimeError, match=r"this is for the size \(1, 5\)"):
        faltung.compile(nn.Linear(4, 2), torch.randn(1, 4)).save(path, sizes=[(1, 4), (1, 5)])
    assert len(faltung.load(path).sizes) == 2


def test_named_sizes_have_the_layout_of_the_latest_call(path, assert_close):
    model, x = nn.Conv2d(3, 2, 1), torch.randn(2, 3, 4, 5)
    fast = faltung.compile(model, x[:1].contiguous(memory_format=torch.channels_last))
    fast.save(path, sizes=[(1, 3, 4, 4), x])
    assert_close(faltung.load(path)(x.permute(0, 2, 3, 1).numpy()), model(x).permute(0, 2, 3, 1).numpy())
    with pytest.raises(faltung.Error, match="order of axes"):
        fast.save(path, sizes=[(1, 3, 1, 1)])


@pytest.mark.parametrize("lengths", [(4, 6), (6, 4)])
def test_all_sizes_give_their_results_in_one_order(lengths, path, assert_close):
    def cropped(x):
        return (2 * x)[:4]

    faltung.compile(cropped, torch.randn(4, 4).T).save(path, sizes=[(length, 4) for length in lengths])
    for length in lengths:
        x = torch.randn(4, length).T
        want = cropped(x).T if lengths[0] == 4 else cropped(x)
        assert_close(faltung.load(path)(x.T.numpy()), want.numpy())


def test_a_result_of_one_pixel_is_channels_last_too(path, assert_close):
    model, x = nn.Conv2d(3, 2, 3), torch.randn(1, 3, 3, 3).contiguous(memory_format=torch.channels_last)
    faltung.compile(model, x).save(path, sizes=[x, (1, 3, 4, 4)])
    for given in x, torch.randn(1, 3, 4, 4):
        got = faltung.load(path)(given.permute(0, 2, 3, 1).numpy())
        assert_close(got, model(given).permute(0, 2, 3, 1).numpy())


def test_calls_of_other_kinds_are_left_out_with_a_warning(path, assert_as):
    model = Positioned()
    fast = faltung.compile(model)
    for length, negate in (5, True), (6, False), (7, False), (7, True):
        fast(torch.randn(1, 2, length), negate=negate)
    for each in fast, pickle.loads(pickle.dumps(fast)):
        with pytest.warns(match=r"left out.*\n  \(1, 2, 6\): those calls differ") as caught:
            each.save(path)
        assert caught[0].filename == __file__
        assert faltung.load(path).sizes == [((1, 2, 7),), ((1, 2, 5),)]
        assert_as(faltung.load(path), lambda x: -model(x))


def test_a_size_that_no_longer_fits_is_left_out_with_a_warning(path, assert_as):
    class Changing(nn.Module):
        longest = 9

        def forward(self, x):
            assert len(x) <= self.longest, "too long"
            return (x * 2,) if len(x) == 1 else x * 2 if len(x) > 2 else x > 0

    model = Changing()
    fast = faltung.compile(model)
    for length in (1, 2, 9, 3, 4):
        fast(torch.randn(length))
    model.longest = 5
    with pytest.warns(match=r"\(1,\): the results differ.*\n.*\(2,\): .*element types.*\n.*\(9,\): too long"):
        fast.save(path)
    assert faltung.load(path).sizes == [((4,),), ((3,),)]
    assert_as(faltung.load(path), model)


def test_only_the_last_calls_are_remembered(path, monkeypatch):
    monkeypatch.setattr(sizes_module, "_MOST_REMEMBERED", 2)
    fast = faltung.compile(nn.ReLU())
    for length in (1, 2, 1, 3):
        fast(torch.randn(length))
    with pytest.warns(match="any before the last 2 different calls"):
        fast.save(path)
    assert faltung.load(path).sizes == [((3,),), ((1,),)]


def project(weights, inputs, power, scale):
    return {"y": (inputs["x"] @ weights) ** power * scale}


def test_jax(path, assert_close):
    fast = faltung.jit(project, parameters=0, static_argnames="power")
    old, weights = jnp.ones((3, 2)), jnp.arange(6.0).reshape(3, 2)
    fast(old, {"x": np.ones((4, 3))}, 2, scale=1.0)
    fast(old, {"x": np.ones((5, 3))}, 3, scale=1.0)
    fast(weights, {"x": np.ones((1, 3))}, 2, scale=1.0)

    def check(batches):
        loaded = faltung.load(path)
        assert loaded.sizes == [((batch, 3), ()) for batch in batches]
        for batch in batches:
            x = np.random.default_rng(batch).standard_normal((batch, 3), np.float32)
            assert_close(loaded(x, np.float32(3)), np.asarray(project(weights, {"x": x}, 2, 3)["y"]))

    for each in fast, pickle.loads(pickle.dumps(fast)):
        with pytest.warns(match=r"\(\(5, 3\), \(\)\): those calls differ") as caught:
            each.save(path)
        assert caught[0].filename == __file__
        check([1, 4])
    fast.save(path, sizes=[((batch, 3), ()) for batch in (7, 1)])
    check([7, 1])
    with jax.enable_x64(True), pytest.raises(faltung.Error, match="settings have changed"):
        fast.save(path, sizes=[((8, 3), ())])


@pytest.mark.parametrize("front_end", ["torch", "jax", "stablehlo", "stream"])
def test_a_model_for_another_cpu_is_saved_but_not_called(path, command, front_end):
    model, x = nn.Conv1d(2, 2, 3), torch.randn(1, 2, 16)
    arguments = [x]
    if front_end == "torch":
        fast = faltung.compile(model, x, cpu=OTHER_CPU)
    elif front_end == "stream":
        fast = faltung.stream(model, x, axis=2, cpu=OTHER_CPU)
    elif front_end == "jax":
        arguments = [jnp.ones((3, 3)), jnp.ones((2, 3))]
        fast = faltung.compile(lambda w, x: x @ w, *arguments, parameters=0, cpu=OTHER_CPU)
    else:
        exported = faltung.export(model, x)
        weights = {name: value.numpy() for name, value in exported.weights.items()}
        fast = faltung.compile(exported.text, weights=weights, cpu=OTHER_CPU)
        fast = pickle.loads(pickle.dumps(fast))
    fast.save(path)
    assert fast.report() == command("inspect", path).stdout
    assert OTHER_CPU in fast.report() and "(stored)" in fast.report()
    for action in (lambda: fast(*arguments), lambda: faltung.load(path)):
        with pytest.raises(
            faltung.Error, match=f"no code that this CPU can run\nnote: the code for {OTHER_CPU}"
        ):
            action()


@pytest.mark.parametrize("target", [None, 1, "gpu"])
def test_a_target_that_does_not_exist(target):
    with pytest.raises(
        faltung.Error, match=f"target must be 'cpu', 'ttnn', 'onnx' or 'triton', not '{target}'"
    ):
        faltung.compile(nn.ReLU(), torch.ones(1), target=target)
