"""What a model's `forward` reads and writes besides its tensors' values, call after call."""

import contextvars
import copy
import functools
import itertools
import random
import sys
import threading
import types
import warnings
from collections import deque

import faltung
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch_models import Net, assert_same, both_ways, count_compilations, count_runs

pytestmark = pytest.mark.usefixtures("inference")


def carry_tail(m, x):
    joined = F.pad(x, (2, 0)) if getattr(m, "tail", None) is None else torch.cat([m.tail, x], -1)
    m.tail = joined[..., -2:]
    return m.conv(joined)


def keep_history(m, x):
    m.history.append(x * 2)
    return sum(m.history)


def alternate(m, x):
    m.step += 1
    return x + 1 if m.step % 2 else x * 3


def remember_input(m, x):
    before, m.last = getattr(m, "last", x), x
    return x - before / 2


def mask_weights(m, x):
    m.conv.weight.data *= m.mask
    return m.conv(x)


def assign_data(m, x):
    m.total.data = m.total.data + x
    return m.total * 2


def shift_ring(m, x):
    m.ring[..., :-2] = m.ring[..., 2:].clone()
    m.ring[..., -2:] = x[..., :2]
    return m.conv(m.ring)


def count_in_numpy(m, x):
    y = x * torch.from_numpy(m.counts)
    m.counts += 1
    return y


def recur(m, x):
    hidden, cell = m.state
    m.state = (m.conv(F.pad(x, (1, 1))) + cell).tanh(), hidden * x
    return m.state[0] - hidden


def rebuild_list(m, x):
    first, second = m.frames
    m.frames = [second, x + first]
    return first * second


def return_to_start(m, x):
    m.step += 1
    y = m.total + m.start * x
    m.total = m.start if m.step == 4 else y
    m.step %= 4
    return y


def share_with_start(m, x):
    m.total = m.total * 2 + m.start * x
    return m.total


def conv():
    return nn.Conv1d(4, 4, 3)


STATEFUL = {
    "buffer": lambda: Net(carry_tail, conv=conv(), tail=torch.zeros(1, 4, 2)),
    "attribute": lambda: Net(carry_tail, conv=conv()),
    "child's buffer": lambda: nn.Sequential(Net(carry_tail, conv=conv(), tail=torch.zeros(1, 4, 2))),
    "deque": lambda: Net(keep_history, history=deque(maxlen=2)),
    "counter": lambda: Net(alternate, step=0),
    "input kept": lambda: Net(remember_input),
    "weights masked": lambda: Net(mask_weights, conv=conv(), mask=torch.rand(4, 4, 3)),
    "data assigned": lambda: Net(assign_data, total=torch.zeros(1, 4, 6)),
    "ring": lambda: Net(shift_ring, conv=conv(), ring=torch.zeros(1, 4, 8)),
    "tuple": lambda: Net(recur, conv=conv(), state=tuple(torch.randn(2, 1, 4, 6).unbind())),
    "list": lambda: Net(rebuild_list, frames=[torch.randn(1, 4, 6), torch.randn(1, 4, 6)]),
    "reset": lambda: Net(return_to_start, step=0, start=torch.randn(1, 4, 6), total=torch.zeros(1, 4, 6)),
    "shared at first": lambda: Net(share_with_start, start=(start := torch.randn(1, 4, 6)), total=start),
    "array": lambda: Net(count_in_numpy, counts=np.ones(6, np.float32)),
}


def twins(make):
    torch.manual_seed(0)
    model = make()
    return model, copy.deepcopy(model)


@both_ways
@pytest.mark.parametrize("name", STATEFUL)
def test_state_is_carried(compiler, name):
    model, twin = twins(STATEFUL[name])
    fast = compiler(model)
    for x in torch.randn(7, 1, 4, 6):
        assert_same(fast(x), twin(x))
        assert_same(model.state_dict(), twin.state_dict())


@pytest.mark.parametrize("name", STATEFUL)
def test_examples_leave_the_state_alone(name):
    model, twin = twins(STATEFUL[name])
    fast = faltung.compile(model, torch.randn(1, 4, 6))
    for run in (model, fast):
        x = torch.randn(1, 4, 6)
        assert_same(run(x), twin(x))


