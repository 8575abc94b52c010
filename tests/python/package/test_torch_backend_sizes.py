"""What `torch.compile(backend="faltung")` traces, compiles and keeps when it meets many sizes."""

import gc
import weakref

import faltung
import pytest
import torch
from faltung.executable import Executable
from torch import nn
from torch._dynamo.testing import CompileCounter
from torch_models import Block, Net, assert_matches, count_compilations

pytestmark = pytest.mark.usefixtures("inference")


@pytest.fixture
def traces(monkeypatch):
    """For each graph that is traced for Faltung, the symbolic axes of its first input."""
    from faltung.torch.backend.graph import CompiledGraph

    found, initialize = [], CompiledGraph.__init__

    def note(self, graph, *rest):
        found.append(symbolic_axes(graph))
        initialize(self, graph, *rest)

    monkeypatch.setattr(CompiledGraph, "__init__", note)
    return found


def symbolic_axes(graph):
    values = [node.meta["example_value"] for node in graph.graph.find_nodes(op="placeholder")]
    x = next(x for x in values if isinstance(x, torch.Tensor) and not isinstance(x, nn.Parameter))
    return [
        axis
        for axis, size in enumerate(x.shape)
        if isinstance(size, torch.SymInt) and size.node.is_symbolic()
    ]


def call_with(fast, model, *shapes):
    for shape in shapes:
        x = torch.randn(shape)
        assert_matches(fast(x), model(x))


def test_a_symbolic_graph_finds_the_program_of_the_static_one(monkeypatch, traces):
    def function(model, like, x):
        # Only a symbolic graph takes `like`.
        return like.numel() * model(x)

    counts, model = count_compilations(monkeypatch), Block()
    fast = torch.compile(function, backend="faltung")
    small, large = ((model, torch.empty(size, 2), torch.randn(1, 3, size, 5)) for size in (4, 6))
    first = fast(*small)
    assert_matches(first, function(*small))
    assert_matches(fast(*large), function(*large))
    assert torch.equal(fast(*small), first)
    assert len(traces) == 2 and counts["compile"] == 2


def test_graphs_with_equal_inputs_keep_their_own_programs():
    fast, x = torch.compile(lambda x, flag: x + 1 if flag else x * 3, backend="faltung"), torch.randn(4)
    for _ in range(2):
        assert_matches(fast(x, True), x + 1)
        assert_matches(fast(x, False), x * 3)


def test_other_options_get_other_programs(monkeypatch):
    counts, model = count_compilations(monkeypatch), Block()
    for math in ("fast", "strict"):
        call_with(torch.compile(model, backend="faltung", options={"math": math}), model, (1, 3, 4, 4))
    assert counts["compile"] == 2


@pytest.mark.parametrize("convolution", [nn.Conv1d, nn.Conv2d, nn.Conv3d])
def test_two_traces_serve_all_sizes(convolution, traces):
    model = Net(lambda m, x: m.conv(x).relu(), conv=convolution(2, 2, 3))
    rank = model.conv.weight.ndim - 2
    # PyTorch has another kernel for more than 20,480 elements, of which it counts only four axes.
    sizes = [(5, 5, 5), (6, 5, 5), (5, 7, 5), (5, 5, 6), (11000 if rank == 1 else 110, 100, 4)]
    call_with(torch.compile(model, backend="faltung"), model, *[(1, 2, *size[:rank]) for size in sizes])
    assert len(traces) == 2


def test_a_convolution_still_refuses_wrong_sizes(traces):
    model = Net(lambda m, x: m.conv(x), conv=nn.Conv2d(2, 2, 5))
    fast = torch.compile(model, backend="faltung")
    call_with(fast, model, (1, 2, 8, 8), (1, 2, 9, 8))
    for shape, message in [((1, 3, 8, 8), "channels"), ((1, 2, 3, 8), "[Kk]ernel size")]:
        with pytest.raises(RuntimeError, match=message):
            fast(torch.randn(shape))


