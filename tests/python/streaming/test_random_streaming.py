"""Random graphs give the whole model's results, at any budget, length and size of chunks.

FALTUNG_STREAMING_SEEDS=100:400 runs each test on those seeds. A failure prints its graph.
"""

import copy
import math
import os
import random
import re
import subprocess

import faltung
import ml_dtypes
import pytest
import torch
from random_layers import draw_graph

# Of a whole graph, beside a multiple of PyTorch's own error in that type.
TOLERANCES = {torch.float32: 1e-4, torch.bfloat16: 2e-2}
CHOSEN_SEEDS = os.environ.get("FALTUNG_STREAMING_SEEDS")
UNITS = {"": 1, "K": 2**10, "M": 2**20, "G": 2**30}


def seeds(usual):
    chosen = CHOSEN_SEEDS and range(*map(int, CHOSEN_SEEDS.split(":")))
    return pytest.mark.parametrize("seed", chosen or usual)


def to_array(x):
    return x.float().numpy().astype(ml_dtypes.bfloat16) if x.dtype == torch.bfloat16 else x.numpy()


def weights_of(exported):
    return {name: to_array(weight) for name, weight in exported.weights.items()}


def spoil(x, axis, choose):
    """Puts a NaN at one end of the axis, and an infinity anywhere."""
    if x.is_floating_point():
        x.select(axis, choose.choice([0, -1]))[0, 0] = math.nan
        x.view(-1)[choose.randrange(x.numel())] = math.inf


def draw(seed, length, width=6):
    """Every fourth has values that are not finite. A barrier would spread them everywhere."""
    g = draw_graph(seed, length, width, without={"barrier"} if seed % 4 == 0 else set())
    if seed % 4 == 0:
        spoil(g.inputs["x"], g.axis, g.random)
    print(g)
    return g, g.model(), list(g.inputs.values())


@pytest.fixture
def check(relative_error, assert_close):
    def check(results, model, inputs):
        eager, dtype = model(*inputs), inputs[0].dtype
        wide = copy.deepcopy(model).double()(*(x.double() for x in inputs)) if dtype in TOLERANCES else eager
        for i, (got, own, want) in enumerate(zip(results, eager, wide, strict=True)):
            own_error = min(relative_error(to_array(own), want.numpy()), 0.1)
            assert_close(got, want.numpy(), TOLERANCES.get(dtype, 0) + 4 * own_error, f"result {i}")

    return check


def widest_bytes(g):
    """Less than the result of the first convolution takes."""
    return 8 * g.inputs["x"][:, 0].nbytes


def require_streamed(g, is_streamed):
    if not is_streamed and g.traits & {"barrier", "wide result"} and CHOSEN_SEEDS:
        pytest.skip("the largest tensor must be whole")
    assert is_streamed


@seeds(range(12))
def test_any_budget(seed, check, build_folder):
    """The pass alone, which takes budgets so small that slabs are single rows."""
    g, model, inputs = draw(seed, 40)
    exported = faltung.export(model, *inputs)
    budget = g.pick(0, int(widest_bytes(g) * g.random.random()))
    flag = f"--stream=budget={budget} fuses={g.pick('true', 'true', 'false')} files={g.pick('true', 'false')}"
    tool = [build_folder / "bin/faltung-opt", "--graph-pipeline", flag, "--mlir-print-debuginfo"]
    streamed = subprocess.check_output(tool, input=exported.text, text=True)
    require_streamed(g, "faltung.steps" in streamed)
    results = faltung.compile(streamed, weights=weights_of(exported))(*map(to_array, inputs))
    check(results if g.results else [results], model, inputs)


def find_smallest_limit(command, *arguments):
    refusal = command(*arguments, "--memory-limit", "1K", status=1).stderr
    number, unit = re.search(r"smallest memory limit that works is ([\d.]+)(\w?)", refusal).groups()
    return math.ceil(float(number) * UNITS[unit])


@seeds(range(20, 24))
def test_any_memory_limit(seed, check, command):
    g, model, inputs = draw(seed, 3000)
    exported = faltung.export(model, *inputs)
    whole = command.inspect(exported.text)["memory"]["peak"]
    smallest = find_smallest_limit(command, "compile", "model.mlir", "-o", "model.faltung")
    require_streamed(g, smallest < whole)
    limit = g.pick(smallest, g.random.randrange(smallest, whole))
    report = command.inspect(exported.text, "--memory-limit", limit)
    assert report["memory"]["peak"] <= limit
    fast = faltung.compile(exported.text, weights=weights_of(exported), memory_limit=limit)
    results = fast(*map(to_array, inputs))
    check(results if g.results else [results], model, inputs)


@seeds(range(30, 34))
def test_legalized_loops_run_in_xla(seed, check, command, run_xla):
    g, model, inputs = draw(seed, 100)
    exported = faltung.export(model, *inputs)
    legalize = ["legalize", command.write("model.mlir", exported.text), "--profile", "conv2d", "-o", "-"]
    smallest = find_smallest_limit(command, *legalize)
    limit = g.pick(smallest, smallest + g.random.randrange(widest_bytes(g) // 4))
    streamed = command(*legalize, "--memory-limit", limit).stdout
    require_streamed(g, "stablehlo.while" in streamed)
    check(run_xla(streamed, map(to_array, [*inputs, *exported.weights.values()])), model, inputs)


def push_in_chunks(stream, x, choose):
    pieces = []
    while x.shape[stream.axis]:
        chunk, x = x.tensor_split([choose.choice([0, 1, 1, 2, 5, 17])], stream.axis)
        pieces.append(stream.push(chunk))
    return [to_array(torch.cat(parts, stream.axis)) for parts in zip(*pieces, stream.flush(), strict=True)]


@seeds(range(40, 48))
def test_any_length_in_any_chunks(seed, check):
    g, choose = draw_graph(seed, 36, 4, without={"barrier", "length"}), random.Random(seed)
    print(g)
    model, (example, *others) = g.model(), g.inputs.values()
    stream = faltung.stream(model, example, *others, axis=g.axis, slab=choose.choice([1, 1, 3, 8]))
    shape, usual = list(example.shape), example.shape[g.axis]
    for shape[g.axis] in [usual, 1, 2, 3, 6, 12, usual + 1, usual + 36, choose.randint(4, 99)]:
        x = g.sample(shape)
        if seed % 4 == 0:
            spoil(x, g.axis, choose)
        try:
            model(x, *others)
        except (RuntimeError, ValueError):
            # Too short for a window, or a length at which the ends of a skip connection differ.
            assert shape[g.axis] != usual
            continue
        check(push_in_chunks(stream, x, choose), model, [x, *others])


@pytest.mark.parametrize("length", [64, 68, 72])
def test_a_strided_crop_is_not_taken_for_a_stride_alone(length):
    def model(x, end):
        return torch.nn.functional.avg_pool1d(x, 4)[..., :end:3] * 2

    x = torch.randn(1, 1, length)
    with pytest.raises(faltung.UnsupportedError, match="differs between the input's lengths"):
        faltung.stream(lambda x: model(x, -1), x, axis=2)
    stream, longer = faltung.stream(lambda x: model(x, None), x, axis=2), torch.randn(1, 1, 100)
    torch.testing.assert_close(stream(longer), model(longer, None))