@both_ways
def test_state_is_neither_compiled_nor_prepared_for_each_call(compiler, monkeypatch):
    fast = compiler(STATEFUL["buffer"]())
    inputs = torch.randn(9, 1, 4, 6)
    for x in inputs[:5]:
        fast(x)
    counts = count_compilations(monkeypatch)
    for x in inputs[5:]:
        fast(x)
    assert not counts


@pytest.mark.parametrize("name", ["buffer", "attribute", "deque", "input kept", "ring", "tuple", "list"])
def test_steady_state_needs_no_python_and_can_be_reset(name, monkeypatch):
    model, twin = twins(STATEFUL[name])
    start, fast, runs = copy.deepcopy(vars(model)), faltung.compile(model), count_runs(monkeypatch)
    for _ in range(2):
        for step, x in enumerate(torch.randn(9, 1, 4, 6)):
            if step == 6:
                runs.clear()
            assert_same(fast(x), twin(x))
        assert not runs
        for side in (model, twin):
            vars(side).clear()
            vars(side).update(copy.deepcopy(start))


def test_one_list_given_twice():
    def function(x, written, read):
        written[0] = x * 2
        return read[0] + 1

    fast, x, old = faltung.compile(function), torch.ones(2), torch.zeros(2)
    for _ in range(2):
        assert_same(fast(x, [old], [old]), old + 1)
        assert_same(fast(x, *[[old]] * 2), x * 2 + 1)


@both_ways
def test_lists_among_the_arguments_are_written(compiler):
    def fill(x, cache, place):
        before, cache[place[0] % 2] = cache[place[0] % 2], x * 2
        place[0] += 1
        return x if before is None else x + before

    fast, ours, theirs = compiler(fill), ([None, None], [0]), ([None, None], [0])
    for x in torch.randn(8, 3):
        ours[1][0] = theirs[1][0] = ours[1][0] % 2
        assert_same(fast(x, *ours), fill(x, *theirs))
        assert_same(ours, theirs)


def test_objects_among_the_arguments_are_read_and_written(monkeypatch):
    def step(x, cache):
        cache.total = cache.total + x * cache.gain
        return types.SimpleNamespace(total=cache.total * 2)

    ours, theirs = (types.SimpleNamespace(total=torch.zeros(3), gain=2) for _ in range(2))
    fast, counts = faltung.compile(step), count_compilations(monkeypatch)
    for x in torch.randn(4, 3):
        assert_same(fast(x, ours).total, step(x, theirs).total)
    assert counts == {"compile": 1, "bind": 1}


def test_hooks_get_real_tensors_in_every_call():
    model, seen = nn.Sequential(conv(), nn.ReLU()), []
    fast = faltung.compile(model, torch.randn(1, 4, 6))
    handle = model[0].register_forward_hook(lambda _, __, y: seen.append(y))
    inputs = torch.randn(3, 1, 4, 6)
    for x in inputs:
        fast(x)
    handle.remove()
    fast(inputs[0])
    assert_same(seen, [model[0](x) for x in inputs])


@both_ways
def test_inputs_that_share_memory(compiler):
    def function(a, b):
        return a.mul_(2) + b

    fast = compiler(function)
    for split in (lambda x: (x[:4], x[4:]), lambda x: (x[:4], x[2:6]), lambda x: (x[:4],) * 2):
        ours, theirs = torch.arange(8.0), torch.arange(8.0)
        for _ in range(2):
            assert_same(fast(*split(ours)), function(*split(theirs)))
            assert_same(ours, theirs)


def test_an_argument_that_is_also_the_models_own():
    model = Net(lambda m, x: x - 2 * m.centre, centre=torch.randn(3))
    fast = faltung.compile(model)
    for x in (model.centre, torch.randn(3)):
        assert_same(fast(x), model(x))


@functools.cache
def positions(count):
    return torch.arange(count).sqrt()


def test_what_a_model_caches_is_real():
    def function(m, x):
        if not hasattr(m, "grid"):
            m.grid = torch.arange(x.shape[-1])
        return x + m.grid * positions(len(x))

    model, x = Net(function), torch.randn(5)
    want = x + torch.arange(5) * torch.arange(5).sqrt()
    fast = faltung.compile(model, x)
    for run in (fast, model, fast):
        assert_same(run(x), want)