def test_a_volume_has_the_layout_that_pytorch_gives_it_at_each_size():
    model = Net(lambda m, x: m.conv(x).sum() * 0 + m.conv(x).is_contiguous(), conv=nn.Conv3d(2, 2, 3))
    fast = torch.compile(model, backend="faltung")
    for size in (5, 6, 110):
        x = torch.randn(1, 2, size, size, 4).contiguous(memory_format=torch.channels_last_3d)
        assert fast(x) == model(x)


def test_a_batch_varies_alone(traces):
    call_with(torch.compile(lambda x: x + 1, backend="faltung"), lambda x: x + 1, (2, 4, 5), (3, 4, 5))
    assert traces == [[], [0]]


@pytest.mark.parametrize(
    ("keywords", "settings", "mark", "axes"),
    [
        ({}, {}, None, [[], [0, 1, 2]]),
        ({"dynamic": True}, {}, None, [[0, 1, 2]]),
        ({"dynamic": False}, {}, None, [[], []]),
        ({}, {"automatic_dynamic_shapes": False}, None, [[], []]),
        ({}, {}, lambda x: torch._dynamo.mark_static(x, 2), [[], [0, 1]]),
        ({}, {}, lambda x: torch._dynamo.mark_dynamic(x, 1), [[1]]),
    ],
)
def test_the_user_says_which_axes_vary(keywords, settings, mark, axes, traces):
    fast = torch.compile(lambda x: x + 1, backend="faltung", **keywords)
    with torch._dynamo.config.patch(settings):
        for x in (torch.randn(2, 4, 6), torch.randn(2, 5, 6)):
            if mark is not None:
                mark(x)
            assert_matches(fast(x), x + 1)
    assert traces == axes


def test_other_back_ends_trace_as_before():
    def function(x):
        return x + 1

    found = []
    other = torch.compile(function, backend=lambda graph, _: found.append(symbolic_axes(graph)) or graph)
    call_with(torch.compile(function, backend="faltung"), function, (2, 4, 6), (2, 5, 6))
    call_with(other, function, (2, 5, 6))
    assert found == [[1]]


def scale(x):
    return x * 2


def scale_after_a_break(x):
    torch._dynamo.graph_break()
    return x * 2


@pytest.mark.parametrize(
    ("model", "name"), [(scale, "scale"), (scale_after_a_break, "scale_after_a_break"), (nn.ReLU(), "ReLU")]
)
@torch._dynamo.config.patch(recompile_limit=2)
def test_the_recompile_limit_is_reported_once(model, name):
    fast = torch.compile(model, backend="faltung", dynamic=False)
    call_with(fast, model, 2, 3, 2)
    with pytest.warns(faltung.FallbackWarning) as caught:
        call_with(fast, model, 4, 5, 4, 2)
    (message,) = [str(w.message) for w in caught if w.category is faltung.FallbackWarning]
    assert f"recompile_limit of 2 for {name}" in message and "faltung.compile" in message


@torch._dynamo.config.patch(recompile_limit=1)
def test_the_limit_is_not_reported_where_nothing_is_left_to_pytorch_by_faltung():
    counter = CompileCounter()
    call_with(torch.compile(scale, backend=counter, dynamic=False), scale, 2, 3)
    assert counter.frame_count == 1
    whole = torch.compile(lambda x: x * 2, backend="faltung", dynamic=False, fullgraph=True)
    with pytest.raises(torch._dynamo.exc.FailOnRecompileLimitHit):
        call_with(whole, scale, 2, 3)


def test_nothing_outlives_its_model_or_a_reset(monkeypatch):
    executables, compile_source = [], Executable.compile

    def note(*args):
        executables.append(weakref.ref(executable := compile_source(*args)))
        return executable

    monkeypatch.setattr(Executable, "compile", note)
    fast, model = torch.compile(lambda model, x: model(x), backend="faltung"), Block()
    for size in (4, 5, 6):
        x = torch.randn(1, 3, size, 4)
        fast(model, x)
    parts = [weakref.ref(part) for part in (model, model.conv.weight.untyped_storage(), x)]
    del model, x
    gc.collect()
    assert [part() for part in parts] == [None] * 3
    assert all(executable() for executable in executables)
    torch.compiler.reset()
    gc.collect()
    assert [executable() for executable in executables] == [None] * 3