def test_a_refusal_changes_nothing():
    def function(m, x, log):
        m.last, m.count = x * 2, m.count + 1
        m.total.add_(x)
        log.append(m.last)
        return x[x > 0]

    model, log = Net(function, total=torch.zeros(3), count=0), []
    with pytest.raises(
        faltung.UnsupportedError, match=r"test_torch_state.py:\d+: a shape depends on the data"
    ):
        faltung.compile(model)(torch.ones(3), log)
    assert (model.count, model.total.sum(), log, hasattr(model, "last")) == (0, 0, [], False)


SCALE = 1.0
SETTINGS = types.SimpleNamespace(nested={"scales": [1.0]})
VARIABLE = contextvars.ContextVar("scale", default=1.0)
LOCAL = threading.local()


class Slotted:
    __slots__ = ("scale",)


def test_python_state_is_followed(monkeypatch):
    class Base(nn.Module):
        gain = 1.0

        def act(self, x):
            return x.tanh()

    class Model(Base):
        def __init__(self):
            super().__init__()
            self.table, self.options, self.extra_0 = np.ones(2), Slotted(), [1.0]
            self.options.scale = 1.0

        def forward(self, x):
            factors = SCALE, SETTINGS.nested["scales"][0], VARIABLE.get(), getattr(LOCAL, "scale", 1.0)
            own = self.gain, self.table[1], self.options.scale, getattr(self, f"extra_{x.ndim - 1}")[0]
            return self.act(x) * float(np.prod([*factors, *own, closed]))

    closed = 1.0

    def rebind_closure():
        nonlocal closed
        closed = 2.0

    model, x = Model(), torch.randn(4)
    fast, runs = faltung.compile(model, x), count_runs(monkeypatch)
    changes = [
        lambda: monkeypatch.setitem(globals(), "SCALE", 2.0),
        lambda: monkeypatch.setitem(SETTINGS.nested, "scales", [2.0]),
        lambda: SETTINGS.nested["scales"].insert(0, 3.0),
        lambda: VARIABLE.set(2.0),
        lambda: monkeypatch.setattr(LOCAL, "scale", 2.0, raising=False),
        lambda: setattr(Base, "gain", 2.0),
        lambda: setattr(Model, "gain", 3.0),
        lambda: setattr(model, "gain", 4.0),
        lambda: setattr(Base, "act", lambda self, x: x.sin()),
        lambda: model.table.fill(2),
        lambda: setattr(model.options, "scale", 2.0),
        lambda: model.extra_0.__setitem__(0, 2.0),
        rebind_closure,
    ]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        for change in changes:
            before = fast(x)
            change()
            assert_same(fast(x), model(x))
            assert not torch.equal(before, fast(x))
    assert len(runs) == len(changes)


@pytest.mark.parametrize(
    "make",
    [
        lambda: random.Random(0).random,
        lambda: np.random.default_rng(0).random,
        lambda: np.random.RandomState(0).rand,
        lambda: functools.partial(next, itertools.count()),
    ],
)
def test_draws_and_iterators_go_on(make):
    ours, theirs, x = make(), make(), torch.randn(3)
    fast = faltung.compile(lambda x: x * torch.tensor(ours()))
    for _ in range(4):
        assert_same(fast(x), x * torch.tensor(theirs()))


@pytest.mark.parametrize("size", [4, 1 << 15])
def test_branches_on_data(size):
    def function(x):
        y = x * 2
        return y + y.tolist()[0] * 0 if y.sum() > 0 else -y

    fast = faltung.compile(function, torch.ones(size))
    for sign in (1, -1, -1, 1):
        x = sign * torch.ones(size)
        assert_same(fast(x), function(x))
    with pytest.raises(
        faltung.UnsupportedError, match="cannot be saved, exported or streamed, since its Python code"
    ):
        fast.save("unwritten")


def test_a_weight_that_python_reads_is_followed():
    model = Net(lambda m, x: x[: int(m.count * 2)], count=torch.tensor(1))
    fast, x = faltung.compile(model), torch.randn(8)
    for count in (1, 3):
        model.count.data.fill_(count)
        assert_same(fast(x), model(x))


def test_numpy_inside_a_model():
    def function(x):
        values = (x * 2).numpy()
        shared = torch.from_numpy(values)
        before = shared + 1
        values[0] = 7
        shared[1:].mul_(3)
        return before, torch.tensor([x.sum(), x[1]]), torch.tensor(values.sum())

    fast = faltung.compile(function)
    for x in torch.randn(2, 4):
        assert_same(fast(x), function(x))


def test_a_number_that_keeps_changing_is_pointed_out():
    fast = faltung.compile(lambda x: x * x.max().item())
    with pytest.warns(RuntimeWarning, match="compiled 10 times for the same shapes"):
        for x in torch.randn(10, 3):
            assert_same(fast(x), x * x.max())


def test_another_thread_cannot_read_what_is_not_computed():
    def function(x):
        y, errors = x * 2, []

        def read():
            try:
                y + 1
            except RuntimeError as error:
                errors.append(str(error))

        thread = threading.Thread(target=read)
        thread.start()
        thread.join()
        return errors

    assert "has no data yet" in faltung.compile(function)(torch.ones(2))[0]


@pytest.mark.parametrize("name", ["buffer", "attribute", "deque", "counter", "input kept", "ring"])
def test_a_model_with_state_is_not_saved(name, tmp_path):
    model, twin = twins(STATEFUL[name])
    x = torch.randn(1, 4, 6)
    with pytest.raises(faltung.UnsupportedError, match="cannot be saved"):
        faltung.compile(model, x).save(tmp_path / "model")
    assert_same(model(x), twin(x))


@pytest.mark.filterwarnings("ignore:.*weight_norm")
def test_a_model_that_only_caches_is_saved(tmp_path):
    def function(m, x):
        if not hasattr(m, "grid"):
            m.grid = torch.arange(4) + x.new_full([1], 0.5)
        m.features = m.conv(x)
        return m.features + m.grid

    model, x = Net(function, conv=nn.utils.weight_norm(conv())), torch.randn(1, 4, 6)
    faltung.compile(model, x).save(tmp_path / "model")
    assert_same(torch.from_numpy(faltung.load(tmp_path / "model")(x.numpy())), model(x))


def test_an_import_inside_a_model_stays(tmp_path, monkeypatch):
    (tmp_path / "late_settings.py").write_text("SCALES = [2.0]")
    monkeypatch.syspath_prepend(tmp_path)

    def function(x):
        import late_settings

        return x * late_settings.SCALES[0]

    x = torch.randn(3)
    fast = faltung.compile(function, x)
    for scale in (2.0, 3.0):
        sys.modules["late_settings"].SCALES[0] = scale
        assert_same(fast(x), x * scale)


def test_an_assignment_by_code_that_python_has_specialised_is_followed():
    settings = types.SimpleNamespace(scale=1.0)
    x = torch.ones(4)
    compiled = faltung.compile(lambda x: x * settings.scale, x)

    def assign(scale):
        settings.scale = scale

    for scale in (2.0, 3.0):
        for _ in range(200):
            assign(settings.scale)
        compiled(x), compiled(x)
        assign(scale)
        assert_same(compiled(x), x * scale)


SCALE = 1.0


def test_globals_and_class_attributes_are_followed_after_steady_calls(monkeypatch):
    class Settings:
        shift = 0.0

    x = torch.ones(4)
    compiled = faltung.compile(lambda x: x * SCALE + Settings.shift, x)
    for owner, name in [(sys.modules[__name__], "SCALE"), (Settings, "shift")]:
        compiled(x), compiled(x), compiled(x)
        monkeypatch.setattr(owner, name, 3.0)
        assert_same(compiled(x), x * SCALE + Settings.shift)


def test_classes_code_and_collections_are_followed_after_steady_calls():
    def scale(x):
        return x * 2

    activation, shifts, factors = nn.Tanh(), {1, 2, 3}, [1, 2]
    shifts.remove(2)

    def model(x):
        return scale(activation(x)) * factors[1] + sum(shifts)

    x = torch.randn(4)
    compiled = faltung.compile(model, x)
    for change in [
        lambda: setattr(activation, "__class__", nn.Sigmoid),
        lambda: setattr(scale, "__code__", (lambda x: x * 5).__code__),
        lambda: shifts.add(7),
        lambda: shifts.symmetric_difference_update({7, 8}),
        lambda: shifts.remove(1),
        factors.reverse,
    ]:
        before = [compiled(x) for _ in range(3)][-1]
        change()
        assert_same(compiled(x), model(x))
        assert not torch.equal(before, model(x))
